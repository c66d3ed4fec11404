"""One way through the page in Firefox, by geckodriver, with a PulseAudio server of its own as the microphone.

MSDASR_FIREFOX names a folder that holds firefox and geckodriver, if PATH does not.
"""

import os
import re
import shutil
import subprocess
import time
from contextlib import contextmanager

import httpx
import numpy as np
import pytest
from voices import PHRASES, room, said, wav

FIREFOX, DRIVER = (shutil.which(name, path=os.environ.get("MSDASR_FIREFOX")) for name in ("firefox", "geckodriver"))
pytestmark = pytest.mark.skipif(
    not (FIREFOX and DRIVER and shutil.which("pulseaudio") and shutil.which("paplay")),
    reason="needs firefox and geckodriver (conda-forge) on PATH or in MSDASR_FIREFOX, and pulseaudio with paplay",
)


class Firefox:
    def __init__(self, http):
        self.http = http

    def call(self, path, **given):
        response = self.http.post(path, json=given)
        assert response.is_success, response.text
        return response.json()["value"]

    def run(self, script, *arguments):
        return self.call("execute/sync", script=script, args=arguments)

    def shows(self, selector, pattern):
        deadline, script = time.monotonic() + 60, "return document.querySelector(arguments[0])?.innerText ?? ''"
        while not re.search(pattern, text := self.run(script, selector)):
            assert time.monotonic() < deadline, self.run(script, "body")
            time.sleep(0.1)
        return text

    def element(self, selector):
        [key] = self.call("element", using="css selector", value=selector).values()
        return f"element/{key}"

    def click(self, selector):
        time.sleep(0.6)  # sooner would be a tremor
        self.call(f"{self.element(selector)}/click")

    def say(self, text, take, selector):
        self.click(selector)
        self.shows(selector, "Stop")
        subprocess.run(["paplay"], input=wav(np.concatenate([room(0.5), said(text, take), room(1)])), check=True)


@contextmanager
def running(*command):
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True) as process:
        try:
            yield process
        finally:
            process.terminate()


@pytest.fixture
def sound(tmp_path_factory, monkeypatch):
    """What is played comes in at the microphone."""
    home = tmp_path_factory.mktemp("pulse")
    for name, value in {"HOME": home, "XDG_RUNTIME_DIR": home, "PULSE_SERVER": f"unix:{home}/socket"}.items():
        monkeypatch.setenv(name, str(value))
    modules = ["null-sink", "remap-source master=null.monitor", f"native-protocol-unix socket={home}/socket"]
    with running("pulseaudio", "-n", "--exit-idle-time=-1", *(f"--load=module-{name}" for name in modules)) as server:
        while not (home / "socket").exists():
            assert server.poll() is None, "pulseaudio did not start"
            time.sleep(0.05)
        yield


@pytest.fixture
def firefox(sound, tmp_path):
    options = {"binary": FIREFOX, "args": ["-headless"], "prefs": {"media.navigator.permission.disabled": True}}
    with (
        running(DRIVER, "--host", "127.0.0.1", "--port", "0", "--profile-root", tmp_path) as driver,
        httpx.Client(timeout=120, trust_env=False) as http,
    ):
        address, firefox = f"http://{driver.stdout.readline().split()[-1]}/session", Firefox(http)
        started = firefox.call(address, capabilities={"alwaysMatch": {"moz:firefoxOptions": options}})
        http.base_url = session = f"{address}/{started['sessionId']}"
        yield firefox
        http.delete(session)


def test_from_an_empty_start_to_a_recognized_phrase(server, voices, firefox):
    firefox.call("url", url=server.address)
    firefox.shows("#profile-title", "Welcome")
    firefox.click("#create")
    firefox.shows("#whose", "My voice")
    firefox.call(f"{firefox.element('#new-phrases')}/value", text="\n".join(PHRASES))
    firefox.click("#add-phrases")
    firefox.shows("dialog h2", "5 new phrases")
    firefox.click("#save")
    firefox.shows("#next", "Next")
    firefox.click("#next button")
    prompt = firefox.shows("#prompt", r"\w")
    firefox.say(prompt, 0, "#record")
    firefox.shows("#taught", "1 of 10")
    firefox.click("a[href='#speak']")
    firefox.say(prompt, 1, "#listen")
    firefox.shows("#result", re.escape(prompt))
    assert [text for _, text in voices()[0].takes] == [prompt]
