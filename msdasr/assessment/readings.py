"""The clinical measures of one recording, by its task. One that the audio cannot support has the reason instead."""

from collections.abc import Iterable

import numpy as np
import scipy.signal

from msdasr.assessment import catalogue as named
from msdasr.assessment import praat, repetition
from msdasr.assessment.estimates import Reading
from msdasr.assessment.measures import Measure
from msdasr.assessment.praat import Voice
from msdasr.assessment.quality import Quality, formant_fault

Readings = dict[Measure, Reading | str]

LEAST_VOWEL_SECONDS, LEAST_VOICED_SECONDS = 0.3, 0.1
VOWEL_SNR_DB = 25  # noise at this level takes 1.2 dB from an HNR of 20 dB
SPEECH_SNR_DB = 15
BREAK_SECONDS = 0.25  # a shorter loss of voice does not end a phonation
TREMOR_HZ = (3, 15)
LOWEST_I_F2_HZ = 1300  # in a high voice, Praat often takes a harmonic in the gap under F2 of /i/ for a formant
LITTLE_VOICE = "too little of the sound is voiced"


def withheld(measures: Iterable[Measure], reason: str) -> Readings:
    return dict.fromkeys(measures, reason)


def held_vowel(voice: Voice, quality: Quality, vowel: str) -> Readings:
    tremor, formants = (named.F0_TREMOR, named.LOUDNESS_TREMOR), named.FORMANTS.get(vowel, ())
    if voice.voiced_seconds < LEAST_VOWEL_SECONDS:
        measures = (named.PHONATION, *named.PITCH, *tremor, *named.PERTURBATION, named.CPPS, *formants)
        return withheld(measures, LITTLE_VOICE)
    longest = max(np.split(np.arange(len(voice.times)), _breaks(voice.times)), key=len)
    times = voice.times[longest]
    values = {
        named.PHONATION: times[-1] - times[0] + praat.STEP,
        named.F0_TREMOR: _tremor(times, voice.semitones[longest]),
        named.LOUDNESS_TREMOR: _tremor(times, voice.decibels[longest]),
    }
    found = intonation(voice) | cepstral_peak(voice, quality, VOWEL_SNR_DB) | corner(voice.formants(), vowel)
    if fault := quality.fault(VOWEL_SNR_DB):
        return found | _defined(values) | withheld(named.PERTURBATION, fault)
    perturbation = voice.jitter(), voice.jitter("ppq5"), voice.shimmer(), voice.shimmer("apq11"), voice.hnr()
    return found | _defined(values | dict(zip(named.PERTURBATION, perturbation, strict=True)))


def intonation(voice: Voice) -> Readings:
    if voice.voiced_seconds < LEAST_VOICED_SECONDS:
        return withheld(named.PITCH, LITTLE_VOICE)
    low, high = np.percentile(voice.semitones, [5, 95])
    values = voice.f0, voice.semitones.std(ddof=1), high - low, voice.decibels.std(ddof=1)
    return _defined(dict(zip(named.PITCH, values, strict=True)))


def cepstral_peak(voice: Voice, quality: Quality, least_snr: float, seconds: float = np.inf) -> Readings:
    short = voice.voiced_seconds < LEAST_VOWEL_SECONDS
    if fault := LITTLE_VOICE if short else quality.fault(least_snr, wide_band=True):
        return {named.CPPS: fault}
    return _defined({named.CPPS: voice.cpps(seconds)})


def corner(tracks: np.ndarray, vowel: str) -> Readings:
    """F1 and F2 of a corner of the vowel triangle."""
    if vowel not in named.FORMANTS:
        return {}
    if fault := formant_fault(tracks):
        return withheld(named.FORMANTS[vowel], fault)
    first, second, third = tracks.T
    if vowel == "i":
        second = np.where(second < LOWEST_I_F2_HZ, third, second)
    return _defined(dict(zip(named.FORMANTS[vowel], np.median([first, second], axis=1), strict=True)))


def repeated_syllables(samples: np.ndarray) -> Readings:
    gaps = repetition.intervals(samples)
    if len(gaps) < repetition.LEAST_SYLLABLES - 1:
        reason = f"fewer than {repetition.LEAST_SYLLABLES} syllables can be told apart"
        return withheld((named.REPETITION_RATE, named.REPETITION_CV), reason)
    return {
        named.REPETITION_RATE: Reading(1 / gaps.mean(), gaps.sum()),
        named.REPETITION_CV: Reading(100 * gaps.std(ddof=1) / gaps.mean(), len(gaps)),
    }


def _defined(values: dict[Measure, float]) -> Readings:
    irregular = "the voice is too irregular for Praat to follow"
    return {measure: Reading(float(value)) if np.isfinite(value) else irregular for measure, value in values.items()}


def _breaks(times: np.ndarray) -> np.ndarray:
    return 1 + np.flatnonzero(np.diff(times) > BREAK_SECONDS)


def _tremor(times: np.ndarray, contour: np.ndarray) -> float:
    """The RMS of the contour's swings at tremor's rates. The window keeps the onset and the fading out of it."""
    even = np.interp(np.arange(times[0], times[-1] + praat.STEP / 2, praat.STEP), times, contour)
    if len(even) * praat.STEP < 1 / TREMOR_HZ[0]:
        return np.nan
    rates, power = scipy.signal.periodogram(even, 1 / praat.STEP, "hann", detrend="linear")
    return float(np.sqrt(power[(rates >= TREMOR_HZ[0]) & (rates <= TREMOR_HZ[1])].sum() * rates[1]))
