"""Input that could lose a document or its text without a word, or stop a whole folder."""

import json
import tarfile

import pytest

from esir.errors import InputError
from esir.formats import decoding, named_fields, read, read_references, sources, write_table
from esir.records import Document


def texts(source, **options):
    return [document.text for document in read(source, **options)]


def test_made_ids_follow_the_other_fields_and_not_the_order(save):
    def ids(name, content):
        return {document.metadata["who"]: document.id for document in read(save(name, content))}

    first = ids("a.csv", "text,who,day\nthanks,alice,1\nthanks,bob,\n")
    assert first == ids("sorted.csv", "Day,who,text\n,bob,thanks\n1,alice,thanks\n")
    assert first["bob"] == ids("a.jsonl", '{"who": "bob", "day": null, "text": "thanks"}')["bob"]
    assert ids("b.csv", "text,who\nthanks,carol\n")["carol"] not in first.values()


def test_a_references_made_id_outlives_a_new_note(save):
    first, second = (next(read_references(save("a.csv", f"title,note\nMoss,{note}\n"))) for note in "ab")
    assert first.id == second.id


def test_an_empty_text_column_gives_way_to_the_next(save):
    table = save("a.csv", "id,title,description,abstract\n1,T,,moss\n2,U,fern,\n")
    assert list(read(table)) == [Document("1", "moss", "T"), Document("2", "fern", "U")]
    assert texts(table, text_column="description") == ["", "fern"]
    assert [(found.text, found.metadata.get("description")) for found in read_references(table)][1] == ("fern", "fern")
    assert texts(save("a.jsonl", '{"id": 1, "text": null, "abstract": "moss"}')) == ["moss"]


def test_json_with_no_known_text_key_says_so_once(save, caplog):
    list(read(save("a.jsonl", '{"id": 1, "title": "T", "summary": "moss"}\n' * 2)))
    assert caplog.text.count("only titles are read (not: summary)") == 1


@pytest.mark.parametrize("indent", [None, 1])
def test_a_wrapped_list_is_read_as_its_items(save, caplog, indent):
    export = {"title": "My export", "items": [{"id": 1, "text": "moss"}, {"id": 2, "text": "fern"}]}
    assert texts(save("a.json", json.dumps(export, indent=indent))) == ["moss", "fern"]
    assert not caplog.text
    assert texts(save("a.json", json.dumps(export | {"text": "own"}, indent=indent))) == ["own"]
    assert "not the lists in it (items)" in caplog.text


@pytest.mark.parametrize("name", ["a.jsonl", "a.json"])
def test_long_numeric_ids_keep_every_digit(save, name):
    ids = [123456789012345678901, 123456789012345678902, -9999999999999999999, 2**63 - 1]
    objects = [{"id": number, "text": "moss"} for number in ids]
    content = json.dumps(objects) if name == "a.json" else "\n".join(map(json.dumps, objects))
    assert [document.id for document in read(save(name, content))] == list(map(str, ids))


def test_an_integer_of_twenty_digits_becomes_text_though_it_fits_64_bits(save):
    (document,) = read(save("a.jsonl", '{"text": "moss", "long": 18446744073709551615, "short": 7}'))
    assert document.metadata == {"long": "18446744073709551615", "short": 7}


def test_a_named_key_may_be_missing_from_some_records(save, monkeypatch):
    path = save("a.jsonl", '{"id": 1}\n{"id": 2, "title": "U"}\n{"id": 3, "Summary": "moss"}\n{"id": 4}\n')
    assert texts(path, text_column="summary") == ["", "", "moss", ""]
    with pytest.raises(InputError, match=r"no column 'story' \(found: id, title, Summary\)"):
        read(path, text_column="story")
    monkeypatch.setattr(named_fields, "LOOKAHEAD_RECORDS", 2)
    with pytest.raises(InputError, match="in its first 2 records"):
        read(path, text_column="summary")


def test_a_lone_cell_is_never_dropped_in_silence(save, caplog):
    with pytest.raises(InputError, match="line 2: the header has 2 cells, and this row has 1"):
        read(save("a.csv", "text,label\n#metoo is trending\nplain,x\n"))
    assert texts(save("a.csv", "text,label\n# part one\n#metoo is trending,x\n")) == ["#metoo is trending"]
    assert "line 2: skipped as a comment" in caplog.text


@pytest.mark.parametrize("gap", [" \n", "\t\n", "", " \nNewsgroups: sci.space\n\n"])
def test_a_post_keeps_its_body_without_a_clean_empty_line(save, gap):
    (post,) = read(save("plans/1", f"Subject: plan\n{gap}buy milk\n\nand eggs\n"))
    assert (post.title, post.text) == ("plan", "buy milk\n\nand eggs")


def test_queries_and_qrels_are_left_out_only_beside_a_corpus(save, tmp_path):
    files = [save("set/qrels/a.txt", "moss"), save("set/queries.jsonl", '{"id": 1, "text": "fern"}')]
    assert texts(tmp_path / "set") == ["moss", "fern"]
    files.append(save("set/corpus.jsonl", '{"id": 1, "text": "reed"}'))
    assert texts(tmp_path) == ["reed"]
    with tarfile.open(tmp_path / "a.tar", "w") as archive:
        for file in files:
            archive.add(file, file.relative_to(tmp_path))
    assert texts(tmp_path / "a.tar") == ["reed"]


def test_an_index_inside_its_source_is_not_read(save, run_cli, monkeypatch):
    monkeypatch.chdir(save("notes/a.txt", "moss").parent)
    for _ in range(2):
        result = run_cli("index", "idx", ".")
        assert (result.code, "skipped" in result.err) == (0, False)
    with pytest.raises(InputError, match="idx is an esir index"):
        read("idx")


