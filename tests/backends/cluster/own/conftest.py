import pytest

import esir


@pytest.fixture
def new_index(server_url, index_name):
    """Makes the test's index on each server, by default with no proxy between."""

    def make(documents=(), url=server_url, **options):
        index = esir.create(f"{url}/{index_name}", **{"analyzer": "plain", **options})
        index.add(documents)
        return index

    return make
