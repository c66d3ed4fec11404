"""Recognize any English: Whisper's decoder leads the search, and the speaker's HMM takes part in it."""

from collections.abc import Callable, Iterator, Sequence

import numpy as np

from msdasr.audio import activity
from msdasr.audio.samples import RATE
from msdasr.errors import MsdasrError
from msdasr.features.front_end import Clip
from msdasr.progress import progress
from msdasr.recognition.guide import HmmGuide
from msdasr.recognition.model import Model
from msdasr.recognition.result import NO_SPEECH, Alternative, Result, Word
from msdasr.recognition.scorers.decoder import DecoderScorer

BEAM = 5
PIECE_SECONDS = 14, 28  # speech past Whisper's window is cut at its quietest moment between these
_QUIET_FRAMES = 30


class Dictation:
    """Built once for a model; may be called from several threads. ``favoured`` gives a clip's likely texts."""

    def __init__(self, model: Model, favoured: Callable[[Clip], Sequence[str]] = lambda clip: ()) -> None:
        if not (decoder := decoder_of(model)):
            raise MsdasrError(
                "Dictation needs Whisper's decoder, which this model lacks. Use --model encoder, which downloads"
                " 970 MB once. For a profile: msdasr adapt -o PROFILE --model encoder."
            )
        self.model, self._decoder, self._favoured = model, decoder, favoured

    def transcribe(self, samples: np.ndarray, *, alternatives: int = BEAM) -> Result:
        """Audio of any length. Only what fits one window has alternatives besides the best."""
        pieces = [*_pieces(samples)]
        results = [
            self.decode(self.model.analyse(piece), alternatives=alternatives)
            for piece in (progress(pieces, "Dictation") if pieces[1:] else pieces)
        ]
        if len(heard := [result for result in results if result.text]) < 2:
            return heard[0] if heard else NO_SPEECH
        return _result(
            [Alternative(" ".join(r.text for r in heard), 1.0)], [w for r in heard for w in r.words], alternatives
        )

    def decode(self, clip: Clip, *, alternatives: int = BEAM) -> Result:
        """A clip of at most 30 s. The text is as it would be written."""
        if not clip.has_speech:
            return NO_SPEECH
        guide, heard = HmmGuide(self.model, clip), self._decoder.listen(clip)
        if not heard.is_speech():
            return NO_SPEECH
        found = heard.search(beam=BEAM, favoured=self._favoured(clip), guide=guide)
        # Whisper puts words to any sound, so they must fit it better than silence does.
        if not (found and found[0].text) or guide.fit(tuple(found[0].text.split())) < guide.fit(()):
            return NO_SPEECH
        odds = np.exp([other.score - found[0].score for other in found]).tolist()
        shown = [Alternative(other.text, its) for other, its in zip(found, odds, strict=True) if other.text]
        return _result(shown, [Word(*word) for word in found[0].words], alternatives)


def decoder_of(model: Model) -> DecoderScorer | None:
    return next((scorer for scorer in model.scorers if isinstance(scorer, DecoderScorer)), None)


def _result(odds: Sequence[Alternative], words: Sequence[Word], alternatives: int) -> Result:
    """The confidence is that of the least certain word; ``odds`` are against the best text."""
    confidence = min(word.confidence for word in words)
    shown = (Alternative(other.text, confidence * other.confidence) for other in odds[:alternatives])
    return Result(odds[0].text, "recognized", confidence, tuple(shown), tuple(words))


def _pieces(samples: np.ndarray) -> Iterator[np.ndarray]:
    first, last = (seconds * RATE for seconds in PIECE_SECONDS)
    while len(samples) > last:
        cut = first + activity.quietest(activity.levels(samples[first:last]), _QUIET_FRAMES) * activity.HOP
        yield samples[:cut]
        samples = samples[cut:]
    yield samples
