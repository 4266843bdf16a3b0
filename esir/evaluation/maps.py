"""Documents on a plane by t-SNE, with the path that a query takes among them. Data only: pages draw it."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from esir.corpus import Corpus
from esir.errors import LimitError
from esir.records.counts import Floats
from esir.records.table import printable
from esir.weighting import unit

ANCHORS = 20
"""A query is drawn among this many of its best results."""
MOST_DOCUMENTS = 2_000
_DIMENSIONS = 30
_MARGIN = 0.04
_NEIGHBOUR_WEIGHTS = (4, 2, 1)

Point = tuple[float, float]


@dataclass(frozen=True, slots=True)
class MapPoint:
    """A document on the map. Both coordinates run from 0 to 1."""

    id: str
    title: str
    x: float
    y: float


@dataclass(frozen=True, slots=True, eq=False)
class MapSample:
    """All that a map needs from the index, so that t-SNE can wait until the map is drawn."""

    ids: Sequence[str]
    titles: Sequence[str]
    features: Floats

    @classmethod
    def of(cls, corpus: Corpus, ids: Iterable[str]) -> "MapSample":
        """Describe documents by the main directions of their ltc vectors. Ids that the index lacks are left out."""
        wanted = sorted(set(ids))
        if len(wanted) > MOST_DOCUMENTS:
            raise LimitError(f"a map of {len(wanted):,} documents is past the limit of {MOST_DOCUMENTS:,}.")
        found = corpus.documents(wanted) if wanted else {}
        held = [id for id in wanted if id in found]
        titles = [printable(found[id].title[:300] or found[id].text[:300], 70) for id in held]
        return cls(held, titles, _features(corpus, held))

    def layout(self) -> list[MapPoint]:
        """Run t-SNE. The same documents always get the same places."""
        points = _spread(_tsne(self.features)).round(4).tolist()
        return [MapPoint(id, title, x, y) for id, title, (x, y) in zip(self.ids, self.titles, points, strict=True)]


def locate(places: Sequence[MapPoint], ranking: Sequence[str]) -> Point | None:
    """Where a query lies: the centre of its best results, the first counting most.

    Giving t-SNE the queries as points would pile them up, as each is the others' nearest neighbour. This way also
    serves strategies that rank without a query vector.
    """
    known = {place.id: (place.x, place.y) for place in places}
    anchors = [known[id] for id in ranking[:ANCHORS] if id in known]
    if not anchors:
        return None
    x, y = np.average(anchors, axis=0, weights=1 / np.log2(np.arange(len(anchors)) + 2)).round(4).tolist()
    return x, y


def extend_map(corpus: Corpus, places: Sequence[MapPoint], ids: Iterable[str]) -> list[MapPoint]:
    """The same map with more documents, each among those that it is most like. No earlier place moves."""
    new = set(ids).difference(place.id for place in places)
    if not new:
        return list(places)
    sample = MapSample.of(corpus, [*new, *(place.id for place in places)])
    if not places:
        return sample.layout()
    rows = {id: row for row, id in enumerate(sample.ids)}
    placed, points = sample.features[[rows[it.id] for it in places]], np.array([(it.x, it.y) for it in places])
    added = []
    for id, title, features in zip(sample.ids, sample.titles, sample.features, strict=True):
        if id in new:
            nearest = np.argsort(-placed @ features, kind="stable")[: len(_NEIGHBOUR_WEIGHTS)]
            x, y = np.average(points[nearest], axis=0, weights=_NEIGHBOUR_WEIGHTS[: len(nearest)]).round(4).tolist()
            added.append(MapPoint(id, title, x, y))
    return [*places, *added]


def _features(corpus: Corpus, ids: Sequence[str]) -> Floats:
    """Latent semantic analysis of these documents alone. Raw cosines are all near 0, and t-SNE makes a disc of them."""
    if not ids:
        return np.zeros((0, 2))
    vectors = corpus.vectors(ids, "ltc.lnn")
    matrix = vectors.counts.matrix(vectors.weights)
    strengths, directions = np.linalg.eigh((matrix @ matrix.T).toarray().round(9))
    keep = int(np.clip(len(ids) // 8, 3, _DIMENSIONS))
    features = (directions * np.sqrt(np.maximum(strengths, 0)))[:, ::-1][:, :keep]
    return unit(features.round(7))


def _tsne(features: Floats) -> Floats:
    count = len(features)
    if count < 4 or np.ptp(features, axis=0).max() < 1e-6:
        # Too few or too alike to have neighbourhoods: a ring shows each of them.
        angles = np.linspace(0, 2 * np.pi, count, endpoint=False)
        return np.column_stack([np.cos(angles), np.sin(angles)])

    from sklearn.manifold import TSNE
    from threadpoolctl import threadpool_limits

    tsne = TSNE(perplexity=min(25, (count - 1) / 4), max_iter=400, early_exaggeration=4, angle=0.7, random_state=0)
    # Threads only slow so small a job, and they would sum in an order that differs from run to run.
    with threadpool_limits(1):
        return np.asarray(tsne.fit_transform(features), float)


def _spread(points: Floats) -> Floats:
    """Fit each axis between the margins."""
    if len(points) == 0:
        return points
    low, high = points.min(axis=0), points.max(axis=0)
    fitted: Floats = 0.5 + (points - (low + high) / 2) / np.maximum(high - low, 1e-6) * (1 - 2 * _MARGIN)
    return fitted
