"""The test collections: documents, topics, and which documents people judged relevant to each."""

import csv
import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Mapping
from functools import partial
from pathlib import Path
from typing import NamedTuple
from xml.etree import ElementTree

from benchmarks import harness
from esir.formats import read, read_qrels, read_topics
from esir.records import Document, Topic
from esir.records.topic import Qrels
from esir.text import get_analyzer
from scripts.nltk_corpora import fetch_corpora, use_corpora

STANDARD = ("newsgroups", "cranfield", "med", "cacm", "nfcorpus", "scifact", "lisa")
FITTED = (*STANDARD, "ambiguous", "reuters", "reuters-words", "reviews")
HELD_OUT = ("glosses", "claims", "senses")
"""These have no part in fitting any constant."""
AMBIGUOUS = ("ambiguous", "reuters-words", "senses")
"""Each topic of these is one word, in a sense that is not its commonest."""

_ENOUGH = 30  # documents, for a category to be a topic

# Model-written from the subjects of the reviews.
REVIEW_QUERIES = {
    "Abdellatif": "software analytics to support software practice",
    "Cohen_ACEInhibitors": "trials of ACE inhibitors",
    "Cohen_Antihistamines": "trials of antihistamines for allergic rhinitis or urticaria",
    "Cohen_BetaBlockers": "trials of beta blockers",
    "Cohen_Estrogens": "estrogen for menopausal symptoms and bone density",
    "Cohen_Opiods": "long-acting opioids for chronic non-cancer pain",
    "Cohen_ProtonPumpInhibitors": "trials that compare proton pump inhibitors",
    "Cohen_Triptans": "trials that compare triptans for migraine",
    "Kitchenham": "systematic literature reviews in software engineering",
    "Radjenovic": "software fault prediction metrics",
    "Wahono": "software defect prediction methods",
}
# The categories whose codes are not plain words.
REUTERS_NAMES = {
    "acq": "acquisitions",
    "alum": "aluminium",
    "bop": "balance of payments",
    "cpi": "consumer prices",
    "crude": "crude oil",
    "dlr": "dollar",
    "earn": "earnings",
    "gas": "gasoline",
    "gnp": "gross national product",
    "interest": "interest rates",
    "ipi": "industrial production",
    "jobs": "employment",
    "money-fx": "foreign exchange money market",
    "nat-gas": "natural gas",
    "pet-chem": "petrochemicals",
    "ship": "shipping",
    "veg-oil": "vegetable oil",
}


class Collection(NamedTuple):
    """`corpus` names the documents, which two collections can share."""

    corpus: str
    documents: list[Document]
    topics: list[Topic]
    qrels: Qrels


def load(name: str) -> Collection:
    """A collection by its name, or any folder in BEIR's layout."""
    return _LOADERS[name]() if name in _LOADERS else _beir(Path(name))


def _by_label(
    corpus: str, documents: list[Document], topics: list[Topic], members: Mapping[str, Iterable[str]]
) -> Collection:
    return Collection(corpus, documents, topics, {it.id: dict.fromkeys(members[it.label], 1) for it in topics})


def _members(documents: Iterable[Document]) -> dict[str, list[str]]:
    members = defaultdict(list)
    for document in documents:
        members[document.metadata["label"]].append(document.id)
    return members


def _beir(folder: Path) -> Collection:
    qrels = read_qrels(folder)
    return Collection(folder.name, list(read(folder)), [it for it in read_topics(folder) if it.id in qrels], qrels)


def _shared(archive: str, name: str) -> Collection:
    return _beir(harness.unpacked(archive) / name)


def _newsgroups(topics: str) -> Collection:
    posts = list(read(harness.unpacked("20_newsgroups")))
    return _by_label("newsgroups", posts, read_topics(harness.DATA / f"{topics}-topics.tsv"), _members(posts))


def _reviews() -> Collection:
    """All screening records together. Those that a review included are relevant to its subject."""
    records = []
    for review in REVIEW_QUERIES:
        with (harness.unpacked("screening") / f"{review}.csv").open(encoding="utf-8", newline="") as file:
            for row in csv.DictReader(file):
                label = {"label": review if row["included"] == "1" else "excluded"}
                records.append(Document(f"{review}/{row['id']}", row["abstract"], row["title"], label))
    topics = [Topic(review, query, label=review) for review, query in REVIEW_QUERIES.items()]
    return _by_label("reviews", records, topics, _members(records))


