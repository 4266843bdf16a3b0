"""A paper that was forgotten in an ordinary index stays out when its row is edited."""

import pytest


@pytest.mark.parametrize("by_doi", [True, False])
def test_an_edited_row_does_not_bring_a_paper_back(make_index, tmp_path, by_doi):
    def load(abstract, **options):
        neighbour = "10.1000/d" if by_doi else "10.1000/b2"  # a supplement's abstracts share one DOI
        rows = [f"Green roofs,{abstract},10.1000/b2", f"Stone walls,moss,{neighbour}", "Ferns,shade,10.1000/c"]
        (tmp_path / "refs.csv").write_text("\n".join(["title,abstract,doi", *rows]))
        return index.load(tmp_path / "refs.csv", **options)

    index = make_index()
    load("sedum")
    index.forget(documents="10.1000/b2" if by_doi else index.search("sedum").ids)
    assert (len(load("sedum mats").forgotten), index.search("sedum").ids, len(index)) == (1, [], 2)
    load("sedum mats", restore=True)
    assert (load("sedum mats").forgotten, len(index.search("sedum"))) == ((), 1)


def test_a_file_that_holds_only_forgotten_papers_loads_nothing(make_index, tmp_path):
    path = tmp_path / "refs.csv"
    path.write_text("id,title,abstract,doi\nroofs,Green roofs,sedum,10.1000/b2")
    index = make_index()
    index.load(path)
    index.forget(documents="roofs")
    loaded = index.load(path, sync=True)
    assert (loaded.added, loaded.forgotten, len(index)) == (0, ("roofs",), 0)
