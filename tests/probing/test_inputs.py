"""Lists, corpora and vectors as people bring them."""

import gzip

import numpy as np
import pytest
from gensim.models import KeyedVectors

from esir.errors import InputError
from esir.probing import (
    Lists,
    Results,
    encode_words,
    read_lists,
    read_texts,
    read_vectors,
    save_report,
    split_sentences,
)
from esir.records import Document


@pytest.mark.parametrize(
    "content",
    [
        b"word,label,rate\ncrow,pos,1\nsnow,neg,0\n",
        "My list\n\nLabel;Concept\r\nYes; Crow\r\n;\r\nNO;snow\r\nyes;crow\r\n".encode("utf-16"),
        b"crow\t1\nsnow\t0",
    ],
)
def test_lists_in_any_spelling(tmp_path, content):
    (tmp_path / "list.csv").write_bytes(content)
    assert read_lists(tmp_path / "list.csv").train == {"crow": True, "snow": False}


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("word,label\ncrow,perhaps\n", "line 2: the label of 'crow' is 'perhaps'"),
        ("word,label\ncrow,pos\nCrow,neg\n", "line 3: 'crow' is listed both"),
        ("word,label\n,pos\n", "line 2: the word is missing"),
        ("name,colour\ncrow,black\n", "found: name, colour"),
        ("word,label\n", "lists no words"),
        ("word,label\ncrow,pos\n", "'crow' is in both lists"),
    ],
)
def test_bad_lists_name_the_cause(tmp_path, content, message):
    (tmp_path / "list.csv").write_text(content)
    with pytest.raises(InputError, match=message):
        read_lists(tmp_path / "list.csv", tmp_path / "list.csv")


def test_the_published_lists_load(data):
    lists = read_lists(data / "properties/is_black-train.csv", data / "properties/is_black-test.csv")
    assert [(len(part), sum(part.values())) for part in (lists.train, lists.test)] == [(74, 47), (50, 32)]


def split(source, folder, **options):
    return [" ".join(words) for words in split_sentences(read_texts(source, **options), folder / "steps")]


def test_a_line_of_a_text_file_ends_a_sentence_unless_it_is_wrapped(tmp_path):
    (tmp_path / "a.txt.gz").write_bytes(gzip.compress(b"a black\r\ncat. Yes\n\nno"))
    assert split(tmp_path / "a.txt.gz", tmp_path) == ["a black", "cat", "yes", "no"]
    assert split(tmp_path / "a.txt.gz", tmp_path, wrapped=True) == ["a black cat", "yes", "no"]


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.jsonl", '{"id": "1", "title": "Moss", "text": "It is\\ngreen."}'),
        ("a.csv", "id,title,text\n1,Moss,It is green."),
        ("export.txt", "TY  - JOUR\nTI  - Moss\nAB  - It is\ngreen.\nER  -\n"),
    ],
)
def test_documents_give_their_titles_and_texts(tmp_path, name, content):
    (tmp_path / name).write_text(content)
    assert split(tmp_path / name, tmp_path) == ["moss", "it is green"]


def test_an_index_is_a_corpus_as_an_object_and_by_its_name(make_index, tmp_path):
    index = make_index([Document("1", "It is green.", "Moss"), Document("2", "Black cats")])
    assert sorted(split(index, tmp_path)) == ["black cat", "it is green", "moss"]
    assert split(index.location, tmp_path) == split(index, tmp_path)


@pytest.fixture
def keyed():
    words = ["Crow", "crow", "Polar_Bear", "żuraw", *(f"w{number}" for number in range(3000))]
    keyed = KeyedVectors(100)
    keyed.add_vectors(words, np.random.default_rng(0).normal(size=(len(words), 100)))
    return keyed


@pytest.mark.parametrize(
    ("name", "options"),
    [("v.txt", {}), ("v.bin", {"binary": True}), ("v.bin.gz", {"binary": True}), ("glove", {"write_header": False})],
)
def test_vectors_that_gensim_exports_are_read(keyed, tmp_path, name, options):
    keyed.save_word2vec_format(str(tmp_path / name), **options)
    found = read_vectors(tmp_path / name, ["crow", "polar bear", "żuraw", "w2999", "absent"])
    assert list(found) == ["crow", "polar bear", "żuraw", "w2999"]
    np.testing.assert_allclose(list(found.values()), keyed[["crow", "Polar_Bear", "żuraw", "w2999"]], atol=1e-6)


def test_a_gensim_pickle_and_a_file_cut_short_are_refused(keyed, tmp_path):
    path = tmp_path / "vectors"
    keyed.save(str(path))
    with pytest.raises(InputError, match=r"pickle.*save_word2vec_format"):
        read_vectors(path, ["crow"])
    keyed.save_word2vec_format(str(path), binary=True)
    path.write_bytes(path.read_bytes()[:-9])
    with pytest.raises(InputError, match="announces 3,004 vectors, but it holds 3,003"):
        read_vectors(path, ["crow"])


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "not word vectors"),
        ("Dear reader, hello", "not word vectors"),
        ("a 1 2\ncrow 1\n", r"vector 2 \('crow'\) is not 2 finite numbers"),
        ("a 1 2\ncrow 1 nan\n", "not 2 finite numbers"),
        ("a 1 2\ncrow 1 x\n", "not a number"),
        ("1 99999999999\n", "dimensions"),
    ],
)
def test_bad_vectors_name_the_file_and_cause(tmp_path, content, message):
    (tmp_path / "bad.vec").write_text(content)
    with pytest.raises(InputError, match=rf"bad\.vec: .*{message}"):
        read_vectors(tmp_path / "bad.vec", ["crow"])


def test_the_dense_model_gives_word_vectors():
    crow, raven, spoon = encode_words(["crow", "raven", "spoon"]).values()
    assert crow @ raven > crow @ spoon


def test_a_tilde_is_the_home_folder(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.chdir(tmp_path)
    (tmp_path / "corpus.txt").write_text("black cat")
    (tmp_path / "glove.txt").write_text("cat 1 0\n")
    assert split_sentences(read_texts("~/corpus.txt"), "~/steps").path.parent == tmp_path / "steps"
    assert read_vectors("~/glove.txt", ["cat"])["cat"].tolist() == [1, 0]
    assert save_report(Results(Lists({})), "~/report.html") == tmp_path / "report.html"
    assert not (tmp_path / "~").exists()


def test_a_binary_vector_that_starts_like_a_line_of_text_is_read_as_binary(tmp_path):
    values = b"5\n\x80\x3f" * 3
    (tmp_path / "vectors.bin").write_bytes(b"1 3\ncrow " + values)
    assert read_vectors(tmp_path / "vectors.bin", ["crow"])["crow"].tobytes() == values