@pytest.mark.parametrize(
    ("name", "content", "is_prose"),
    [
        ("package.json", '{\n "name": "x"\n}', False),
        ("tsconfig.json", "{\n // strict\n}", False),
        ("b.txt", "\0\0\1", False),
        ("b.md", "<doc>\nA prompt\n</doc>", True),
        ("b.txt", "Subject\tDate\nBudget\tMonday\nThe meeting went long.", True),
    ],
)
def test_one_odd_file_does_not_stop_a_folder(save, caplog, name, content, is_prose):
    odd = save(f"notes/{name}", content)
    assert texts(save("notes/a.txt", "moss").parent) == ["moss", content][: 1 + is_prose]
    assert name in caplog.text
    if is_prose:
        assert texts(odd) == [content]
    else:
        with pytest.raises(InputError, match=name):
            read(odd)


def test_a_format_that_is_certain_still_fails_in_a_folder(save):
    with pytest.raises(InputError, match="no <DOCNO>"):
        read(save("one/a.md", "<doc>moss</doc>").parent, format="trec")
    with pytest.raises(InputError, match=r"a\.jsonl"):
        read(save("two/a.jsonl", '{"name": "x"}').parent)


@pytest.mark.parametrize("encoding", ["cp1252", "utf-8"])
def test_text_that_leaves_ascii_only_after_the_first_block_reads(save, caplog, encoding):
    path = save("a.csv", b"text\n" + (b"moss " * 200 + b"\n") * 4200 + "“café”\n".encode(encoding))
    assert path.stat().st_size > sources.BLOCK_BYTES
    assert texts(path)[-1] == "“café”"
    assert ("read as Windows-1252" in caplog.text) == (encoding == "cp1252")


@pytest.mark.parametrize("bytes_before_the_edge", [1, 2, 3])
def test_utf8_is_recognised_when_a_block_ends_inside_its_first_character(save, bytes_before_the_edge):
    ascii_part = (b"text\n" + (b"moss " * 200 + b"\n") * 4100).ljust(sources.BLOCK_BYTES - bytes_before_the_edge, b"a")
    assert texts(save("a.csv", ascii_part + "🌱語\n".encode()))[-1].endswith("a🌱語")


def test_a_name_that_starts_with_a_tilde_is_written_and_read(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_table("~draft.csv", ["text"], [["moss"]])
    assert texts("~draft.csv") == ["moss"]


def test_a_row_of_totals_is_no_reference_and_a_pmid_may_have_grouped_digits(tmp_path, caplog):
    path = tmp_path / "refs.csv"
    path.write_text('id,title,abstract,cited,pmid\n1,Moss,It grows.,3,"22,752,652"\nTotal,,,3,\n')
    assert [it.metadata["pmid"] for it in read_references(path)] == ["22752652"]
    assert "line 3: skipped" in caplog.text


def test_a_row_of_totals_may_be_named_in_the_title_column(save, caplog):
    path = save("refs.csv", b"title,abstract,included\nTotal,A paper.,1\nTotal hip replacement,,0\nTotal,,1\n")
    assert [it.text or it.title for it in read_references(path)] == ["A paper.", "Total hip replacement"]
    assert "line 4: skipped" in caplog.text


def test_a_type_pasted_at_the_end_of_an_abstract_makes_no_empty_record(tmp_path, caplog):
    path = tmp_path / "refs.ris"
    path.write_text("TY  - JOUR\nTI  - Moss\nAB  - It grows. TY  - JOUR\nPY  - 2019\nER  - \n")
    assert [(it.title, it.metadata["year"]) for it in read_references(path)] == [("Moss", 2019)]
    assert "pasted in this abstract" in caplog.text


def test_a_repeated_name_never_takes_the_numbered_name_of_another(save):
    (row,) = read(save("a.csv", "text,note,note (2),note\nmoss,a,b,c\n"))
    assert row.metadata == {"note": "a", "note (2)": "b", "note (3)": "c"}
    entries = "".join(f"@misc{{{key}, title={{Moss}}}}\n" for key in ("ash", "ash-2", "ash"))
    assert [it.id for it in read(save("a.bib", entries))] == ["ash", "ash-2", "ash-3"]


@pytest.mark.parametrize(
    ("name", "record", "endless"),
    [
        ("a.ris", "TY  - JOUR\nTI  - Moss\nER  - \n", "TY  - JOUR\nAB  - "),
        ("a.nbib", "PMID- 1\nTI  - Moss\n\n", "PMID- 2\nAB  - "),
        ("a.enw", "%0 Book\n%T Moss\n\n", "%0 Book\n%X "),
        ("a.ciw", "PT J\nTI Moss\nER\n", "PT J\nAB "),
        ("a.trec", "<DOC>\n<DOCNO>1</DOCNO>\n</DOC>\n", "<DOC>\n"),
    ],
)
def test_a_record_that_never_ends_is_refused_and_many_short_ones_are_not(save, monkeypatch, name, record, endless):
    monkeypatch.setattr(decoding, "RECORD_CHARACTERS", 200)
    for module in (sources, decoding):
        monkeypatch.setattr(module, "BLOCK_BYTES", 64)
    assert len(list(read(save(name, record * 100)))) == 100
    with pytest.raises(InputError, match="line 301: the record is longer than the limit of 200"):
        list(read(save(name, record * 100 + endless + "wet stone\n" * 100)))
