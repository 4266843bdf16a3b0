"""Trains word2vec with gensim."""

import os
from collections.abc import Iterator, Sequence
from concurrent.futures import CancelledError, ThreadPoolExecutor
from dataclasses import asdict, dataclass
from functools import partial
from itertools import takewhile
from pathlib import Path
from threading import Event
from typing import IO

from threadpoolctl import threadpool_limits

from esir.errors import InputError, require_extra
from esir.limits import check_whole
from esir.probing.sentences import Sentences
from esir.probing.steps import StepProgress, check_seed, no_progress, run_step

Job = tuple[Sentences, int, StepProgress]
"""A corpus, a seed, and what shows the progress of training on them."""


@dataclass(frozen=True, slots=True, kw_only=True)
class Word2Vec:
    """The settings of word2vec. With more than one worker it is faster, but a seed does not fix the result."""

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
    sentences: Sentences, *, settings: Word2Vec | None = None, seed: int = 0, progress: StepProgress = no_progress
) -> Path:
    """Train on the sentences, and give the path of the vectors, which are in word2vec's binary format."""
    return train_many([(sentences, seed, progress)], settings or Word2Vec())[0]


def train_many(jobs: Sequence[Job], settings: Word2Vec) -> list[Path]:
    """`train_vectors` for each job, on all cores. gensim releases the GIL, so threads suffice."""
    for _, seed, _ in jobs:
        check_seed(seed)
    require_extra("gensim", "probe")
    cancelled = Event()
    # Each BLAS call covers one vector, so its threads would only wait for each other.
    with threadpool_limits(1), ThreadPoolExecutor(max((os.cpu_count() or 1) // settings.workers, 1)) as threads:
        try:
            return list(threads.map(partial(_train, settings, cancelled), jobs))
        finally:
            cancelled.set()


def _train(settings: Word2Vec, cancelled: Event, job: Job) -> Path:
    sentences, seed, progress = job
    gensim = require_extra("gensim", "probe")

    def write(file: IO[bytes]) -> dict[str, int]:
        model = gensim.models.Word2Vec(
            sg=int(settings.skip_gram),
            vector_size=settings.dimensions,
            window=settings.window,
            min_count=settings.min_count,
            workers=settings.workers,
            seed=seed,
        )
        model.build_vocab(_Passes(sentences, ["counting words"], progress, cancelled))
        if not len(model.wv):
            raise InputError(f"no word occurs {settings.min_count} times in the corpus. Lower min_count, or add text.")
        epochs = [f"epoch {epoch + 1} of {settings.epochs}" for epoch in range(settings.epochs)]
        passes = _Passes(sentences, epochs, progress, cancelled)
        model.train(passes, total_examples=len(sentences), epochs=settings.epochs)
        if cancelled.is_set():
            raise CancelledError  # a model that saw only part of the corpus must not be stored
        model.wv.save_word2vec_format(os.dup(file.fileno()), binary=True)  # it closes what it is given
        return {"words": len(model.wv)}

    inputs = {"corpus": sentences.digest, "seed": seed, "gensim": gensim.__version__, **asdict(settings)}
    return run_step(sentences.path.parent, "vectors.bin", inputs, write).path


@dataclass
class _Passes:
    """gensim iterates once for each epoch; this shows the progress of each pass under its own label."""

    sentences: Sentences
    labels: list[str]
    progress: StepProgress
    cancelled: Event

    def __iter__(self) -> Iterator[list[str]]:
        shown = self.progress(self.sentences, self.labels.pop(0), len(self.sentences))
        # gensim would wait for ever for a pass that raised, so a cancelled one just ends.
        yield from takewhile(lambda _: not self.cancelled.is_set(), shown)
