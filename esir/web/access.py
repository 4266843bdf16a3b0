"""Who may use the page: the names that it answers to, and the token that it demands."""

import secrets
import socket
from collections.abc import Sequence
from dataclasses import dataclass, field
from ipaddress import ip_address
from urllib.parse import urlsplit

from esir.errors import InputError

SHORTEST_TOKEN = 16


@dataclass(frozen=True, slots=True)
class Access:
    """The rules of one running server. `link` opens the page, and carries the token if esir made it up."""

    link: str = field(repr=False)
    names: frozenset[str]
    shared: bool
    """Whether other machines can reach the page."""
    token: str = field(repr=False)
    """Demanded on loopback too, which every account on the machine can reach."""

    @classmethod
    def of(cls, host: str, address: str, port: int, allow_hosts: Sequence[str], chosen_token: str | None) -> "Access":
        """The rules for a server that was asked to listen on `host`, and is bound to `address`."""
        if chosen_token and len(chosen_token) < SHORTEST_TOKEN:
            raise InputError(f"ESIR_WEB_TOKEN is too easy to guess. Give it {SHORTEST_TOKEN} characters or more.")
        bound = ip_address(address)
        extra = [allow_hosts] if isinstance(allow_hosts, str) else list(allow_hosts)
        if bad := [name for name in extra if not _name_in(name)]:
            raise InputError(f"--allow-host takes a name such as reviews.example.org, not {bad[0]!r}.")
        # A further name means a proxy or tunnel, through which even a loopback address is open to others.
        shared = not bound.is_loopback or bool(extra)
        machine = socket.gethostname()
        names = ["localhost", host, *extra, *([machine, f"{machine}.local"] if shared else [])]
        token = chosen_token or secrets.token_urlsafe(24)
        shown = machine if bound.is_unspecified else f"[{address}]" if ":" in host else host
        link = f"http://{shown}:{port}/" + ("" if chosen_token else f"?token={token}")
        return cls(link, frozenset(filter(None, map(_name_in, names))), shared, token)

    def answers_to(self, host_header: str) -> bool:
        """Whether a Host header names this server. A stranger's name that resolves to us is DNS rebinding."""
        name = _name_in(host_header)
        try:
            return ip_address(name).is_loopback or self.shared
        except ValueError:
            return name in self.names

    def admits(self, token: str) -> bool:
        """Whether a visitor with this token may come in."""
        return secrets.compare_digest(_bytes(token), _bytes(self.token))

    def announcement(self) -> str:
        """What to tell the person who started the server."""
        lines = [f"The page is at {self.link} (Ctrl-C stops it)."]
        if self.token not in self.link:
            lines.append("It asks for the token in ESIR_WEB_TOKEN.")
        if self.shared:
            lines.append("Whoever has the token can read this index and change its reviews. Traffic is not encrypted.")
        return "\n".join(lines)


def _name_in(host: str) -> str:
    """The lower-case name or address in `host[:port]`, or nothing when that is not its form."""
    try:
        parts = urlsplit(f"//{host}")
    except ValueError:
        return ""
    return (parts.hostname or "") if parts.netloc == host and "@" not in host else ""


def _bytes(text: str) -> bytes:
    return text.encode(errors="backslashreplace")
