"""Who is let in. Every request here goes to a server that the test itself has started."""

import socket

import pytest

import esir
from esir.web.access import Access
from esir.web.app import REQUEST_BYTES

TOKEN = "a-token-for-the-tests"


@pytest.fixture
def tiny(tmp_path):
    with esir.create(tmp_path / "tiny") as index:
        index.add([esir.Document("a", "salt marsh")])
        yield index


def test_loopback_answers_to_its_own_names_alone(serve, tiny):
    site = serve(tiny)
    ours = ["localhost", f"LOCALHOST:{site.port}", "127.0.0.1:9", f"[::1]:{site.port}"]
    others = ["other.example", "localhost.other.example", "127.0.0.1.other.example", "x@localhost", "192.0.2.1", "["]
    for path in ("", "api/index", "static/js/app.js"):
        statuses = {host: site.send("GET", path, headers={"Host": host}).status for host in ours + others}
        assert statuses == dict.fromkeys(ours, 200) | dict.fromkeys(others, 403)


def test_another_sites_request_changes_nothing(serve, tiny):
    site = serve(tiny)
    body = {"name": "r", "start": {"text": "salt"}}
    for origin in ("http://other.example", "null", f"http://127.0.0.1:{site.port + 1}"):
        assert site.send("POST", "api/reviews", json=body, headers={"Origin": origin}).status == 403
    assert site.send("GET", "api/reviews", headers={"Sec-Fetch-Site": "cross-site"}).status == 403
    as_a_form_sends_it = {
        "body": '{"name": "r", "start": {"text": "salt"}}',
        "headers": {"Content-Type": "text/plain"},
    }
    assert site.send("POST", "api/reviews", **as_a_form_sends_it).status == 400
    assert tiny.reviews() == []
    assert site.send("POST", "api/reviews", json=body, headers={"Origin": site.root.rstrip("/")}).status == 200


def test_a_link_from_another_site_opens_the_page(serve, tiny):
    assert serve(tiny).send("GET", "", headers={"Sec-Fetch-Site": "cross-site"}).status == 200


@pytest.mark.parametrize("options", [{}, {"host": "0.0.0.0"}, {"allow_hosts": ["reviews.example"]}])
def test_the_token_in_the_link_is_demanded_on_every_address(serve, tiny, options):
    site = serve(tiny, **options)
    token = site.access.link.partition("?token=")[2]
    assert len(token) >= 32
    for path in ("api/index", "api/reviews", "api/history?user=ann"):
        for offered, status in {"": 401, "wrong": 401, "%C3%A9": 401, token: 200}.items():
            assert site.send("GET", path, headers={"Esir-Token": offered}).status == status


def test_a_shared_page_answers_to_addresses_and_the_machines_names():
    access = Access.of("0.0.0.0", "0.0.0.0", 80, ["Reviews.example"], None)
    assert all(map(access.answers_to, ["192.0.2.7:80", socket.gethostname(), "reviews.example:443"]))
    assert not access.answers_to("other.example")


def test_a_chosen_token_holds_on_loopback_too_and_is_never_printed(serve, tiny):
    site = serve(tiny, token=TOKEN)
    assert site.send("GET", "api/index", headers={"Esir-Token": ""}).status == 401
    assert site.send("GET", "api/index", headers={"Esir-Token": TOKEN}).status == 200
    assert TOKEN not in site.access.announcement() + repr(site.access)
    with pytest.raises(esir.EsirError, match="too easy to guess"):
        Access.of("0.0.0.0", "0.0.0.0", 80, [], "1234")


def test_every_answer_carries_the_policy(serve, tiny):
    site = serve(tiny)
    for path in ("", "api/index", "api/feedback", "static/icon.svg", "nowhere"):
        headers = site.send("GET", path).headers
        assert "default-src 'none'" in headers["Content-Security-Policy"]
        assert "unsafe" not in headers["Content-Security-Policy"]
        assert headers["X-Content-Type-Options"] == "nosniff"
    assert site.send("GET", "api/index").headers["Cache-Control"] == "no-store"
    assert [site.send("GET", path).status for path in ("docs", "openapi.json", "static/%2e%2e/app.py")] == [404] * 3


def test_a_page_left_open_cannot_write_to_the_next_index_at_its_address(serve, tiny):
    site = serve(tiny)
    mark = {"review": "r", "start": {"text": "salt"}, "id": "a", "verdict": "relevant"}
    assert site.send("POST", "api/marks", json=mark, headers={"Esir-Index": "another"}).status == 412
    assert tiny.reviews() == []
    assert (
        site.send("POST", "api/marks", json=mark, headers={"Esir-Index": site.get("index")["identity"]}).status == 200
    )


def test_an_oversized_request_is_refused_before_it_is_read(serve, tiny):
    site = serve(tiny)
    for route, size in (("search", REQUEST_BYTES), ("screening/upload?review=r&name=a.ris", esir.limits.UPLOAD_BYTES)):
        with socket.create_connection(("127.0.0.1", site.port), timeout=30) as connection:
            connection.sendall(
                f"POST /api/{route} HTTP/1.1\r\nHost: localhost\r\nEsir-Token: {site.access.token}\r\n"
                f"Content-Length: {size + 1}\r\n\r\n".encode()
            )
            assert connection.recv(100).startswith(b"HTTP/1.1 413")
