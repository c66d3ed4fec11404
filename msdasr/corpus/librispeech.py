"""LibriSpeech's layout: ``<speaker>/<chapter>/``, each with its clips and one ``.trans.txt``."""

from pathlib import Path

from msdasr.corpus.records import Utterance
from msdasr.corpus.scan import Scan
from msdasr.problems import Problem
from msdasr.text.files import read_keyed


def matches(audio: Path) -> bool:
    return audio.stem.count("-") == 2 and _transcript(audio).is_file()


def read(files: list[Path], scan: Scan) -> None:
    by_id = {(audio.parent, audio.stem): audio for audio in files}
    for transcript in dict.fromkeys(map(_transcript, files)):
        for key, (prompt, where) in sorted(read_keyed(transcript, scan.problems).items()):
            if key.count("-") != 2:
                scan.problems.append(Problem(where, f"'{key}' is not speaker-chapter-number. Mend or delete the line."))
                continue
            speaker, chapter, _ = key.split("-")
            audio = by_id.pop((transcript.parent, key), transcript.with_name(f"{key}.flac"))
            scan.add(Utterance(key, audio, speaker=speaker, session=chapter, where=where), prompt=prompt)
    if by_id:
        scan.left_out["no line in the chapter's transcript"] += len(by_id)


def _transcript(audio: Path) -> Path:
    return audio.with_name(audio.stem.rpartition("-")[0] + ".trans.txt")
