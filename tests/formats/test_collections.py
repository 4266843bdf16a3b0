import ir_measures
import pytest

from esir.errors import InputError
from esir.formats import read, read_qrels, read_run, read_topics, write_run, write_table
from esir.records import Document, Topic

TOPICS = [Topic("51", "wet moss, stone"), Topic("52", "class")]


def test_json_lines_keep_other_keys_as_metadata(save):
    lines = (
        '{"_id": 7, "title": null, "text": "moss", "metadata": {"year": 1993}, "tags": ["a"]}\n\n'
        '{"id": "b", "contents": ["one", "two"], "score": NaN}\n'
    )
    assert list(read(save("a.jsonl", lines))) == [
        Document("7", "moss", "", {"tags": ["a"], "year": 1993}),
        Document("b", "one\ntwo", "", {"score": None}),
    ]


def test_a_json_list_is_read(save):
    assert list(read(save("a.json", '[\n {"id": "a",\n  "body": "moss"}\n]'))) == [Document("a", "moss")]


@pytest.mark.parametrize("bad", ['{"id": "b", "text": ', "7", '{"id": "b", "story": "fern"}'])
def test_a_bad_json_line_is_named(save, bad):
    with pytest.raises(InputError, match=r"a\.jsonl, line 3"):
        list(read(save("a.jsonl", '{"id": "a", "text": "moss"}\n\n' + bad)))


def test_a_beir_folder_gives_documents_topics_and_qrels(save):
    save("beir/README.md", "About")
    save("beir/queries.jsonl", '{"_id": "q1", "text": "moss"}\n')
    save("beir/qrels/test.tsv", "query-id\tcorpus-id\tscore\nq1\ta b\t2\n")
    folder = save("beir/corpus.jsonl", '{"_id": "a b", "title": "Moss", "text": "It grows."}\n').parent
    assert list(read(folder)) == [Document("a b", "It grows.", "Moss")]
    assert read_topics(folder) == [Topic("q1", "moss")]
    assert read_qrels(folder) == {"q1": {"a b": 2}}


def test_several_beir_collections_are_not_mixed(data):
    with pytest.raises(InputError, match="several BEIR collections"):
        list(read(data / "collections.tar.gz"))


def test_trec_documents(save):
    content = (
        "<DOC>\n<DOCNO> A-1 </DOCNO>\n<DOCID>9</DOCID><HEADLINE><P>Moss &amp; fern</P></HEADLINE>\n"
        "<TEXT>\nR&D in well&hyph;lit rooms, 1 < 2\n</TEXT>\n</DOC><doc><docno>A-2</docno>reed</doc>\n"
    )
    assert list(read(save("fr940104.0", content))) == [
        Document("A-1", "R&D in well-lit rooms, 1 < 2", "Moss & fern"),
        Document("A-2", "reed"),
    ]


@pytest.mark.parametrize("bad", ["<DOC>moss</DOC>", "<DOC><DOCNO>b</DOCNO>", "<DOC>\n<DOC></DOC>", "</DOC>"])
def test_a_bad_trec_document_is_named(save, bad):
    with pytest.raises(InputError, match=r"a\.trec, line 2"):
        list(read(save("a.trec", "<DOC><DOCNO>a</DOCNO></DOC>\n" + bad)))


@pytest.mark.parametrize(
    "content",
    [
        "id\tquery\n51\twet moss, stone\n52\tclass\n",
        "My topics\n\nQuery;QID\nwet moss, stone;51\nclass;52\n",
        "51\twet moss, stone\n52\tclass\n",
        '{"_id": 51, "text": "wet moss, stone"}\n{"_id": "52", "text": "class"}\n',
        "<top>\n<num> Number: 051\n<title> Topic: wet moss,\nstone\n\n<desc> Description:\nMore.\n</top>\n"
        "<top><num>52</num><desc>Description: class</desc></top>",
        '<topics><topic number="51"><query>wet moss, stone</query></topic>\n'
        '<topic number="52"><query>class</query></topic></topics>',
    ],
    ids=["table", "titled", "no header", "beir", "trec", "xml"],
)
def test_topics_in_each_form(save, content):
    assert read_topics(save("topics.txt", content)) == TOPICS


