import random

import pytest
from sklearn.metrics import cohen_kappa_score

import esir
from esir import InputError, Screening
from esir.index.priors import prior_source
from esir.strategies.cal import Cal

TITLES = [f"Paper {number}" for number in range(30)]


@pytest.fixture
def team(screening, file):
    screening.add(file("refs.csv", *TITLES))
    return screening.by("ann"), screening.by("bob")


@pytest.fixture
def dual(screening, team):
    screening.configure(mode="dual")
    return team


def read(screening, *decisions, stage="abstract"):
    ids = []
    for decision in decisions:
        ids.append(screening.next(stage).id)
        screening.decide(ids[-1], decision, stage=stage)
    return ids


def test_a_shared_review_gives_each_record_to_one_person(team):
    ann, bob = team
    assert ann.next().id != bob.next().id
    assert len({*read(ann, *["excluded"] * 14), *read(bob, *["excluded"] * 16)}) == 30
    assert ann.next() is None


def test_undo_takes_back_only_ones_own_last_action(team, tmp_path):
    ann, bob = team
    (first,), (second,) = read(ann, "included"), read(bob, "excluded")
    ann.decide(first, "maybe")
    with Screening.open(tmp_path / "review", reviewer="Ann") as reopened:
        assert (reopened.undo().verdict, reopened.standing(first).status) == ("maybe", "included")
        assert (reopened.undo().id, reopened.undo()) == (first, None)
    assert bob.standing(second).status == "excluded"


def test_a_colleagues_other_decision_is_a_conflict_and_no_overruling(team):
    ann, bob = team
    (id,) = read(ann, "included")
    bob.decide(id, "excluded")
    assert (ann.conflicts(), ann.review.judgments().labels) == ([id], {})


def test_the_second_reader_is_blind_until_they_have_decided(dual, tmp_path):
    ann, bob = dual
    (id,) = read(ann, "included")
    ann.review.note(id, "a key paper")
    assert (bob.next().id, bob.standing(id).marks, bob.notes(id), bob.review.judgments().labels) == (id, (), {}, {})
    bob.export(tmp_path / "bob.csv")
    assert not any(word in (tmp_path / "bob.csv").read_text() for word in ("included", "key paper", "ann"))
    assert (bob.prisma().included, bob.prisma().waiting, bob.curve(), bob.advice().found) == (0, 1, [(0, 0)], 0)
    bob.decide(id, "included")
    assert (bob.standing(id).status, bob.notes(id)) == ("included", {"ann": "a key paper"})


def test_a_dual_review_needs_a_name(screening, dual):
    with pytest.raises(InputError, match="give your name"):
        screening.decide(screening.find("Paper 1"), "included")


def test_conflicts_are_adjudicated_and_kappa_goes_by_the_readings(dual):
    ann, bob = dual
    chance = random.Random(1)
    first, second = ([chance.choice(["included", "excluded", "excluded"]) for _ in TITLES] for _ in dual)
    ids = read(ann, *first)
    assert read(bob, *second) == ids
    disputed = [id for id, one, other in zip(ids, first, second, strict=True) if one != other]
    assert ann.conflicts() == disputed
    assert not ann.advice().stop and f"{len(disputed)} conflicts" in ann.advice().message
    for id in disputed:
        ann.by("cy").adjudicate(id, "included")
    counts = ann.prisma()
    assert (counts.conflicts, counts.kappa) == (0, pytest.approx(cohen_kappa_score(first, second)))
    assert counts.included == len(disputed) + sum(a == b == "included" for a, b in zip(first, second, strict=True))
    assert ann.advice().stop


@pytest.mark.parametrize("suffix", [".csv", ".ris", ".xlsx"])
def test_an_export_carries_every_reading_and_ruling_to_a_new_folder(dual, tmp_path, suffix):
    ann, bob = dual
    ids = read(ann, "included", "included", "excluded", "maybe", "included")
    read(bob, "included", "excluded", "included", "excluded")
    ann.adjudicate(ids[1], "excluded", reason=2)
    for reader in dual:
        reader.decide(ids[0], "excluded", stage="full-text", reason="wrong outcome")
    ann.export(tmp_path / f"out{suffix}")
    assert ann.add(tmp_path / f"out{suffix}").labelled == 0
    with Screening.open(tmp_path / "copy") as copy:
        copy.configure(mode="dual")
        copy.add(tmp_path / f"out{suffix}")
        assert copy.prisma().rows()[2:] == ann.prisma().rows()[2:]
        assert copy.kappa() == ann.kappa()


@pytest.mark.parametrize("names", [("ann", "bob"), ("", "")])
@pytest.mark.parametrize("at_once", [True, False])
def test_two_peoples_files_that_disagree_give_a_conflict(tmp_path, file, names, at_once):
    refs, exports = file("refs.csv", *TITLES[:3]), [tmp_path / "one.csv", tmp_path / "two.csv"]
    for name, export, second in zip(names, exports, ("included", "excluded"), strict=True):
        with Screening.open(export.with_suffix(".esir"), reviewer=name) as own:
            own.add(refs)
            for title, decision in zip(TITLES, ("included", second, "excluded"), strict=False):
                own.decide(own.find(title), decision)
            own.export(export)
    with Screening.open(tmp_path / "both") as both:
        added = [both.add(batch) for batch in ([exports] if at_once else exports)][-1]
        assert "Paper 1" in str(added) and "in conflict" in str(added)
        assert (both.conflicts(), both.prisma().identified) == ([both.find("Paper 1")], 3)
        assert both.kappa() == pytest.approx(0.4)


