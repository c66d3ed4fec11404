"""Tuning the network to a profile's recordings. It takes minutes, and changes nothing until it is whole."""

from collections.abc import Callable
from dataclasses import replace

from msdasr.audio.samples import read_audio
from msdasr.errors import MsdasrError
from msdasr.profiles.folder import Folder
from msdasr.profiles.manifest import Manifest, Recording, Tuning, new_id, now
from msdasr.profiles.voice import MAX_SECONDS, MAX_TAKES, Voice, chosen
from msdasr.recognition.dictation import decoder_of
from msdasr.recognition.model import Model
from msdasr.text.normalize import normalize
from msdasr.whisper import tuning

FIRST = 10  # takes before tuning starts by itself
MORE, MORE_SHARE = 5, 0.1  # and the new ones before it starts again


class ChangedError(MsdasrError):
    def __init__(self) -> None:
        super().__init__("A recording was deleted or changed during tuning, so nothing was kept. Tune again.")


def obstacle(model: Model) -> str | None:
    """Why this model cannot be tuned here."""
    if not decoder_of(model):
        return "Tuning needs a model with Whisper's decoder. Rebuild the profile on the model 'encoder'."
    return None


def takes_until_due(manifest: Manifest) -> int:
    """0 if tuning would have enough that is new to learn, or has lost a recording."""
    items, tried = chosen(manifest.teaching, MAX_TAKES, MAX_SECONDS), set(manifest.tuning_tried)
    if len(items) < FIRST or not tried or (manifest.tuning and not manifest.adapter):
        return max(FIRST - len(items), 0)
    return max(max(MORE, round(MORE_SHARE * len(items))) - sum(item.id not in tried for item in items), 0)


def tune(folder: Folder, voice: Voice, *, threads: int | None, progress: Callable[[float], object]) -> bool:
    """Returns whether the result was taken, which it is only if it is no worse on takes that were held out."""
    manifest, model = folder.manifest, voice.base.unadapted
    if reason := obstacle(model):
        raise MsdasrError(reason)
    held, takes = {item.id: item for item in manifest.teaching}, voice.takes()
    items = [(held[take.id], take.text) for take in takes if take.id in held]
    used = Tuning(new_id(), now(), {item.id: item.label for item, _ in items}, ())

    def is_stale() -> bool:
        return folder.manifest.base != manifest.base or not used.fits(folder.manifest)

    examples = [(read_audio(folder.audio_path(item.id)), _written(item, reading)) for item, reading in items]
    try:
        result = tuning.tune(
            model.network, model.adapter, examples, threads=threads, progress=progress, cancelled=is_stale
        )
    except tuning.Cancelled:
        raise ChangedError from None
    used = replace(used, held_out=tuple(items[place][0].id for place in result.held_out))
    tried = tuple(item.id for item in chosen(manifest.teaching, MAX_TAKES, MAX_SECONDS))
    if not voice.conclude_tuning(manifest.base, used, result.adapter if result.accepted else None, tried):
        raise ChangedError
    return result.accepted


def _written(item: Recording, reading: str) -> str:
    """What dictation should write for this take: the text as typed, with its names, unless other words were said."""
    if item.said or item.shown.isupper() or item.text != normalize(item.shown):
        return reading
    return " ".join(word for word in item.shown.split() if normalize(word))
