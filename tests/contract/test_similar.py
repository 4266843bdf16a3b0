"""Search by example, on every back end and on an attached index."""

import json
import pickle

import pytest

from esir import Document, InputError, UnknownDocumentError
from esir.backends.cluster.connection import connect
from tests.foreign import KEYWORD, TEXT, Foreign

SPACE, HOCKEY = "sci.space/60101", "rec.sport.hockey/52501"
WINDOWS = {
    **{f"os{n}": f"windows windows driver crash reboot kernel item{n}" for n in range(6)},
    **{f"glass{n}": f"windows glass frame putty pane house item{n}" for n in range(6)},
}


def groups(hits):
    return [id.partition("/")[0] for id in hits.ids]


@pytest.fixture(params=["own", "attached"])
def make(request, places):
    """Makes an index of some documents: esir's own, or one that it attaches to."""
    if request.param == "own":
        yield places.index
        return
    if places.embedded:
        yield lambda documents: places.index(documents, analyzer="stem:english")
        return
    connection, name = connect(places.new())

    def attached(documents):
        sources = {it.id: {"title": it.title, "body": it.text, **it.metadata} for it in documents}
        properties = {"title": TEXT, "body": TEXT, "label": KEYWORD}
        return Foreign(connection, name).create(properties, sources).attach("title", "body")

    yield attached
    connection.request("DELETE", f"/{name}", ok=(404,))


def test_examples_in_every_form(make, sample_posts, caplog):
    index = make(sample_posts)
    hits = index.similar(SPACE, k=5)
    assert groups(hits).count("sci.space") >= 4 and SPACE not in index.similar(SPACE, k=100).ids
    assert hits[0].document.text == index.get(hits.ids[0]).text
    assert index.similar(index.get(SPACE), k=1).ids[0] in hits.ids
    assert SPACE in index.similar(Document(SPACE, index.get(SPACE).content + " more"), k=1).ids
    assert groups(index.similar(Document("x", "the goalie saved the puck in overtime"), k=2)) == [HOCKEY[:16]] * 2
    assert groups(index.similar({SPACE: 1.0, HOCKEY: 0.1}, k=2)) == ["sci.space"] * 2
    assert groups(index.similar({SPACE: 0.1, HOCKEY: 1.0}, k=2)) == [HOCKEY[:16]] * 2
    assert set(groups(index.similar(SPACE, where={"label": {"not": "sci.space"}}))) & {"sci.space"} == set()

    partly = index.similar([SPACE, "gone"], k=5)
    assert (partly.ids, partly.missing) == (hits.ids, ("gone",))
    assert "gone" in caplog.text
    with pytest.raises(UnknownDocumentError, match="'gone'"):
        index.similar("gone", unlike=SPACE)

    deep = index.similar(SPACE, k=60)
    pages = [index.similar(SPACE, k=20, offset=offset).ids for offset in (0, 20, 40)]
    assert [id for page in pages for id in page] == deep.ids
    assert deep.scores == sorted(deep.scores, reverse=True)

    copied = pickle.loads(pickle.dumps(hits))
    assert (copied, copied[1:].ids, copied.query) == (hits, hits.ids[1:], hits.query)
    assert [row["id"] for row in json.loads(hits.to_json())] == list(hits.to_pandas()["id"]) == hits.ids
    assert list(hits.to_pandas()["label"]) == groups(hits)


def test_unlike_a_query_and_my_own_candidates(make):
    index = make([Document(id, text) for id, text in {**WINDOWS, "other": "nothing shared"}.items()])
    assert all(id.startswith("os") for id in index.search("windows", k=5).ids)
    assert all(id.startswith("glass") for id in index.similar(unlike="os0", query="windows", k=5).ids)
    assert all(id.startswith("os") for id in index.similar(unlike="glass0", query="windows", k=5).ids)
    assert all(id.startswith("glass") for id in index.search(index.expand("windows", nonrelevant="os0"), k=5).ids)
    assert index.similar("os0", query="item3", k=1).ids == ["os3"]
    assert index.similar("os0", among=["other", "glass1", "os1", "absent", "os0"]).ids == ["os1", "glass1", "other"]
    assert index.similar(unlike="os0", among=["os1", "glass1", "other"]).ids[-1] == "os1"
    assert index.similar("other").ids == index.similar("os0", among=[]).ids == []


def test_pages_of_equal_documents_never_repeat_or_skip(make):
    index = make([Document(f"d{number}", "tea pot") for number in range(90)])
    pages = [index.similar("d1", offset=offset).ids for offset in range(0, 90, 10)]
    assert len({id for page in pages for id in page}) == 89


def test_vectors_of_my_own_find_what_shares_no_word(make_index):
    vectors = {"cat": [1, 0, 0], "kitten": [0.9, 0.1, 0], "car": [0, 1, 0], "bus": [0, 0.9, 0.1]}
    index = make_index([Document(word, word, vector=vector) for word, vector in vectors.items()])
    assert index.similar("cat", k=1).ids == index.similar("cat", k=1, mode="dense").ids == ["kitten"]
    assert index.similar(Document("x", "tram", vector=[0, 2, 0.2]), k=1).ids == ["bus"]
    assert index.similar("cat", mode="terms").ids == []
    with pytest.raises(InputError, match="no model for words"):
        index.search("cat", mode="dense")


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ({}, "give similar an example"),
        ({"unlike": SPACE}, "a query or `among`"),
        ({"like": SPACE, "unlike": SPACE}, "both like and unlike"),
        ({"like": {SPACE: -1}}, "weight of the example"),
        ({"like": [7]}, "an id must be a string"),
        ({"like": SPACE, "offset": -1}, "offset"),
        ({"like": SPACE, "mode": "best"}, "unknown mode"),
        ({"like": SPACE, "mode": "dense"}, "no dense vectors"),
        ({"like": SPACE, "query": {"match": {"text": "x"}}}, "no engine"),
        ({"like": list(map(str, range(1_001)))}, "the limit is 1,000"),
    ],
)
def test_what_cannot_work_is_refused(news, arguments, cause):
    with pytest.raises(InputError, match=cause):
        news.similar(**arguments)


def test_no_argument_is_ignored_in_silence(news):
    for call, cause in [
        (lambda: news.expand("space", relevant={SPACE: True, HOCKEY: False}), "values would be ignored"),
        (lambda: news.expand("space", pseudo=True, strategy="auto"), "takes no strategy"),
        (lambda: news.to_dsl("space", weight=2), "goes with base"),
    ]:
        with pytest.raises(InputError, match=cause):
            call()


def test_the_command_line(news, run_cli):
    def ids(*arguments, **options):
        return [hit["id"] for hit in json.loads(run_cli("similar", news.location, *arguments, "--json", **options).out)]

    assert ids(SPACE, "-k", 3, "--offset", 2) == news.similar(SPACE, k=3, offset=2).ids
    assert ids(SPACE, "--weight", HOCKEY, 3) == news.similar({SPACE: 1, HOCKEY: 3}).ids
    assert ids("--text", "-", input="puck goalie") == news.similar(Document("x", "puck goalie")).ids
    assert ids(SPACE, "--where", "label!=sci.space") == news.similar(SPACE, where={"label": {"not": "sci.space"}}).ids
    assert "gone" in run_cli("similar", news.location, "gone").err
