"""Programs that follow the released manual. They run under the released package, and some under today's too."""

import json
import sys
from pathlib import Path

import esir

DOCUMENTS = [
    ("orbit", "The space shuttle reached orbit in 1993", "space"),
    ("launch", "A launch of the shuttle was delayed by wind", "space"),
    ("moon", "The moon landing needed a large rocket", "space"),
    ("station", "A space station circles in low orbit", "space"),
    ("probe", "A probe left orbit on a rocket for deep space", "space"),
    ("fuel", "Rocket fuel for the shuttle is stored cold", "space"),
    ("bus", "The airport shuttle bus has little space for bags", "travel"),
    ("code", "Part 3991 fits the airport shuttle bus", "travel"),
    ("train", "The night train has space for bicycles", "travel"),
    ("pears", "Ripe pears and pineapple", "food"),
    ("secret", "A confidential shuttle memorandum", "space"),
]
STRATEGIES = {
    "auto": ("Auto", {"pool": 500, "dense": False}),
    "rocchio": ("Rocchio", {"alpha": 1, "beta": 0.75, "gamma": 0.15, "terms": 7}),
    "cal": ("Cal", {"presumptive": 3, "seed": 4, "undersample": True}),
    "fastread": ("Fastread", {"presumptive": 2, "seed": 1, "stable": 3}),
}
QUERY_OPTIONS = [{"scheme": scheme} for scheme in ("ltc.lnn", "ltc.ltc", "bm25")]


def strategy(name):
    kind, settings = STRATEGIES[name]
    return getattr(esir, kind)(**settings)


def documents():
    return [esir.Document(id, text, metadata={"label": label}) for id, text, label in DOCUMENTS]


def scores(hits):
    return {hit.id: float(hit.score) for hit in hits}


def contents(index):
    """All that people have put into an index's journal, as JSON would give it."""
    found = {"reviews": {}, "history": [[it.time, it.query, it.document] for it in index.history("ann")]}
    for summary in index.reviews():
        review = index.review(name=summary.name)
        found["reviews"][summary.name] = {
            "summary": [summary.query, summary.strategy, summary.judged, summary.relevant],
            "scheme": review.query.scheme,
            "marks": [[it.id, it.verdict, it.note, it.round, it.time, it.given] for it in review.marks()],
            "notes": review.notes(),
            "steering": review.steering() if summary.strategy in ("auto", "rocchio") else {},
            "documents": review.progress().documents,
        }
    return json.loads(json.dumps(found, default=str))


def work_on(index):
    index.search("rocket fuel", user="ann")
    review = index.review("space shuttle", name="shuttle", strategy="rocchio", where={"label": "space"}, user="ann")
    review.next(2)
    review.judge("orbit", True, note="Café: =1+1\nand a second line")
    review.judge("launch", False)
    review.judge("launch", True)
    review.next(2, fresh=True)
    review.maybe("station")
    review.note("moon", "not read yet")
    review.skip("fuel")
    review.pin("orbit")
    review.ban("wind")
    review.reweight("rocket", 0.05)
    dated = index.review("shuttle 1993", name="année 1993", scheme="bm25")
    dated.judge_many({"bus": False, "moon": True}, given=True)
    resumed = index.review(name="shuttle", user="ann")
    return {"contents": contents(index), "expansion": dict(resumed.expansion().terms)}


def make_index(location):
    with esir.create(location) as index:
        index.add(documents())
        index.forget(documents=["secret"])
        queries = [index.expand("shuttle", relevant=["launch"], **options) for options in QUERY_OPTIONS]
        for name in STRATEGIES:
            index.review("rocket", name=name, strategy=strategy(name)).judge("moon", True)
        return {
            **work_on(index),
            "scores": scores(index.search("space shuttle 1993")),
            "queries": [[query.to_json(), scores(index.search(query))] for query in queries],
        }


def attach(url):
    with esir.attach(url, text_fields=["body"]) as index:
        return work_on(index)


def make_dense_index(location):
    with esir.create(location, dense=True) as index:
        index.add(documents())
        review = index.review("apple", name="fruit", strategy="rocchio", mode="hybrid")
        review.judge("train", False)
        query = index.expand("apple", relevant=["moon"], mode="dense")
        return {
            "scores": scores(index.search("apple", mode="dense", k=5)),
            "query": [query.to_json(), scores(index.search(query, k=5))],
        }


def make_analyzed_index(location, analyzer):
    with esir.create(location, analyzer=analyzer) as index:
        index.add(documents())
        return scores(index.search("the circles of rockets in 1993"))


def screened(screening):
    """A screening's export, marks and counts. The export is written to the working folder."""
    counts = screening.prisma()
    screening.export("export.csv")
    columns = ("esir_decision", "esir_note", "esir_order", "esir_source", "esir_duplicates", "doi")
    rows = {it.metadata["esir_record"]: [it.title, *map(it.metadata.get, columns)] for it in esir.read("export.csv")}
    return {
        "rows": rows,
        "marks": [[it.id, it.verdict, it.note, it.given] for it in screening.review.marks()],
        "counts": [counts.identified, dict(counts.sources), counts.duplicates, counts.included, counts.unscreened],
    }


def make_screening(location, examples):
    with esir.Screening.open(location, query="green roofs") as screening:
        screening.add([Path(examples, "refs.ris"), Path(examples, "more.csv")])
        screening.know(include="10.5555/roofs.2")
        review = screening.review
        first, second, third = review.next(3).ids
        review.judge(first, True, note="key paper")
        review.judge(second, False)
        review.maybe(third)
        return screened(screening)


def make_priors(folder):
    """Reviews with no query and no decision, so that only a prior can rank them. It has included the pears."""
    folder = Path(folder)
    rows = [f"{id},{text},{int(id == 'pears')}\n" for id, text, _ in DOCUMENTS]
    (folder / "earlier.csv").write_text("id,title,kept\n" + "".join(rows))
    (folder / "new.csv").write_text("title\nRocket fuel in orbit\nPineapple with ripe pears\nAn airport bus\nA moon\n")
    with esir.Screening.open(folder / "earlier.esir") as earlier:
        earlier.add(folder / "earlier.csv", labels="kept")
        earlier.export(folder / "export.csv")
        for name, prior in {"review": earlier, "export": folder / "export.csv"}.items():
            with esir.Screening.open(folder / name, strategy=esir.Cal(prior=prior, transfer="reuse")) as screening:
                screening.add(folder / "new.csv")


def probe(folder):
    from esir import probing

    texts, lists = probing.planted_corpus(concepts=40, mentions=10)
    settings = probing.Word2Vec(dimensions=8, epochs=1)
    results = probing.run_experiment(
        texts, lists, folder, attributes="black", seeds=[0], shares=[0, 0.5], settings=settings
    )
    return str(results)


if __name__ == "__main__":
    print(json.dumps(globals()[sys.argv[1]](*sys.argv[2:])))
