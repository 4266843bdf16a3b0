"""Time and memory of each reader at two sizes, and what cutting signatures costs the bodies of real posts.

Run as `python -m benchmarks.formats [--sizes 2000 200000] [--only csv ris] [--signatures]`.
"""

import argparse
import json
import re
import subprocess
import sys
import tarfile
import tempfile
from io import BytesIO
from pathlib import Path

from benchmarks.harness import markdown, unpacked
from esir.formats import write_table
from esir.formats.newsgroups import without_signature

TEXT = "Moss grows on wet stone, and ponds freeze in the winter. " * 9
# A file's name, its reader, its header, and a record.
LAYOUTS = {
    "jsonl": ("read", "", lambda n: json.dumps({"id": n, "title": f"Moss {n}", "text": TEXT}) + "\n"),
    "csv": ("read_references", "id,title,abstract,year\n", lambda n: f'{n},Moss {n},"{TEXT}",2019\n'),
    "ris": ("read", "", lambda n: f"TY  - JOUR\nTI  - Moss {n}\nAU  - Ash, B.\nPY  - 2019\nAB  - {TEXT}\nER  - \n"),
    "nbib": ("read", "", lambda n: f"PMID- {n}\nTI  - Moss {n}\nFAU - Ash, B\nDP  - 2019\nAB  - {TEXT}\n\n"),
    "bib": ("read", "", lambda n: f"@article{{k{n}, title={{Moss {n}}}, author={{Ash, B.}}, abstract={{{TEXT}}}}}\n"),
    "enw": ("read", "", lambda n: f"%0 Journal Article\n%T Moss {n}\n%A Ash, B.\n%D 2019\n%X {TEXT}\n\n"),
    "ciw": ("read", "", lambda n: f"PT J\nAU Ash, B\nTI Moss {n}\nAB {TEXT}\nPY 2019\nER\n\n"),
    "trec": ("read", "", lambda n: f"<DOC>\n<DOCNO>{n}</DOCNO>\n<HEAD>Moss</HEAD>\n<TEXT>\n{TEXT}\n</TEXT>\n</DOC>\n"),
    "topics": ("read_topics", "id\tquery\n", lambda n: f"{n}\tmoss {n}\n"),
    "qrels": ("read_qrels", "", lambda n: f"{n // 1000} 0 d{n} 1\n"),
    "run": ("read_run", "", lambda n: f"{n // 1000} Q0 d{n} 1 {n} name\n"),
}
KINDS = ["tar.gz", "folder", "xlsx", *LAYOUTS]
# A process of its own gives each reader its own peak. tracemalloc would miss what calamine holds.
MEASURE = """
import re, sys, time, esir.formats
start = time.process_time()
for _ in getattr(esir.formats, sys.argv[1])(sys.argv[2]):
    pass
print(time.process_time() - start, re.search(r"VmHWM:\\s*(\\d+)", open("/proc/self/status").read())[1])
"""


def write(kind: str, path: Path, size: int) -> str:
    """Write `size` records, and give the name of their reader."""
    post = f"From: ann@example.org\nSubject: Moss\n\n{TEXT}\n-- \nAnn\n".encode()
    if kind == "tar.gz":
        with tarfile.open(path, "w:gz", compresslevel=1) as archive:
            for number in range(size):
                member = tarfile.TarInfo(f"group/{number}")
                member.size = len(post)
                archive.addfile(member, BytesIO(post))
    elif kind == "folder":
        for number in range(size):
            (path / f"group{number // 1000}").mkdir(parents=True, exist_ok=True)
            (path / f"group{number // 1000}" / str(number)).write_bytes(post)
    elif kind == "xlsx":
        write_table(path, ["id", "title", "text"], ([n, f"Moss {n}", f"{TEXT}{n}"] for n in range(size)))
    else:
        reader, header, record = LAYOUTS[kind]
        with path.open("w") as file:
            file.write(header)
            file.writelines(map(record, range(size)))
        return reader
    return "read"


def scaling(kinds: list[str], sizes: list[int]) -> str:
    """CPU seconds and peak memory of a process that reads each kind of file."""
    rows = []
    for kind in kinds:
        row = [kind]
        for size in sizes:
            with tempfile.TemporaryDirectory() as folder:
                path = Path(folder) / f"records.{kind}"
                command = [sys.executable, "-c", MEASURE, write(kind, path, size), str(path)]
                seconds, kilobytes = subprocess.check_output(command).split()
            row += [f"{float(seconds):.2f}", f"{int(kilobytes) / 1024:.0f}"]
        rows.append(row)
    return markdown(["Format", *(f"{size:,}: {unit}" for size in sizes for unit in ("s", "MB"))], rows)


def signatures() -> str:
    """How much of each post's body goes with its signature, beside scikit-learn's footer stripper."""
    from sklearn.datasets._twenty_newsgroups import strip_newsgroup_footer

    bodies = [path.read_text("latin-1").partition("\n\n")[2] for path in unpacked("20_newsgroups").glob("*/*")]
    sizes = [len(re.findall(r"\w+", body)) for body in bodies]
    rows = []
    for name, strip in {"esir": without_signature, "scikit-learn": strip_newsgroup_footer}.items():
        cuts = [(size, size - len(re.findall(r"\w+", strip(body)))) for size, body in zip(sizes, bodies, strict=True)]
        rows.append(
            [
                name,
                sum(cut > 0 for _, cut in cuts),
                sum(cut > size / 2 for size, cut in cuts),
                sum(cut > 150 for _, cut in cuts),
                f"{sum(cut for _, cut in cuts) / sum(sizes):.1%}",
            ]
        )
    return markdown(["Stripper", "Posts cut", "Lose over half", "Lose over 150 words", "Words cut"], rows)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sizes", type=int, nargs="+", default=[2_000, 200_000])
    parser.add_argument("--only", nargs="+", choices=KINDS, default=KINDS)
    parser.add_argument("--signatures", action="store_true")
    arguments = parser.parse_args()
    print(signatures() if arguments.signatures else scaling(arguments.only, arguments.sizes))
