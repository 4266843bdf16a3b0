import csv

import pytest

from esir import Screening


@pytest.fixture
def screening(tmp_path):
    with Screening.open(tmp_path / "review", query="green roofs and stormwater runoff") as screening:
        yield screening


@pytest.fixture
def file(tmp_path):
    """Writes rows, each a dict or a title, as a CSV file."""

    def write(name, *rows):
        rows = [{"title": row} if isinstance(row, str) else row for row in rows]
        path = tmp_path / name
        path.parent.mkdir(exist_ok=True)
        with path.open("w", encoding="utf-8", newline="") as out:
            writer = csv.DictWriter(out, list(dict.fromkeys(name for row in rows for name in row)))
            writer.writeheader()
            writer.writerows(rows)
        return path

    return write


@pytest.fixture
def table():
    def read(path):
        with path.open(encoding="utf-8-sig", newline="") as source:
            return list(csv.DictReader(source))

    return read
