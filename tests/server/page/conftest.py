"""One Chromium and one server for all tests of the page. Set MSDASR_SCREENSHOTS to a folder to keep each state."""

import base64
import io
import os
import shutil
import time
from pathlib import Path

import numpy as np
import pytest
import soundfile
from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect, sync_playwright
from voices import PHRASES, room, said, wav

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser")
FLAGS = ["--disable-gpu", "--disable-quic", "--use-fake-device-for-media-stream"]
SCREENS = {  # width, height, and the size of text
    "desktop": (1280, 800, 1),
    "tablet": (768, 1024, 1),
    "phone": (412, 780, 1),
    "narrow": (320, 640, 1),
    "sideways": (844, 390, 1),
    "desktop-200": (1280, 800, 2),
    "phone-200": (412, 780, 2),
    "sideways-200": (844, 390, 2),
}
RULES = ["wcag2a", "wcag2aa", "wcag21a", "wcag21aa", "wcag22aa", "best-practice"]
expect.set_options(timeout=30_000)


class Voice:
    """A profile, as the server has it."""

    def __init__(self, server, key):
        self.id, self.folder, self._http = key, server.folder / key, server.http

    def call(self, method, rest="", **given):
        return self._http.request(method, f"/api/profiles/{self.id}{rest}", **given).raise_for_status().json()

    def __getitem__(self, field):
        return self.call("GET")[field]

    @property
    def phrases(self):
        return [phrase["text"] for phrase in self["phrases"]]

    @property
    def takes(self):
        return [(item["id"], item["text"]) for item in self["recordings"]]

    def add(self, *phrases):
        self.call("POST", "/phrases", json={"phrases": phrases})

    def teach(self, text, take):
        self.call("POST", "/recordings", params={"text": text}, content=wav(said(text, take)))

    def finish_learning(self):
        while self["learning"]:
            time.sleep(0.05)

    def last_take_is(self, audio):
        kept = self._http.get(f"/api/profiles/{self.id}/recordings/{self.takes[-1][0]}").content
        return np.array_equal(*(soundfile.read(io.BytesIO(file))[0] for file in (kept, audio)))


class Held:
    """A request that waits until the test lets it go. With ``answered``, it is the reply that waits."""

    def __init__(self, user, pattern, method, answered):
        self.user, self.route, self.response = user, None, None

        def catch(route):
            if self.route or route.request.method != method:
                return route.fallback()
            self.route = route
            self.response = route.fetch() if answered else None
            user.held += 1

        user.page.route(pattern, catch)

    def _end(self, how):
        self.user.settle()
        self.user.held -= 1
        how()
        self.user.settle()

    def release(self):
        self._end(lambda: self.route.fulfill(response=self.response) if self.response else self.route.continue_())

    def abort(self):
        self._end(lambda: self.route.abort())


class User:
    """Presses are ten seconds apart in their events, unless ``after`` says otherwise. Each waits for its replies."""

    def __init__(self, page, server):
        self.page, self.server, self.held, self.now = page, server, 0, 0
        self.devtools = page.context.new_cdp_session(page)

    def open(self, voice=None, view="", real_microphone=False, **choices):
        kept = {"profile": voice.id, "scan": False, **choices} if voice else choices
        self.page.goto(f"{self.server.url}/icon.svg")
        self.page.evaluate(
            "([kept, real]) => Object.assign(localStorage, { msdasr: JSON.stringify(kept), realMicrophone: real })",
            [kept, "yes" if real_microphone else ""],
        )
        self.page.evaluate("sessionStorage.clear()")
        self.page.goto(f"{self.server.url}/#{view}")
        self.ready()

    def reload(self):
        self.page.reload()
        self.ready()

    def ready(self):
        expect(self.page.locator("section:not([hidden])")).to_be_attached()
        self.settle()

    def settle(self):
        deadline = time.monotonic() + 60
        while not self.page.evaluate("(held) => rig.settled(held)", self.held):
            assert time.monotonic() < deadline, "a request never ended"

    def hold(self, pattern, method="POST", answered=False):
        return Held(self, pattern, method, answered)

    def control(self, name):
        if not isinstance(name, str):
            return name
        within = self.page.locator("dialog[open]").last if self.page.locator("dialog[open]").count() else self.page
        roles = [within.get_by_role(role, name=name, exact=True) for role in ("button", "link", "switch")]
        return roles[0].or_(roles[1]).or_(roles[2]).first

    def later(self, seconds):
        self.now += 1000 * seconds
        self.page.evaluate("(now) => rig.setTime(now)", self.now)

    def key(self, key, after=10):
        self.later(after)
        self.page.keyboard.press(key)
        self.settle()

    def press(self, name):
        """By keyboard."""
        expect(self.control(name)).to_be_enabled()
        self.control(name).focus()
        self.key("Enter")

    def go(self, view):
        if not self.control(view).is_visible():
            self.press("Menu")
        self.press(view)

    def spot(self, name):
        self.control(name).scroll_into_view_if_needed()
        box = self.control(name).bounding_box()
        return box["x"] + box["width"] / 2, box["y"] + box["height"] / 2

    def tap(self, *path, after=10):
        """A finger that lands on the first point, and slides through the others."""
        self.later(after)
        for kind, (x, y) in zip(["touchStart", *["touchMove"] * len(path)], path, strict=False):
            self.devtools.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": [{"x": x, "y": y}]})
        self.devtools.send("Input.dispatchTouchEvent", {"type": "touchEnd", "touchPoints": []})
        self.settle()

    def click(self, point, after=10):
        self.later(after)
        self.page.mouse.click(*point)
        self.settle()

    def hears(self, samples):
        expect(self.page.locator(".listening")).to_be_attached()
        self.page.evaluate("(data) => rig.hear(data)", base64.b64encode(samples.astype("<f4").tobytes()).decode())

    def say(self, samples):
        """Into the microphone that is on, then a pause."""
        self.hears(np.concatenate([samples, room(3.5)]))
        expect(self.page.locator(".listening")).not_to_be_attached()
        self.settle()

    def speak(self, text, take=5, button="Listen"):
        self.press(button)
        self.say(said(text, take))

    def sees(self, text):
        expect(self.page.get_by_text(text).filter(visible=True).first).to_be_visible()

    def text(self, selector):
        return self.page.locator(selector).inner_text()

    @property
    def microphone_is_on(self):
        return self.page.locator("[data-hold]").count() > 0

    def screen(self, name):
        width, height, size = SCREENS[name]
        self.page.set_viewport_size({"width": width, "height": height})
        self.page.evaluate("(size) => { document.documentElement.style.fontSize = `${112.5 * size}%`; }", size)
        self.settle()

    def audit(self, state, *in_view):
        """On every screen: no broken word, small target or sideways scrolling, and ``in_view`` needs no scrolling."""
        for screen in SCREENS:
            self.screen(screen)
            self.page.evaluate("document.querySelector('main').scrollTo(0, 0)")
            self.page.emulate_media(color_scheme="dark" if screen == "phone" else "light")
            if folder := os.environ.get("MSDASR_SCREENSHOTS"):
                self.page.screenshot(path=Path(folder, f"{state}-{screen}.png"))
            assert not self.page.evaluate("(wanted) => rig.faults(wanted)", in_view), f"{state}, {screen}"
            if screen in ("desktop", "phone"):
                found = Axe().run(self.page, options={"runOnly": RULES, "resultTypes": ["violations"]})
                assert not found.violations_count, f"{state}, {screen}: {found.generate_report()}"
        self.screen("desktop")


