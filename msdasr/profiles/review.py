"""What in a profile needs its user's attention: phrases that are easily confused, and takes that look wrong."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace

from msdasr.profiles.advice import advice
from msdasr.profiles.manifest import Recording
from msdasr.profiles.profile import Profile
from msdasr.profiles.trials import Trials, try_takes
from msdasr.text.lexicon import Lexicon, sound_alikes
from msdasr.text.phrases import Vocabulary


@dataclass(frozen=True)
class Review:
    """All text is as typed."""

    same: list[tuple[str, ...]]  # groups of phrases that share a pronunciation
    close: list[tuple[str, ...]]  # groups that differ in one sound
    suspects: list[tuple[Recording, str]]  # with why each looks wrong
    trials: Trials
    advice: str  # on the size of the model, if any


def review(profile: Profile) -> Review:
    """It also sets the profile's own threshold, from the same trials."""
    profile.voice.learn()
    manifest, read = profile.manifest, profile.reader
    words = Vocabulary(manifest.phrases, read)
    suspects = [(item, manifest.suspects[item.id]) for item in manifest.teaching if item.id in manifest.suspects]
    same, close = sound_alikes(words.all_readings, read.lexicon), one_sound_apart(words.readings, read.lexicon)
    trials = try_takes(profile, manifest, words.readings)
    if trials.caution != manifest.caution:
        with suppress(OSError), profile.files.locked() as latest:
            if latest.voice == manifest.voice:
                profile.files.commit(replace(latest, caution=trials.caution))
    return Review(same, close, suspects, trials, advice(profile))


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
