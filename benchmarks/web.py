"""The web page in real Chromium: key press to next record, and several people on one server.

python -m benchmarks.web [--part keys|people] [--records 6000,100000] [--presses 200] [--people 8] [--seconds 20]
"""

import argparse
import csv
import random
import re
import subprocess
import sys
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import urllib3

import esir
from benchmarks.harness import markdown, unpacked
from scripts.browser import chromium

QUERY = "software fault prediction metrics"
# From the key's own time stamp until the frame after the one that drew the next record.
_STOPWATCH = """() => {
  const record = document.querySelector(".record");
  addEventListener("keydown", ({ timeStamp }) => {
    window.lap = new Promise((resolve) => new MutationObserver((_, observer) => {
      observer.disconnect();
      requestAnimationFrame(() => setTimeout(() => resolve([record.dataset.id, performance.now() - timeStamp])));
    }).observe(record, { attributeFilter: ["data-id"] }));
  }, { capture: true });
}"""


@dataclass(frozen=True)
class Running:
    """An `esir serve` process."""

    process: subprocess.Popen[str]
    url: str


@contextmanager
def running(*arguments: object) -> Iterator[Running]:
    """Run an esir command that serves the page, until the block ends."""
    command = [sys.executable, "-c", "from esir.cli import main; main()", *map(str, arguments)]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
        try:
            said = ""
            while not (link := re.search(r"The page is at (\S+)", said)):
                if not (line := process.stderr.readline()):
                    raise RuntimeError(f"the server did not start:\n{said}")
                said += line
            yield Running(process, link[1])
        finally:
            process.kill()


def build(folder: Path, size: int) -> set[str]:
    """Index Radjenovic's 6,000 records, and return the included ids.

    Beyond 6,000, each further record joins a title and two half abstracts that were excluded from some review.
    """
    reviews = {}
    for path in sorted(unpacked("screening").rglob("*.csv")):
        with path.open(encoding="utf-8", newline="") as file:
            reviews[path.stem] = list(csv.DictReader(file))
    real = reviews["Radjenovic"][:size]
    others = [row for rows in reviews.values() for row in rows if row["included"] == "0"]
    draw = random.Random(0)

    def documents() -> Iterator[esir.Document]:
        for n, row in enumerate(real):
            yield esir.Document(f"r{n}", row["abstract"], row["title"], {"year": row["year"]})
        for n in range(len(real), size):
            first, second, third = draw.sample(others, 3)
            head, tail = second["abstract"], third["abstract"]
            text = f"{head[: len(head) // 2]} {tail[len(tail) // 2 :]}"
            yield esir.Document(f"r{n}", text, first["title"], {"year": first["year"]})

    with esir.create(folder) as index:
        index.add(documents())
        index.review(QUERY, name="keys", strategy="cal")
        index.review(QUERY, name="team", strategy="cal")
    return {f"r{n}" for n, row in enumerate(real) if row["included"] == "1"}


def key_presses(folder: Path, included: set[str], presses: int) -> list[str]:
    """Screen by keyboard with the true labels, and time each press in the page."""
    with running("serve", folder, "--port", 0, "--review", "keys") as server, chromium() as browser:
        page = browser.new_page()
        start = time.perf_counter()
        page.goto(server.url)
        id = page.locator(".record[data-id]").get_attribute("data-id", timeout=600_000)
        opening = time.perf_counter() - start
        page.evaluate(_STOPWATCH)
        laps = []
        for _ in range(presses):
            page.wait_for_timeout(150)  # a reader far quicker than any person
            page.keyboard.press("i" if id in included else "e")
            id, milliseconds = page.evaluate("window.lap")
            laps.append(milliseconds)
    with esir.open(folder) as index:
        saved = len(index.review(name="keys").marks())
    return [f"{opening:.1f} s", *(f"{ms:.0f} ms" for ms in np.percentile(laps, [50, 95, 100])), f"{saved} of {presses}"]


