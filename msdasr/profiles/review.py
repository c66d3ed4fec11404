"""What in a profile needs its user's attention: phrases that are easily confused, and takes that look wrong."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from msdasr.profiles.manifest import Manifest, Recording
from msdasr.profiles.profile import Profile
from msdasr.progress import progress
from msdasr.recognition.phrases import PhraseDecoder
from msdasr.text.lexicon import Lexicon, sound_alikes
from msdasr.text.phrases import Vocabulary

FOLDS = 3
MAX_TESTED = 120  # phrases, the most lately recorded
MAX_OTHERS = 500  # of a longer list, only the phrases nearest to the takes compete, since each fold builds a graph


@dataclass(frozen=True)
class Progress:
    """Of each phrase's latest take, tried on a model that has not learned that take."""

    tested: int = 0
    right: int = 0
    right_untaught: int = 0  # by the model that has learned none


@dataclass(frozen=True)
class Review:
    """All text is as typed."""

    same: list[tuple[str, ...]]  # groups of phrases that share a pronunciation
    close: list[tuple[str, ...]]  # groups that differ in one sound
    mistaken: dict[str, str]  # a phrase: what its latest take is heard as, by a model that has not learned that take
    suspects: list[tuple[Recording, str]]  # with why each looks wrong
    progress: Progress


def review(profile: Profile) -> Review:
    profile.voice.learn()
    manifest, read = profile.manifest, profile.reader
    words = Vocabulary(manifest.phrases, read)
    suspects = [(item, manifest.suspects[item.id]) for item in manifest.teaching if item.id in manifest.suspects]
    same, close = sound_alikes(words.all_readings, read.lexicon), one_sound_apart(words.readings, read.lexicon)
    mistaken, measured = _try_takes(profile, manifest, words)
    return Review(same, close, mistaken, suspects, measured)


def one_sound_apart(phrases: Mapping[str, Sequence[str]], lexicon: Lexicon) -> list[tuple[str, ...]]:
    """Groups whose first readings become the same when one phone is changed, added or dropped: sip, ship and zip."""
    words = lexicon.lookup(word for ways in phrases.values() for word in ways[0].split())
    by_sound: dict[tuple[str, ...], str] = {}
    for phrase, ways in phrases.items():
        by_sound.setdefault(tuple(phone for word in ways[0].split() for phone in words[word][0]), phrase)
    groups = defaultdict(list)
    for phones, phrase in by_sound.items():
        for gap in range(len(phones)):
            groups[gap, phones[:gap] + phones[gap + 1 :]].append(phrase)
    found = [(*group, by_sound[rest]) if rest in by_sound else tuple(group) for (_, rest), group in groups.items()]
    return list(dict.fromkeys(group for group in found if len(group) > 1))


def _try_takes(profile: Profile, manifest: Manifest, words: Vocabulary) -> tuple[dict[str, str], Progress]:
    """A model fits its own takes whatever they hold, so each is tried on one that was enrolled without it."""
    shown, takes, phrases = {item.id: item.shown for item in manifest.teaching}, profile.voice.takes(), words.readings
    latest = {shown[take.id]: take for take in takes if shown.get(take.id) in phrases}
    tested = [take for take in takes if latest.get(shown.get(take.id, "")) is take][-MAX_TESTED:]
    if not tested:
        return {}, Progress()
    if len(phrases) > MAX_OTHERS:
        decoder = PhraseDecoder(profile.model, phrases)
        near = [other.text for take in tested for other in decoder.decode(take.clip).alternatives]
        phrases = {text: phrases[text] for text in (*(shown[take.id] for take in tested), *near)}
    heard: dict[str, str] = {}
    for fold in progress(range(min(FOLDS, len(tested))), "Checking the recordings"):
        held_out = tested[fold::FOLDS]
        decoder = PhraseDecoder(profile.voice.enroll([take for take in takes if take not in held_out]).model, phrases)
        heard |= {shown[take.id]: decoder.decode(take.clip).text for take in held_out}
    untaught = PhraseDecoder(profile.base.unadapted, phrases)
    before = sum(untaught.decode(take.clip).text == shown[take.id] for take in tested)
    mistaken = {text: other for text, other in heard.items() if other not in ("", text)}
    return mistaken, Progress(len(tested), sum(text == other for text, other in heard.items()), before)
