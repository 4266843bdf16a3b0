from collections import Counter

import pytest

from esir.formats import read
from esir.formats.newsgroups import without_signature
from esir.records import Document

POST = "From: ann@example.org\nNewsgroups: sci.space\nSubject: Café\n  in orbit\nXref: 7\n\nTea floats.\n-- \nAnn\n"
BODY = "The pump failed on the second day.\nWe replaced the seal, and it has run well since then, with no leak at all."


@pytest.mark.parametrize("content", [POST.encode(), POST.encode("latin-1"), POST.replace("\n", "\r\n").encode()])
def test_a_post_keeps_only_its_subject_and_body(save, content):
    post = save("news/sci.space/7", content)
    expected = [Document("sci.space/7", "Tea floats.", "Café in orbit", {"label": "sci.space"})]
    for source in (post, post.parent, post.parent.parent):
        assert list(read(source)) == expected


def test_the_format_option_reads_posts_with_other_names(save):
    (post,) = read(save("sci.space/7.txt", POST).parent, format="newsgroups")
    assert (post.id, post.text) == ("sci.space/7.txt", "Tea floats.")


@pytest.mark.parametrize(
    "signature",
    ["\n-- \nAnn\nExample College", "\n--\nAnn\n--\nAnn again", "\n\n==========\nann@example.org\n=========="],
)
def test_a_signature_is_cut(signature):
    assert without_signature(BODY + signature) == BODY


@pytest.mark.parametrize(
    "body",
    [
        BODY + "\n\nA last paragraph is still the body.",
        BODY + "\n\n----------\nPart two, under a rule.",
        BODY + "\n--\n" + "a long list\n" * 30 + "ends",
        BODY + "\n--\n> a quoted question\nand its answer",
        "--\nDoes anyone sell this pump?",
    ],
)
def test_what_only_resembles_a_signature_stays(body):
    assert without_signature(body) == body


def test_a_moderators_comment_outlives_the_signature():
    assert without_signature(f"{BODY}\n-- \nAnn\n\n[Seals wear out.]\n") == f"{BODY}\n\n[Seals wear out.]"


def test_all_real_posts_load_and_keep_their_bodies(data):
    import tarfile

    posts = {post.id: post for post in read(data / "20_newsgroups.tar.gz")}
    assert len(posts) == 19_997
    assert sorted(Counter(post.metadata["label"] for post in posts.values()).values()) == [997] + [1000] * 19
    assert posts["sci.space/60154"].title == "Orbit data - help needed"
    assert not any("cantaloupe.srv.cs.cmu.edu!" in post.text[:80] for post in posts.values())
    cuts = []
    with tarfile.open(data / "20_newsgroups.tar.gz") as archive:
        for member in archive:
            if member.isfile():
                words = len(archive.extractfile(member).read().partition(b"\n\n")[2].split())
                cuts.append((words, words - len(posts[member.name.partition("/")[2]].text.split())))
    assert sum(cut > 0 for _, cut in cuts) > 7_000
    assert sum(cut > words / 2 and cut > 100 for words, cut in cuts) < 15
