"""`esir demo` and `esir evaluate`."""

import json
import shutil
from pathlib import Path

import pytest

import esir
from esir.evaluation import demonstration, sample
from esir.formats import read_run


@pytest.fixture(autouse=True)
def in_a_fresh_folder(tmp_path, monkeypatch):
    (tmp_path / "work").mkdir()
    monkeypatch.chdir(tmp_path / "work")


@pytest.fixture
def demo(run_cli):
    """The demo's JSON. It saves no page, since drawing is the slow part."""

    def run(*arguments):
        ran = run_cli("demo", *arguments, "--json", "--report", "report.json")
        assert ran.code == 0, ran.err
        return json.loads(ran.out), ran.err

    return run


def there(location):
    return "--url" if location.startswith("http") else "--keep", location


def jsonl(path, rows):
    Path(path).parent.mkdir(exist_ok=True)
    Path(path).write_text("".join(json.dumps(row) + "\n" for row in rows))
    return path


def test_demo_alone_uses_the_sample_and_says_so(run_cli, news):
    ran = run_cli("demo")
    assert (ran.code, "model-written" in ran.err) == (0, True)
    frozen, classic = (
        esir.evaluate(news, sample.TOPICS, strategies="rocchio", protocol=protocol, maps=0).mean()
        for protocol in ("frozen", "classic")
    )
    assert frozen < classic
    for expected in ('"space shuttle"', "sci.space/60101", "nasa:", f"3 {frozen:.4f} {classic:.4f}", "Classic ranks"):
        assert expected in " ".join(ran.out.split())
    assert [path.name for path in Path().iterdir()] == ["esir-report.html"]
    assert "MAP, classic" in Path("esir-report.html").read_text(encoding="utf-8")


def test_demo_gives_the_same_figures_anywhere_and_twice(demo, location):
    expected, _ = demo("--rounds", 1)
    for said in ("Loaded 100", "Found the same 100"):
        result, err = demo("--rounds", 1, *there(location))
        assert said in err
        assert result["frozen"]["strategies"] == expected["frozen"]["strategies"]
        assert result["search"]["added_words"] == pytest.approx(expected["search"]["added_words"])


def test_demo_leaves_an_index_of_other_documents_alone(run_cli, make_index, sample_posts):
    mine = [esir.Document(sample_posts[0].id, "my own edit"), *sample_posts[1:]]
    index = make_index(mine)
    ran = run_cli("demo", *there(index.location))
    assert (ran.code, ran.out) == (2, "")
    assert "left alone" in ran.err
    assert {document.id: document.text for document in index.corpus().scan()} == {each.id: each.text for each in mine}


def test_demo_leaves_a_foreign_index_alone(run_cli, connection, index_name):
    connection.request("PUT", f"/{index_name}/_doc/1", body={"body": "mine"}, params={"refresh": True})
    assert run_cli("demo", "--url", f"{connection.url}/{index_name}").code == 2
    assert [hit["_source"] for hit in connection.search(index_name, {})["hits"]["hits"]] == [{"body": "mine"}]


def test_demo_leaves_a_folder_of_other_files_alone(run_cli):
    Path("notes.txt").write_text("mine")
    assert run_cli("demo", "--keep", ".").code == 2
    assert [path.name for path in Path().iterdir()] == ["notes.txt"]


def test_an_interrupted_load_leaves_nothing_in_the_way(location):
    def documents():
        yield esir.Document("a", "fig")
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt), demonstration.loaded_index(location, documents()):
        pass
    with pytest.raises(esir.IndexNotFoundError):
        esir.open(location)


def test_demo_takes_the_downloaded_corpus(demo, monkeypatch):
    monkeypatch.setattr("esir.cli.demo.download_newsgroups", lambda: sample.POSTS / "sci.space")
    result, _ = demo("--download")
    assert (result["documents"], result["sample"]) == (18, False)


def test_demo_makes_topics_from_labels(demo):
    result, err = demo(sample.POSTS, "--show", "t6")
    topics = {topic["label"]: topic["query"] for topic in result["frozen"]["topics"]}
    assert (len(topics), "flatters" in err, result["sample"]) == (6, True, False)
    assert "shuttle" in topics["sci.space"] == result["search"]["query"]


def test_demo_with_no_labels_searches_and_measures_nothing(run_cli, sample_posts):
    ran = run_cli("demo", jsonl("plain.jsonl", ({"id": post.id, "text": post.content} for post in sample_posts)))
    assert (ran.code, "The next page" in ran.out, "MAP" in ran.out, "no report" in ran.err) == (0, True, False, True)
    assert not Path("esir-report.html").exists()


