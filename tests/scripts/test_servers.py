"""The ways of getting a server."""

from pathlib import Path

import pytest
import yaml

from scripts.servers import DEFAULT_ENGINES, VERSIONS, Node, SetupError


def test_compose_offers_the_tested_versions_on_loopback_only():
    services = yaml.safe_load((Path(__file__).parents[2] / "docker-compose.yml").read_text())["services"]
    for engine in DEFAULT_ENGINES:
        product = engine.rstrip("0123456789")
        assert services[product]["image"].endswith(f"{product}:{VERSIONS[engine]}")
        assert services[product]["profiles"] == [product]
    assert all(port.startswith("127.0.0.1:") for service in services.values() for port in service["ports"])


def test_an_unknown_engine_is_named():
    with pytest.raises(SetupError, match=r"unknown engine 'solr'.*opensearch2"):
        Node("solr")


def test_a_node_that_cannot_start_says_why_and_leaves_nothing():
    node = Node("opensearch", heap="nonsense")
    with pytest.raises(SetupError, match="-Xmsnonsense"), node:
        pass
    assert node.pid is None
    assert not node.folder.exists()
