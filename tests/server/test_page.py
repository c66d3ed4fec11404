"""The page in Chromium, with a WAV file as its microphone. Set MSDASR_SCREENSHOTS to a folder to keep each state."""

import os
import re
import shutil
from pathlib import Path

import numpy as np
import pytest
from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect, sync_playwright
from voices import PHRASES, enrolled, room, said, wav

from msdasr.profiles.profile import Profile, Spoken

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser")
pytestmark = pytest.mark.skipif(not CHROMIUM, reason="no chromium on PATH")

SCREENS = {"desktop": (1280, 800), "tablet": (768, 1024)}
RULES = ["wcag2a", "wcag2aa", "wcag21a", "wcag21aa", "wcag22aa", "best-practice"]
SMALL_TARGETS = """() => [...document.querySelectorAll("button, a, input, textarea")].filter((control) => {
    const { width, height } = control.getBoundingClientRect();
    return width && Math.min(width, height) < 56;
}).map((control) => control.outerHTML)"""
SPILLS = (
    '[document.documentElement, document.querySelector("main")].some((part) => part.scrollWidth > part.clientWidth)'
)
expect.set_options(timeout=30_000)


@pytest.fixture(scope="module")
def microphone(tmp_path_factory):
    """Chromium reads this file anew each time that the page opens the microphone."""
    return tmp_path_factory.mktemp("microphone") / "input.wav"


@pytest.fixture(scope="module")
def browser(microphone):
    flags = ["--use-fake-device-for-media-stream", f"--use-file-for-fake-audio-capture={microphone}"]
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=CHROMIUM, args=flags)


class User:
    def __init__(self, page, server, microphone):
        self.page, self.server, self.microphone = page, server, microphone

    def open(self, profile=None, view="", **choices):
        self.page.goto(f"{self.server.url}/icon.svg")
        self.page.evaluate("(kept) => localStorage.msdasr = JSON.stringify(kept)", {"profile": profile, **choices})
        self.page.goto(f"{self.server.url}/#{view}")

    def press(self, name, role="button"):
        """By keyboard."""
        control = self.page.get_by_role(role, name=name, exact=True).first
        expect(control).to_be_enabled()
        control.press("Enter")

    def say(self, samples):
        self.microphone.write_bytes(wav(np.concatenate([samples, room(20)])))

    def sees(self, text):
        expect(self.page.get_by_text(text).filter(visible=True).first).to_be_visible()

    def audit(self, state):
        expect(self.page.locator("section:not([hidden]) h1").first).to_be_attached()
        for screen, (width, height) in SCREENS.items():
            self.page.set_viewport_size({"width": width, "height": height})
            self.page.emulate_media(color_scheme="dark" if screen == "tablet" else "light")
            if folder := os.environ.get("MSDASR_SCREENSHOTS"):
                self.page.screenshot(path=Path(folder, f"{state}-{screen}.png"))
            found = Axe().run(self.page, options={"runOnly": RULES, "resultTypes": ["violations"]})
            assert not found.violations_count, f"{state}, {screen}: {found.generate_report()}"
            assert not self.page.evaluate(SMALL_TARGETS)
        self.page.set_viewport_size({"width": 320, "height": 640})
        assert not self.page.evaluate(SPILLS), state
        self.page.set_viewport_size({"width": 1280, "height": 800})


@pytest.fixture
def user(browser, server, microphone):
    context = browser.new_context(permissions=["microphone", "clipboard-read", "clipboard-write"])
    page, faults, addresses = context.new_page(), [], []
    page.on("pageerror", lambda error: faults.append(error))
    page.on("request", lambda request: addresses.append(request.url))
    yield User(page, server, microphone)
    context.close()
    assert not faults
    assert all(address.removeprefix("blob:").startswith(server.url) for address in addresses)


