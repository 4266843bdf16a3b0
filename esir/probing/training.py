"""Trains word2vec with gensim."""

from collections.abc import Iterator
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import IO

from threadpoolctl import threadpool_limits

from esir.errors import InputError, require_extra
from esir.limits import check_whole
from esir.probing.sentences import Sentences
from esir.probing.steps import Progress, check_seed, quietly, run_step
from esir.probing.vectors import write_vectors


@dataclass(frozen=True, slots=True, kw_only=True)
class Word2Vec:
    """The settings of word2vec. With more than one worker it is faster, but a seed no longer fixes the result."""

    skip_gram: bool = True
    dimensions: int = 200
    window: int = 5
    min_count: int = 5
    epochs: int = 3
    workers: int = 1

    def __post_init__(self) -> None:
        bounds = {"dimensions": 4096, "window": 1000, "min_count": 10**9, "epochs": 10_000, "workers": 256}
        for name, most in bounds.items():
            check_whole(name, getattr(self, name), 1, most)

    def __str__(self) -> str:
        return (
            f"{'skip-gram' if self.skip_gram else 'CBOW'}, {self.dimensions} dimensions, window {self.window}, "
            f"min_count {self.min_count}, {self.epochs} epoch{'s' * (self.epochs > 1)}"
        )


def train_vectors(
    sentences: Sentences, *, settings: Word2Vec | None = None, seed: int = 0, progress: Progress = quietly
) -> Path:
    """Train on the sentences, and give the path of the vectors, which are in word2vec's binary format."""
    check_seed(seed)
    chosen = settings or Word2Vec()
    gensim = require_extra("gensim", "probe")

    def write(file: IO[bytes]) -> dict[str, int]:
        model = gensim.models.Word2Vec(
            sg=int(chosen.skip_gram),
            vector_size=chosen.dimensions,
            window=chosen.window,
            min_count=chosen.min_count,
            workers=chosen.workers,
            seed=seed,
        )
        model.build_vocab(_Passes(sentences, ["counting words"], progress))
        if not len(model.wv):
            raise InputError(f"no word occurs {chosen.min_count} times in the corpus. Lower min_count, or add text.")
        epochs = [f"epoch {epoch + 1} of {chosen.epochs}" for epoch in range(chosen.epochs)]
        # Each BLAS call covers one vector, so its threads would only wait for each other.
        with threadpool_limits(1):
            model.train(_Passes(sentences, epochs, progress), total_examples=len(sentences), epochs=chosen.epochs)
        write_vectors(file, model.wv.index_to_key, model.wv.vectors)
        return {"words": len(model.wv)}

    inputs = {"corpus": sentences.digest, "seed": seed, "gensim": gensim.__version__, **asdict(chosen)}
    return run_step(sentences.path.parent, "vectors.bin", inputs, write).path


class _Passes:
    """gensim iterates once for each epoch; this shows the progress of each pass under its own label."""

    def __init__(self, sentences: Sentences, labels: list[str], progress: Progress) -> None:
        self._sentences, self._labels, self._progress = sentences, iter(labels), progress

    def __iter__(self) -> Iterator[list[str]]:
        yield from self._progress(self._sentences, next(self._labels), len(self._sentences))
