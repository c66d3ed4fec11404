"""Say anything, and Teach past ten. Most tests supply what dictation heard, to have the mistakes that they mend."""

import pytest
from playwright.sync_api import expect
from voices import PHRASES, dictating_model, enrolled, said

DOUBTED = "I wood like a cup of sea."
MEANT = "I would like a cup of tea."


class Dictation:
    def __init__(self, user, voice):
        self.user, self.voice, self.coming, self.audio = user, voice, [], []
        user.page.route("**/dictate?*", self._answer)
        user.page.route(f"**/profiles/{voice.id}", self._allow)
        user.page.route("**/undo", self._allow)

    def _allow(self, route):
        route.fulfill(json={**route.fetch().json(), "can_dictate": True, "dictation_needs": None})

    def _answer(self, route):
        self.audio.append(route.request.post_data_buffer)
        answer = self.coming.pop(0)
        route.fulfill(json=answer) if answer else route.abort()

    def will_hear(self, text, doubts=None, others=()):
        doubts = doubts or {}
        words = [{"text": one, "doubtful": one in doubts, "alternatives": doubts.get(one, [])} for one in text.split()]
        status = "recognized" if text else "no speech"
        self.coming.append({"status": status, "text": text, "words": words, "alternatives": others})

    def hears(self, text, button="Listen", **given):
        self.will_hear(text, **given)
        self.user.speak(text or "hm", len(self.audio), button)


@pytest.fixture
def dictation(user, taught):
    return Dictation(user, taught())


def copied(user):
    user.press("Copy")
    user.sees("Copied")
    return user.page.evaluate("navigator.clipboard.readText()")


def test_the_servers_own_dictation_and_sentences_reach_the_page(user, voices, tmp_path):
    enrolled(user.server.folder / "ann", dictating_model(tmp_path)).configure(tune=False)
    [voice] = voices()
    user.open(voice, "message")
    for text in PHRASES[1:3]:
        user.speak(text, 2)
    user.press("That is what I said: learn it")
    assert copied(user).lower() == " ".join(PHRASES[1:3]).lower() and len(voice.takes) == 11
    user.go("Teach")
    sentence = user.text("#prompt")
    user.speak(sentence, button="Record")
    assert voice.takes[-1][1] == sentence not in PHRASES and voice.phrases == PHRASES


def test_sentences_are_mended_build_a_message_and_teach_once_confirmed(user, dictation):
    voice = dictation.voice
    user.open(voice, "message")
    doubts = {"wood": ["would", "could"], "sea.": ["seed.", "tea."]}
    dictation.hears(DOUBTED, doubts=doubts, others=["I would like a cup of sea.", "I wood like cup of sea."])
    expect(user.page.locator(".doubtful")).to_have_text(["wood", "sea."])
    user.audit("message", "#dictate", "#words button", "#undo")
    user.press("I would like …")
    user.press("sea. (doubtful)")
    user.audit("mend-word")
    user.press("tea.")
    assert len(voice.takes) == 10
    user.press("That is what I said: learn it")
    assert voice.takes[-1][1] == MEANT and voice.phrases == PHRASES

    dictation.hears("With- with milk.", others=["With, with milk."])
    expect(user.page.locator("#mends u")).to_have_count(0)
    user.press("with")
    user.press("Start the sentence here")
    dictation.hears("And no sugar.")
    assert copied(user) == f"{MEANT} With milk. And no sugar." and len(voice.takes) == 11
    user.press("Remove With milk.")
    user.audit("message-whole", "#dictate", "#message", "#undo")
    user.press("Full screen")
    assert user.text("#large-text") == f"{MEANT} And no sugar."
    user.press("Close")
    user.press("Start a new one")
    assert user.text("#message") == ""
    user.press("Undo")
    user.reload()
    with user.page.expect_request("**/api/speech") as spoken:
        user.press("Say aloud")
    assert spoken.value.post_data_json == {"text": f"{MEANT} And no sugar."}


def test_a_part_is_said_again_and_the_first_recording_teaches(user, dictation):
    voice = dictation.voice
    user.open(voice, "message")
    dictation.hears("Please fall mom at hate.")
    for word, way, again, result in [
        ("fall", "Say this word again", "Call.", "Please call mom at hate."),
        ("mom", "Say this word again", "Mum.", "Please call Mum at hate."),
        ("at", "Say it again from here", "After eight", "Please call Mum after eight."),
    ]:
        user.press(word)
        dictation.hears(again, way)
        assert copied(user) == result
    user.press("That is what I said: learn it")
    assert voice.last_take_is(dictation.audio[0]) and voice.takes[-1][1] == result
    user.press("Undo")
    user.press("Undo")
    assert user.text("#sentence") == "Please call Mum at hate." and len(voice.takes) == 10
    user.press("Cancel the undo")
    assert copied(user) == result


