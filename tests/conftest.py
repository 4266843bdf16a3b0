"""Fixtures for all tests: real data, an index on each back end, and the command line."""

import io
import sys
from contextlib import redirect_stderr, redirect_stdout, suppress
from dataclasses import dataclass
from itertools import count
from uuid import uuid4

import pytest
from hypothesis import HealthCheck, settings

import esir
from benchmarks import harness
from esir.cli import main
from esir.evaluation import sample
from tests.servers import SERVERS, unavailable

BACKENDS = ["embedded", *SERVERS]

settings.register_profile(
    "esir", derandomize=True, deadline=None, database=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("esir")


@pytest.fixture(scope="session", autouse=True)
def esir_home(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        home = tmp_path_factory.mktemp("home")
        patch.setenv("ESIR_HOME", str(home))
        # A purge waits half a minute for the engine. The one test that proves it asks for the wait.
        patch.setenv("ESIR_PURGE_WAIT", "0")
        yield home


@pytest.fixture
def own_home(tmp_path_factory, monkeypatch):
    """For a test that reads all of ESIR_HOME. In the shared one, files go whenever an old handle is collected."""
    home = tmp_path_factory.mktemp("home")
    monkeypatch.setenv("ESIR_HOME", str(home))
    return home


@pytest.fixture(scope="session")
def data():
    if not harness.DATA.is_dir():
        unavailable(f"the real data is not at {harness.DATA}; set ESIR_DATA")
    return harness.DATA


@pytest.fixture(scope="session")
def collections(data):
    return harness.unpacked("collections")


@pytest.fixture(scope="session")
def screening_data(data):
    return harness.unpacked("screening")


@pytest.fixture(scope="session")
def posts(data):
    return list(esir.read(data / "20_newsgroups.tar.gz"))


@pytest.fixture(scope="session")
def sample_posts():
    return list(esir.read(sample.POSTS))


@pytest.fixture(scope="module")
def news(tmp_path_factory, sample_posts):
    """The sample in an embedded index, which the tests of one module share and do not change."""
    with esir.create(tmp_path_factory.mktemp("sample") / "news") as index:
        index.add(sample_posts)
        yield index


class Places:
    """Hands out unused locations on one back end, and drops what was made there."""

    def __init__(self, request, folder):
        self.embedded = request.param == "embedded"
        self._stem = (
            f"{folder}/index"
            if self.embedded
            else f"{request.getfixturevalue('servers')[request.param].url}/t{uuid4().hex}"
        )
        self._numbers = count()
        self._given = []

    def new(self):
        self._given.append(f"{self._stem}-{next(self._numbers)}")
        return self._given[-1]

    def index(self, documents=(), **options):
        index = esir.create(self.new(), **options)
        index.add(documents)
        return index

    def clear(self):
        while self._given:
            with suppress(esir.EsirError):
                esir.open(self._given.pop()).drop()


@pytest.fixture(params=BACKENDS)
def places(request, tmp_path):
    places = Places(request, tmp_path)
    yield places
    places.clear()


@pytest.fixture
def location(places):
    """A name for a new index, on each back end."""
    return places.new()


@pytest.fixture
def make_index(places):
    """Makes an index of some documents, on each back end."""
    return places.index


@dataclass
class Ran:
    code: int
    out: str
    err: str


@pytest.fixture
def run_cli(monkeypatch):
    """Runs `esir` in this process."""

    def run(*arguments, input=None):
        out, err = io.TextIOWrapper(io.BytesIO(), "utf-8"), io.TextIOWrapper(io.BytesIO(), "utf-8")
        monkeypatch.setattr(sys, "stdin", io.StringIO(input or ""))
        with redirect_stdout(out), redirect_stderr(err), pytest.raises(SystemExit) as exit:
            main([str(argument) for argument in arguments])
        out.seek(0), err.seek(0)
        return Ran(exit.value.code or 0, out.read(), err.read())

    return run