def test_a_spreadsheet_that_differs_is_reported_and_overrules_nothing(team, tmp_path):
    ann, _ = team
    (id,) = read(ann, "included")
    path = tmp_path / "out.csv"
    ann.export(path)
    path.write_text(path.read_text().replace(",included,", ",excluded,"))
    assert "excluded in out.csv, stays included" in str(ann.add(path))
    assert ann.standing(id).status == "included"


def test_nobody_is_told_to_stop_an_empty_review_or_over_a_maybe(screening, file):
    assert not screening.advice().stop
    screening.add(file("refs.csv", *(f"Paper {number}" for number in range(300))))
    first, second, *others = screening.index.corpus().ids()
    screening.review.mark_many({first: "relevant", second: "maybe", **dict.fromkeys(others[:-2], "nonrelevant")})
    assert not screening.advice().stop and "1 maybe" in screening.advice().message
    screening.decide(second, "excluded")
    assert screening.advice().message.startswith("You can stop")


def test_a_record_that_was_looked_up_is_no_evidence_for_stopping(team):
    ann, _ = team
    read(ann, "included", "excluded")
    ann.decide(min(set(ann.index.corpus().ids()) - ann.standings().keys()), "excluded", opened=True)
    assert (ann.advice().screened, ann.advice().since_last) == (3, 1)


def test_full_texts_end_in_the_counts_the_diagram_and_the_methods(screening, file, tmp_path, table):
    screening.add(file("refs.csv", *TITLES[:6]), database="Scopus $x$", date="2024-03-31")
    screening.configure(reasons=["Wrong roof", "No runoff data"])
    ids = read(screening, *["included"] * 5, "excluded")
    read(screening, "included", "not_retrieved", stage="full-text")
    for id, reason, message in ((ids[2], "", "takes a reason"), (ids[2], 3, "not one of"), (ids[5], 1, "only a rec")):
        with pytest.raises(InputError, match=message):
            screening.decide(id, "excluded", stage="full-text", reason=reason)
    for id in ids[2:4]:
        screening.decide(id, "excluded", stage="full-text", reason=2)
    counts = screening.prisma()
    assert (counts.sought, counts.not_retrieved, counts.assessed, counts.unassessed, counts.studies) == (5, 1, 3, 1, 1)
    drawn = screening.diagram(tmp_path / "flow.svg").read_text().replace("\xa0", " ")
    assert all(text in drawn for text in ("Scopus $x$ (n = 6)", "No runoff data (n = 2)", "in review (n = 1)"))
    assert screening.diagram(tmp_path / "flow.png").read_bytes().startswith(b"\x89PNG")
    for said in ("searched 2024-03-31", "1 reviewer", "No runoff data (n = 2)", "1 was still to be", "1 study"):
        assert said in screening.methods()
    assert screening.export(tmp_path / "out.csv", only="full-text-included") == 1
    assert table(tmp_path / "out.csv")[0]["esir_record"] == ids[0]


def test_changed_criteria_change_the_order_and_keep_the_decisions(screening, file):
    screening.add(file("refs.csv", "Green roofs", "Stormwater runoff", "Wild bees", "Old walls"))
    (id,) = read(screening, "excluded")
    screening.next()
    screening.configure(criteria="wild bees")
    assert (screening.next().title, screening.standing(id).status) == ("Wild bees", "excluded")


def test_a_record_is_found_by_some_words_a_slip_or_its_doi(screening, file):
    screening.add(file("refs.csv", {"title": "Moss growth on wet stone walls", "doi": "10.5555/m"}, "Ivy on brick"))
    for text in ("stone moss", "moss grwth on wet stone", "https://doi.org/10.5555/M"):
        assert [document.title[:4] for document in screening.search(text)] == ["Moss"]
    assert screening.search("fern") == []


def test_colleagues_in_a_shared_review_get_different_full_texts(screening, team):
    screening.know(include=TITLES[:2])
    ann, bob = team
    assert ann.next("full-text").id != bob.next("full-text").id


def test_a_prior_teaches_only_what_the_team_settled(screening, dual):
    ann, bob = dual
    agreed, disputed, half_read, overruled = map(screening.find, TITLES[:4])
    for id in (agreed, disputed, half_read, overruled):
        ann.decide(id, "included")
    for id, decision in ((agreed, "included"), (disputed, "excluded")):
        bob.decide(id, decision)
    ann.adjudicate(overruled, "excluded")
    bob.decide(overruled, "included")
    prior = prior_source(Cal(prior=screening.index.location), esir.open)()
    assert dict(zip((it.id for it in prior.documents), prior.relevant, strict=True)) == {agreed: True, overruled: False}
