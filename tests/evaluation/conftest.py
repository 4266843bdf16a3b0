import pytest

import esir
from tests.web.conftest import browser as browser


@pytest.fixture
def index_of(tmp_path):
    """Makes an embedded index from a mapping of id to text."""

    def make(texts):
        index = esir.create(tmp_path / "index")
        index.add(esir.Document(id, text) for id, text in texts.items())
        return index

    return make
