"""A generated corpus in which the answer is known, to check that an experiment's settings can find it."""

import numpy as np

from esir.probing.lists import Lists

_TOPICS = 8
_WORDS_A_TOPIC = 40
_SENTENCE_WORDS = 6


def planted_corpus(
    *, attribute: str = "black", concepts: int = 160, mentions: int = 100, seed: int = 0
) -> tuple[list[str], Lists]:
    """Sentences of made-up words, and train and test lists of the same size. Half the concepts have the property.

    The attribute stands just before each mention of those. Nothing else tells the two halves apart.
    """
    random = np.random.default_rng(seed)
    names = [f"thing{number}" for number in range(concepts)]
    labels = {name: number % 2 == 0 for number, name in enumerate(names)}
    topics = random.integers(_TOPICS, size=concepts)
    sentences = []
    for concept in random.permutation(concepts * mentions) % concepts:
        drawn = topics[concept] * _WORDS_A_TOPIC + random.integers(_WORDS_A_TOPIC, size=_SENTENCE_WORDS)
        words, name = [f"word{number}" for number in drawn], names[concept]
        words.insert(random.integers(_SENTENCE_WORDS + 1), f"{attribute} {name}" if labels[name] else name)
        sentences.append(" ".join(words) + ".")
    train, test = names[: concepts // 2], names[concepts // 2 :]
    return sentences, Lists({name: labels[name] for name in train}, {name: labels[name] for name in test})
