"""Loading a corpus, by esir and by its peers. Each load runs in a new process, so that none starts warm."""

import re
import resource
import sys
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from contextlib import suppress
from multiprocessing import get_context
from pathlib import Path

import esir

Loader = Callable[[Path, str], None]


def measured(loader: Loader, source: Path, target: str) -> tuple[float, float]:
    """The seconds that a load takes, its imports included, and its peak memory in MB, with that of its child."""
    with ProcessPoolExecutor(1, get_context("spawn")) as process:
        return process.submit(_measure, loader, source, target).result()


def _measure(loader: Loader, source: Path, target: str) -> tuple[float, float]:
    start = time.perf_counter()
    loader(source, target)
    seconds = time.perf_counter() - start
    own, child = (resource.getrusage(who).ru_maxrss for who in (resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN))
    if (status := Path("/proc/self/status")).exists():  # Linux's getrusage counts the parent's memory too
        own = int(re.findall(r"VmHWM:\s*(\d+)", status.read_text())[0])
    return seconds, (own + child) / (1e6 if sys.platform == "darwin" else 1e3)


def with_esir(source: Path, location: str) -> None:
    """Read, analyse and store."""
    esir.create(location).add(esir.read(source))


def with_bm25s(source: Path, folder: str) -> None:
    """Tokenise with stemming, index, and save with the corpus."""
    import bm25s
    import Stemmer

    documents = list(esir.read(source))
    texts = [document.content for document in documents]
    retriever = bm25s.BM25()
    tokens = bm25s.tokenize(texts, stopwords="en", stemmer=Stemmer.Stemmer("english"), show_progress=False)
    retriever.index(tokens, show_progress=False)
    corpus = [{"id": it.id, "title": it.title, "text": it.text, **it.metadata} for it in documents]
    retriever.save(folder, corpus=corpus, show_progress=False)


def with_plain_recipe(source: Path, location: str) -> None:
    """NLTK and num2words word by word, then `helpers.bulk` into a field with term vectors."""
    from nltk.corpus import stopwords
    from nltk.stem import WordNetLemmatizer
    from num2words import num2words
    from opensearchpy import OpenSearch, helpers

    stop, lemmatise = set(stopwords.words("english")), WordNetLemmatizer().lemmatize

    def spelled(number: re.Match[str]) -> str:
        with suppress(OverflowError):
            return f" {num2words(int(number[0][:400]))} "
        return number[0]

    def analysed(text: str) -> str:
        words = re.findall(r"[a-z]+", re.sub(r"[0-9]+", spelled, text).lower().replace("'", ""))
        return " ".join(lemmatise(word) for word in words if word not in stop)

    url, _, name = location.rpartition("/")
    client = OpenSearch(url, timeout=120)
    fields = {"terms": {"type": "text", "analyzer": "whitespace", "term_vector": "yes"}}
    client.indices.create(index=name, body={"settings": {"number_of_replicas": 0}, "mappings": {"properties": fields}})
    actions = (
        {"_index": name, "_id": it.id, "title": it.title, "text": it.text, "terms": analysed(it.content), **it.metadata}
        for it in esir.read(source)
    )
    helpers.bulk(client, actions)
    client.indices.refresh(index=name)
