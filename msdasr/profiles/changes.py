"""Changing a manifest in steps that can be undone. What a step removed is the trash, which stays until it is erased."""

from collections.abc import Collection, Iterable
from dataclasses import replace
from operator import attrgetter

from msdasr.errors import MsdasrError
from msdasr.profiles.manifest import MAX_RECORDINGS, Change, Items, Kind, Manifest, Recording, new_id, now
from msdasr.text.commands import Command
from msdasr.text.phrases import MAX_PHRASES, Phrase

REMEMBERED = 100  # of the changes that removed nothing


class NotFoundError(MsdasrError):
    """No profile, phrase, command, recording or change has that id."""


def identified[Entry: (Phrase, Command)](manifest: Manifest, entries: Iterable[Entry]) -> tuple[Entry, ...]:
    """With ids that sort in the order of adding, so that a phrase which is brought back finds its place."""
    stamp = f"{manifest.revision + 1:08x}"
    return tuple(replace(entry, id=f"{stamp}{at:04x}{new_id()[:4]}") for at, entry in enumerate(entries))


def changed(manifest: Manifest, kind: Kind, *, put: Items = Items(), remove: Collection[str] = ()) -> Manifest:  # noqa: B008
    """Add what is ``put`` or edit what has its id, and remove by id. Any effect is noted as the last change."""
    phrases = {phrase.id: phrase for phrase in manifest.phrases}
    recordings = {item.id: item for item in manifest.recordings}
    commands = {command.id: command for command in manifest.commands}
    after = Items(
        tuple(phrase for phrase in put.phrases if phrases.get(phrase.id) != phrase),
        tuple(item for item in put.recordings if recordings.get(item.id) != item),
        tuple(command for command in put.commands if commands.get(command.id) != command),
    )
    touched = dict.fromkeys([*remove, *after.ids])
    before = Items(
        tuple(phrases[key] for key in touched if key in phrases),
        tuple(recordings[key] for key in touched if key in recordings),
        tuple(commands[key] for key in touched if key in commands),
    )
    if not (before or after):
        return manifest
    edits = {phrases[phrase.id].text: phrase for phrase in after.phrases if phrase.id in phrases}
    for key in remove:
        phrases.pop(key, None), recordings.pop(key, None), commands.pop(key, None)
    phrases |= {phrase.id: phrase for phrase in after.phrases}
    recordings |= {item.id: item for item in after.recordings}
    commands |= {command.id: command for command in after.commands}
    if len(phrases) > MAX_PHRASES:
        raise MsdasrError(f"A profile holds at most {MAX_PHRASES:,} phrases. Remove some first.")
    if len(recordings) > MAX_RECORDINGS:
        raise MsdasrError(f"A profile holds at most {MAX_RECORDINGS:,} recordings. Delete some first.")

    def following(items: Iterable[Recording]) -> tuple[Recording, ...]:
        return tuple(_edited(item, edits[item.shown]) if item.shown in edits else item for item in items)

    history = _less(manifest.changes, after)  # what is back is no longer in the trash
    if edits:
        history = [replace(c, before=replace(c.before, recordings=following(c.before.recordings))) for c in history]
    forgotten = {change.id for change in [c for c in history if not c.removed][:-REMEMBERED]}
    return replace(
        manifest,
        phrases=tuple(sorted(phrases.values(), key=attrgetter("id"))),
        recordings=following(sorted(recordings.values(), key=attrgetter("date"))),
        commands=tuple(sorted(commands.values(), key=attrgetter("id"))),
        changes=(*(c for c in history if c.id not in forgotten), Change(new_id(), kind, now(), before, after)),
    )


def undone(manifest: Manifest, change_id: str) -> Manifest:
    """Undoing is a change too, so it loses nothing either. It leaves alone what a later change has removed."""
    change = find_change(manifest, change_id)
    gone = change.after.less(manifest.items)
    back = change.before.less(gone)
    phrases = tuple(phrase for phrase in back.phrases if manifest.by_text.get(phrase.text, phrase).id == phrase.id)
    rest = replace(manifest, changes=tuple(other for other in manifest.changes if other is not change))
    return changed(rest, "undo", put=replace(back, phrases=phrases), remove=change.added.ids)


def erased(manifest: Manifest, items: Items) -> Manifest:
    """With no trace of these, in the lists or in any change."""
    kept = manifest.items.less(items)
    history = [replace(c, before=c.before.less(items), after=c.after.less(items)) for c in manifest.changes]
    if manifest.tuning and any(item.id in manifest.tuning.labels for item in items.recordings):
        manifest = replace(manifest, tuning=None, tuning_tried=())
    return replace(
        manifest,
        phrases=kept.phrases,
        recordings=kept.recordings,
        commands=kept.commands,
        changes=tuple(change for change in history if change.before or change.after),
        suspects={item.id: manifest.suspects[item.id] for item in kept.recordings if item.id in manifest.suspects},
        withheld=tuple(item.id for item in kept.recordings if item.id in manifest.withheld),
    )


def in_trash(manifest: Manifest, change_id: str | None) -> Items:
    """What one change removed, or what all did."""
    trash = [change.removed for change in ([find_change(manifest, change_id)] if change_id else manifest.trash)]
    return Items(
        tuple(phrase for its in trash for phrase in its.phrases),
        tuple(item for its in trash for item in its.recordings),
        tuple(command for its in trash for command in its.commands),
    )


def find_change(manifest: Manifest, change_id: str) -> Change:
    for change in manifest.changes:
        if change.id == change_id:
            return change
    raise NotFoundError("There is no such change. It may have been undone or erased already.")


def _less(history: Iterable[Change], back: Items) -> list[Change]:
    def without(change: Change) -> Change:
        if not change.removed or change.removed.less(back) == change.removed:
            return change
        return replace(change, before=change.before.less(change.removed.less(change.removed.less(back))))

    return [change for change in map(without, history) if change.before or change.after]


def _edited(item: Recording, phrase: Phrase) -> Recording:
    """It takes the phrase's new text. It may hold one of the new ways to say that, or the way that it was made for."""
    if item.task:
        return item
    earlier = (phrase.text if way == item.shown else way for way in item.said or (item.shown,))
    said = tuple(dict.fromkeys([*(phrase.said or (phrase.text,)), *earlier]))
    return replace(item, shown=phrase.text, said=() if said == (phrase.text,) else said)
