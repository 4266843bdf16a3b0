import pytest

from tests.foreign import Foreign


@pytest.fixture
def foreign(connection, index_name):
    return Foreign(connection, index_name)
