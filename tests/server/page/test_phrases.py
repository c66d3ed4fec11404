"""Pasting, editing and removing phrases, and saying them apart from how they are shown."""

from playwright.sync_api import expect
from voices import PHRASES


def paste(user, text):
    user.page.get_by_label("Type or paste").fill(text)
    user.press("Add these phrases")


def test_a_paste_shows_each_line_first_and_drops_none_unseen(user, untaught):
    voice = untaught(phrases=["No more"])
    user.open(voice, "phrases")
    paste(user, "1. Give me .5 mg\n2. Give me 5 mg\n3. No, more\n4. 👍\n5. ❤️\n6. No more")
    for words in ("point five", "Sounds the same as “No more”", "Line 4: This has no sound", "Line 6: In your list"):
        user.sees(words)
    user.audit("paste", "#save")
    assert voice.phrases == ["No more"]
    user.page.get_by_label("How do you say “👍”?").fill("thumbs up")
    user.press("Add them")
    user.sees("Added 4 phrases. Already in your list: 1. Not added, and still in the box: 1 line.")
    assert voice.phrases == ["No more", "Give me .5 mg", "Give me 5 mg", "No, more", "👍"]
    assert voice["phrases"][-1]["readings"] == ["thumbs up"]
    expect(user.page.get_by_label("Type or paste")).to_have_value("❤️")
    user.press("Undo")
    assert voice.phrases == ["No more"]


def test_the_user_picks_a_column_of_a_spreadsheet(user, untaught):
    voice = untaught(phrases=())
    user.open(voice, "phrases")
    paste(user, "Drinks\tTea, please\nComfort\tA blanket, please")
    user.press(user.page.get_by_role("button", name="Tea, please"))
    user.press("Add them")
    assert voice.phrases == ["Tea, please", "A blanket, please"]


def test_an_edited_phrase_keeps_its_take_and_redo_has_the_new_text(user, untaught):
    voice = untaught(phrases=["Torubel", "Good morning"])
    voice.teach("Torubel", 0)
    user.open(voice, "phrases")
    user.press("Edit Torubel")
    user.page.get_by_label("What it shows").fill("Good morning")
    user.press("Save")
    expect(user.page.locator("dialog [role=alert]")).to_contain_text("Good morning")
    user.audit("edit")
    user.page.get_by_label("What it shows").fill("Trouble")
    user.press("Save")
    user.sees("Listens for “trouble”")
    assert [text for _, text in voice.takes] == ["Trouble"]
    user.go("Teach")
    user.press("Redo my last take")
    assert user.text("#prompt") == "Trouble"
    user.press("Undo")
    assert voice.phrases[0] == voice.takes[0][1] == "Torubel"


def test_a_short_saying_gives_a_whole_sentence(user, untaught):
    sentence = "Please help me to the toilet"
    voice = untaught(phrases=[sentence, *PHRASES])
    user.open(voice, "phrases")
    user.press(f"Edit {sentence}")
    user.page.get_by_label("How you say it").fill("bathroom")
    user.press("Save")
    user.press(f"Record {sentence}")
    assert user.text("#prompt") == "bathroom" and sentence in user.text("#prompt-lead")
    user.speak("bathroom", 0, "Record")
    assert voice["phrases"][0]["recordings"] == 1
    user.go("Speak")
    user.speak("bathroom", 1)
    assert user.text("#result") == sentence


def test_a_name_gets_its_pronunciation(user, untaught):
    voice = untaught(phrases=["Call Siobhan"])
    user.open(voice, "phrases")
    user.press("Give a name its pronunciation")
    user.page.get_by_label("The name or word").fill("Siobhan")
    user.page.get_by_label("It sounds like").fill("shiv awn")
    user.press("Save")
    user.sees("Said “shiv awn”")
    assert list(voice["pronunciations"].values()) == [["shiv awn"]]
    user.press("Undo")
    assert not voice["pronunciations"]


def test_many_phrases_go_at_once_and_come_back_at_once(user, untaught):
    phrases = [*PHRASES, *(f"Channel {number}" for number in range(20))]
    voice = untaught(phrases=phrases)
    user.open(voice, "phrases")
    user.press("Select several")
    user.press("Select Good morning")
    user.page.get_by_label("Find a phrase").fill("channel")
    user.press("Select all 20")
    user.press("Select Channel 3")
    expect(user.control("Select Channel 2")).to_have_attribute("aria-pressed", "true")
    user.press("Remove 20 phrases")
    assert voice.phrases == [*PHRASES[:-1], "Channel 3"]
    user.press("Undo")
    assert voice.phrases == phrases