def _reuters() -> Collection:
    """Reuters-21578. A category's name is the query."""
    folder, stories, members = fetch_corpora() / "corpora" / "reuters", [], defaultdict(list)
    for id, *categories in map(str.split, (folder / "cats.txt").read_text("ascii").splitlines()):
        title, _, body = (folder / id).read_text("latin-1").partition("\n")
        stories.append(Document(id, " ".join(body.split()), title))
        for category in categories:
            members[category].append(id)
    large = [code for code, ids in members.items() if len(ids) >= _ENOUGH]
    topics = [Topic(code, REUTERS_NAMES.get(code, code.replace("-", " ")), label=code) for code in large]
    return _by_label("reuters", stories, topics, members)


def _reuters_words() -> Collection:
    """The 60 commonest words of which one category has half the uses, and another, apart from it, an eighth."""
    reuters, analyzer = _reuters(), get_analyzer()
    categories, uses = defaultdict(list), defaultdict(list)
    for category, ids in reuters.qrels.items():
        for id in ids:
            categories[id].append(category)
    for story in reuters.documents:
        for term in set(analyzer.terms(" ".join(re.findall("[A-Za-z]+", story.content)))):
            uses[term].append(categories[story.id])
    topics = []
    for term in sorted((it for it in uses if 40 <= len(uses[it]) <= 300), key=lambda it: (-len(uses[it]), it)):
        [(usual, most)] = Counter(it for used in uses[term] for it in used).most_common(1) or [("", 0)]
        others = Counter(it for used in uses[term] if usual not in used for it in used).most_common(1)
        if others and 2 * most >= len(uses[term]) and 8 * others[0][1] >= len(uses[term]):
            topics.append(Topic(term, term, label=others[0][0]))
    return _by_label("reuters", reuters.documents, topics[:60], reuters.qrels)


def _glosses() -> Collection:
    """The definitions that WordNet files under a subject, such as law. The subject's name is the query."""
    use_corpora()
    from nltk.corpus import wordnet

    glosses, members = [], defaultdict(list)
    for synset in wordnet.all_synsets():
        if subjects := synset.topic_domains():
            glosses.append(Document(synset.name(), synset.definition(), synset.lemma_names()[0].replace("_", " ")))
            for subject in subjects:
                members[subject.name()].append(synset.name())
    large = sorted(name for name, ids in members.items() if len(ids) >= _ENOUGH)
    topics = [Topic(name, name.split(".")[0].replace("_", " "), label=name) for name in large]
    return _by_label("glosses", glosses, topics, members)


def _claims() -> Collection:
    """The first three RTE challenges. Every fifth claim is a query, and the passages that entail it are relevant."""
    passages, members = {}, defaultdict(list)
    for path in sorted((fetch_corpora() / "corpora" / "rte").glob("*.xml")):
        for pair in ElementTree.parse(path).iter("pair"):
            id = passages.setdefault(pair.findtext("t").strip(), str(len(passages)))
            if pair.get("value", pair.get("entailment")) in ("TRUE", "YES"):
                members[pair.findtext("h").strip()].append(id)
    topics = [Topic(str(at), claim, label=claim) for at, claim in enumerate(members)][::5]
    return _by_label("claims", [Document(id, text) for text, id in passages.items()], topics, members)


def _senses() -> Collection:
    """Senseval's passages with "hard", "interest", "line" or "serve", each labelled with the word's sense."""
    passages, topics = [], []
    for path in sorted((fetch_corpora() / "corpora" / "senseval").glob("*.pos")):
        # The files are not well-formed XML.
        found = re.findall(r'senseid="([^"]+)".*?<context>(.*?)</context>', path.read_text("latin-1"), re.DOTALL)
        for at, (sense, tagged) in enumerate(found):
            words = re.findall(">([^<]*)</wf>", tagged)
            passages.append(Document(f"{path.stem}/{at}", " ".join(words), metadata={"label": sense}))
        rarer = Counter(sense for sense, _ in found).most_common()[1:]
        topics += [Topic(sense, path.stem, label=sense) for sense, count in rarer if count >= _ENOUGH]
    return _by_label("senses", passages, topics, _members(passages))


_LOADERS: dict[str, Callable[[], Collection]] = {
    **{name: partial(_newsgroups, name) for name in ("newsgroups", "ambiguous")},
    **{name: partial(_shared, "collections", name) for name in ("cranfield", "med", "cacm", "nfcorpus")},
    **{name: partial(_shared, "narrow-collections", name) for name in ("scifact", "lisa")},
    "reuters": _reuters,
    "reuters-words": _reuters_words,
    "reviews": _reviews,
    "glosses": _glosses,
    "claims": _claims,
    "senses": _senses,
}
