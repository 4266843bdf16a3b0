"""The whole experiment: remove, put back, train, probe."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import islice

from esir.errors import InputError, require_extra
from esir.formats.files import FilePath
from esir.probing.classifier import WordVectors, check_seeds, probe
from esir.probing.evidence import Evidence, checked_share, put_back, remove_evidence
from esir.probing.lists import Lists
from esir.probing.results import Example, Removals, Results, Variant
from esir.probing.sentences import Sentences, split_sentences
from esir.probing.steps import StepProgress, T, no_progress
from esir.probing.training import Job, Word2Vec, train_many
from esir.probing.vectors import read_vectors

_EXAMPLES = 6
_EXAMPLE_WORDS = 7  # on each side


def run_experiment(
    texts: Iterable[str],
    lists: Lists,
    folder: FilePath,
    *,
    attributes: str | Iterable[str],
    shares: Iterable[float] = (0, 0.5, 1),
    seeds: Sequence[int] = (0, 1, 2),
    settings: Word2Vec | None = None,
    window: int = 2,
    lemmas: bool = True,
    progress: StepProgress = no_progress,
) -> Results:
    """Probe vectors trained on the untouched corpus, on the stripped one, and with each share put back.

    Steps are kept in `folder`, and one whose inputs and settings are unchanged is not done again.
    """
    settings = settings or Word2Vec()
    wanted = sorted({0.0, *map(checked_share, shares)})
    check_seeds(seeds)
    require_extra("gensim", "probe")
    named = [attributes] if isinstance(attributes, str) else list(attributes)
    tokens = lists.tokens(lemmas=lemmas)
    lists.require_coverage(tokens)

    untouched = split_sentences(texts, folder, lemmas=lemmas, phrases=[*tokens, *named], progress=progress)
    evidence = remove_evidence(untouched, attributes=named, concepts=tokens, window=window, progress=progress)
    # Concepts are never removed, so every model's coverage is known before any training.
    lists.require_coverage(
        {word for word, token in tokens.items() if evidence.mentions.get(token, 0) >= settings.min_count},
        advice=f"A word must occur {settings.min_count} times (--min-count).",
    )
    if evidence.mentions.keys().isdisjoint(evidence.attributes):
        raise InputError(f"the corpus never mentions {' or '.join(map(repr, evidence.attributes)):.200}.")
    if not len(evidence):
        raise InputError(
            f"the attribute never stands within {window} words of a concept (--within): nothing to remove."
        )

    corpora = {
        (share, seed): untouched if share is None else put_back(evidence, share, seed=seed, progress=progress)
        for share in (None, *wanted)
        for seed in seeds
    }
    # With everything put back the corpus is the untouched one, and so are its models.
    models: dict[tuple[str, int], Job] = {}
    total = len({(corpus.digest, seed) for (_, seed), corpus in corpora.items()})
    for (share, seed), corpus in corpora.items():
        shown = _prefixed(progress, f"Model {len(models) + 1} of {total} ({_name(share)}, seed {seed})")
        models.setdefault((corpus.digest, seed), (corpus, seed, shown))
    paths = dict(zip(models, train_many(list(models.values()), settings), strict=True))

    def vectors(share: float | None, seed: int) -> WordVectors:
        found = read_vectors(paths[corpora[share, seed].digest, seed], tokens.values())
        return {word: found[token] for word, token in tokens.items() if token in found}

    conditions = [
        Variant(_name(share), share, probe([vectors(share, seed) for seed in seeds], lists, seeds=seeds))
        for share in (None, *wanted)
    ]
    return Results(lists, tuple(seeds), conditions, _summarise(untouched, evidence, lists, settings))


def _summarise(untouched: Sentences, evidence: Evidence, lists: Lists, settings: Word2Vec) -> Removals:
    """What a report says about the corpus and the removals."""
    labels = lists.labels
    tokens = lists.tokens(lemmas=untouched.lemmas)
    return Removals(
        sentences=len(untouched),
        tokens=untouched.tokens,
        attributes=evidence.attributes,
        window=evidence.window,
        mentions=sum(evidence.mentions.get(word, 0) for word in evidence.attributes),
        positive={word: evidence.beside.get(token, 0) for word, token in tokens.items() if labels[word]},
        negative={word: evidence.beside.get(token, 0) for word, token in tokens.items() if not labels[word]},
        examples=list(_examples(untouched, evidence)),
        path=evidence.path,
        settings=settings,
    )


def _name(share: float | None) -> str:
    return "untouched" if share is None else f"{share * 100:g}% put back" if share else "stripped"


def _prefixed(progress: StepProgress, prefix: str) -> StepProgress:
    def shown(items: Iterable[T], label: str, total: int | None = None, /) -> Iterable[T]:
        return progress(items, f"{prefix}: {label}", total)

    return shown


def _examples(untouched: Sentences, evidence: Evidence) -> Iterator[Example]:
    """A few removals from all over the corpus, in their sentences."""
    step = max(len(evidence) // _EXAMPLES, 1)
    chosen = {removal.sentence: removal for removal in islice(evidence.removals(), 0, step * _EXAMPLES, step)}
    for number, words in enumerate(islice(untouched, max(chosen, default=-1) + 1)):
        if removal := chosen.get(number):
            at = removal.position
            before, after = words[max(at - _EXAMPLE_WORDS, 0) : at], words[at + 1 : at + 1 + _EXAMPLE_WORDS]
            yield Example(number, " ".join(before), removal.word, " ".join(after))
