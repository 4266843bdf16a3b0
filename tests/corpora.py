"""Small corpora for tests."""

import numpy as np

from esir import Document

WORDS = [f"w{first}{second}" for first in "abcdefgh" for second in "abcdefgh"]
WORKED_EXAMPLE = [Document("doc1", "apple apple apple fruit fruit"), Document("doc2", "phone phone")]


def documents_of(*texts):
    """Documents d1, d2 and so on."""
    return [Document(f"d{number}", text) for number, text in enumerate(texts, 1)]


def random_documents(seed, count, first=0):
    """Zipf-distributed words, with empty documents and many twins, so that scores tie."""
    random = np.random.default_rng(seed)
    chances = 1 / np.arange(1, len(WORDS) + 1)
    texts = []
    for _ in range(count):
        twin = texts and random.random() < 0.25
        words = random.choice(WORDS, random.integers(0, 14), p=chances / chances.sum())
        texts.append(texts[random.integers(len(texts))] if twin else " ".join(words))
    return [Document(f"d{first + at}", text, metadata={"group": at % 3}) for at, text in enumerate(texts)]


def bags_of(documents):
    return {document.id: document.text.split() for document in documents}
