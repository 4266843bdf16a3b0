import hashlib
import os
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from esir.errors import EsirError, InputError
from esir.formats import download
from esir.formats.files import atomic_write

ARCHIVE = b"posts" * 50_000


def test_a_failed_write_leaves_the_earlier_file_and_no_draft(save):
    path = save("a.txt", "earlier")
    with pytest.raises(KeyboardInterrupt), atomic_write(path) as file:
        file.write("half")
        raise KeyboardInterrupt
    assert [file.read_text() for file in path.parent.iterdir()] == ["earlier"]


def test_a_private_file_stays_private_and_a_link_stays_a_link(save, tmp_path):
    path = save("a.txt", "earlier")
    path.chmod(0o600)
    (tmp_path / "link").symlink_to(path)
    with atomic_write(tmp_path / "link") as file:
        file.write("é")
    assert (path.read_bytes(), path.stat().st_mode & 0o777) == ("é".encode(), 0o600)


def test_a_pipe_is_written_to_not_replaced(tmp_path):
    os.mkfifo(tmp_path / "pipe")
    reader = os.open(tmp_path / "pipe", os.O_RDONLY | os.O_NONBLOCK)
    with atomic_write(tmp_path / "pipe", "wb") as file:
        file.write(b"moss")
    assert os.read(reader, 10) == b"moss"
    os.close(reader)


@pytest.mark.parametrize(("name", "message"), [("absent/a.txt", "there is no folder"), (".", "is a folder")])
def test_a_bad_target_is_named(tmp_path, name, message):
    with pytest.raises(InputError, match=message), atomic_write(tmp_path / name):
        pass


@pytest.fixture
def answers(monkeypatch, tmp_path):
    """What a loopback server, standing in for the archive's host, will answer: a status and a body each time."""
    queue = []

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            status, body = queue.pop(0)
            self.send_response(status)
            self.end_headers()
            self.wfile.write(body)

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        monkeypatch.setattr(download, "URL", f"http://127.0.0.1:{server.server_port}/posts.tar.gz")
        monkeypatch.setattr(download, "SHA256", hashlib.sha256(ARCHIVE).hexdigest())
        monkeypatch.setattr(download, "user_cache_path", lambda *_, **__: tmp_path / "cache")
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield queue
        server.shutdown()


def test_the_archive_is_fetched_once_and_again_only_if_damaged(answers):
    answers += [(200, ARCHIVE)] * 2
    path = download.download_newsgroups()
    assert download.download_newsgroups() == path
    assert len(answers) == 1
    path.write_bytes(b"damaged")
    assert download.download_newsgroups().read_bytes() == ARCHIVE


@pytest.mark.parametrize(
    ("status", "body", "message"),
    [(200, ARCHIVE[:99], "does not match"), (200, ARCHIVE.upper(), "does not match"), (404, b"", "Not Found")],
    ids=["short", "changed", "missing"],
)
def test_a_bad_download_leaves_nothing(answers, tmp_path, status, body, message):
    answers.append((status, body))
    with pytest.raises(EsirError, match=message):
        download.download_newsgroups()
    assert not list((tmp_path / "cache").iterdir())
