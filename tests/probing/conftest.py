import pytest

from esir.formats import write_table
from esir.probing import Word2Vec, planted_corpus, run_experiment
from scripts.browser import chromium


@pytest.fixture(scope="session")
def planted_results(tmp_path_factory):
    """The experiment with word2vec's default settings, where only "black" carries the property."""
    texts, lists = planted_corpus()
    folder = tmp_path_factory.mktemp("planted")
    return run_experiment(texts, lists, folder, attributes="black", shares=[0, 0.25, 0.5, 1], seeds=[0, 1])


@pytest.fixture
def small():
    """Texts, lists and settings that train in a blink."""
    return *planted_corpus(concepts=24, mentions=20), Word2Vec(dimensions=8, epochs=1)


@pytest.fixture
def small_files(small, tmp_path, monkeypatch):
    """The same as corpus.txt, train.csv and test.csv in the working folder."""
    texts, lists, _ = small
    monkeypatch.chdir(tmp_path)
    (tmp_path / "corpus.txt").write_text("\n".join(texts))
    for name, labels in (("train.csv", lists.train), ("test.csv", lists.test)):
        write_table(name, ["word", "label"], [(word, "pos" if label else "neg") for word, label in labels.items()])
    return tmp_path


@pytest.fixture
def shown():
    """A progress function that keeps its labels, which tell what work was done."""

    def progress(items, label, total=None):
        progress.labels.append(label)
        return items

    progress.labels = []
    return progress


@pytest.fixture
def page():
    with chromium() as browser:
        yield browser.new_page()
