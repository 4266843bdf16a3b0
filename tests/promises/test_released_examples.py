"""The examples of the released manual run on today's code, unchanged."""

import pytest

from tests import test_docs
from tests.test_docs import on_a_server  # noqa: F401

TOPICS = (
    "analyzers attach cluster commands connecting dense evaluation feedback files privacy probing screening searching "
    "strategies"
)
PAGES = ["README.md", *(f"docs/{topic}.md" for topic in TOPICS.split())]


def test_every_page_with_an_example_is_listed(release):
    pages = [release / "README.md", *sorted(release.glob("docs/*.md"))]
    assert [page for page in pages if test_docs.examples(page)] == [release / name for name in PAGES]


@pytest.mark.parametrize("name", PAGES)
def test_released_examples_run(name, release, tmp_path, monkeypatch, run_cli, sample_posts, request):
    monkeypatch.setattr(test_docs, "ROOT", release)
    rewrite = request.getfixturevalue("on_a_server")
    test_docs.test_examples_run(release / name, tmp_path, monkeypatch, run_cli, sample_posts, rewrite)
