"""What in a profile needs its user's attention: phrases that are easily confused, and takes that look wrong."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

from msdasr.profiles.manifest import Recording
from msdasr.profiles.profile import Profile
from msdasr.progress import progress
from msdasr.recognition.phrases import PhraseDecoder
from msdasr.text.lexicon import Lexicon, sound_alikes

FOLDS = 3
MAX_TESTED = 120  # phrases, the most lately recorded
MAX_RIVALS = 500  # of a longer list, only the phrases nearest to the takes compete, since each fold builds a graph


@dataclass(frozen=True)
class Review:
    """All text is normalized."""

    same: list[tuple[str, ...]]  # groups of phrases that share a pronunciation
    close: list[tuple[str, ...]]  # groups that differ in one sound
    mistaken: dict[str, str]  # a phrase: what its latest take is heard as, by a model that has not learned that take
    suspects: list[tuple[Recording, str]]  # with why each looks wrong


def review(profile: Profile) -> Review:
    manifest, lexicon = profile.manifest, profile.base.baseline.lexicon
    phrases = list(manifest.phrases)
    suspects = [(item, manifest.suspects[item.id]) for item in manifest.recordings if item.id in manifest.suspects]
    return Review(
        sound_alikes(phrases, lexicon), one_sound_apart(phrases, lexicon), _mistaken(profile, phrases), suspects
    )


def one_sound_apart(phrases: Sequence[str], lexicon: Lexicon) -> list[tuple[str, ...]]:
    """Groups that become the same when one phone is changed, added or dropped, as in sip, ship and zip."""
    words = lexicon.lookup(word for phrase in phrases for word in phrase.split())
    by_sound: dict[tuple[str, ...], str] = {}
    for phrase in phrases:
        by_sound.setdefault(tuple(phone for word in phrase.split() for phone in words[word][0]), phrase)
    groups = defaultdict(list)
    for phones, phrase in by_sound.items():
        for gap in range(len(phones)):
            groups[gap, phones[:gap] + phones[gap + 1 :]].append(phrase)
    found = [(*group, by_sound[rest]) if rest in by_sound else tuple(group) for (_, rest), group in groups.items()]
    return list(dict.fromkeys(group for group in found if len(group) > 1))


def _mistaken(profile: Profile, phrases: Sequence[str]) -> dict[str, str]:
    """A model fits its own takes whatever they hold, so each is tried on one that was enrolled without it."""
    takes = profile.takes()
    listed = set(phrases)
    latest: dict[str, int] = {}
    for index, take in reversed(list(enumerate(takes))):
        if take.text in listed and len(latest) < MAX_TESTED:
            latest.setdefault(take.text, index)
    if len(phrases) > MAX_RIVALS and latest:
        decoder = PhraseDecoder(profile.model, phrases)
        near = [other.text for index in latest.values() for other in decoder.decode(takes[index].clip).alternatives]
        phrases = list(dict.fromkeys([*latest, *near]))
    mistaken, tested = {}, sorted(latest.values())
    for fold in progress(range(min(FOLDS, len(tested))), "Checking the recordings"):
        held_out = tested[fold::FOLDS]
        others = [index for index in range(len(takes)) if index not in held_out]
        model = profile.enroll([takes[index] for index in others]).model
        decoder = PhraseDecoder(model, phrases)
        for take in (takes[index] for index in held_out):
            if (heard := decoder.decode(take.clip).text) not in ("", take.text):
                mistaken[take.text] = heard
    return mistaken
