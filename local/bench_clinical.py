"""Measure the speaker's report: against Praat, TORGO's severities, planted substitutions, the prompts and the clock."""

import argparse
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from pathlib import Path

import numpy as np
import parselmouth
import scipy.stats
from parselmouth.praat import call

from msdasr.assessment import catalogue as named
from msdasr.assessment.catalogue import Key
from msdasr.assessment.clinical import measure_tasks
from msdasr.assessment.consonants import confusions, ipa, is_vowel, transcribe
from msdasr.assessment.estimates import Estimate
from msdasr.assessment.extraction import by_speaker, readable
from msdasr.assessment.joining import join
from msdasr.assessment.recognition import PromptRecognizer
from msdasr.assessment.reference import typical
from msdasr.assessment.timing import syllables, timing
from msdasr.audio.activity import has_speech
from msdasr.audio.samples import RATE
from msdasr.corpus.loading import load
from msdasr.corpus.read import read_corpus
from msdasr.corpus.records import Utterance
from msdasr.corpus.table import write_table
from msdasr.features.front_end import Clip
from msdasr.features.windows import runs
from msdasr.hmm.grammars import Disfluency, transcript
from msdasr.hmm.shards import align_clip
from msdasr.hmm.topology import STATES
from msdasr.models import load_models
from msdasr.recognition.model import Model
from msdasr.text.lexicon import Lexicon

VOWELS, WORDS, SENTENCES = 16, 50, 10  # evenly spaced samples; the last two are for each speaker
SEVERITIES = ("control", "mild", "moderate", "severe")
REPORT_SECONDS = 300


def sample(clips: list[Utterance], count: int) -> list[Utterance]:
    return [clips[place] for place in np.unique(np.linspace(0, len(clips) - 1, count).astype(int))]


def against_praat(data: Path) -> None:
    """Praat reads the whole file at its standard pitch range, as a clinician would first try."""
    differences = defaultdict(list)
    for clip in sample(read_corpus(data / "als"), VOWELS):
        sound, periods = parselmouth.Sound(str(clip.path)), (0, 0, 0.0001, 0.02, 1.3)
        pulses = call([sound, sound.to_pitch_cc()], "To PointProcess (cc)")
        peak = "no", 0.01, 0.001, 60, 330, 0.05, "Parabolic", 0.001, 0, "Straight", "Robust"
        theirs = {
            named.F0: call(sound.to_pitch_ac(), "Get quantile", 0, 0, 0.5, "Hertz"),
            named.JITTER: 100 * call(pulses, "Get jitter (local)", *periods),
            named.SHIMMER: 100 * call([sound, pulses], "Get shimmer (local)", *periods, 1.6),
            named.HNR: call(sound.to_harmonicity_cc(), "Get mean", 0, 0),
            named.CPPS: call(call(sound, "To PowerCepstrogram", 60, 0.002, 5000, 50), "Get CPPS", *peak),
        }
        ours = measure_tasks({clip: load(clip)}, {}, Lexicon.english(), intervals=False).values
        for measure, value in theirs.items():
            differences[measure].append(100 * abs(ours.get(Key("vowel", measure), np.nan) / value - 1))
    for measure, own in differences.items():
        median, most = np.nanpercentile(own, [50, 100])
        print(f"{measure.label} differs from Praat's by {median:.1f}% in the median vowel, and at most {most:.1f}%")


