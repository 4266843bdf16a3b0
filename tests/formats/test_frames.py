import numpy as np
import pandas as pd
import pytest

from esir.errors import InputError
from esir.formats import read
from esir.formats.frames import as_documents
from esir.records import Document


def test_rows_become_documents_with_plain_metadata():
    frame = pd.DataFrame(
        {
            "ID": [1.0, 2.0],
            "Title": ["Moss", None],
            "Body": ["It grows.", "Ponds freeze."],
            "year": pd.array([2019, None], "Int64"),
            "seen": pd.to_datetime(["2020-01-02", None]),
            "tags": [np.array(["a", "b"]), ["c"]],
            "kind": pd.Categorical(["x", None]),
        }
    )
    assert list(as_documents(frame)) == [
        Document("1", "It grows.", "Moss", {"year": 2019, "seen": "2020-01-02", "tags": ["a", "b"], "kind": "x"}),
        Document("2", "Ponds freeze.", "", {"tags": ["c"]}),
    ]


@pytest.mark.parametrize("index", [pd.Index(["a", "b"]), pd.Index(["a", "b"], name="docno")])
def test_an_index_gives_the_ids(index):
    assert [document.id for document in as_documents(pd.DataFrame({"text": ["moss", "ponds"]}, index))] == ["a", "b"]


def test_a_frame_without_ids_gets_those_of_the_same_table_in_a_file(save):
    path = save("a.csv", "text,label\nmoss,plant\nponds,water\n")
    assert list(read(pd.read_csv(path))) == list(read(path))


def test_columns_can_be_named_and_a_bad_header_raises_at_once():
    frame = pd.DataFrame({"sku": ["s1"], "blurb": ["moss"]})
    assert [(it.id, it.text) for it in read(frame, id_column="sku", text_column="blurb")] == [("s1", "moss")]
    with pytest.raises(InputError, match=r"the DataFrame has no title or text column \(found: sku, blurb\)"):
        as_documents(frame)
    with pytest.raises(InputError, match="two columns named 'text'"):
        as_documents(pd.DataFrame([["a", "b"]], columns=["text", "text"]))
