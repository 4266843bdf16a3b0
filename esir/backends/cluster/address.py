"""From a URL and the environment to a server's address and credentials. No message here repeats the URL as typed."""

import os
from base64 import b64encode
from dataclasses import dataclass, field
from ipaddress import ip_address
from urllib.parse import SplitResult, unquote, urlsplit

from esir.errors import InputError

_EXAMPLE = "such as http://localhost:9200/news"


@dataclass(frozen=True, slots=True)
class Address:
    """Where a server is, and how to be let in."""

    scheme: str
    host: str
    port: int | None
    prefix: str
    authorization: str | None = field(default=None, repr=False)
    secrets: tuple[str, ...] = field(default=(), repr=False)
    """Every spelling of the credential, so that a server's echo of it can be struck out."""

    @property
    def url(self) -> str:
        """The server's URL, with no credential in it."""
        host = f"[{self.host}]" if ":" in self.host else self.host
        return f"{self.scheme}://{host}{f':{self.port}' if self.port else ''}{self.prefix}"


def server_address(url: str) -> Address:
    """The address in a URL that names a server. Its whole path is a prefix."""
    parts = _split(url)
    return _address(parts, parts.path.rstrip("/"))


def index_address(location: str) -> tuple[Address, str]:
    """The address and the index's name, in a URL that ends in that name."""
    parts = _split(location)
    prefix, _, last = parts.path.rstrip("/").rpartition("/")
    address, name = _address(parts, prefix), unquote(last)
    if name in ("", ".", ".."):
        raise InputError(f"the URL must end in the name of an index, such as {address.url}/news.")
    return address, name


def _split(url: str) -> SplitResult:
    try:
        parts = urlsplit(url.strip())
        if "@" in parts.path + parts.query + parts.fragment:
            raise InputError(
                "the URL has an @ after a /, ? or #. Percent-encode those in a password (or the @ in an index's name), "
                "or set ESIR_USERNAME and ESIR_PASSWORD."
            )
        usable = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
    except InputError:
        raise
    except ValueError:  # its text may quote the password
        usable = False
    if not usable:
        raise InputError(f"the URL needs http:// or https://, a host, and a port from 1 to 65535 if any, {_EXAMPLE}.")
    if parts.query or parts.fragment:
        raise InputError(f"the URL must end in the name of an index, with no ? or # part, {_EXAMPLE}.")
    return parts


def _address(parts: SplitResult, prefix: str) -> Address:
    host = parts.hostname or ""
    authorization, secrets = _credentials(parts)
    exposed = authorization and parts.scheme == "http" and not is_loopback(host)
    if exposed and os.environ.get("ESIR_ALLOW_HTTP") != "1":
        raise InputError(
            f"credentials would travel to {host} unencrypted. Use https://, or set ESIR_ALLOW_HTTP=1 on a network "
            "that you trust."
        )
    return Address(parts.scheme, host, parts.port, prefix, authorization, secrets)


def _credentials(parts: SplitResult) -> tuple[str | None, tuple[str, ...]]:
    """The Authorization header and its secrets. A user in the URL comes before the environment."""
    key, user, password = (os.environ.get(f"ESIR_{name}", "") for name in ("API_KEY", "USERNAME", "PASSWORD"))
    if parts.username or parts.password:
        key, user = "", unquote(parts.username or "") or user
        password = unquote(parts.password or "") or password
    if key and (user or password):
        raise InputError("both ESIR_API_KEY and ESIR_USERNAME or ESIR_PASSWORD are set. Keep the key or the user.")
    if key := key.strip():
        if not (key.isascii() and key.isprintable()):
            raise InputError("ESIR_API_KEY holds a character that no API key has. Copy the key's `encoded` form again.")
        # Elasticsearch shows a key both encoded and as its two parts, id:api_key.
        token = _base64(key) if ":" in key else key
        return f"ApiKey {token}", (token, key, key.rpartition(":")[2])
    if not (user or password):
        return None, ()
    if not (user and password):
        given, missing = ("a user", "ESIR_PASSWORD") if user else ("a password", "ESIR_USERNAME")
        raise InputError(f"{given} is given, but {missing} is not set.")
    token = _base64(f"{user}:{password}")
    return f"Basic {token}", (token, password)


def _base64(text: str) -> str:
    return b64encode(text.encode(errors="surrogateescape")).decode()


def is_loopback(host: str) -> bool:
    """Whether a name or an IP address means this machine alone."""
    try:
        return ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"