def test_one_switch_mends_a_doubtful_word_with_one_press(user, dictation, switch):
    user.open(dictation.voice, "message", scan=True)
    dictation.will_hear(DOUBTED, doubts={"wood": ["would"], "sea.": ["seed.", "tea."]})
    switch.choose("Listen")
    user.say(said(MEANT))
    switch.choose("I would like …")
    assert switch.presses == 2
    switch.choose("sea. (doubtful)", "tea.", "That is what I said: learn it")
    assert switch.presses == 7 and dictation.voice.takes[-1][1] == MEANT


def test_a_lost_dictation_keeps_its_audio_and_silence_adds_nothing(user, dictation):
    user.open(dictation.voice, "message")
    dictation.hears("")
    user.sees("No words were heard")
    dictation.coming.append(None)
    dictation.hears(MEANT)
    user.sees("The server does not answer")
    user.press("Try again with what I said")
    assert copied(user) == MEANT and dictation.audio[1] == dictation.audio[2]


def test_speak_offers_what_dictation_heard_when_no_phrase_was_said(user, dictation):
    voice = dictation.voice
    user.open(voice, "speak")
    dictation.hears(MEANT)
    assert user.text("#result") == MEANT and "It sounded like" in user.text("#result-lead")
    user.audit("dictated", "#result", "#accept-dictated")
    user.press("That is it")
    user.press("Learn it")
    assert user.text("#result") == voice.takes[-1][1] == MEANT and voice.phrases == PHRASES

    dictation.hears("Open the window.")
    assert len(dictation.audio) == 1
    user.press("Not on my list")
    user.press("That is it")
    user.press("Learn it")
    assert voice["recordings"][-1]["phrase"] == voice["phrases"][1]["id"]  # it was on the list after all
    user.press("Undo")
    user.press("Mend it")
    expect(user.page.locator("#words button")).to_have_text(["Open", "the", "window."])


def test_a_result_and_all_that_can_be_done_with_it_fit_a_laptop(user, dictation):
    dictation.voice.add("Open the door", "Open the wardrobe", "Shut the window", "Clean the window")
    user.open(dictation.voice, "speak")
    user.speak(PHRASES[1], 1)
    expect(user.page.locator("#alternatives button")).to_have_count(7)
    user.audit("recognized-or-not-listed", "#result")
    user.page.set_viewport_size({"width": 1280, "height": 700})
    assert not user.page.evaluate("rig.faults(['#result-actions', '#alternatives'])")


def test_a_model_that_cannot_dictate_says_what_it_needs(user, untaught):
    voice = untaught()
    user.open(voice, "message")
    user.sees(voice["dictation_needs"])
    expect(user.page.locator("#dictate")).to_be_hidden()


def test_teach_goes_on_past_ten_with_sentences_and_shows_its_progress(user, taught):
    voice, sentence = taught(), "The kettle is on."
    review = voice.call("GET", "/review")
    review["progress"] |= {"tested": 5, "right": 4, "right_untaught": 2}
    review["progress"] |= {"words": 30, "word_errors": 7, "word_errors_untaught": 6}
    user.page.route("**/review", lambda route: route.fulfill(json=review))
    user.page.route("**/teach?*", lambda route: route.fulfill(json=[{"text": sentence, "phrase": None}]), times=1)
    user.open(voice, "teach")
    user.sees("Phrases: 4 of 5 right. With no teaching: 2.")
    user.sees("Sentences: 7 mistakes in 30 words. With no teaching: 6.")
    user.speak(user.text("#prompt"), button="Record")
    assert voice.takes[-1][1] == sentence and voice.phrases == PHRASES
    user.press("Redo my last take")
    user.speak(user.text("#prompt"), 6, "Record")
    assert [text for _, text in voice.takes[10:]] == [sentence] and voice.phrases == PHRASES


def test_tuning_can_be_turned_off(user, dictation):
    user.open(dictation.voice, "settings")
    user.press("Tune to my voice in the background")
    assert dictation.voice["tune"] is False


def test_tuning_shows_its_progress_until_it_ends(user, taught):
    voice, tuning = taught(), {"state": "waiting", "progress": 0, "detail": "Tuning starts when you pause."}
    user.page.route("**/tuning", lambda route: route.fulfill(json=tuning))
    user.page.route(f"**/{voice.id}", lambda route: route.fulfill(json={**route.fetch().json(), "tuning": tuning}))
    user.page.clock.install()
    user.open(voice, "teach")
    tuning.update(state="running", progress=0.4, detail="Tuning.")
    user.press("Tune now")
    expect(user.page.get_by_role("progressbar", name="Tuning.")).to_have_attribute("value", "0.4")
    tuning.update(state="done", detail="Tuned on 10 takes.")
    user.page.clock.fast_forward(3000)
    user.sees("Tuned on 10 takes.")
    expect(user.page.locator("#tuning-progress")).to_be_hidden()
