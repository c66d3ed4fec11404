import pytest
from voices import PHRASES, said

from msdasr import MsdasrError, Recognizer
from msdasr.profiles.inputs import everyday
from msdasr.profiles.review import review

SAID = {
    "Give me .5 mg": "give me point five milligrams",
    "Give me 5 mg": "give me five milligrams",
    "Volume +": "volume plus",
    "Volume -": "volume minus",
    "Set it to -5": "set it to minus five",
    "Set it to 5": "set it to five",
    "Call [Sebastian]": "call Sebastian",
    "Call [Dad]": "call dad",
    "I love you ❤️": "I love you",
    "Call 999": "call nine nine nine",
    "1066": "ten sixty six",
    "½ a cup": "half a cup",
}


def texts(profile):
    return [take.text for take in profile.voice.takes()]


def test_phrases_that_differ_in_a_sign_are_told_apart_by_voice(profile):
    profile.remove_phrases(profile.phrases)
    profile.add_phrases(SAID)
    recognizer = Recognizer(profile=profile)
    assert [recognizer.recognize(said(words)).text for words in SAID.values()] == list(SAID)


def test_what_was_typed_is_never_overwritten_and_twins_are_named_and_offered(profile):
    typed = ["No more", "No, more", "You are coming.", "You are coming?", "HELP ME!!", "# 1 priority"]
    for text in typed:
        profile.add_phrases([text])
    profile.add_phrases(everyday())
    assert profile.phrases[:11] == PHRASES + typed
    assert {tuple(typed[:2]), tuple(typed[2:4]), ("HELP ME!!", "Help me")} <= set(review(profile).same)
    result = Recognizer(profile=profile).recognize(said("You are coming"))
    alone = Recognizer(profile=profile, phrases=[text for text in profile.phrases if text != typed[3]])
    assert result.confidence == pytest.approx(alone.recognize(said("You are coming")).confidence)
    assert [result.text, result.alternatives[1].text] == typed[2:4]
    assert profile.learn("no more?", said("no more")).shown == "no more?"
    assert profile.learn("call mum", said("call mum", 2)).shown == "Call Mum!"


def test_lines_that_cannot_be_said_are_named_and_the_others_are_added(profile, caplog):
    _, lines = profile.add_phrases(["1. Tea,\x1b please", "👍\n[Laughs]", "谢谢", "a " * 300, "• Tea, please"])
    assert [line.status for line in lines] == ["new", *3 * ["needs saying"], "too long", "repeat"]
    assert profile.phrases[5:] == ["Tea, please"] and "list:3: '[Laughs]'" in caplog.text
    for bad, message in [("👍", "way to say it"), ("Tea\tCoffee", "more than one column")]:
        with pytest.raises(MsdasrError, match=message):
            profile.add_phrases([bad])


def test_a_phrase_is_said_apart_from_what_it_shows(profile):
    profile.add_phrases(["Please take me to the toilet | lavatory", "👍 | thumbs up", "Where is Siobhan?"])
    profile.configure(pronunciations={"Siobhan": ["shiv on"]})
    assert profile.reader(profile.phrase("Where is Siobhan?")) == ("where is shiv on",)
    recognizer = Recognizer(profile=profile)
    assert [recognizer.recognize(said(words)).text for words in ("lavatory", "thumbs up")] == profile.phrases[5:7]
    profile.configure(pronunciations={"siobhan": []})
    assert not profile.manifest.pronunciations


def test_a_mended_phrase_keeps_its_recordings_and_they_teach_the_new_text(profile):
    first, second = (profile.learn("Torubel", said("trouble", take)) for take in (0, 1))
    key, discarded = profile.phrase("Torubel").id, profile.discard([second.id])
    edit = profile.edit_phrase(key, text="Trouble")
    profile.undo(discarded.id)
    assert profile.phrase("Trouble").id == key and texts(profile)[-2:] == ["trouble"] * 2
    assert [item.id for item in profile.recordings[-2:]] == [first.id, second.id]
    with pytest.raises(MsdasrError, match="in the list already"):
        profile.edit_phrase(key, text=PHRASES[0])
    profile.undo(edit.id)
    assert profile.recordings[-1].shown == profile.phrases[-1] == "Torubel"


def test_each_take_teaches_the_reading_that_it_holds(profile):
    profile.learn("1984", said("nineteen eighty four"))
    profile.edit_phrase("1984", said=["that book"])
    profile.learn("1984", said("that book"))
    profile.learn("Not a phrase", said("not a phrase"), listed=False)
    assert texts(profile)[-3:] == ["nineteen eighty four", "that book", "not a phrase"]
    assert profile.phrases[-1] == "1984"