class Person:
    """Sends what the page sends, with no pause for reading."""

    def __init__(self, url: str, number: int, included: set[str]) -> None:
        self.url, _, token = url.partition("?token=")
        self.name, self.included = f"person {number}", included
        self.http = urllib3.PoolManager(headers={"Esir-Token": token}, retries=False, timeout=120)
        self.times: list[float] = []
        self.failures: list[str] = []
        self.decided: list[str] = []

    def ask(self, route: str, body: dict | None = None, **fields: object) -> dict:
        start = time.perf_counter()
        try:
            answer = self.http.request(
                "POST" if body else "GET", f"{self.url}api/{route}", json=body, fields=fields or None
            )
        finally:
            self.times.append(time.perf_counter() - start)
        if answer.status != 200:
            raise urllib3.exceptions.HTTPError(f"{route}: {answer.status} {answer.data[:200]!r}")
        return answer.json()

    def verdict(self, id: str) -> dict[str, str]:
        return {"id": id, "verdict": "relevant" if id in self.included else "nonrelevant"}

    def screen(self) -> None:
        seat = {"review": "team", "seat": self.name}
        record = self.ask("screening", **seat)["record"]
        for _ in range(5):
            answer = self.ask("screening/decide", {**seat, **self.verdict(record["id"])})
            self.decided.append(record["id"])
            self.ask("screening/status", review="team", recall=0.95)
            record = answer["record"]

    def give_feedback(self) -> None:
        start = {"text": f"{QUERY} {self.name} {len(self.times)}", "user": self.name}
        found = self.ask("search", {**start, "record": True})
        review = {"review": start["text"], "user": self.name}
        self.ask("explain", {**start, "query": found["query"], "id": found["hits"][0]["id"]})
        for hit in found["hits"][:4]:
            self.ask("document", {"id": hit["id"]})
            self.ask("marks", {**review, **self.verdict(hit["id"]), "start": start})
        self.ask("feedback/next", {**review, "round": 0})
        self.ask("feedback/words", **review)
        self.ask("feedback/map", **review)

    def work(self, screening: bool, until: float) -> None:
        while time.monotonic() < until:
            try:
                self.screen() if screening else self.give_feedback()
            except urllib3.exceptions.HTTPError as error:
                self.failures.append(str(error))


def several_people(folder: Path, included: set[str], count: int, seconds: float) -> list[object]:
    """Half screen one review together, and half search and give feedback, on a server that has just started."""
    with running("serve", folder, "--port", 0) as server, ThreadPoolExecutor(count) as pool:
        people, until = [Person(server.url, n, included) for n in range(count)], time.monotonic() + seconds
        list(pool.map(lambda n: people[n].work(n % 2 == 0, until), range(count)))
    times = [1000 * took for person in people for took in person.times]
    failures = [failure for person in people for failure in person.failures]
    decided = [id for person in people for id in person.decided]
    with esir.open(folder) as index:
        saved = {mark.id for mark in index.review(name="team").marks()}
    for failure in failures[:5]:
        print(failure, file=sys.stderr)
    waits = (f"{ms:.0f} ms" for ms in np.percentile(times, [50, 95]))
    lost, twice = len(set(decided) - saved), len(decided) - len(set(decided))
    return [count, len(times), len(failures), *waits, len(decided), lost, twice]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--part", choices=["keys", "people"])
    parser.add_argument("--records", default="6000,100000", help="sizes; the people work on the first")
    parser.add_argument("--presses", type=int, default=200)
    parser.add_argument("--people", type=int, default=8)
    parser.add_argument("--seconds", type=float, default=20)
    options = parser.parse_args()
    sizes = [int(size) for size in options.records.split(",")]
    keys, people = [], []
    for size in sizes[:1] if options.part == "people" else sizes:
        with TemporaryDirectory() as scratch:
            folder = Path(scratch) / "records"
            included = build(folder, size)
            if options.part != "people":
                keys.append([f"{size:,}", *key_presses(folder, included, options.presses)])
            if options.part != "keys" and not people:
                people.append(several_people(folder, included, options.people, options.seconds))
    if keys:
        header = ["Records", "First record", "Key to next record, median", "95th percentile", "Slowest", "Saved"]
        print(markdown(header, keys), end="\n\n")
    if people:
        header = ["People", "Requests", "Failed", "Median", "95th percentile", "Decisions", "Lost", "Screened twice"]
        print(markdown(header, people))


if __name__ == "__main__":
    main()
