"""Getting in: TLS, logins, path prefixes and users' own clients. No credential may come back out."""

import json
import logging
import ssl
import traceback
from base64 import b64encode
from hashlib import pbkdf2_hmac
from types import SimpleNamespace

import elastic_transport
import elasticsearch
import opensearchpy
import pytest
import trustme

import esir
from esir.backends.cluster.address import index_address
from esir.backends.cluster.connection import Connection, ResponseError
from esir.errors import InputError, ServerError
from scripts.servers import Node, SetupError
from tests import proxy as faults
from tests.foreign import KEYWORD, TEXT, Foreign
from tests.proxy import Proxy
from tests.servers import SERVERS, unavailable

PASSWORD, IN_URL = "s3cr/t@pâss#1", "s3cr%2Ft%40p%C3%A2ss%231"
BASIC = b64encode(f"reader:{PASSWORD}".encode()).decode()
KEY = b64encode(b"key-id:s3cr-key").decode()
SECRETS = ("s3cr", BASIC, KEY)
TEAS = {"1": "tea oolong sencha", "2": "oolong harvest", "3": "brick wall"}
HEALTH = "/_cluster/health"


def leaks(*texts):
    return [secret for secret in SECRETS for text in texts if secret in text]


def story(error):
    """All that a traceback says of an error and its causes, less the lines of this file."""
    said = traceback.TracebackException.from_exception(error)
    said.stack.clear()
    return "".join(said.format()) + repr(error) + repr(vars(error))


@pytest.fixture
def environment(monkeypatch, server_url):
    def set_only(**variables):
        for name in ("API_KEY", "USERNAME", "PASSWORD", "CA_CERTS", "ALLOW_HTTP"):
            monkeypatch.delenv(f"ESIR_{name}", raising=False)
        for name, value in variables.items():
            monkeypatch.setenv(f"ESIR_{name}", str(value))

    set_only()
    return set_only


@pytest.fixture(scope="module")
def authority(tmp_path_factory):
    ca, pem = trustme.CA(), tmp_path_factory.mktemp("tls") / "ca.pem"
    ca.cert_pem.write_to_path(pem)

    def context(host="127.0.0.1"):
        made = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        ca.issue_cert(host).configure_cert(made)
        return made

    return SimpleNamespace(pem=str(pem), context=context)


@pytest.fixture
def gateway(request, server_url, authority, short_pauses):
    """TLS, a login and a path prefix in front of the real server."""
    authorization = getattr(request, "param", f"Basic {BASIC}")
    with Proxy(server_url, tls=authority.context(), prefix="/search/v1", authorization=authorization) as proxy:
        yield proxy


@pytest.mark.parametrize(
    ("gateway", "variables", "userinfo"),
    [
        (f"ApiKey {KEY}", {"API_KEY": f"{KEY}\n"}, ""),
        (f"ApiKey {KEY}", {"API_KEY": "key-id:s3cr-key"}, ""),
        (f"Basic {BASIC}", {"USERNAME": "reader", "PASSWORD": PASSWORD}, ""),
        (f"Basic {BASIC}", {"PASSWORD": PASSWORD}, "reader@"),
        (f"Basic {BASIC}", {"API_KEY": "another"}, f"reader:{IN_URL}@"),
    ],
    ids=["key", "key in two parts", "user", "user in the URL", "both in the URL"],
    indirect=["gateway"],
)
def test_each_login_gets_through(gateway, authority, environment, variables, userinfo):
    environment(CA_CERTS=authority.pem, **variables)
    connection = Connection.from_url(gateway.url.replace("://", f"://{userinfo}"))
    assert "cluster_name" in connection.request("GET", HEALTH)
    assert connection.url == gateway.url


def test_no_credential_reaches_output_logs_or_files(
    index_name, gateway, authority, environment, run_cli, caplog, tmp_path, monkeypatch
):
    environment(CA_CERTS=authority.pem)
    monkeypatch.setenv("ESIR_HOME", str(tmp_path))
    caplog.set_level(logging.DEBUG)
    url = f"{gateway.url}/{index_name}".replace("://", f"://reader:{IN_URL}@")
    with esir.create(url) as index:
        index.add(esir.Document(id, text, metadata={"label": "tea"}) for id, text in TEAS.items())
        review = index.review("tea", strategy="rocchio", name="kept")
        review.judge("1", True)
        assert review.next(1).ids == ["2"]
        report = esir.evaluate(index, [esir.Topic("t", "tea", "tea")], strategies="rocchio", rounds=1, maps=0)
        report.save(tmp_path / "report.json")
        shown = [repr(index), repr(index.info()), repr(review), repr(report), repr(index_address(url))]
    for arguments in (["info", url], ["search", f"{url}-absent", "tea"], ["search", url, "tea", "--text-field", "no"]):
        ran = run_cli(*arguments)
        shown += [ran.out, ran.err]
        assert index_name in ran.out + ran.err
    files = [path.read_bytes().decode("latin-1") for path in tmp_path.rglob("*") if path.is_file()]
    assert len(files) >= 2
    assert "/search/v1" in caplog.text
    assert not leaks(*shown, *files, caplog.text)


