"""The speech check, as its user meets it."""

from planted import in_room, syllables, vowel
from playwright.sync_api import expect
from voices import said


def hold(user, samples):
    user.press("Record")
    user.hears(samples)
    user.press("Stop")


def test_from_the_first_check_to_a_saved_report(user, untaught):
    voice = untaught(phrases=())
    user.open(voice, "checkup")
    user.sees("hold this for as long as")
    user.audit("checkup", "#check-prompt", "#check-record")
    hold(user, in_room(vowel(seconds=6)))
    user.sees("1 of 6 done today")
    user.press("Undo")
    user.sees("0 of 6 done today")
    hold(user, in_room(vowel(seconds=6), -15))
    user.sees("The room was noisy")
    expect(user.page.locator("#check-prompt")).to_have_text("Ah")
    user.press("Skip this step")
    hold(user, in_room(syllables(5)))
    user.reload()
    user.sees("2 of 6 done today")
    for _ in range(4):
        user.press("Record")
        user.say(said(user.text("#check-prompt")))
    expect(user.page.locator("#check-results")).to_be_focused()
    user.key("Enter")
    user.sees("5.00 (")
    user.sees("Holding a vowel")
    assert (
        5.8
        < float(user.page.locator("#findings li", has_text="Holding a vowel").locator("small").first.inner_text()[:4])
        < 6.2
    )
    user.audit("results")
    with user.page.expect_download() as saved:
        user.press("Save the report")
    assert "Speech report: Ann" in saved.value.path().read_text(encoding="utf-8")
    assert (voice.takes, voice.phrases) == ([], [])


def test_a_check_that_was_not_saved_can_be_saved_again(user, untaught):
    voice = untaught()
    user.open(voice, "checkup")
    request = user.hold("**/checks?*")
    hold(user, in_room(vowel()))
    request.abort()
    user.sees("Not saved: “Ah”")
    user.press("Save again")
    user.sees("1 of 6 done today")
    assert [check["task"] for check in voice.call("GET", "/checks")["checks"]] == ["vowel"]
