"""Audio in, frames out. Everything here looks at one clip alone, so a result never depends on other clips."""

from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from msdasr.audio import activity
from msdasr.audio.samples import RATE
from msdasr.features import mfcc

TRIM_MARGIN = 0.3  # seconds kept around the speech, for the weak sounds that a level cannot find
_DB = 10 / np.log(10)


@dataclass(frozen=True, eq=False)
class Clip:
    frames: np.ndarray  # (T, D), before the model's projection
    start: float = 0.0  # seconds of the recording that were trimmed away before the first frame
    has_speech: bool = True

    @property
    def mfcc_part(self) -> "Clip":
        """Of a clip from a front end with ``add_mfcc``: what an MFCC front end would have made of it."""
        return replace(self, frames=self.frames[:, -2 * mfcc.CEPSTRA :].reshape(-1, mfcc.CEPSTRA).astype(np.float32))


@dataclass(frozen=True)
class FrontEnd:
    kind: Literal["mfcc", "encoder"] = "mfcc"
    trim: bool = True
    # MFCC
    use_energy: bool = True  # else the zeroth cepstrum
    mean_over: Literal["speech", "clip"] = "speech"
    mean_share: float = 1.0  # how much of the clip's mean cepstrum is removed; its level always is
    reduce_noise: bool = False
    floor_db: float = 0.0  # mask what lies this far under the loudest frame; 0 masks nothing
    # Encoder
    encoder: str = "openai/whisper-small"
    layers: tuple[int, ...] = (10, 12)
    add_mfcc: bool = False  # each frame ends with the two MFCC frames that it spans; set by naming a partner model

    @property
    def hop(self) -> int:
        """Samples from one frame to the next."""
        return mfcc.HOP if self.kind == "mfcc" else 2 * mfcc.HOP

    def analyse(self, samples: np.ndarray) -> Clip:
        if not self.trim:
            return Clip(self.frames(samples), 0.0, activity.has_speech(samples))
        first, last = activity.sound_span(samples, margin=TRIM_MARGIN)
        return Clip(self.frames(samples[first:last]), first / RATE, activity.has_speech(samples))

    def frames(self, samples: np.ndarray) -> np.ndarray:
        if self.kind == "mfcc":
            return self._cepstra(samples)
        from msdasr.whisper.encoder import load_encoder

        frames = load_encoder(self.encoder, self.layers)(samples)
        if not self.add_mfcc:
            return frames
        cepstra = self._cepstra(np.pad(samples, (0, max(0, mfcc.WINDOW - len(samples)))))
        pairs = cepstra.take(np.arange(2 * len(frames)), axis=0, mode="clip").reshape(-1, 2 * mfcc.CEPSTRA)
        return np.hstack([frames, pairs], dtype=frames.dtype)

    def _cepstra(self, samples: np.ndarray) -> np.ndarray:
        energies = mfcc.band_energies(samples)
        if self.reduce_noise and len(energies):
            energies = mfcc.without_noise(energies)
        if self.floor_db and len(energies):
            energies += mfcc.masking_floor(energies, self.floor_db)
        cepstra = mfcc.cepstra(energies, use_energy=self.use_energy)
        if len(cepstra):
            speech = activity.loud_frames(_DB * np.log(energies[:, 3:].sum(axis=1) + mfcc.TINY))
            weights = (speech if self.mean_over == "speech" and speech.any() else speech | True).astype(np.float32)
            mean = weights @ cepstra / weights.sum()
            mean[1:] *= self.mean_share
            cepstra -= mean
        return cepstra
