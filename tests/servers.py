"""The pytest plugin that gives tests real servers.

They are, in this order: the URLs in ESIR_TEST_URL; containers, where a Docker engine runs; or local nodes.
ESIR_TEST_ENGINES chooses the engines of the last two ways.
"""

import os
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import NoReturn
from urllib.parse import urlsplit
from uuid import uuid4

import pytest

from esir.backends.cluster import retries
from esir.backends.cluster.connection import Connection
from scripts.distributions import engine_name
from scripts.servers import DEFAULT_ENGINES, VERSIONS, Node, SetupError, cluster, running
from tests.proxy import Proxy
from tests.security import SecuredOpenSearch


@dataclass(frozen=True)
class Server:
    """A server that tests share. `data` is its data folder, where this machine can read it."""

    url: str
    data: Path | None = None


def _listed(variable: str) -> list[str]:
    return [item.strip() for item in os.environ.get(variable, "").split(",") if item.strip()]


_URLS = [url.rstrip("/") for url in _listed("ESIR_TEST_URL")]
SERVERS = [f"server{number}" for number, _ in enumerate(_URLS, 1)] or [
    engine_name(name) for name in _listed("ESIR_TEST_ENGINES") or DEFAULT_ENGINES
]
"""The names of the shared servers, to parametrise a fixture with. `servers[name]` is the server."""


def unavailable(reason: str) -> NoReturn:
    """Skip a test that lacks something, except in CI, where that is a failure."""
    if os.environ.get("CI"):
        pytest.fail(reason, pytrace=False)
    pytest.skip(reason)


@contextmanager
def _or_unavailable() -> Iterator[None]:
    try:
        yield
    except SetupError as error:
        unavailable(str(error))


def _docker_runs() -> bool:
    import docker

    with suppress(docker.errors.DockerException, OSError), closing(docker.from_env(timeout=5)) as client:
        return client.ping()
    return False


@contextmanager
def _container(engine: str) -> Iterator[Server]:
    from testcontainers.core.container import DockerContainer
    from testcontainers.core.wait_strategies import HttpWaitStrategy

    heap = "-Xms512m -Xmx512m"
    if engine.startswith("opensearch"):
        image = "opensearchproject/opensearch"
        env = {"DISABLE_SECURITY_PLUGIN": "true", "DISABLE_INSTALL_DEMO_CONFIG": "true", "OPENSEARCH_JAVA_OPTS": heap}
    else:
        image, env = "elasticsearch", {"xpack.security.enabled": "false", "ES_JAVA_OPTS": heap}
    env |= {"discovery.type": "single-node", "cluster.routing.allocation.disk.threshold_enabled": "false"}
    container = DockerContainer(f"{image}:{VERSIONS[engine]}").with_envs(**env)
    container.with_bind_ports(9200, ("127.0.0.1", None))
    container.waiting_for(HttpWaitStrategy(9200, "/_cluster/health").with_startup_timeout(300))
    with container:
        yield Server(f"http://{container.get_container_host_ip()}:{container.get_exposed_port(9200)}")


@pytest.fixture(scope="session")
def servers() -> Iterator[dict[str, Server]]:
    """All shared servers by name, started side by side when a test first wants one."""
    with ExitStack() as stack:
        if _URLS:
            folders = dict(zip(_URLS, map(Path, _listed("ESIR_TEST_DATA")), strict=False))
            found = [Server(url, folders.get(url)) for url in _URLS]
        elif _docker_runs():
            found = [stack.enter_context(_container(engine)) for engine in SERVERS]
        else:
            with _or_unavailable():
                found = [Server(node.url, node.data) for node in stack.enter_context(running(SERVERS, quick=True))]
        yield dict(zip(SERVERS, found, strict=True))


@pytest.fixture(scope="session", params=SERVERS)
def server(request: pytest.FixtureRequest, servers: dict[str, Server]) -> Server:
    """Each shared server in turn."""
    return servers[request.param]


@pytest.fixture(scope="session")
def server_url(server: Server) -> str:
    """The URL of each shared server in turn, with no index in it."""
    return server.url


@pytest.fixture(scope="session")
def connection(server_url: str) -> Iterator[Connection]:
    """A connection to each shared server in turn."""
    with closing(Connection.from_url(server_url)) as opened:
        yield opened


@pytest.fixture(scope="session")
def server_engine(connection: Connection) -> str:
    """The shared server's engine as `Node` names it, such as opensearch3."""
    engine = f"{connection.engine.name}{connection.engine.version[0]}"
    return engine if engine in VERSIONS else engine_name(connection.engine.name)


@pytest.fixture(scope="session")
def server_data(server: Server, private_node: Callable[..., Node]) -> Server:
    """A server whose data folder can be read: the shared one if it is local, or else a node of the same engine."""
    if server.data is not None:
        return server
    node = private_node()
    return Server(node.url, node.data)


@pytest.fixture(scope="session")
def private_node(server_engine: str) -> Iterator[Callable[..., Node]]:
    """Starts a node of each engine in turn, with `Node`'s options, for a test to kill, restart and close."""
    with ExitStack() as stack:

        def start(**options: object) -> Node:
            with _or_unavailable():
                return stack.enter_context(Node(server_engine, **{"quick": True, **options}))

        yield start


@pytest.fixture(scope="session")
def secured_opensearch() -> Iterator[SecuredOpenSearch]:
    """OpenSearch 2 with its security plugin, which the tests share. Each adds the users that it needs."""
    with ExitStack() as stack:
        with _or_unavailable():
            started = stack.enter_context(SecuredOpenSearch.running())
        yield started


@pytest.fixture
def two_nodes(server_engine: str) -> Iterator[list[Node]]:
    """A private cluster of each engine in turn. The first node is the master, and the second may be stopped."""
    with ExitStack() as stack:
        with _or_unavailable():
            nodes = stack.enter_context(cluster(server_engine, quick=True))
        yield nodes


@pytest.fixture
def index_name(connection: Connection) -> Iterator[str]:
    """A name that no index has. Every index whose name starts with it is dropped after the test."""
    name = f"esir-test-{uuid4().hex[:12]}"
    yield name
    # Elasticsearch refuses to delete by wildcard.
    if made := connection.request("GET", f"/{name}*/_alias", params={"expand_wildcards": "all"}):
        connection.request("DELETE", f"/{','.join(made)}")


@pytest.fixture
def short_pauses(monkeypatch: pytest.MonkeyPatch) -> None:
    """As many retries as usual, with no wait between them."""
    monkeypatch.setattr(retries, "RETRY_SECONDS", (0,) * len(retries.RETRY_SECONDS))


@pytest.fixture
def proxy(server_url: str, short_pauses: None) -> Iterator[Proxy]:
    """A proxy that can inject faults, in front of each shared server in turn."""
    if urlsplit(server_url).scheme != "http":
        unavailable("the fault-injecting proxy needs a plain http:// server")
    with Proxy(server_url) as started:
        yield started