@pytest.mark.parametrize("gateway", ["Basic other"], indirect=True)
def test_a_refused_login_is_named_and_its_echo_struck_out(gateway, authority, environment, proxy):
    environment(CA_CERTS=authority.pem, USERNAME="reader", PASSWORD=PASSWORD)
    with pytest.raises(ResponseError, match="401: the credentials are missing or wrong") as refused:
        Connection.from_url(gateway.url).request("GET", HEALTH)
    proxy.inject(faults.refuse(403, reason=f"{PASSWORD} as {BASIC} may not"))
    with pytest.raises(ResponseError, match=r"\*\*\* as \*\*\* may not") as echoed:
        Connection.from_url(proxy.url).request("GET", HEALTH)
    assert not leaks(story(refused.value), story(echoed.value))


def test_tls_is_verified_before_a_credential_is_sent(gateway, authority, environment, server_url, tmp_path):
    environment(API_KEY=KEY)
    with pytest.raises(ServerError, match=r"certificate is not trusted.*ESIR_CA_CERTS"):
        Connection.from_url(gateway.url).request("GET", HEALTH)
    environment(API_KEY=KEY, CA_CERTS=authority.pem)
    with (
        Proxy(server_url, tls=authority.context("other.test")) as misnamed,
        pytest.raises(ServerError, match="mismatch"),
    ):
        Connection.from_url(misnamed.url).request("GET", HEALTH)
    assert gateway.requests == misnamed.requests == []
    for bundle, cause in [(tmp_path / "absent.pem", "No such file"), (__file__, "no PEM certificate")]:
        environment(CA_CERTS=bundle)
        with pytest.raises(InputError, match=cause):
            Connection.from_url(gateway.url)


def test_the_wrong_scheme_or_prefix_gets_a_hint(gateway, authority, environment, proxy):
    environment(CA_CERTS=authority.pem)
    for url, hint in [
        (gateway.url.replace("https", "http"), "use https://"),
        (proxy.url.replace("http", "https"), "use http://"),
        (gateway.url.removesuffix("/v1"), "no search server at that path"),
    ]:
        with pytest.raises(ServerError, match=hint):
            Connection.from_url(url).request("GET", HEALTH)


@pytest.mark.parametrize(
    ("url", "variables", "cause"),
    [
        ("http://reader:s3cr/t@localhost/news", {}, "Percent-encode"),
        ("http://reader:s3cr#t@localhost/news", {}, "Percent-encode"),
        ("http://reader:s3cr/news", {}, "a port"),
        ("http://reader:[s3cr@localhost/news", {}, "a host"),
        ("http://reader:s3cr@localhost:9200/", {}, "such as http://localhost:9200/news"),
        ("http://localhost/news?api_key=s3cr", {}, r"no \? or #"),
        ("http://localhost/..", {}, "name of an index"),
        ("http://localhost/news", {"API_KEY": "s3cr\nX-Other: 1"}, "no API key has"),
        ("http://localhost/news", {"API_KEY": KEY, "PASSWORD": "s3cr"}, "both"),
        ("http://localhost/news", {"PASSWORD": "s3cr"}, "ESIR_USERNAME is not set"),
        ("http://s3cr@localhost/news", {}, "ESIR_PASSWORD is not set"),
        ("http://search.invalid/news", {"API_KEY": KEY}, "unencrypted"),
    ],
)
@pytest.mark.parametrize("server_url", [None])
def test_a_bad_address_is_refused_without_being_repeated(environment, url, variables, cause):
    environment(**variables)
    with pytest.raises(InputError, match=cause) as caught:
        index_address(url)
    assert not leaks(story(caught.value))


@pytest.mark.parametrize("server_url", [None])
def test_addresses_as_people_type_them(environment):
    environment(API_KEY=KEY, ALLOW_HTTP=1)
    for typed, url, name in [
        (" HTTP://LocalHost:9200/news/ ", "http://localhost:9200", "news"),
        ("https://[::1]/a/b/caf%C3%A9", "https://[::1]/a/b", "café"),
        ("http://search.invalid/logs-*", "http://search.invalid", "logs-*"),
    ]:
        address, index = index_address(typed)
        assert (address.url, index) == (url, name)


def official_client(connection, url, **options):
    if connection.engine.name == "opensearch":
        return opensearchpy.OpenSearch(url, http_auth=("reader", "s3cr"), **options)
    if elasticsearch.__version__[0] > connection.engine.version[0]:
        pytest.skip("an Elasticsearch client cannot talk to an older server")
    return elasticsearch.Elasticsearch(url, basic_auth=("reader", "s3cr"), **options)


