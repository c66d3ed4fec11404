"""Training examples that sound like the product's input: single words and short phrases, slow, in a real room.

They are cut from aligned typical speech, so their own alignment is known from the start.
"""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from msdasr.audio import augment
from msdasr.audio.samples import RATE
from msdasr.features import mfcc
from msdasr.hmm.topology import BEGIN, END, SILENCE, SINGLE, STATES, phone_starts, position_of
from msdasr.settings import Augmentation

_CENTRE = (mfcc.WINDOW - mfcc.HOP) // 2  # samples from the start of a frame's window to its own 10 ms
_LEAD, _TAIL = RATE // 20, RATE * 3 // 40  # of a neighbouring pause, kept for onsets and releases
_FADE = np.linspace(0, 1, RATE // 100, dtype=np.float32)
_PAUSE_SECONDS = (0.08, 0.72)
_SPEED = (0.87, 1.1)  # resampling, which stands for other lengths of vocal tract
_QUIET_STRETCH = 0.6  # slow speakers lengthen vowels most; other sounds get the factor to this power
_PHRASE_WORDS = (2, 7)
_MAX_COPIES = 3
_OPENING_WORDS = (4, 12)
_HALT_SECONDS, _HALT_STEP = (0.1, 1.2), 2 * mfcc.HOP  # a whole number of any front end's frames
_TALK_DB = (8.0, 28.0)  # under the speech


@dataclass(frozen=True, eq=False)
class Cut:
    clip: int  # in its shard
    words: Sequence[str]
    first: int  # frames
    last: int
    seed: int
    behind: int  # another clip of the shard, which may be heard as talk


def choose_cuts(
    shards: Sequence[Sequence[tuple[Sequence[str], np.ndarray]]],
    settings: Augmentation,
    rng: np.random.Generator,
    *,
    openings: bool = False,
) -> list[list[Cut]]:
    """For each shard of (words, aligned units), the stretches to make examples of.

    Single words are drawn so as to favour those most like a word said alone: unhurried, short, next to a pause, and
    not the few function words that fill running speech. With ``openings``, phrases are longer and start where a
    sentence does, as a decoder that knows English expects.
    """
    counts = Counter(word for shard in shards for words, _ in shard for word in words)
    tables, weights = [], []
    for index, shard in enumerate(shards):
        for clip, (words, units) in enumerate(shard):
            if units[0] < 0:
                continue
            edges, phones, begins, ends = _word_edges(units)
            first, last, size = edges[begins], edges[ends + 1], ends - begins + 1
            pace = np.minimum(1, (last - first) / (10 * (size + 1))) ** 3
            pauses = (1 + 2 * (phones[begins - 1] == SILENCE)) * (1 + 2 * (phones[ends + 1] == SILENCE))
            weights.append(pace * pauses / np.maximum(1, size - 4) / np.array([counts[w] for w in words]) ** 0.4)
            tables.append(np.column_stack(np.broadcast_arrays(index, clip, np.arange(len(words)), first, last)))
    if not tables:
        return [[] for _ in shards]
    table, weight = np.concatenate(tables), np.concatenate(weights)

    turns = rng.exponential(size=(_MAX_COPIES, len(table))).cumsum(axis=0) * 10.0 ** np.arange(_MAX_COPIES)[:, None]
    rows = [(row, row) for row in np.argsort((turns / weight).ravel())[: settings.words] % len(table)]
    followed = np.flatnonzero(table[1:, 2] == 1 if openings else table[1:, 2] > 0)
    lengths = _OPENING_WORDS if openings else _PHRASE_WORDS
    for row in rng.permutation(followed)[: settings.phrases]:
        left_in_clip = len(shards[table[row, 0]][table[row, 1]][0]) - table[row, 2]
        rows.append((row, row + min(rng.integers(*lengths), left_in_clip) - 1))
    cuts: list[list[Cut]] = [[] for _ in shards]
    for (start, end), seed in zip(sorted(rows), rng.integers(1 << 62, size=len(rows)).tolist(), strict=True):
        index, clip, word, first, _ = table[start].tolist()
        usable = [other for other, (_, units) in enumerate(shards[index]) if units[0] >= 0]
        said = shards[index][clip][0][word : table[end, 2] + 1]
        cuts[index].append(Cut(clip, said, first, int(table[end, 4]), seed, usable[seed % len(usable)]))
    return cuts


def _word_edges(units: np.ndarray) -> tuple[np.ndarray, ...]:
    """The frames at which phones start, those phones, and which of them begin and end each word."""
    edges = np.append(phone_starts(units), len(units))
    phones = np.append(units[edges[:-1]] // STATES, SILENCE)
    place = np.where(phones == SILENCE, -1, position_of(phones))
    return edges, phones, *(np.flatnonzero((place == edge) | (place == SINGLE)) for edge in (BEGIN, END))


def make_example(
    clips: Sequence[np.ndarray], units: np.ndarray, cut: Cut, settings: Augmentation, hop: int
) -> tuple[np.ndarray, np.ndarray]:
    """The new audio, and the unit at the middle of each ``hop`` samples of it. ``clips`` are 16-bit integers."""
    import soxr

    rng, samples = np.random.default_rng(cut.seed), clips[cut.clip]
    source = np.append(phone_starts(units[cut.first : cut.last]) + cut.first, cut.last) * mfcc.HOP + _CENTRE
    if not cut.first or units[cut.first - 1] < STATES:
        source[0] = max(0, source[0] - _LEAD)
    if cut.last == len(units) or units[cut.last] < STATES:
        source[-1] = min(len(samples), source[-1] + _TAIL)
    speech = samples[source[0] : source[-1]].astype(np.float32) / 32768
    speech[: len(_FADE)] *= _FADE
    speech[-len(_FADE) :] *= _FADE[::-1]

    knots = (source - source[0]).astype(np.float64)
    if settings.slowest > 1:
        speed = _log_uniform(rng, *_SPEED)
        levels = np.add.reduceat(np.square(speech), knots[:-1].astype(int)) / np.diff(knots)
        slowest = settings.slowest ** (1.0 if len(cut.words) == 1 else 0.6)
        powers = np.where(levels > 0.25 * levels.max(), 1.0, _QUIET_STRETCH)
        factors = _log_uniform(rng, 1, slowest) ** powers * np.exp(rng.normal(0, 0.15, len(levels)))
        speech = augment.stretch(soxr.resample(speech, RATE * speed, RATE, "QQ"), knots / speed, factors)
        knots = np.concatenate([[0], np.cumsum(np.diff(knots) / speed * factors)])
    before, after = (int(RATE * _log_uniform(rng, *_PAUSE_SECONDS)) for _ in range(2))
    loudness = float(speech.std()) * settings.rooms
    example = np.concatenate([augment.pause(before, loudness, rng), speech, augment.pause(after, loudness, rng)])
    times = np.arange(hop // 2, len(example), hop) - before
    frames = (np.interp(times, knots, source) - _CENTRE) // mfcc.HOP
    labels = units[np.clip(frames, 0, len(units) - 1).astype(int)]
    for pause in times < 0, times >= knots[-1]:
        labels[pause] = _silence(int(pause.sum()))

    gaps = knots[_word_edges(units[cut.first : cut.last])[2][1:]] if settings.halting else ()
    for gap in reversed([before + gap for gap in gaps if rng.random() < settings.halting]):
        at, length = (_HALT_STEP * round(x / _HALT_STEP) for x in (gap, RATE * _log_uniform(rng, *_HALT_SECONDS)))
        example[at - len(_FADE) : at] *= _FADE[::-1]
        example[at : at + len(_FADE)] *= _FADE
        example = np.insert(example, at, augment.pause(length, loudness, rng))
        labels = np.insert(labels, at // hop, _silence(length // hop))
    if settings.talk and rng.random() < settings.talk:
        talk = soxr.resample(clips[cut.behind].astype(np.float32), RATE * _log_uniform(rng, 0.8, 1.25), RATE, "QQ")
        example += augment.distant(talk, len(example), float(speech.std()) * 10 ** (-rng.uniform(*_TALK_DB) / 20), rng)
    if settings.rooms:
        return augment.record_in_room(example, rng), labels
    return example + rng.standard_normal(len(example), np.float32) * speech.std() / 300, labels


def _silence(frames: int) -> np.ndarray:
    return np.arange(frames) * STATES // max(frames, 1)


def _log_uniform(rng: np.random.Generator, low: float, high: float) -> float:
    return float(np.exp(rng.uniform(np.log(low), np.log(high))))
