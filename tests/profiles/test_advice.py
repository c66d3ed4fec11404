from dataclasses import replace

import pytest
from voices import said

from msdasr.profiles import advice
from msdasr.profiles.voice import Voice

SENTENCES = [f"Please bring me the {thing} from the kitchen" for thing in ("paper", "radio", "blanket")]


@pytest.mark.parametrize(
    ("model", "count", "wrong", "expected"),
    [
        ("encoder", 3, 3, advice.TRY_LARGE),
        ("encoder", 3, 1, ""),
        ("encoder", 2, 8, ""),
        ("large", 3, 0, advice.TRY_DEFAULT),
        ("large", 3, 3, ""),
        ("mfcc", 3, 8, ""),
    ],
)
def test_the_other_size_is_advised_by_the_errors_in_enough_sentences(
    profile, monkeypatch, model, count, wrong, expected
):
    takes = profile.learn_all([(text, said(text)) for text in SENTENCES[:count]], listed=False).recordings
    heard = {take.id: " ".join(take.shown.split()[wrong:]) for take in takes}
    monkeypatch.setattr(Voice, "dictated_untaught", lambda self, key: heard[key])
    with profile.files.locked() as latest:
        profile.files.commit(replace(latest, model=model))
    assert advice.advice(profile) == expected
