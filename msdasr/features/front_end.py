"""Audio in, frames out. Everything here looks at one clip alone, so a result never depends on other clips."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, fields
from functools import cached_property
from typing import Literal

import numpy as np

from msdasr.audio import activity
from msdasr.audio.samples import RATE
from msdasr.digests import fingerprint
from msdasr.features import mfcc, presence
from msdasr.whisper.adapter import Adapter

_DB = 10 / np.log(10)


@dataclass(frozen=True, eq=False)
class Clip:
    frames: Mapping[str, np.ndarray]  # by front end's name: (T, D), before any projection
    start: float = 0.0  # seconds of the recording that were trimmed away before the first frame

    @property
    def has_speech(self) -> bool:
        return bool(self.frames)


@dataclass(frozen=True)
class FrontEnd:
    kind: Literal["mfcc", "encoder", "tandem"] = "mfcc"  # tandem: each encoder frame, then the two MFCC frames in it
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

    @property
    def hop(self) -> int:
        """Samples from one frame to the next."""
        return mfcc.HOP if self.kind == "mfcc" else 2 * mfcc.HOP

    @property
    def adapter(self) -> Adapter | None:
        return None

    def with_adapter(self, adapter: Adapter | None) -> FrontEnd:
        """The same network with that adapter, in place of any other. MFCCs have no network."""
        settings = {field.name: getattr(self, field.name) for field in fields(FrontEnd)}
        return self if self.kind == "mfcc" else _AdaptedFrontEnd(**settings, own=adapter)

    @cached_property
    def name(self) -> str:
        """Front ends that make the same frames have the same name."""
        cepstral = self.use_energy, self.mean_over, float(self.mean_share), self.reduce_noise, float(self.floor_db)
        network = self.encoder, self.layers, *([self.adapter.digest] if self.adapter else [])
        own = self.kind != "encoder" and cepstral, self.kind != "mfcc" and network
        return f"{self.kind}-{fingerprint(own)[:8]}"

    @property
    def identity(self) -> tuple[object, ...]:
        """All that the frames depend on besides the audio, the weights' content included."""
        if self.kind == "mfcc":
            return self.name, self.trim
        from msdasr.whisper.weights import weights_digest

        return self.name, self.trim, weights_digest(self.encoder)

    def frames(self, samples: np.ndarray) -> np.ndarray:
        if self.kind == "mfcc":
            return self._cepstra(samples)
        from msdasr.whisper.encoder import load_encoder

        frames = load_encoder(self.encoder, self.layers)(samples, self.adapter)
        if self.kind == "encoder":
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


@dataclass(frozen=True)
class _AdaptedFrontEnd(FrontEnd):
    own: Adapter | None = None

    @property
    def adapter(self) -> Adapter | None:
        return self.own


def analyse(
    front_ends: Sequence[FrontEnd], samples: np.ndarray, *, even_silent: bool = False, as_recorded: bool = False
) -> Clip:
    """The costly, speaker-independent step, which a clip with no speech is spared. The first front end trims it.

    ``as_recorded`` adds no frames that the recording lacks.
    """
    if not (even_silent or presence.holds_speech(samples)):
        return Clip({})
    first, last = activity.sound_span(samples) if front_ends[0].trim else (0, len(samples))
    trimmed, lead = samples[first:last], 0
    if front_ends[0].trim and front_ends[0].mean_over == "speech" and not as_recorded:
        trimmed, lead = presence.with_room(trimmed)
    return Clip({front_end.name: front_end.frames(trimmed) for front_end in front_ends}, (first - lead) / RATE)
