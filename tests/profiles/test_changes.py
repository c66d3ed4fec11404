import random

import pytest
from voices import PHRASES, said

from msdasr import Profile
from msdasr.profiles import changes
from msdasr.profiles.manifest import Items, Manifest, Recording
from msdasr.profiles.voice import chosen
from msdasr.text.phrases import Phrase


def held(profile):
    return profile.manifest.phrases, profile.recordings


def test_every_kind_of_change_is_undone_exactly(profile):
    profile, ids = Profile(profile.folder, learn_later=lambda: None), [item.id for item in profile.recordings]
    before = held(profile)
    for change in (
        lambda: profile.add_phrases(["Tea", "Coffee"]).change,
        lambda: profile.remove_phrases(PHRASES[1:4]),
        lambda: profile.edit_phrase(PHRASES[0], text="Ring Mum"),
        lambda: profile.discard(ids[2:5]),
        lambda: profile.relabel(ids[0], "Something else"),
        lambda: profile.learn_all([("New", said("new"))], replaces=ids[:1]).change,
    ):
        made = change()
        assert held(profile) != before
        Profile(profile.folder, learn_later=lambda: None).undo(made.id)
        assert held(profile) == before


@pytest.mark.parametrize("seed", range(20))
def test_in_any_order_of_changes_nothing_is_lost_until_it_is_erased(seed):
    draw, manifest, alive = random.Random(seed), Manifest("Ann"), set()
    for step in range(150):
        listed, kind = [item.id for item in manifest.recordings], draw.randrange(6)
        old = draw.sample(listed, min(len(listed), draw.randrange(3)))
        if kind < 2:
            item = Recording(f"{draw.randrange(40):016x}", draw.choice("abc"), "", 1.0)
            phrase = () if item.shown in manifest.by_text else (Phrase(item.shown, id=f"f{step:015x}"),)
            manifest = changes.changed(manifest, "record", put=Items(phrase, (item,)), remove={*old} - {item.id})
            alive.add(item.id)
        elif kind == 2:
            manifest = changes.changed(manifest, "discard", remove=[*old, *(p.id for p in manifest.phrases[:1])])
        elif kind < 5 and manifest.changes:
            manifest = changes.undone(manifest, draw.choice(manifest.changes).id)
        elif manifest.trash:
            removed = draw.choice(manifest.trash).removed
            assert not {item.id for item in removed.recordings} & set(listed)
            manifest = changes.erased(manifest, removed)
            alive -= {item.id for item in removed.recordings}
        assert manifest.audio == alive and len(manifest.by_text) == len(manifest.phrases)


def test_enrollment_is_bounded_and_keeps_the_latest_take_of_each_text():
    year = [Recording("rare", "Nurse", "", 2.0), *(Recording(str(at), f"{at % 7}", "", 2.0) for at in range(10_000))]
    assert [item.id for item in chosen(year, 10, 100)] == ["rare", *map(str, range(9991, 10_000))]
    assert len(chosen(year, 300, 21)) == 10
