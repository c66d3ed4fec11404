import ssl

import httpx
import pytest
from cryptography import x509
from voices import said, wav
from websockets.exceptions import InvalidStatus
from websockets.sync.client import connect

from msdasr.cli import main
from msdasr.server.certificate import own_certificate
from msdasr.server.hosting import own_names, shown_name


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
        connect(
            f"ws{server.url[4:]}/api/listen?rate=16000",
            origin="http://other.example",
            additional_headers=server.bearer,
            proxy=None,
        ).close()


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


def test_loopback_asks_for_the_token_too(server):
    with httpx.Client(base_url=server.url, trust_env=False) as http:
        paths = ("/", "/?token=é", "/app.js", "/api/profiles", "/api/profiles/ann/export", "/api/openapi.json")
        answers = [http.get(path) for path in paths]
        assert [answer.status_code for answer in answers] == [401] * 6
        assert "<h1>" in answers[0].text and "token" in answers[3].json()["detail"]
        with pytest.raises(InvalidStatus):
            connect(f"ws{server.url[4:]}/api/listen?rate=16000", proxy=None).close()
        welcome = http.get("/", params={"token": server.address})  # as the page's form sends a pasted address
        assert welcome.headers["location"] == "/" and "HttpOnly" in welcome.headers["set-cookie"]
        assert http.get("/api/profiles").status_code == 200


def test_no_word_of_a_phrase_reaches_the_log(server):
    path = f"/api/profiles/{server.http.post('/api/profiles', json={'name': 'Test'}).json()['id']}"
    server.http.post(f"{path}/phrases", json={"phrases": ["Zorblat's knight", "Zorblat's night", "[Zorblat]"]})
    server.http.post(f"{path}/recordings?text=Quuxle", content=wav(said("quuxle")))
    assert server.http.post(f"{path}/recognize", content=wav(said("yes"))).status_code == 200
    assert server.http.get(f"{path}/review").json()["same"]
    assert not any(word in server.log.read_text().lower() for word in ("zorblat", "night", "quuxle", server.token))


def test_one_flag_makes_a_certificate_that_fits_the_printed_address(start_server, tmp_path):
    server = start_server(tmp_path / "profiles", "--tablet", "--host", "127.0.0.1")
    authority = tmp_path / "profiles" / ".certificate" / "msdasr.crt"
    trust = ssl.create_default_context(cafile=authority)
    trust.verify_flags |= ssl.VERIFY_X509_STRICT
    with httpx.Client(base_url=server.url, trust_env=False, verify=trust, follow_redirects=True) as http:
        assert http.get("/api/profiles").status_code == 401 and http.get(server.address).status_code == 200
        assert http.get("/msdasr.crt").content == authority.read_bytes()
        for name in own_names("0.0.0.0")[:2]:
            named = {
                "headers": server.bearer | {"Host": name, "Connection": "close"},
                "extensions": {"sni_hostname": name},
            }
            assert httpx.Client(verify=trust, trust_env=False).get(f"{server.url}/api/profiles", **named).json() == []
    assert "█" in server.process.stdout.readline()
    server.stop()


def test_the_authority_is_limited_to_this_computer_and_its_key_is_not_kept(tmp_path):
    names = ["desk.local", "desk.lan", "127.0.0.1"]
    made, is_new = own_certificate(tmp_path, names)
    authority = x509.load_pem_x509_certificate(made.authority.read_bytes())
    limits = authority.extensions.get_extension_for_class(x509.NameConstraints)
    assert [str(name.value) for name in limits.value.permitted_subtrees] == [*names[:2], "127.0.0.1/32"]
    assert limits.critical and sum(path.read_text().count("BEGIN PRIVATE KEY") for path in tmp_path.iterdir()) == 1
    assert (is_new, own_certificate(tmp_path, names)[1], own_certificate(tmp_path, ["den.lan"])[1]) == (
        True,
        False,
        True,
    )


def test_the_printed_name_is_one_of_the_certificates():
    assert (
        shown_name("0.0.0.0", ["localhost", "*.lan", "desk.lan"]) == shown_name("10.0.0.2", ["desk.lan"]) == "desk.lan"
    )
    assert (shown_name("127.0.0.1", ["desk.lan", "localhost"]), shown_name("::1", [])) == ("localhost", "[::1]")
