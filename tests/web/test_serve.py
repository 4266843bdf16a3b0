"""The command: how it starts, stops and refuses."""

import signal
import socket
import sys
import time
from pathlib import Path
from urllib.parse import urlsplit

from playwright.sync_api import expect

from benchmarks.web import Person, running
from esir.web import server


def test_screening_a_file_on_the_web_listens_on_loopback_and_stops_cleanly_on_ctrl_c(tmp_path):
    (references := tmp_path / "refs.csv").write_text("title,abstract\nMoss,It grows.\nTax,It is due.\n")
    with running("screen", references, "--web", "--port", 0) as served:
        assert served.url.startswith("http://127.0.0.1:")
        about = Person(served.url, 0, set()).ask("index")
        assert (about["documents"], about["review"]["name"], about["review"]["screening"]) == (2, "screening", True)
        served.process.send_signal(signal.SIGINT)
        assert served.process.wait(60) == 0
        assert "Traceback" not in served.process.stderr.read()


def test_open_keeps_the_token_off_the_browsers_command_line(page, news, tmp_path, monkeypatch):
    (program := tmp_path / "browser").write_text(
        f'#!/bin/sh\necho "$@" > {tmp_path}/part; mv {tmp_path}/part {tmp_path}/told\n'
    )
    program.chmod(0o700)
    monkeypatch.setenv("BROWSER", str(program))
    with running("serve", news.location, "--port", 0, "--open") as served:
        while not (tmp_path / "told").exists():
            assert served.process.poll() is None
            time.sleep(0.05)
        told = (tmp_path / "told").read_text().strip()
        assert served.url.partition("token=")[2] not in told
        folder = Path(urlsplit(told).path).parent
        assert folder.stat().st_mode & 0o077 == 0
        page.goto(told, wait_until="commit")
        expect(page.get_by_role("heading", name="Search 100 documents")).to_be_visible()
        served.process.terminate()
        served.process.wait(60)
    assert not folder.exists()


def test_a_busy_port_is_one_line(news, run_cli):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        ran = run_cli("serve", news.location, "--port", port)
    assert (ran.code, ran.err.count("\n")) == (1, 1)
    assert f"port {port}: Address already in use" in ran.err


def test_a_busy_default_port_gives_way_to_a_free_one(monkeypatch):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        monkeypatch.setattr(server, "DEFAULT_PORT", taken.getsockname()[1])
        with server.listen("127.0.0.1", None) as listener:
            assert listener.getsockname()[1] != server.DEFAULT_PORT


def test_a_missing_extra_is_one_line(news, run_cli, monkeypatch):
    monkeypatch.setitem(sys.modules, "fastapi", None)
    ran = run_cli("serve", news.location)
    assert (ran.code, ran.err.count("\n")) == (2, 1)
    assert "'web' extra" in ran.err


def test_an_unknown_review_is_refused_before_serving(news, run_cli):
    ran = run_cli("serve", news.location, "--port", 0, "--review", "nope")
    assert ran.code == 2
    assert "no review with the name or id 'nope'" in ran.err
