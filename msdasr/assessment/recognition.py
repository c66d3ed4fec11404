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
from msdasr.recognition.model import Model
from msdasr.recognition.phrases import PhraseDecoder
from msdasr.recognition.sequences import SequenceDecoder

VISIT_SECONDS = 300.0  # recognized of one visit; more would narrow the intervals little


@dataclass(frozen=True, eq=False)
class Heard:
    clip: Clip
    words: Sequence[bool]  # whether each prompted word was recognized
    consonants: Sequence[Consonant] = ()
    vowels: Sequence[Vowel] = ()


class PromptRecognizer:
    """The model's own common words compete with those of the prompts, so that a few prompts are not trivially right."""

    def __init__(self, model: Model, prompts: Iterable[str]) -> None:
        self.model, self.words = model, sorted({word for text in (*model.rivals, *prompts) for word in text.split()})
        self._single, self._several = PhraseDecoder(model, self.words), SequenceDecoder.from_loop(model, self.words)

    def hear_all(self, clips: Mapping[Utterance, np.ndarray]) -> dict[Utterance, Heard]:
        """Those that hold speech."""
        with workers() as each:
            found = list(progress(each(self.hear, clips, clips.values()), "recognizing", len(clips)))
        return {clip: heard for clip, heard in zip(clips, found, strict=True) if heard.clip.has_speech}

    def hear(self, utterance: Utterance, samples: np.ndarray) -> Heard:
        clip, words = self.model.analyse(samples), utterance.words
        if not clip.has_speech:
            return Heard(clip, ())
        result = self._single.decode(clip, alternatives=0) if len(words) == 1 else self._several.decode(clip)
        return Heard(clip, recognized(self.model, words, result.text.split()), *transcribe(self.model, words, clip))


def recognized(model: Model, prompt: Sequence[str], heard: Sequence[str]) -> list[bool]:
    """Whether each prompted word was heard in its place. Further words cost nothing, and homophones are one word."""
    ways = model.pronounce([*prompt, *heard])
    spelled = {way: word for word in prompt for way in ways[word]}
    heard = [w if w in prompt else next((spelled[way] for way in ways[w] if way in spelled), w) for w in heard]
    return [ours == theirs for ours, theirs in kaldialign.align(prompt, heard, "", sclite_mode=True) if ours]


def recognizable(clips: Mapping[Utterance, np.ndarray], seconds: float = VISIT_SECONDS) -> dict[Utterance, np.ndarray]:
    """The prompted clips that are within the recognizer's limit; where they last longer, an even sample of them."""
    usable = [clip for clip, samples in clips.items() if is_prompted(clip) and len(samples) <= MAX_SECONDS * RATE]
    share = min(1.0, seconds * RATE / max(1, sum(len(clips[clip]) for clip in usable)))
    places = np.linspace(0, len(usable), int(np.ceil(share * len(usable))), endpoint=False).astype(int)
    return {usable[place]: clips[usable[place]] for place in places}