def test_a_users_own_client_is_used_as_it_is_and_left_open(connection, index_name, server_url, authority, short_pauses):
    with Proxy(server_url, tls=authority.context(), prefix="/search") as proxy:
        client = official_client(connection, proxy.url, ca_certs=authority.pem)
        proxy.inject(faults.refuse(429), "_bulk", times=2)
        with esir.create(client=client, index=index_name) as index:
            index.add(esir.Document(id, text) for id, text in TEAS.items())
            assert index.search(index.expand("tea", relevant="1")).ids == ["1", "2"]
            assert index.location == f"{proxy.url}/{index_name}"
        foreign = Foreign(connection, f"{index_name}-theirs").of_texts(TEAS)
        with esir.attach(client=client, index=foreign.name, text_fields="body") as index:
            query = index.to_dsl(index.expand("tea", relevant="1"))
            assert index.corpus().ids() == ["1", "2", "3"]
        assert [hit["_id"] for hit in client.search(index=foreign.name, body={"query": query})["hits"]["hits"]] == [
            "1",
            "2",
        ]
        assert all(request.headers["authorization"].startswith("Basic ") for request in proxy.requests)

        own = Connection.from_client(client)
        with pytest.raises(ResponseError) as missing:
            own.search("absent-index", {})
        assert missing.value.kind == "index_not_found_exception"
        proxy.inject(faults.hang_up, times=None)
        with pytest.raises(ServerError, match="no answer from"):
            own.request("GET", HEALTH)


def test_the_wrong_client_is_named(proxy):
    proxy.inject(lambda request, forward: faults.Response(200, {"tagline": "The OpenSearch Project"}))
    with pytest.raises(ServerError, match="Pass an OpenSearch client or a URL"):
        Connection.from_client(elasticsearch.Elasticsearch(proxy.url)).request("GET", "/")
    with pytest.raises(InputError, match="asynchronous"):
        Connection.from_client(elasticsearch.AsyncElasticsearch(proxy.url, node_class=_IdleAsyncNode))
    with pytest.raises(InputError, match="not str"):
        Connection.from_client(proxy.url)


class _IdleAsyncNode(elastic_transport.BaseAsyncNode):
    """Lets an asynchronous client be made where no asynchronous HTTP library is installed."""


def _stored(password):
    """A password as Elasticsearch's `users` file holds it."""
    salt = bytes(32)
    key = pbkdf2_hmac("sha512", password.encode(), salt, 10_000, 32)
    return f"{{PBKDF2}}10000${b64encode(salt).decode()}${b64encode(key).decode()}"


@pytest.fixture
def secured():
    """Elasticsearch with its real security, and a connection as its administrator."""
    engine = next((name for name in SERVERS if name.startswith("elasticsearch")), "elasticsearch")
    settings = {"xpack.security.enabled": True, "xpack.security.authc.anonymous.roles": "waiting"}
    roles = {
        "waiting": {"cluster": ["cluster:monitor/health"]},
        "reading": {"indices": [{"names": ["teas"], "privileges": ["read", "view_index_metadata"]}]},
        "writing": {"cluster": ["monitor"], "indices": [{"names": ["mine*"], "privileges": ["all"]}]},
    }
    files = {
        "users": "".join(f"{user}:{_stored(PASSWORD)}\n" for user in ("reader", "writer", "admin")),
        "users_roles": "reading:reader\nwriting:writer\nsuperuser:admin\n",
        "roles.yml": "".join(f"{name}: {json.dumps(role)}\n" for name, role in roles.items()),
    }
    try:
        with Node(engine, settings=settings, files=files, quick=True) as node:
            yield Connection.from_url(node.url.replace("://", f"://admin:{IN_URL}@"))
    except SetupError as error:
        unavailable(str(error))


@pytest.mark.parametrize("server_url", [None])
def test_the_documented_privileges_are_enough_under_real_security(secured, environment):
    properties = {"body": TEXT, "tag": KEYWORD | {"fields": {"words": TEXT | {"analyzer": "whitespace"}}}}
    sources = {id: {"body": text, "tag": f"Shelf{id} 🍵"} for id, text in TEAS.items()}
    alias = Foreign(secured, "teas").alias(Foreign(secured, "teas-v1").create(properties, sources))
    environment(USERNAME="admin", PASSWORD=PASSWORD)
    expected = alias.attach("body", "tag.words").expand("Tea", relevant="1")

    environment(USERNAME="reader", PASSWORD=PASSWORD)
    index = alias.attach("body", "tag.words")
    expanded = index.expand("Tea", relevant="1")
    assert (expanded, expanded.words) == (expected, expected.words)
    assert index.search(expanded).ids == ["1", "2", "3"]
    assert index.corpus().ids() == ["1", "2", "3"]
    with pytest.raises(ServerError, match=r"403.*unauthorized"):
        esir.create(f"{secured.url}/mine")

    environment(USERNAME="writer", PASSWORD=PASSWORD)
    mine = esir.create(f"{secured.url}/mine")
    mine.add(esir.Document(id, text) for id, text in TEAS.items())
    assert mine.search(mine.expand("tea", relevant="1")).ids == ["1", "2"]
    mine.drop()

    environment(USERNAME="reader", PASSWORD="s3cr-wrong")
    with pytest.raises(ServerError, match="401"):
        alias.attach()