def on_torgo(data: Path, model: Model) -> None:
    known, ranks, scores = typical(model).consonants, [], []
    print("speaker, severity; word accuracy in words, sentences; consonants in words, sentences; substitutes shown;")
    print("articulation rate by the prompts, the same over aligned time, and the error with no prompt")
    for name, everything in by_speaker(read_corpus(data / "torgo", need=["text"])).items():
        words = sample([clip for clip in everything if len(clip.words) == 1], WORDS)
        sentences = sample([clip for clip in everything if len(clip.words) > 1], SENTENCES)
        clips = {clip: samples for clip, samples in readable([*words, *sentences]) if has_speech(samples)}
        heard = PromptRecognizer(model, [clip.text for clip in everything]).hear_all(clips)
        consonants = [consonant for one in heard.values() for consonant in one.consonants]
        right = [100 * np.mean([h for c in own if c in heard for h in heard[c].words]) for own in (words, sentences)]
        apart = [
            [c.right for clip in own if clip in heard for c in heard[clip].consonants] for own in (words, sentences)
        ]
        right += [100 * np.mean(own) for own in apart]
        shown = ", ".join(f"{ipa(c.prompted)}→{ipa(c.heard) or '∅'}" for c in confusions(consonants, known))
        read = [clip for clip in sentences if clip in heard and heard[clip].clip.has_speech]
        joined = {clip: join([clips[clip]]) for clip in read}
        rate = Estimate([timing(joined[c], c.words, model.lexicon)[named.ARTICULATION] for c in read]).value
        rough = Estimate([timing(joined[c], [], model.lexicon)[named.ROUGH_ARTICULATION] for c in read]).value
        count = sum(syllables(clip.words, model.lexicon) for clip in read)
        aligned = count / sum(aligned_seconds(model, clip, heard[clip].clip) for clip in read)
        ranks.append(SEVERITIES.index(everything[0].severity))
        scores.append(100 * np.mean([consonant.right for consonant in consonants]))
        print(
            f"| {name} | {everything[0].severity} | {' | '.join(f'{share:.0f}' for share in right)} | {shown} "
            f"| {rate:.2f} | {aligned:.2f} | {rough / rate - 1:+.0%} |",
            flush=True,
        )
        if everything[0].severity == "control":
            planted(model, data, {clip: heard[clip].clip for clip in words if clip in heard})
    print("Consonants against severity:", scipy.stats.spearmanr(scores, ranks))


def aligned_seconds(model: Model, utterance: Utterance, clip: Clip) -> float:
    """From the first phone to the last, less silences of 250 ms: a speaking time that owes nothing to levels."""
    hmm = model.hmm
    graph = transcript(model.spell_out([utterance.text])[utterance.text], Disfluency(hmm.disfluency.pause))
    spoken = np.trim_zeros(align_clip(hmm.acoustic, graph, hmm.projected(clip)).units >= STATES)
    gaps = np.diff(runs(~spoken)).ravel() * hmm.frame_seconds
    return len(spoken) * hmm.frame_seconds - gaps[gaps >= 0.25].sum()


def planted(model: Model, data: Path, clips: dict) -> None:
    """Each of the control's words under the text of every word of the vocabulary that differs in one consonant."""
    vocabulary = model.lexicon.lookup((data / "torgo" / "vocabulary.txt").read_text().split())
    found = []
    for utterance, clip in clips.items():
        said = model.lexicon.lookup(utterance.words)[utterance.text][0]
        for other, (way, *_) in vocabulary.items():
            changed = [pair for pair in zip(way, said, strict=False) if pair[0] != pair[1]]
            if clip.has_speech and len(way) == len(said) and len(changed) == 1 and not any(map(is_vowel, changed[0])):
                errors = {c[:2] for c in transcribe(model, [other], clip)[0] if not c.right}
                found.append([changed[0][0] in dict(errors), changed[0] in errors])
    flagged, exact = 100 * np.mean(found, axis=0)
    print(
        f"Of {len(found)} planted substitutions, {flagged:.0f}% are found, and {exact:.0f}% with the right substitute"
    )


def report_time(data: Path, model: str) -> None:
    torgo, readers = by_speaker(data / "torgo"), by_speaker(data / "librispeech" / "train-clean-5")
    kinds = {"M05's words and sentences": sample(torgo["M05"], 100)}
    kinds["read speech"] = [clip for own in readers.values() for clip in own]
    with tempfile.TemporaryDirectory() as scratch:
        for name, clips in kinds.items():
            rows, seconds = [], 0.0
            for clip in (clip for clip in clips if seconds < REPORT_SECONDS):
                rows.append([clip.path, "x", clip.text])
                seconds += len(load(clip)) / RATE
            write_table(table := Path(scratch, "x.tsv"), ["path", "speaker", "text"], rows)
            start = time.perf_counter()
            options = ["report", table, "--recognizer", model, "-o", table.with_suffix(".html")]
            subprocess.run([sys.executable, "-m", "msdasr", "assess", *options], check=True, capture_output=True)
            print(f"A report on {seconds:.0f} s of {name} takes {time.perf_counter() - start:.1f} s")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="holds als, torgo and librispeech/train-clean-5")
    parser.add_argument("--model", default="encoder")
    parser.add_argument("--only", choices=["praat", "torgo", "time"])
    args = parser.parse_args()
    if args.only in (None, "praat"):
        against_praat(args.data)
    if args.only in (None, "torgo"):
        on_torgo(args.data, load_models(args.model).baseline)
    if args.only in (None, "time"):
        report_time(args.data, args.model)


if __name__ == "__main__":
    main()
