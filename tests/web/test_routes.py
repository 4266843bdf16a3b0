"""The routes agree with `Index` and `Review` on every back end, and never lose or double a judgment."""

import csv
import io
import json
from concurrent.futures import ThreadPoolExecutor
from urllib.parse import urlencode

import pytest

import esir
from esir.web import files

SHUTTLE = "sci.space/60101"
RIS = b"TY  - JOUR\nTI  - Moss growth\nAB  - Moss grows on wet stone.\nER  - \n"


def ids(answer):
    return [hit["id"] for hit in answer["hits"]]


def verdicts(index, name):
    return {mark.id: mark.verdict for mark in index.review(name=name).marks()}


def upload(site, name, body, **options):
    return site.send("POST", f"api/screening/upload?{urlencode({'review': 'r', 'name': name, **options})}", body=body)


def test_search_feedback_and_screening_work_on_every_back_end(serve, make_index, sample_posts):
    index = make_index(sample_posts)
    site = serve(index)
    where = {"label": ["sci.space", "sci.med"]}
    found = site.post("search", text="launch", where=where, k=3, scheme="ltc.lnn")
    assert ids(found) == index.search("launch", where=where, k=3).ids
    assert found["more"]
    assert dict(site.get("facets")[0]["values"]) == index.values("label")
    assert found["total"] == len(index.search("launch", where=where, k=100))
    (reason,) = site.post("explain", text="launch", scheme="ltc.lnn", id=ids(found)[0])
    assert reason["weight"] == pytest.approx(found["hits"][0]["score"])

    site.post("marks", review="r", start={"text": "launch", "strategy": "rocchio"}, id=SHUTTLE, verdict="relevant")
    twin = index.review("launch", strategy="rocchio")
    twin.judge(SHUTTLE, True)
    assert ids(site.post("feedback/next", review="r", round=0)) == twin.next(10).ids
    assert [stop["round"] for stop in site.get("feedback/map", review="r")["path"]] == [0, 1]
    if site.get("index")["engine_json"]:
        assert site.get("feedback/engine-json", review="r")["json"] == {"query": index.to_dsl(twin.expansion())}
    else:
        assert index.info()["backend"] == "embedded"

    site.post("reviews", name="s", start={"text": "space shuttle", "strategy": "cal"})
    first = site.get("screening", review="s")["record"]["id"]
    assert site.post("screening/decide", review="s", id=first, verdict="relevant")["record"]["id"] != first
    assert site.get("screening/status", review="s", recall=0.95)["curve"][-1] == [1, 1]


def test_an_attached_index_is_searched_and_reviewed_but_never_written(serve, connection, server_url, index_name):
    for id, text in enumerate(["tea oolong sencha", "oolong harvest", "brick wall"]):
        source = {"body": text, "kind": "drink" if "oolong" in text else "wall"}
        connection.request("PUT", f"/{index_name}/_doc/{id}", params={"refresh": True}, body=source)
    with esir.attach(f"{server_url}/{index_name}", text_fields=["body"]) as index:
        site = serve(index)
        about = site.get("index")
        assert (about["writable"], about["engine_json"]) == (False, True)
        assert "--vector-field" in about["no_dense"]
        assert "engine's own" in site.post("search", text="shuttle", scheme="bm25")["remark"]
        assert "engine's own" not in site.post("search", text="shuttle", scheme="ltc.lnn")["remark"]
        assert site.get("facets") == [{"key": "kind", "values": [["drink", 2], ["wall", 1]], "partial": False}]
        found = site.post("search", text="tea", scheme="bm25")
        assert (ids(found), found["hits"][0]["snippet"][0]) == (["0"], ["tea", True])
        site.post("marks", review="r", start={"text": "tea"}, id="0", verdict="relevant")
        assert ids(site.post("feedback/next", review="r", round=0))[0] == "1"
        assert "oolong" in [row["word"] for row in site.get("feedback/words", review="r")["words"]]
        assert site.get("feedback/map", review="r")["points"]
        assert site.get("screening/status", review="r", recall=0.95)["curve"][-1] == [1, 1]
        assert upload(site, "more.ris", RIS).status == 400
        assert len(index) == 3


