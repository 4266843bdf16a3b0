"""OpenSearch with its real security plugin, and the roles that docs/connecting.md gives."""

from base64 import b64encode
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from uuid import uuid4

import trustme
from cryptography.hazmat.primitives import serialization

from esir.backends.cluster.connection import Connection
from scripts.servers import Node

_API = "/_plugins/_security/api"
_SETTINGS = {
    "disabled": False,
    "allow_default_init_securityindex": True,
    "restapi.roles_enabled": ["all_access"],
    "password.hashing.bcrypt.rounds": 4,
    "ssl.transport.pemcert_filepath": "node.pem",
    "ssl.transport.pemkey_filepath": "node-key.pem",
    "ssl.transport.pemtrustedcas_filepath": "authority.pem",
}


def role(pattern, actions, cluster=(), **restrictions):
    """A role on the indexes that match a pattern. `restrictions` are the plugin's `dls`, `fls` and `masked_fields`."""
    permission = {"index_patterns": [pattern], "allowed_actions": list(actions), **restrictions}
    return {"cluster_permissions": list(cluster), "index_permissions": [permission]}


def attach_role(pattern, **restrictions):
    """The documented role for attaching. For example, `dls=json.dumps({"term": {"tenant": "t1"}})`."""
    actions = ["read", "indices:admin/get", "indices:monitor/settings/get"]
    return role(pattern, actions, ["cluster_composite_ops_ro"], **restrictions)


def owner_role(pattern):
    """The documented role for an index of esir's own."""
    return role(pattern, ["indices_all"], ["cluster_composite_ops", "cluster_monitor"])


@dataclass(frozen=True)
class User:
    """A login on one server."""

    server: str
    name: str
    password: str

    @property
    def url(self):
        """The server's URL with the login in it."""
        return self.server.replace("://", f"://{self.name}:{self.password}@")

    @property
    def headers(self):
        return {"Authorization": f"Basic {b64encode(f'{self.name}:{self.password}'.encode()).decode()}"}


@dataclass(frozen=True)
class SecuredOpenSearch:
    """`url` has no login in it. `admin` is a connection that may do anything."""

    url: str
    admin: Connection

    @classmethod
    @contextmanager
    def running(cls) -> Iterator["SecuredOpenSearch"]:
        settings = {f"plugins.security.{name}": value for name, value in _SETTINGS.items()}
        # The plugin's packaged configuration has this user.
        headers = User("", "admin", "admin").headers
        with (
            Node("opensearch2", settings=settings, files=_certificates(), headers=headers, quick=True) as node,
            closing(Connection.from_url(User(node.url, "admin", "admin").url)) as admin,
        ):
            yield cls(node.url, admin)

    def user(self, role):
        """A new user who has only this role."""
        user = User(self.url, f"user-{uuid4().hex[:8]}", f"Pass-{uuid4().hex}")
        self.admin.request("PUT", f"{_API}/roles/{user.name}", body=role)
        login = {"password": user.password, "opendistro_security_roles": [user.name]}
        self.admin.request("PUT", f"{_API}/internalusers/{user.name}", body=login)
        return user


def _certificates():
    """The plugin insists on TLS between nodes, even for a lone one, and reads only PKCS 8 keys."""
    authority = trustme.CA()
    node = authority.issue_cert("127.0.0.1", "localhost")
    key = serialization.load_pem_private_key(node.private_key_pem.bytes(), None).private_bytes(
        serialization.Encoding.PEM, serialization.PrivateFormat.PKCS8, serialization.NoEncryption()
    )
    files = {"authority.pem": authority.cert_pem.bytes(), "node.pem": node.cert_chain_pems[0].bytes()}
    return {name: data.decode() for name, data in (files | {"node-key.pem": key}).items()}
