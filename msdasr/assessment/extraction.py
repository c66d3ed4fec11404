"""From recordings, or from a file of features, to a feature table."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from itertools import compress
from pathlib import Path

import numpy as np

from msdasr.assessment.conditions import conditions
from msdasr.assessment.feature_sets import FEATURE_SETS, HANDCRAFTED, VOICE, FeatureSet, feature_set
from msdasr.assessment.joining import UnmeasurableError, join
from msdasr.assessment.speakers import FeatureTable, Speaker, speaker_groups
from msdasr.assessment.table_files import feature_rows, read_features
from msdasr.audio.samples import AudioError
from msdasr.corpus.loading import load_each
from msdasr.corpus.read import from_audio_files, read_corpus
from msdasr.corpus.records import Utterance
from msdasr.corpus.scan import AUDIO_SUFFIXES
from msdasr.errors import MsdasrError, UnknownChoiceError
from msdasr.parallel import workers
from msdasr.progress import log, progress

Data = str | Path | Sequence[Utterance]
MAX_SECONDS = 1200.0  # of one recording: a reading passage may be far longer than a clip for recognition


def features(data: Data, kind: str = HANDCRAFTED, *, labelled: bool = False, jobs: int = 1) -> FeatureTable:
    """One row for each speaker in ``data``: any corpus, a list of utterances, or a feature table's file.

    ``kind`` is the feature set to take from recordings. ``labelled`` refuses a corpus without groups before any audio
    is read. Speakers who cannot be measured are listed in the table's ``refused``.
    """
    if isinstance(data, str | Path) and (found := feature_rows(Path(data))) is not None:
        return read_features(Path(data), found)
    speakers = by_speaker(data, labelled=labelled)
    groups = speaker_groups({name: [clip.group for clip in clips] for name, clips in speakers.items()})
    chosen = feature_set(kind)
    with workers(jobs) as each:
        work = each(partial(_measured, chosen=chosen), speakers, groups.values(), speakers.values())
        rows = dict(zip(speakers, progress(work, f"{kind} features", len(speakers)), strict=True))
    measured = tuple(row for row in rows.values() if isinstance(row, Speaker))
    refused = {name: row for name, row in rows.items() if isinstance(row, str)}
    table = FeatureTable(kind, chosen.names, measured, refused)
    if kind != VOICE or not measured:
        return table
    return table.with_columns(list(compress(table.names, ~np.isnan(table.values).all(axis=0))))


def other_features(data: Data, source: str, *, jobs: int = 1) -> FeatureTable:
    """Features to set beside the main ones: a set's name, taken from the recordings in ``data``, or a table's file."""
    if source not in FEATURE_SETS:
        if not Path(source).exists():
            raise UnknownChoiceError("feature set or table", source, FEATURE_SETS)
        return replace(features(source, jobs=jobs), feature_set=Path(source).name)
    if isinstance(data, str | Path) and feature_rows(Path(data)):
        raise MsdasrError(f"The features '{source}' are taken from recordings, and {data} is a feature table.")
    return features(data, source, jobs=jobs)


def by_speaker(data: Data, *, labelled: bool = False) -> dict[str, list[Utterance]]:
    """Speakers and their clips in a fixed order, so that the order of a table's rows changes no result."""
    if isinstance(data, str | Path):
        path = Path(data)
        if path.is_file() and path.suffix.lower() in AUDIO_SUFFIXES:
            data = from_audio_files([path])  # its name is the speaker's, and not what was said
        else:
            data = read_corpus(path, need=("speaker", "group") if labelled else ("speaker",))
    speakers = defaultdict(list)
    for clip in sorted(data, key=lambda clip: (clip.speaker, clip.id)):
        speakers[clip.speaker or clip.id].append(clip)
    return dict(speakers)


def readable(utterances: Sequence[Utterance]) -> Iterator[tuple[Utterance, np.ndarray]]:
    """The clips that can be read. Each other one is named in a warning; if there is none, the speaker is refused."""
    found = False
    for utterance, samples in load_each(utterances, max_seconds=MAX_SECONDS):
        if isinstance(samples, AudioError):
            log.warning(f"Left out: {samples}")
        else:
            found = True
            yield utterance, samples
    if not found:
        raise UnmeasurableError("no recording could be read")


def _measured(name: str, group: str, utterances: Sequence[Utterance], chosen: FeatureSet) -> Speaker | str:
    """The speaker's row, or the reason why there is none."""
    try:
        clips = dict(readable(utterances))
        joined = join(clips.values())
        values = np.asarray(chosen.measure(joined, clips), dtype=np.float64)
    except UnmeasurableError as error:
        return str(error)
    if np.isinf(values).any() or np.isnan(values).all():
        return "the speech is too short for these features"
    return Speaker(name, group, values, conditions(list(clips), joined))