class Switch:
    """Only moves the highlight on, and presses."""

    def __init__(self, user):
        self.user, self.presses = user, 0
        user.page.add_init_script("window.highlightIsHeld = true")

    def choose(self, *names):
        for name in names:
            target = (
                self.user.page.locator(name) if name.startswith("#") else self.user.control(name)
            ).element_handle()
            reached = False
            while not reached:
                reached = target.evaluate("(target) => rig.scanTo(target)")
                self.user.key("Space")
                self.presses += 1


@pytest.fixture(scope="session")
def microphone(tmp_path_factory):
    """Chromium reads this file anew each time that the page opens the microphone."""
    path = tmp_path_factory.mktemp("microphone") / "input.wav"
    path.write_bytes(wav(room(1)))
    return path


@pytest.fixture(scope="package")
def browser(microphone):
    if not CHROMIUM:
        pytest.skip("no chromium on PATH")
    with sync_playwright() as playwright:
        flags = [*FLAGS, f"--use-file-for-fake-audio-capture={microphone}"]
        yield playwright.chromium.launch(executable_path=CHROMIUM, args=flags)


@pytest.fixture(scope="session")
def page_server(start_server, tmp_path_factory):
    running = start_server(tmp_path_factory.mktemp("page") / "profiles")
    yield running
    assert "Traceback" not in running.log.read_text()


@pytest.fixture
def server(page_server):
    """It starts each test with no profile."""
    yield page_server
    for kind in ("profiles", "trash"):
        for profile in page_server.http.get(f"/api/{kind}").json():
            page_server.http.delete(f"/api/{kind}/{profile['id']}").raise_for_status()


@pytest.fixture(scope="session")
def taught_folder(page_server, tmp_path_factory):
    voice = Voice(page_server, page_server.http.post("/api/profiles", json={"name": "Taught"}).json()["id"])
    voice.add(*PHRASES)
    for take in (0, 1):
        for text in PHRASES:
            voice.teach(text, take)
    voice.finish_learning()
    folder = shutil.copytree(voice.folder, tmp_path_factory.mktemp("taught") / "profile")
    page_server.http.delete(f"/api/profiles/{voice.id}").raise_for_status()
    return folder


@pytest.fixture
def taught(server, taught_folder):
    """Makes a profile with two takes of each phrase."""

    def make(name="Ann", server=server):
        voice = Voice(server, f"voice-{os.urandom(3).hex()}")
        shutil.copytree(taught_folder, voice.folder)
        voice.call("PATCH", json={"name": name})
        return voice

    return make


@pytest.fixture
def untaught(server):
    def make(name="Ann", phrases=PHRASES):
        voice = Voice(server, server.http.post("/api/profiles", json={"name": name}).json()["id"])
        if phrases:
            voice.add(*phrases)
        return voice

    return make


@pytest.fixture
def voices(server):
    return lambda: [Voice(server, profile["id"]) for profile in server.http.get("/api/profiles").json()]


@pytest.fixture
def new_tab(browser, server):
    """Each call gives a user at another tab of one browser."""
    context = browser.new_context(permissions=["microphone", "clipboard-read", "clipboard-write"], has_touch=True)
    context.add_init_script(path=Path(__file__).with_name("rig.js"))
    faults, addresses, servers = [], [], []
    context.on("weberror", lambda error: faults.append(error.error))
    context.on("request", lambda request: addresses.append(request.url))

    def open_tab(server=server):
        if server not in servers:
            servers.append(server)
            context.request.get(server.address)
        return User(context.new_page(), server)

    yield open_tab
    context.close()
    assert not faults
    assert all(address.removeprefix("blob:").startswith(tuple(one.url for one in servers)) for address in addresses)


@pytest.fixture
def user(new_tab):
    return new_tab()


@pytest.fixture
def switch(user):
    return Switch(user)
