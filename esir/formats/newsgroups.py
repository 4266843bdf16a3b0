"""Usenet posts, one a file, in a folder for each group."""

import re

from esir.records import Document

SIGNATURE_LINES = 20  # after the conventional "-- "
SIGNATURE_WORDS = 100
BOXED_LINES = 10  # after a mere rule, which also separates the sections of a body

_HEADER = re.compile(r"(?:From .*\n)?(?:[!-9;-~]+:.*\n(?:[ \t].*\n)*)*?(?:Subject|Newsgroups):", re.IGNORECASE)
_SUBJECT = re.compile(r"\n(?i:subject):(.*(?:\n[ \t].*)*)")
_NO_FIELD = re.compile(r"\n(?![!-9;-~]++:|[ \t]++\S)")
_SERVER_FIELD = re.compile(r"\n(?:Lines: \d+$|Message-ID: <|Newsgroups: |Path: )", re.MULTILINE)
_DELIMITER = re.compile(r"\n-- *(?=\n)")
_RULE = re.compile(r"\n[ \t]*\n[ \t]*(?:-{2,3}[ \t]*(?=\n)|[-=*_~#+/\\.]{8})")
_QUOTE = re.compile(r"\n(?:\|?> ?\w|In article )")
_ADDRESS = re.compile(r"@[\w-]+\.\w")
_WORD = re.compile(r"[A-Za-z]{2,}")


def is_post(path: str, head: str) -> bool:
    """Whether a file is named by a number and starts with a mail header."""
    return path.rpartition("/")[2].isdigit() and bool(_HEADER.match(head))


def parse_post(path: str, content: str) -> Document:
    """The body without its signature. Of the header only the subject stays, since other lines name the group."""
    group, number = path.split("/")[-2:]
    header, _, body = content.partition("\n\n") if _HEADER.match(content) else ("", "", content)
    # A line of spaces, or of text, ends the header too, unless a news server went on writing fields below it.
    if (end := _NO_FIELD.search(header)) and not _SERVER_FIELD.search(header, end.start()):
        header, body = content[: end.start()], content[end.end() :]
    subject = _SUBJECT.search("\n" + header)
    title = " ".join(subject[1].split()) if subject else ""
    return Document(f"{group}/{number}", without_signature(body), title, {"label": group})


def without_signature(body: str) -> str:
    """Cut a short block at the end that is set off as a signature. In doubt, the text stays."""
    body, comment = f"\n{body.rstrip()}\n", ""
    # A moderator's comment, in square brackets, comes after the signature.
    if body.endswith("]\n") and (start := body.rfind("\n\n[")) >= 0:
        body, comment = body[:start].rstrip() + "\n", body[start:]
    return (body[: _signature_start(body)].rstrip() + comment).strip()


def _signature_start(body: str) -> int | None:
    for mark in _DELIMITER.finditer(body, max(0, len(body) - 100 * SIGNATURE_LINES)):
        if _is_short_ending(body, mark.end(), SIGNATURE_LINES):
            # Some people type their message below the delimiter that their newsreader supplied.
            is_first = not body[: mark.start()].strip()
            if not is_first or _ADDRESS.search(body[mark.end() :].strip().partition("\n\n")[0]):
                return mark.start()
    for mark in _RULE.finditer(body, max(len(body) // 2, len(body) - 85 * BOXED_LINES)):
        if _is_short_ending(body, mark.end(), BOXED_LINES) and _ADDRESS.search(body, mark.end()):
            return mark.start()
    return None


def _is_short_ending(body: str, start: int, lines: int) -> bool:
    if body.count("\n", start + 1) > lines or _QUOTE.search(body, start):
        return False
    return len(body) - start < 4 * SIGNATURE_WORDS or len(_WORD.findall(body, start)) <= SIGNATURE_WORDS
