"""What a recognizer that has not learned the voice makes of prompted recordings."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

import kaldialign
import numpy as np

from msdasr.assessment.consonants import Consonant, Vowel, transcribe
from msdasr.assessment.tasks import is_prompted
from msdasr.audio.samples import MAX_SECONDS, RATE
from msdasr.corpus.records import Utterance
from msdasr.features.front_end import Clip
from msdasr.parallel import workers
from msdasr.progress import progress
from msdasr.recognition.dictation import PIECE_SECONDS, Dictation, decoder_of
from msdasr.recognition.model import Model
from msdasr.recognition.phrases import PhraseDecoder
from msdasr.recognition.sequences import SequenceDecoder
from msdasr.text.readings import readings

VISIT_SECONDS = 180.0  # recognized of one visit; more would narrow the intervals little


@dataclass(frozen=True, eq=False)
class Heard:
    clip: Clip
    words: Sequence[bool]  # whether each prompted word was recognized
    consonants: Sequence[Consonant] = ()
    vowels: Sequence[Vowel] = ()


class PromptRecognizer:
    """A single word is chosen from a list, and a sentence is taken as dictation, or else as any words of that list.

    The model's own common words are on the list with the prompts', so that a few prompts are not trivially right.
    """

    def __init__(self, model: Model, prompts: Iterable[str]) -> None:
        self.model, self.words = model, sorted({word for text in (*model.rivals, *prompts) for word in text.split()})
        self.dictates = decoder_of(model) is not None
        self._single = PhraseDecoder(model, self.words)
        self._several = Dictation(model) if self.dictates else SequenceDecoder.from_loop(model, self.words)

    def hear_all(self, clips: Mapping[Utterance, np.ndarray]) -> dict[Utterance, Heard]:
        with workers() as each:
            return dict(
                zip(clips, progress(each(self.hear, clips, clips.values()), "recognizing", len(clips)), strict=True)
            )

    def hear(self, utterance: Utterance, samples: np.ndarray) -> Heard:
        """Sound that the recognizer does not take for speech counts as words that it missed."""
        clip, words = self.model.analyse(samples), utterance.words
        if not clip.has_speech:
            return Heard(clip, [False] * len(words))
        if len(words) == 1:
            text = self._single.decode(clip, alternatives=0).text
        elif isinstance(self._several, Dictation) and len(samples) > PIECE_SECONDS[1] * RATE:
            text = self._several.transcribe(samples).text
        else:
            text = self._several.decode(clip).text
        return Heard(clip, recognized(self.model, utterance.text, text), *transcribe(self.model, words, clip))


def recognized(model: Model, prompt: str, heard: str) -> list[bool]:
    """Whether each prompted word was heard in its place. Further words cost nothing, and homophones are one word."""
    said, found = ("".join(readings(text)[:1]).split() for text in (prompt, heard))
    ways = model.pronounce(word for word in (*said, *found) if word.isascii())
    spelled = {way: word for word in said for way in ways.get(word, ())}
    found = [w if w in said else next((spelled[way] for way in ways.get(w, ()) if way in spelled), w) for w in found]
    return [ours == theirs for ours, theirs in kaldialign.align(said, found, "", sclite_mode=True) if ours]


def recognizable(clips: Mapping[Utterance, np.ndarray], seconds: float = VISIT_SECONDS) -> dict[Utterance, np.ndarray]:
    """The prompted clips that are within the recognizer's limit; where they last longer, an even sample of them."""
    usable = [clip for clip, samples in clips.items() if is_prompted(clip) and len(samples) <= MAX_SECONDS * RATE]
    usable.sort(key=lambda clip: clip.text)  # so that visits with the same prompts give the same sample
    share = min(1.0, seconds * RATE / max(1, sum(len(clips[clip]) for clip in usable)))
    places = np.linspace(0, len(usable), int(np.ceil(share * len(usable))), endpoint=False).astype(int)
    return {usable[place]: clips[usable[place]] for place in places}
