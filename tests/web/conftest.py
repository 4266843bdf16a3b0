"""A real server in a thread, and a real browser whose pages must stay quiet and on that server."""

import re
import threading
from contextlib import ExitStack, contextmanager
from urllib.parse import urlsplit

import pytest
import urllib3
import uvicorn
from playwright.sync_api import expect

import esir
from esir.web.access import Access
from esir.web.app import create_app
from esir.web.server import listen
from scripts.browser import NoBrowserError, chromium
from tests.servers import unavailable

expect.set_options(timeout=30_000)


class Site:
    """A running page, and its routes as the page calls them."""

    def __init__(self, port, access):
        self.port, self.access, self.root = port, access, f"http://127.0.0.1:{port}/"
        self.url = f"{self.root}?token={access.token}"

    def send(self, method, path, headers=(), **options):
        headers = {"Esir-Token": self.access.token, **dict(headers)}
        return urllib3.request(method, self.root + path, headers=headers, retries=False, timeout=60, **options)

    def get(self, route, **fields):
        return self._json(self.send("GET", f"api/{route}", fields=fields))

    def post(self, route, **body):
        return self._json(self.send("POST", f"api/{route}", json=body))

    @staticmethod
    def _json(answer):
        assert answer.status == 200, answer.data
        return answer.json()


@contextmanager
def _serving(index, *, review=None, reviewer="", host="127.0.0.1", allow_hosts=(), token=None):
    with listen(host, 0) as listener:
        address, port = listener.getsockname()[:2]
        access = Access.of(host, address, port, allow_hosts, token)
        app = create_app(index, access, review, reviewer=reviewer)
        config = uvicorn.Config(app, log_config=None, timeout_graceful_shutdown=5)
        server = uvicorn.Server(config)
        thread = threading.Thread(target=server.run, args=([listener],))
        thread.start()
        try:
            yield Site(port, access)
        finally:
            server.should_exit = True
            thread.join()


@pytest.fixture
def serve():
    """Serves an index until the test ends."""
    with ExitStack() as stack:
        yield lambda index, **options: stack.enter_context(_serving(index, **options))


@pytest.fixture
def news(tmp_path, sample_posts):
    with esir.create(tmp_path / "news") as index:
        index.add(sample_posts)
        yield index


@pytest.fixture
def roofs(tmp_path):
    """A screening of two exports: one paper is in both, and another is there under two years."""
    header = "title,authors,year,journal,doi,abstract\n"
    moss = "Moss growth on stone walls,Ash B,2018,Bryology,10.1000/moss,Moss grows on wet stone.\n"
    runoff = "Green roofs and stormwater runoff in cold cities,Elm C; Oak D"
    (tmp_path / "pubmed.csv").write_text(
        f"{header}{moss}{runoff},2020,Urban Water,10.1000/runoff,Green roofs held back rain.\n"
        "Lichen growth on slate roofs,Fir E,2015,Lichenology,10.1000/lichen,Lichen covers slate.\n"
    )
    (tmp_path / "scopus.csv").write_text(
        f"{header}{moss}{runoff},2019,Urban Water,,Green roofs held back rain.\n"
        "A survey of bridge tolls,Yew F,2001,Transport,10.1000/tolls,Tolls rose.\n"
    )
    with esir.Screening.open(tmp_path / "refs", name="roofs", query="green roofs") as screening:
        screening.add([tmp_path / "pubmed.csv", tmp_path / "scopus.csv"])
        yield screening


@pytest.fixture
def site(serve, news):
    return serve(news)


# Not for the session: Playwright keeps an event loop running in this thread, which other tests must not meet.
@pytest.fixture(scope="module")
def browser():
    with ExitStack() as stack:
        try:
            yield stack.enter_context(chromium())
        except NoBrowserError as error:
            unavailable(str(error))


@pytest.fixture
def new_page(browser):
    """Opens a page in a browser profile of its own. A script error, a broken policy or an outside request fails."""
    contexts, faults = [], []

    def open_page(**options):
        context = browser.new_context(**options)
        contexts.append(context)
        # Interception that is switched on in an open page can miss its next request, so it is on from the start.
        context.route("**/never-asked-for", lambda route: route.abort())
        context.on("weberror", lambda failure: faults.append(str(failure.error)))
        context.on("dialog", lambda dialog: dialog.accept())
        context.on("console", lambda said: re.search("Security Policy|Trusted", said.text) and faults.append(said.text))
        context.on(
            "request", lambda sent: urlsplit(sent.url).hostname in ("127.0.0.1", None) or faults.append(sent.url)
        )
        return context.new_page()

    yield open_page
    for context in contexts:
        context.close()
    assert faults == []


@pytest.fixture
def page(new_page):
    return new_page()
