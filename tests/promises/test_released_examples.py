"""The examples of the released manual run on today's code, but for the breaks that the changelog names."""

import pytest

from tests import test_docs
from tests.test_docs import on_a_server  # noqa: F401

TOPICS = (
    "analyzers attach cluster commands connecting dense evaluation feedback files privacy probing screening searching "
    "strategies"
)
PAGES = ["README.md", *(f"docs/{topic}.md" for topic in TOPICS.split())]

# A page's excused examples, each as (its break in the changelog, the old text, the text after the upgrade step).
EXCUSED = {}


def test_every_page_with_an_example_is_listed(release):
    pages = [release / "README.md", *sorted(release.glob("docs/*.md"))]
    assert [page for page in pages if test_docs.examples(page)] == [release / name for name in PAGES]


@pytest.mark.parametrize("name", PAGES)
def test_released_examples_run(name, release, tmp_path_factory, tmp_path, monkeypatch, run_cli, sample_posts, request):
    text = (release / name).read_text(encoding="utf-8")
    for _, old, new in EXCUSED.get(name, ()):
        assert old in text
        text = text.replace(old, new)
    page = tmp_path_factory.mktemp("page") / (release / name).name
    page.write_text(text, encoding="utf-8")
    monkeypatch.setattr(test_docs, "ROOT", release)
    rewrite = request.getfixturevalue("on_a_server")
    test_docs.test_examples_run(page, tmp_path, monkeypatch, run_cli, sample_posts, rewrite)
