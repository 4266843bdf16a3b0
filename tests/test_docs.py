"""Every example in the manual runs, and every link in it leads somewhere."""

import re
import shlex
import shutil
from contextlib import suppress
from pathlib import Path
from uuid import uuid4

import pytest

import esir
from esir.evaluation import sample

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
EXAMPLE = re.compile(r"^```(python|console)\n(.*?)^```", re.MULTILINE | re.DOTALL)
SERVER = "http://localhost:9200"


def examples(page):
    return EXAMPLE.findall(page.read_text(encoding="utf-8"))


@pytest.fixture
def on_a_server(request, sample_posts):
    """Points an example at a real server, with index names that no other test has."""
    suffix, made = uuid4().hex, {}

    def rewrite(code):
        if SERVER not in code:
            return code
        url = next(iter(request.getfixturevalue("servers").values())).url
        if not made:
            made["news"] = f"{url}/news-{suffix}"
            esir.create(made["news"]).add(sample_posts)
        made.update({name: f"{url}/{name}-{suffix}" for name in re.findall(rf"{SERVER}/(\w+)", code)})
        return re.sub(rf'((?:{SERVER}/|index=")\w+)', rf"\1-{suffix}", code).replace(SERVER, url)

    yield rewrite
    for location in made.values():
        with suppress(esir.EsirError):
            esir.open(location).drop()


@pytest.mark.parametrize("page", [page for page in PAGES if examples(page)], ids=lambda page: page.name)
def test_examples_run(page, tmp_path, monkeypatch, run_cli, sample_posts, on_a_server):
    monkeypatch.chdir(tmp_path)
    shutil.copytree(ROOT / "docs" / "examples", ".", dirs_exist_ok=True)
    shutil.copytree(sample.POSTS, "posts")
    shutil.copy(sample.TOPICS, "topics.tsv")
    esir.create("news").add(sample_posts)
    names = {}
    for language, code in examples(page):
        if language == "python":
            exec(compile(on_a_server(code), page.name, "exec"), names)
            continue
        for command, shown in re.findall(r"^\$ (.*)\n((?:(?!\$ ).*\n)*)", code.replace("\\\n", ""), re.MULTILINE):
            program, *arguments = shlex.split(on_a_server(command), comments=True)
            assert program == "esir", command
            ran = run_cli(*arguments)
            assert ran.code == (2 if shown.startswith("error:") else 0), f"{command}\n{ran.err}"
            for line in shown.splitlines():
                assert " ".join(line.removesuffix("...").split()) in " ".join((ran.out + ran.err).split()), command


def anchors(page):
    headings = re.findall(r"^#+ (.*)", page.read_text(encoding="utf-8"), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", [*PAGES, ROOT / "CHANGELOG.md"], ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    def leads_somewhere(link):
        name, _, anchor = link.partition("#")
        target = page.parent / (name or page.name)
        return target.exists() and (not anchor or anchor in anchors(target))

    links = re.findall(r"\]\((?!https?:)([^)]+)\)", re.sub(r"(?s)```.*?```", "", page.read_text(encoding="utf-8")))
    assert [link for link in links if not leads_somewhere(link)] == []


def test_the_readme_lists_every_page():
    readme = PAGES[0].read_text(encoding="utf-8")
    assert [page.name for page in PAGES[1:] if f"docs/{page.name}" not in readme] == []
