"""The documented roles, under OpenSearch's real security plugin."""

import json
from pathlib import Path
from uuid import uuid4

import pytest

import esir
from tests.foreign import KEYWORD, TEXT, Foreign
from tests.security import attach_role, owner_role, role

TEAS = {"1": "tea oolong sencha", "2": "oolong harvest", "3": "brick wall"}


@pytest.fixture
def name():
    return f"teas-{uuid4().hex[:8]}"


def test_the_role_for_attaching_is_enough_and_sees_only_its_documents(secured_opensearch, name):
    sources = {id: {"body": text, "tenant": "t1"} for id, text in TEAS.items()}
    sources["4"] = {"body": "tea oolong", "tenant": "t2"}
    Foreign(secured_opensearch.admin, name).create({"body": TEXT, "tenant": KEYWORD}, sources)
    user = secured_opensearch.user(attach_role(name, dls=json.dumps({"term": {"tenant": "t1"}})))
    with esir.attach(f"{user.url}/{name}", text_fields="body") as index:
        assert index.search(index.expand("tea", relevant="1")).ids == ["1", "2"]
        assert index.corpus().ids() == ["1", "2", "3"]
    with pytest.raises(esir.ServerError, match="403"):
        esir.create(f"{user.url}/{name}-mine")


def test_the_role_for_an_own_index_is_enough(secured_opensearch, name):
    user = secured_opensearch.user(owner_role(f"{name}*"))
    index = esir.create(f"{user.url}/{name}")
    index.add(esir.Document(id, text) for id, text in TEAS.items())
    assert index.search(index.expand("tea", relevant="1")).ids == ["1", "2"]
    index.forget(documents="3")
    assert index.info()["forgotten"] == 1
    index.drop()
    assert secured_opensearch.admin.request("GET", f"/{name}", ok=(404,))["status"] == 404


def test_the_narrow_roles_are_enough(secured_opensearch, name):
    owner = secured_opensearch.user(owner_role(name))
    esir.create(f"{owner.url}/{name}").close()
    reading = ["read", "indices:admin/mappings/get", "indices:admin/aliases/get"]
    writer = secured_opensearch.user(
        role(name, [*reading, "crud", "indices:admin/refresh*"], ["cluster_composite_ops"])
    )
    reader = esir.open(f"{secured_opensearch.user(role(name, reading)).url}/{name}")
    with esir.open(f"{writer.url}/{name}") as index:
        index.add(esir.Document(id, text) for id, text in TEAS.items())
        for _ in range(3):
            assert reader.search("tea").ids == ["1"]
        index.delete("1")
    assert reader.search("tea").ids == []
    with pytest.raises(esir.ServerError, match="403"):
        reader.add(esir.Document("4", "tea"))


def test_dropping_a_clone_keeps_the_reviews_of_an_original_outside_the_role(secured_opensearch, name):
    original = esir.create(f"{secured_opensearch.user(owner_role(name)).url}/{name}")
    original.review("tea", name="kept")
    secured_opensearch.admin.request("PUT", f"/{name}/_block/write")
    secured_opensearch.admin.request("POST", f"/{name}/_clone/copy-{name}")
    esir.open(f"{secured_opensearch.user(owner_role('copy-*')).url}/copy-{name}").drop()
    journal = Path(original.info()["journal"])
    assert journal.exists()
    original.drop()
    assert not journal.exists()
