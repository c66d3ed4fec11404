import shutil
import ssl
import subprocess

import pytest
from websockets.exceptions import InvalidStatus
from websockets.sync.client import connect

from msdasr.cli import main


@pytest.mark.parametrize(
    ("headers", "status"),
    [
        ({"Host": "localhost:1", "Origin": "http://localhost:1"}, 200),
        ({"Host": "[::1]:1"}, 200),
        ({"Host": "other.example"}, 400),
        ({"Host": "localhost.other.example"}, 400),
        ({"Host": "["}, 400),
        ({"Origin": "http://other.example"}, 403),
        ({"Origin": "http://127.0.0.1:1"}, 403),
        ({"Origin": "null"}, 403),
        ({"Sec-Fetch-Site": "cross-site"}, 403),
    ],
)
def test_host_and_origin(server, headers, status):
    assert server.http.get("/api/profiles", headers=headers).status_code == status


def test_the_page_may_be_linked_to_but_loads_nothing_from_elsewhere(server):
    page = server.http.get("/", headers={"Sec-Fetch-Site": "cross-site"})
    assert page.status_code == 200 and "default-src 'self'" in page.headers["content-security-policy"]
    assert server.url.startswith("http://127.0.0.1:") and server.http.get("/docs").status_code == 404


def test_another_site_gets_no_socket(server):
    with pytest.raises(InvalidStatus, match="403"):
        connect(f"ws{server.url[4:]}/api/listen?rate=16000", origin="http://other.example", proxy=None).close()


def test_what_cannot_be_served_is_refused(server, tmp_path, capsys):
    (tmp_path / "pem").write_text("text")
    for options, message in [
        (["--host", "tablet.invalid"], "need HTTPS"),
        (["--cert", tmp_path / "pem", "--key", tmp_path / "pem"], "not a certificate"),
        (["--port", server.url.rsplit(":")[-1]], "another --port"),
        (["--wyoming", "anne", "--profiles", server.folder], "Did you mean 'ann'"),
        (["--profiles", server.folder / "ann"], "is one profile"),
    ]:
        assert main(["serve", "--model", "mfcc", "--profiles", str(tmp_path / "profiles"), *map(str, options)]) == 1
        assert message in capsys.readouterr().err


@pytest.mark.skipif(not shutil.which("openssl"), reason="no openssl on PATH")
def test_https_asks_for_the_token(start_server, tmp_path):
    cert, key = tmp_path / "cert.pem", tmp_path / "key.pem"
    make = "openssl req -x509 -newkey rsa:2048 -nodes -subj /CN=msdasr -addext subjectAltName=IP:127.0.0.1"
    subprocess.run([*make.split(), "-keyout", key, "-out", cert], check=True, capture_output=True)
    trust = ssl.create_default_context(cafile=cert)
    server = start_server(tmp_path / "profiles", "--cert", cert, "--key", key, verify=trust)
    http, bearer = server.http, {"Authorization": f"Bearer {server.token}"}
    assert server.url.startswith("https://") and "Wyoming" not in server.log.read_text()
    assert [http.get(path).status_code for path in ("/", "/api/profiles", "/?token=é")] == [401] * 3
    with pytest.raises(InvalidStatus):
        connect(f"ws{server.url[4:]}/api/listen?rate=16000", ssl=trust, proxy=None).close()
    assert http.get("/api/profiles", headers=bearer | {"Host": "192.0.2.1"}).status_code == 200
    assert http.get("/api/profiles", headers=bearer | {"Host": "other.example"}).status_code == 400
    welcome = http.get("/", params={"token": server.token})
    assert welcome.headers["location"] == "/" and "HttpOnly" in welcome.headers["set-cookie"]
    assert http.get("/api/profiles").status_code == 200
    server.stop()
