"""Clusters that are set up in other ways than the default one."""

from contextlib import closing

import pytest

import esir
from esir import Document
from esir.backends.cluster.connection import Connection
from scripts.servers import Node, SetupError
from tests.proxy import Response
from tests.servers import unavailable

ZONES = {
    "node.attr.zone": "a",
    "cluster.routing.allocation.awareness.attributes": "zone",
    "cluster.routing.allocation.awareness.force.zone.values": ["a", "b", "c"],
    "cluster.routing.allocation.awareness.balance": True,
}


@pytest.fixture(scope="module")
def zoned():
    """OpenSearch that insists on a copy of each shard in each of three zones."""
    try:
        with Node("opensearch", settings=ZONES, quick=True) as node:
            yield node.url
    except SetupError as error:
        unavailable(str(error))


def test_an_index_is_made_in_three_balanced_zones(zoned):
    index = esir.create(f"{zoned}/teas")
    index.add(Document("a", "tea"))
    assert index.search("tea").ids == ["a"]
    with pytest.raises(esir.InputError, match="Leave out `replicas`, or make it 2"):
        esir.create(f"{zoned}/lone", replicas=0)


def test_under_segment_replication_searches_go_to_the_primaries(zoned, caplog):
    with closing(Connection.from_url(zoned)) as connection:
        template = {
            "index_patterns": ["segments"],
            "template": {"settings": {"replication.type": "SEGMENT", "number_of_replicas": 2}},
        }
        connection.request("PUT", "/_index_template/segments", body=template)
    index = esir.create(f"{zoned}/segments")
    index.add(Document("a", "tea"))
    with caplog.at_level("DEBUG", "esir.requests"):
        assert index.search("tea").ids == ["a"]
    assert all("preference=_primary_first" in line for line in caplog.messages if "/_search" in line)
    assert "/_search" in caplog.text


def test_a_serverless_offering_is_refused_with_the_cause(proxy, index_name):
    root = {"version": {"number": "8.11.0", "build_flavor": "serverless"}}
    proxy.inject(lambda request, forward: Response(200, root), "GET /$")
    with pytest.raises(esir.UnsupportedError, match=r"serverless.*esir\.attach"):
        esir.create(f"{proxy.url}/{index_name}")
    assert not proxy.sent("PUT")
