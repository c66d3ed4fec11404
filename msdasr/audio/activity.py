"""Which frames of one clip hold speech, judged from that clip alone and at any recording level."""

import numpy as np

from msdasr.audio.samples import RATE

HOP = RATE // 100
MIN_RISE_DB = 6.0  # steady room noise moves less than this over 50 ms
THRESHOLD = 0.4  # of the way from the noise floor to the peak, in dB
SURE_RISE_DB = 12.0  # a sound this far over the floor is never trimmed away
MAX_RANGE_DB = 65.0  # a floor further down than this is digital silence, not a room
MIN_PERIODICITY = 0.6
TRIM_MARGIN = 0.3  # seconds kept around the speech, for the weak sounds that a level cannot find


def levels(samples: np.ndarray) -> np.ndarray:
    """The level of each 10 ms in dB, after a filter that takes out rumble and hiss."""
    frames = len(samples) // HOP
    band = np.zeros(frames * HOP, np.float32)
    if frames:
        band[3:] = samples[3 : frames * HOP] - samples[: frames * HOP - 3]
    blocks = band.reshape(frames, HOP)
    return 10 * np.log10(np.einsum("ij,ij->i", blocks, blocks) / HOP + 1e-20)


def loud_frames(level: np.ndarray, *, sure_rise_db: float = np.inf) -> np.ndarray:
    """Frames that stand out from the clip's noise floor, given a level in dB for each."""
    if len(level) < 5:
        return np.zeros(len(level), bool)
    smooth = np.convolve(np.concatenate([level[:2], level, level[-2:]]), np.full(5, 0.2), "valid")
    peak = smooth.max()
    live = smooth[smooth > peak - MAX_RANGE_DB]
    floor = np.partition(live, len(live) // 10)[len(live) // 10]
    if peak - floor < MIN_RISE_DB:
        return np.zeros(len(level), bool)
    return smooth > floor + min(THRESHOLD * (peak - floor), sure_rise_db)


def speech_frames(samples: np.ndarray) -> np.ndarray:
    """One flag per 10 ms. A clip with no quiet part is speech throughout if it is voiced, as a held vowel is."""
    level = levels(samples)
    loud = loud_frames(level)
    if len(level) >= 5 and not loud.any() and _periodicity(samples) > MIN_PERIODICITY:
        return level > level.max() - MAX_RANGE_DB
    return loud


def has_speech(samples: np.ndarray) -> bool:
    return int(speech_frames(samples).sum()) >= 5


def quietest(level: np.ndarray, width: int) -> int:
    """The middle of the ``width`` frames whose mean level is lowest, where long speech is best cut."""
    return int(np.lib.stride_tricks.sliding_window_view(level, width).mean(axis=1).argmin()) + width // 2


def sound_span(samples: np.ndarray, *, margin: float = TRIM_MARGIN) -> tuple[int, int]:
    """All that rises over the noise, however loud a knock is, without the digital zeros at the ends."""
    live = samples != 0
    if not live.any():
        return 0, len(samples)
    first, last = int(live.argmax()), len(live) - int(live[::-1].argmax())
    found = np.flatnonzero(loud_frames(levels(samples[first:last]), sure_rise_db=SURE_RISE_DB))
    if not len(found):
        return first, last
    extra = int(margin * RATE)
    return max(first, first + int(found[0]) * HOP - extra), min(last, first + (int(found[-1]) + 1) * HOP + extra)


def _periodicity(samples: np.ndarray) -> float:
    """The highest autocorrelation at a pitch lag (60 to 400 Hz) in the middle 100 ms."""
    middle = np.diff(samples[max(0, len(samples) // 2 - 5 * HOP) :][: 10 * HOP].astype(np.float64))
    correlation = np.fft.irfft(np.abs(np.fft.rfft(middle, 4096)) ** 2)
    return float(correlation[RATE // 400 : RATE // 60].max() / correlation[0]) if correlation[0] > 0 else 0.0
