"""What a speaker was asked to do in a recording, which decides what is measured."""

from msdasr.assessment.speakers import label
from msdasr.corpus.records import Utterance
from msdasr.problems import InputError, Problem

TASKS = VOWEL, DDK, WORDS, SENTENCES = "vowel", "ddk", "words", "sentences"
CORNERS = {"i": "IY", "a": "AA", "u": "UW"}  # of the vowel triangle, with CMUdict's names

_TASKS = {spelling: task for task in TASKS for spelling in (task, task.rstrip("s"), task + "s")}
_VOWELS = {
    spelling: vowel
    for vowel, spellings in {"a": "a ɑ aa ah aah ahh", "i": "i ee eee iy", "u": "u oo ooo ooh uw"}.items()
    for spelling in spellings.split()
}


def task_of(clip: Utterance) -> str:
    """From the ``task`` column. Without one, a prompt of one word is ``words``, and all else ``sentences``."""
    if not (typed := clip.columns.get("task", "")):
        return VOWEL if clip.columns.get("vowel") else WORDS if len(clip.words) == 1 else SENTENCES
    if label(typed) not in _TASKS:
        raise InputError(Problem(clip.where or clip.id, f"has the task '{typed}'. Write one of: {', '.join(TASKS)}."))
    return _TASKS[label(typed)]


def vowel_of(clip: Utterance) -> str:
    """Which corner vowel was held, by the ``vowel`` column or else the text. Empty for any other."""
    return _VOWELS.get(label(clip.columns.get("vowel") or clip.text).strip("/[]:ː"), "")


def is_prompted(clip: Utterance) -> bool:
    """Whether the text is words that were read. That of a vowel or of repeated syllables is an instruction."""
    return bool(clip.text) and task_of(clip) in (WORDS, SENTENCES)
