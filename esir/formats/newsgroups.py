"""Usenet posts, one a file, in a folder for each group."""

import re

from esir.records import Document

SIGNATURE_LINES = 20  # after the conventional "-- "
BOXED_LINES = 10  # after a mere rule, which also parts the sections of a body

_HEADER = re.compile(r"(?:[!-9;-~]+:.*\n(?:[ \t].*\n)*)*?(?:Subject|Newsgroups):", re.IGNORECASE)
_SUBJECT = re.compile(r"\n(?i:subject):(.*(?:\n[ \t].*)*)")
_DELIMITER = re.compile(r"\n-- *(?=\n)")
_RULE = re.compile(r"\n[ \t]*\n[ \t]*(?:-{2,3}[ \t]*(?=\n)|[-=*_~#+/\\.]{8})")
_QUOTE = re.compile(r"\n(?:\|?> ?\w|In article )")
_ADDRESS = re.compile(r"\w@[\w-]+\.\w")


def is_post(path: str, head: str) -> bool:
    """Whether a file is named by a number and starts with a mail header."""
    return path.rpartition("/")[2].isdigit() and bool(_HEADER.match(head))


def parse_post(path: str, content: str) -> Document:
    """The body without its signature. Of the header only the subject stays, since other lines name the group."""
    group, number = path.split("/")[-2:]
    header, _, body = content.partition("\n\n") if _HEADER.match(content) else ("", "", content)
    subject = _SUBJECT.search("\n" + header)
    title = " ".join(subject[1].split()) if subject else ""
    return Document(f"{group}/{number}", without_signature(body), title, {"label": group})


def without_signature(body: str) -> str:
    """Cut a short block at the end that is set off as a signature. In doubt, the text stays."""
    body = f"\n{body.rstrip()}\n"
    for mark in _DELIMITER.finditer(body, max(0, len(body) - 100 * SIGNATURE_LINES)):
        if _is_short_ending(body, mark.end(), SIGNATURE_LINES):
            return body[: mark.start()].strip()
    for mark in _RULE.finditer(body, max(len(body) // 2, len(body) - 85 * BOXED_LINES)):
        if _is_short_ending(body, mark.end(), BOXED_LINES) and _ADDRESS.search(body, mark.end()):
            return body[: mark.start()].strip()
    return body.strip()


def _is_short_ending(body: str, start: int, lines: int) -> bool:
    return body.count("\n", start + 1) <= lines and not _QUOTE.search(body, start)