def test_a_beir_folder_brings_its_own_topics_and_qrels(demo, run_cli):
    jsonl(
        "beir/corpus.jsonl", [{"_id": "a", "text": "fig"}, {"_id": "b", "text": "fig jam"}, {"_id": "c", "text": "oat"}]
    )
    jsonl("beir/queries.jsonl", [{"_id": "q", "text": "fig"}])
    Path("beir/qrels").mkdir()
    Path("beir/qrels/test.tsv").write_text("query-id\tcorpus-id\tscore\nq\tb\t1\n")
    result, _ = demo("beir", "--keep", "index")
    evaluated = json.loads(run_cli("evaluate", "index", "--topics", "beir", "--strategy", "rocchio", "--json").out)
    assert result["frozen"]["strategies"]["rocchio"][0]["MAP"] == evaluated["strategies"]["rocchio"][0]["MAP"] == 0.5


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["nowhere"], "nowhere"),
        (["--topics", "nothing.tsv"], "nothing.tsv"),
        (["--report", "no/folder.html"], "no folder"),
        (["--report", "report.pdf"], ".html"),
        (["--rounds", "-1"], "rounds"),
        (["--download", "posts"], "not both"),
        (["--url", "localhost:9200/news"], "--url"),
    ],
)
def test_demo_refuses_bad_input_before_it_makes_anything(run_cli, arguments, message):
    ran = run_cli("demo", *arguments, *([] if "--url" in arguments else ["--keep", "index"]))
    assert (ran.code, ran.out, list(Path().iterdir())) == (2, "", [])
    assert message in ran.err


def test_evaluate_prints_figures_and_writes_files(run_cli, news):
    ran = run_cli(
        "evaluate", news.location, "--topics", sample.TOPICS, "--run", "x.run", "--report", "r.html", "--maps", 1
    )
    report = esir.evaluate(news, sample.TOPICS, maps=0)
    assert (ran.code, ran.out) == (0, f"{report}\n")
    assert [read_run("x.run"), read_run("x.auto.run")] == [report.run(), report.run(strategy="auto")]
    assert Path("r.html").read_text(encoding="utf-8").count("t-SNE plot of topic") == 2 * 4


def test_evaluate_passes_its_options_on(run_cli, news):
    options = "--strategy Rocchio --rounds 1 --page 3 --protocol residual --scheme bm25 --measure p@3 --run all/ --json"
    ran = run_cli("evaluate", news.location, "--topics", sample.TOPICS, *options.split())
    settings = {"rounds": 1, "page": 3, "protocol": "residual", "scheme": "bm25", "measures": "P@3", "maps": 0}
    assert json.loads(ran.out) == esir.evaluate(news, sample.TOPICS, strategies="rocchio", **settings).to_dict()
    assert len(list(Path("all").glob("rocchio.residual.round?.*"))) == 4


def test_evaluate_never_writes_over_its_input(run_cli, news):
    shutil.copy(sample.TOPICS, "topics.tsv")
    assert run_cli("evaluate", news.location, "--topics", "topics.tsv", "--run", "./topics.tsv").code == 2
    assert Path("topics.tsv").read_bytes() == sample.TOPICS.read_bytes()


def test_a_name_that_starts_with_a_tilde_is_a_name_unless_it_is_the_home_folder(run_cli, news, tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    common = ("evaluate", news.location, "--topics", sample.TOPICS, "--strategy", "rocchio", "--rounds", 0)
    assert [run_cli(*common, "--run", name).code for name in ("~draft", "~drafts/", "~/runs/")] == [0, 0, 0]
    assert sorted(path.name for path in Path().iterdir()) == ["~draft", "~drafts"]
    assert len(list((tmp_path / "runs").iterdir())) == 2


@pytest.mark.parametrize(
    ("options", "message"), [("--run taken/", "a file"), ("--cutoff 50 --depth 20", "depth of 20")]
)
def test_evaluate_refuses_before_it_measures(run_cli, news, options, message):
    Path("taken").touch()
    ran = run_cli("evaluate", news.location, "--topics", sample.TOPICS, *options.split())
    assert (ran.code, ran.out) == (2, "")
    assert message in ran.err


def test_no_comparison_is_made_once_no_topic_is_left(run_cli, news):
    options = "--strategy rocchio --protocol residual --page 100 --report r.html --maps 0 --json"
    ran = run_cli("evaluate", news.location, "--topics", sample.TOPICS, *options.split())
    assert json.loads(ran.out)["comparisons"] == []
