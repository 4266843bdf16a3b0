import pytest

from benchmarks.proxies import running_proxy
from tests.foreign import Foreign


@pytest.fixture(scope="module")
def front(server_url):
    """`esir proxy --replace-mlt` in front of each shared server."""
    with running_proxy(server_url, "--replace-mlt") as url:
        yield url


@pytest.fixture
def foreign(connection, index_name):
    return Foreign(connection, index_name)