def test_topics_and_qrels_in_workbooks(tmp_path):
    write_table(tmp_path / "topics.xlsx", ["id", "query", "Label"], [[1, "moss", "plants"]])
    write_table(tmp_path / "qrels.xlsx", ["relevance", "doc", "topic"], [[1, "a", 1]])
    assert read_topics(tmp_path / "topics.xlsx") == [Topic("1", "moss", "plants")]
    assert read_qrels(tmp_path / "qrels.xlsx") == {"1": {"a": 1}}


@pytest.mark.parametrize(
    "content",
    [
        "1 0 a 2\n\n1  0\tb -1\n",
        "# graded\n1\t0\ta\t2\n1\t0\tb\t-1\n",
        "1\t0 a 2\n1\t0 b -1\n",
        "1 a 2\n1 b -1\n",
        "1, a, 2\n1, b, -1\n",
        "qid,docno,rel\n1,a,2.0\n1,b,-1E+00\n",
    ],
)
def test_qrels_in_each_form(save, content):
    assert read_qrels(save("qrels", content)) == {"1": {"a": 2, "b": -1}}


@pytest.mark.parametrize(
    ("reader", "content", "message"),
    [
        (read_topics, "id\tquery\n1\tmoss\n1\tfern\n", "line 3: an earlier topic"),
        (read_topics, "id\tquery\n1\t\n", "line 2: this topic has no query"),
        (read_topics, "name\twords\na\tmoss\n", r"found: name, words"),
        (read_topics, "1\tmoss\n2\tfern\tb\n3\treed\tc\n", "need the columns"),
        (read_qrels, "1 0 a 1\n1 0 b 0.5\n", "line 2: a grade is a whole number"),
        (read_qrels, "1 0 a 1\n1 0 a 0\n", "line 2: 'a' already has another grade"),
        (read_qrels, "1 0 a 1\n1 0 b c 1\n", "line 2: expected 4 fields"),
        (read_qrels, "1 Q0 a 1 2.5 run\n", "qrels need lines of"),
        (read_run, "1 0 a 1\n", "line 1: expected 'topic Q0"),
        (read_run, "1 Q0 a 1 nan r\n", "line 1: expected 'topic Q0"),
        (read_run, "1 Q0 a 1 2 r\n1 Q0 a 2 1 r\n", "line 2: .* twice"),
        (read_run, "\n", "holds no results"),
    ],
)
def test_a_bad_line_is_named(save, reader, content, message):
    with pytest.raises(InputError, match=message):
        reader(save("file.txt", content))


def test_a_run_is_ordered_by_score_then_by_falling_id(save):
    lines = "1 Q0 a 1 1.0 r\n1 Q0 x%20y 2 -2 r more\n1 Q0 b 3 1 r\n1 Q0 c 4 1e1 r\n"
    assert read_run(save("run", lines)) == {"1": ["c", "b", "a", "x%20y"]}


def test_a_written_run_keeps_its_order_and_its_ids_for_another_reader(tmp_path):
    run = {"t 1": ["a", "z", "a b", "50% off\nnow", "é"], "#2": ["x%20y"]}
    write_run(tmp_path / "run", run, "my run")
    assert read_run(tmp_path / "run") == run
    theirs = sorted(ir_measures.read_trec_run(str(tmp_path / "run")), key=lambda row: (row.query_id, -row.score))
    assert [row.doc_id for row in theirs] == ["x%20y", "a", "z", "a%20b", "50%25%20off%0Anow", "é"]


@pytest.mark.parametrize("name", ["qrels.test", "qrels.rel_level"])
def test_real_qrels_equal_those_of_ir_measures(data, name):
    path = data / "formats/trec_eval" / name
    ours = {(topic, doc, grade) for topic, grades in read_qrels(path).items() for doc, grade in grades.items()}
    assert ours == {(row.query_id, row.doc_id, row.relevance) for row in ir_measures.read_trec_qrels(str(path))}
