"""Corpora of any size, made from the newsgroup posts, and work to do on them."""

import random
from collections.abc import Callable, Iterator
from itertools import count, islice
from pathlib import Path

import orjson

import esir
from benchmarks.harness import CACHE, unpacked
from esir.formats.files import atomic_write

POSTS = 19_997


def source(size: int) -> Path:
    """20 Newsgroups as its folder for 20,000, and otherwise a JSON Lines file of that many posts."""
    if size in (POSTS, 20_000):
        return unpacked("20_newsgroups")
    path = CACHE / f"posts-{size}.jsonl"
    if not path.exists():
        posts = list(esir.read(unpacked("20_newsgroups")))
        random.Random(0).shuffle(posts)
        with atomic_write(path, "wb") as file:
            file.writelines(orjson.dumps(record) + b"\n" for record in islice(_variations(posts), size))
    return path


def _variations(posts: list[esir.Document]) -> Iterator[dict[str, str]]:
    """The posts, and then copies that differ: a fifth of the lines swapped within the group, and some words new."""
    chance = random.Random(1)
    lines: dict[str, list[str]] = {}
    for post in posts:
        lines.setdefault(post.metadata["label"], []).extend(post.text.splitlines())
    for copy in count():
        for post in posts:
            label, text = post.metadata["label"], post.text
            if copy:
                text = "\n".join(
                    chance.choice(lines[label]) if chance.random() < 0.2 else it for it in text.splitlines()
                )
                text += " " + "".join(chance.choices("abcdefghijklmnopqrstuvwxyz", k=9))
            yield {"id": f"{post.id}/{copy}", "title": post.title, "text": text, "label": label}


def needs(index: esir.Index, how_many: int, seed: int) -> list[tuple[str, str]]:
    """Queries that nothing was tuned to: the subjects of random posts, each with its group."""
    corpus = index.corpus()
    ids = corpus.ids()
    drawn = corpus.documents(random.Random(seed).sample(ids, min(2 * how_many, len(ids)))).values()
    return [(it.title, it.metadata["label"]) for it in drawn if index.analyzer.terms(it.title)][:how_many]


def judged_page(review: esir.Review, label: str) -> Callable[[], object]:
    """Judge a page by its labels, and return the round that follows."""
    review.judge_many({hit.id: hit.document.metadata.get("label") == label for hit in review.next(10)})
    return lambda: review.next(10).loaded()
