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


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    targets = re.findall(r"\]\((?!https?:)([^)#]+)", page.read_text(encoding="utf-8"))
    assert [target for target in targets if not (page.parent / target).exists()] == []


def test_the_readme_lists_every_page():
    readme = PAGES[0].read_text(encoding="utf-8")
    assert [page.name for page in PAGES[1:] if f"docs/{page.name}" not in readme] == []
