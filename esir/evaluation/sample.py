"""The bundled sample: model-written posts in the layout of 20 Newsgroups, and topics for them."""

from pathlib import Path

_DATA = Path(__file__).with_name("data")

POSTS = _DATA / "posts"
TOPICS = _DATA / "topics.tsv"
EXAMPLE_TOPIC = "s1"
