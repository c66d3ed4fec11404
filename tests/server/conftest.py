import re
import subprocess
import sys

import httpx
import pytest
from voices import enrolled


class Server:
    """``msdasr serve`` in a process of its own, on a free loopback port."""

    def __init__(self, folder, *options, verify=True):
        self.folder, self.log = folder, folder.with_suffix(".log")
        command = [sys.executable, "-m", "msdasr", "serve", "--model", "mfcc", "--port", "0", "--profiles", folder]
        with self.log.open("w") as log:
            self.process = subprocess.Popen([*command, *options], stdout=subprocess.PIPE, stderr=log, text=True)
        found = re.fullmatch(r"Open (\w+://[^/]+)/\?token=(.+)\n", self.process.stdout.readline())
        assert found, self.log.read_text()
        self.url, self.token = found.groups()
        self.address, self.bearer = f"{self.url}/?token={self.token}", {"Authorization": f"Bearer {self.token}"}
        self.http = httpx.Client(base_url=self.url, headers=self.bearer, timeout=60, trust_env=False, verify=verify)

    def stop(self):
        self.http.close()
        self.process.kill()
        self.process.communicate()


@pytest.fixture(scope="session")
def start_server():
    servers = []
    yield lambda *arguments, **options: servers.append(Server(*arguments, **options)) or servers[-1]
    for server in servers:
        if server.process.returncode is None:
            server.stop()


@pytest.fixture(scope="session")
def server(start_server, tmp_path_factory):
    """It holds the enrolled profile "ann", which tests leave as it is, and offers that over Wyoming."""
    folder = tmp_path_factory.mktemp("server") / "profiles"
    enrolled(folder / "ann")
    running = start_server(folder, "--wyoming", "ann", "--wyoming-port", "0")
    yield running
    assert "Traceback" not in running.log.read_text()
