import pytest
from voices import enrolled, said

from msdasr.profiles import review
from msdasr.text.lexicon import Lexicon


def test_one_sound_changed_added_or_dropped():
    found = review.one_sound_apart(["sip", "ship", "zip", "slip", "moon", "two", "too"], Lexicon.english())
    assert found == [("sip", "ship", "zip"), ("slip", "sip")]


@pytest.mark.parametrize("rivals", [500, 2])
def test_a_take_of_another_phrase_is_found_until_a_good_one_follows(tmp_path, monkeypatch, rivals):
    monkeypatch.setattr(review, "MAX_RIVALS", rivals)
    profile = enrolled(tmp_path / "ann")
    profile.learn("Good morning", said("Switch off the television", 2))
    assert review.review(profile).mistaken["good morning"] == "switch off the television"
    profile.learn("Good morning", said("Good morning", 3))
    assert "good morning" not in review.review(profile).mistaken