def test_a_request_that_arrives_again_is_made_once(site, news):
    news.review("shuttle", name="r")
    mark = {"review": "r", "id": SHUTTLE, "verdict": "relevant", "key": "k1"}
    assert [site.post("marks", **mark)["review"]["progress"]["relevant"] for _ in range(2)] == [1, 1]
    site.post("marks", review="r", id=SHUTTLE, verdict=None, was="relevant", key="k2")
    site.post("marks", **mark)
    assert verdicts(news, "r") == {}


def test_an_undo_that_arrives_again_takes_back_nothing_more(site, news):
    review = news.review("shuttle", name="r", strategy="cal")
    review.judge("sci.space/60102", True)
    review.judge(SHUTTLE, True)
    for _ in range(2):
        assert site.post("screening/undo", review="r", id=SHUTTLE, was="relevant")["record"]["id"] == SHUTTLE
    assert verdicts(news, "r") == {"sci.space/60102": "relevant"}


def test_a_verdict_or_note_that_the_sender_has_not_seen_is_not_overwritten(site, news):
    news.review("shuttle", name="r").judge(SHUTTLE, True, note="from the terminal")
    assert site.post("marks", review="r", id=SHUTTLE, verdict="nonrelevant")["conflict"]
    assert verdicts(news, "r") == {SHUTTLE: "relevant"}
    for note in ("mine", "mine", ""):
        answer = site.post("marks", review="r", id=SHUTTLE, verdict="relevant", note=note)
        assert answer["note"] == "from the terminal | mine"


def test_asking_twice_for_the_next_round_turns_once(site, news):
    news.review("shuttle", name="r")
    first = site.get("feedback", review="r")
    site.post("marks", review="r", id=ids(first)[0], verdict="relevant")
    assert ids(site.get("feedback", review="r")) == ids(first)
    second = site.post("feedback/next", review="r", round=0)
    site.post("marks", review="r", id=ids(second)[0], verdict="nonrelevant")
    again = site.post("feedback/next", review="r", round=0)
    assert (again["round"], ids(again)) == (1, ids(second))


def test_people_who_screen_together_get_different_records_and_lose_none(site, news):
    news.review("space", name="r", strategy="cal")

    def screen(seat):
        record, seen = site.get("screening", review="r", seat=seat)["record"], []
        for _ in range(8):
            seen.append(record["id"])
            verdict = "relevant" if "space" in record["id"] else "nonrelevant"
            record = site.post("screening/decide", review="r", seat=seat, id=record["id"], verdict=verdict)["record"]
            site.get("screening/status", review="r", recall=0.95)
        return seen

    with ThreadPoolExecutor(4) as pool:
        seen = [id for some in pool.map(screen, "abcd") for id in some]
    assert sorted(seen) == sorted(verdicts(news, "r"))
    assert len(seen) == 32


def test_a_review_deleted_and_begun_again_in_the_terminal_is_the_new_one(site, news):
    news.review("shuttle", name="a/b?é").judge(SHUTTLE, True)
    assert site.get("marks", review="a/b?é", count=5)["total"] == 1
    news.delete_review("a/b?é")
    assert "may have been deleted" in site.send("GET", "api/feedback", fields={"review": "a/b?é"}).json()["error"]
    news.review("hockey", name="a/b?é")
    assert site.get("marks", review="a/b?é", count=5)["total"] == 0


def test_a_forgotten_document_leaves_the_round_and_the_map(site, news):
    news.review("shuttle", name="r")
    assert SHUTTLE in [point["id"] for point in site.get("feedback/map", review="r")["points"]]
    news.forget(documents=[SHUTTLE])
    assert SHUTTLE not in ids(site.get("feedback", review="r"))
    assert SHUTTLE not in [point["id"] for point in site.get("feedback/map", review="r")["points"]]