def test_from_an_empty_profile_to_a_corrected_phrase(user, server):
    page = user.page
    page.add_init_script("""
        speechSynthesis.getVoices = () => [{ name: "Online", lang: "en-US", localService: false, default: true }];
        const open = MediaDevices.prototype.getUserMedia;
        MediaDevices.prototype.getUserMedia = async function (wishes) {
            const stream = await open.call(this, wishes);
            window.track = stream.getTracks()[0];
            window.granted = track.getSettings();
            return stream;
        };""")
    user.open(view="profile")
    page.get_by_label("Whose voice is it?").fill("Zoë <b>x</b>")
    user.audit("profile")
    user.press("Make the profile")
    page.get_by_label("Type or paste").fill("\n".join(PHRASES))
    user.press("Add these phrases")
    user.sees("Added 5 phrases.")
    expect(page.locator("#whose")).to_have_text("Zoë <b>x</b>")
    user.audit("phrases")
    profile = Profile(next(server.folder.glob("zoe-*")))
    profile.configure(wait=0.5)
    page.reload()

    user.press("Teach", "link")
    for take in (0, 1, 2, 3, 4, 9):
        if take == 9:  # one can stop, and go on later from where the profile has got to
            user.sees("5 of 10 recorded")
            profile.learn_all(Spoken(text, said(text, 6)) for text in PHRASES[:4])
            page.reload()
        user.sees(f"{take} of 10 recorded")
        expect(page.locator("#prompt")).not_to_be_empty()
        user.say(said(page.locator("#prompt").inner_text(), take))
        user.press("Record")
    user.sees("10 of 10 recorded")
    user.audit("teach")
    assert sorted(profile.manifest.phrases[item.text] for item in profile.recordings) == sorted(2 * PHRASES)
    granted = page.evaluate("granted")
    assert not (granted["noiseSuppression"] or granted["autoGainControl"] or granted["echoCancellation"])
    assert page.evaluate("track.readyState") == "ended"

    user.press("Start speaking")
    user.say(said("Open the window", 11))
    user.press("Listen")
    expect(page.locator("#result")).to_have_text("Open the window")
    user.audit("speak")
    user.press("Copy")
    user.sees("Copied")
    assert page.evaluate("navigator.clipboard.readText()") == "Open the window"
    with page.expect_response("**/api/speech") as spoken:  # and not the browser's online voice
        user.press("Say aloud")
    assert spoken.value.ok
    user.press("Full screen")
    expect(page.locator("#large-text")).to_have_text("Open the window")
    user.audit("full-screen")
    user.press("Close")

    user.press("Another phrase…")
    user.audit("picker")
    page.locator("#picker").get_by_role("button", name="Call Mum!").press("Enter")
    user.sees("Learned from")
    expect(page.locator("#result")).to_have_text("Call Mum!")
    assert [item.text for item in profile.recordings[10:]] == ["call mum"]
    user.audit("learned")
    user.press("Undo")
    expect(page.locator("#result")).to_have_text("Open the window")
    assert len(profile.recordings) == len(list(profile.folder.glob("recordings/*"))) == 10
    user.press("It was right: learn it")
    user.sees("Learned from")
    assert profile.recordings[-1].text == "open the window"

    profile.add_phrases(["Open the windoe"])  # sounds the same, so it is sure to be offered
    user.say(said("Open the window", 12))
    user.press("Listen")
    user.sees("it one of these?")
    user.audit("alternatives")
    nearest = page.locator("#alternatives button").first.inner_text()
    user.press(nearest)
    user.sees("Learned from")
    assert "windo" in nearest and profile.recordings[-1].text == nearest.lower()


def test_redo_export_import_and_delete(user, server, tmp_path):
    page, profile = user.page, enrolled(server.folder / "bob")
    old = profile.recordings[-1]
    user.open("bob", "teach", manual=True)
    user.press("Redo my last take")
    user.say(said("Good morning", 7))
    user.press("Record")
    user.sees("Press Stop when you have finished")
    user.audit("listening")
    assert old in profile.recordings
    user.press("Stop")
    user.sees("Saved: Good morning")
    assert old not in profile.recordings and len(profile.recordings) == 10

    user.press("Profile", "link")
    with page.expect_download() as download:
        user.press("Export a copy", "link")
    download.value.save_as(tmp_path / "copy.zip")
    user.press("Delete this profile")
    user.audit("confirm")
    user.press("Delete it for good")
    user.sees("Deleted “bob”")
    assert not profile.folder.exists()
    user.audit("welcome")
    page.locator("#archive").set_input_files(tmp_path / "copy.zip")
    user.sees("Press Listen")
    user.press("Profile", "link")
    user.sees("5 phrases and 10 recordings")


def test_a_denied_or_silent_microphone_is_explained(user):
    user.open("ann", "speak")
    user.microphone.write_bytes(wav(np.zeros(160_000)))
    user.press("Listen")
    user.sees("The microphone gives no sound at all")
    user.audit("silent")
    user.press("Stop")
    user.sees("Nothing heard")
    user.page.context.clear_permissions()
    user.page.context.grant_permissions([])
    user.page.reload()
    user.press("Listen")
    user.sees("The microphone is blocked")


def test_a_take_that_could_not_be_saved_is_kept_for_another_try(user, server):
    profile = Profile.create(server.folder / "cy", model="mfcc")
    profile.add_phrases(["Good morning"])
    profile.configure(wait=0.5)
    user.open("cy", "teach")
    user.page.route("**/recordings?*", lambda route: route.abort(), times=1)
    user.say(said("Good morning"))
    user.press("Record")
    user.sees("The server does not answer")
    user.press("Try again")
    user.sees("1 of 10 recorded")


def test_one_switch_types_and_adds_a_phrase(user, server):
    page, profile = user.page, Profile.create(server.folder / "di", model="mfcc")
    page.clock.install(time=0)
    user.open("di", "settings")
    user.audit("settings")
    user.press("Single switch", "switch")
    page.clock.pause_at(3600)

    def choose(selector):
        """Wait for the highlight to reach the control, through any groups that hold it, and press Space."""
        for _ in range(60):
            page.clock.run_for(700)
            reached, within = page.locator(selector).evaluate(
                "(target) => [target.matches('.scanned'), target.closest('.scanned') !== null]"
            )
            if within:
                page.keyboard.press("Space")
            if reached:
                return
            page.clock.run_for(0 if within else 1300)
        raise AssertionError(f"the highlight never reached {selector}")

    choose("a[href='#phrases']")
    user.sees("Your phrases")
    choose("#new-phrases")
    for key in ("h", "i", "Done"):
        choose(f"#keys button:text-is('{key}')")
    choose("#add-phrases .primary")
    user.sees(re.compile("Added 1 phrase"))
    assert profile.phrases == ["Hi"]
    choose("#new-phrases")
    page.clock.resume()
    user.audit("keyboard")