@pytest.mark.parametrize(
    ("route", "body", "cause"),
    [
        ("search", {"text": "x", "k": 0}, "1 or more"),
        ("search", {"text": "x", "mode": "dense"}, "no dense vectors"),
        ("search", {"text": "x" * 100_001}, "limit is 100,000"),
        ("search", {"text": 7}, "text is not valid"),
        ("document", {"id": "nope"}, "'nope'"),
        ("marks", {"review": "r", "id": "nope", "verdict": "relevant"}, "'nope'"),
        ("search", {"text": "moon \ud800"}, "text is not valid"),
        ("search", {"text": "moon", "where": {"\ud800": ["\udc00"]}}, "is not valid"),
        ("marks", {"review": "r", "id": SHUTTLE, "verdict": "relevant", "note": "\ud800"}, "note is not valid"),
        ("reviews/rename", {"review": "r", "name": "\ud800"}, "name is not valid"),
        ("reviews", {"name": "r", "start": {"text": "cars"}}, "already a review"),
        ("reviews", {"name": " ", "start": {"text": "cars"}}, "not blank"),
        ("feedback/steer", {"review": "r", "word": "the", "action": "pin"}, "stop word"),
    ],
)
def test_a_bad_request_names_its_cause(site, news, route, body, cause):
    news.review("shuttle", name="r")
    answer = site.send("POST", f"api/{route}", body=json.dumps(body), headers={"Content-Type": "application/json"})
    assert answer.status == 400
    assert cause in answer.json()["error"]


def test_an_upload_is_known_by_its_own_name_alone(site, news):
    news.review("moss", name="r", strategy="cal")
    assert upload(site, "../../folder\\moss.ris", RIS).status == 200
    assert esir.Screening(news, "r").prisma().sources["moss.ris"] == 1
    assert upload(site, "odd.csv", b"Name,Colour\nx,y\n").json()["error"].startswith("odd.csv")
    assert upload(site, "odd.csv", b"Name,Colour\nx,y\n", title_column="Name").status == 200
    assert [upload(site, name, RIS).status for name in ("", "..", "a\0.ris", "a" * 300)] == [400] * 4
    assert upload(site, "export.dat", RIS, format="ris").status == 200
    assert len(news) == 102


def test_an_upload_of_unstated_length_is_cut_off_at_the_limit(serve, news, monkeypatch):
    (route,) = [route for route in files.router.routes if route.path.endswith("upload")]
    assert route.max_body_size == esir.limits.UPLOAD_BYTES
    monkeypatch.setattr(route, "max_body_size", 3 * len(RIS))
    site = serve(news)
    news.review("moss", name="r", strategy="cal")
    assert upload(site, "long.ris", iter([RIS, 3 * RIS])).status == 413
    assert len(news) == 100
    assert upload(site, "short.ris", iter([RIS, 2 * RIS])).status == 200


def test_an_export_holds_the_chosen_records_with_notes_as_text(site, news):
    news.review("shuttle", name="r").judge(SHUTTLE, True, note="=1+1")
    exported = site.send("GET", "api/feedback/export", fields={"review": "r", "format": "csv"}).data.decode("utf-8-sig")
    (row,) = csv.DictReader(io.StringIO(exported))
    assert SHUTTLE in row.values()
    assert "'=1+1" in row.values()


def test_an_upload_tells_the_sender_when_abstracts_were_not_read(site, news):
    news.review("moss", name="r", strategy="cal")
    body = b"title,findings\nMoss growth on stone walls,It grows.\n"
    message = site.send("POST", "api/screening/upload?review=r&name=mine.csv", body=body).json()["message"]
    assert message.startswith("Read 1 reference: 1 new. mine.csv")
    assert "only titles are read" in message


def test_a_phrase_review_that_is_resumed_in_the_terminal_takes_in_later_documents(site, news, run_cli):
    site.post("reviews", name="phrase", start={"text": '"space shuttle" -"fuel sensor"'})
    texts = {"in": "A space shuttle.", "apart": "A shuttle in space.", "out": "The space shuttle has a fuel sensor."}
    news.add(esir.Document(id, text) for id, text in texts.items())
    ran = run_cli("review", news.location, "--name", "phrase", "--rounds", 1, "-k", 10, "--json", input="all\n")
    assert [mark["id"] for mark in json.loads(ran.out)] == ["in"]
