"""Real OpenSearch and Elasticsearch nodes on free loopback ports, each with a folder of its own."""

import json
import os
import pwd
import shutil
import signal
import socket
import subprocess
import tempfile
import time
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, closing, contextmanager, suppress
from http.client import HTTPConnection, HTTPException
from pathlib import Path
from typing import Any, Self

from scripts.distributions import PLUGINS, SetupError, engine_name, install

_START_SECONDS = 300
_STOP_SECONDS = 60
_PROMISED_PORTS: set[int] = set()


class Node:
    """One server process. `with Node("opensearch") as node:` starts it, and removes it with its data afterwards.

    `settings` are added to the node's configuration, and `files` to its folder of configuration files.
    `headers` go with the check of its health. `quick` starts sooner and runs slower, which suits tests.
    """

    def __init__(
        self,
        engine: str,
        *,
        settings: Mapping[str, Any] | None = None,
        files: Mapping[str, str] | None = None,
        headers: Mapping[str, str] | None = None,
        heap: str = "512m",
        port: int | None = None,
        quick: bool = False,
    ) -> None:
        self.engine = engine_name(engine)
        self._distribution = install(engine)
        self.folder = Path(tempfile.mkdtemp(prefix=f"esir-{self.engine}-"))
        self.data = self.folder / "data"
        self.log = self.folder / "output.log"
        self.port = port or _free_port()
        self.transport_port = _free_port()
        self.url = f"http://127.0.0.1:{self.port}"
        self.settings: dict[str, Any] = {
            "cluster.name": self.folder.name,
            "node.name": self.folder.name,
            "discovery.type": "single-node",
            "network.host": "127.0.0.1",
            "http.port": self.port,
            "transport.port": self.transport_port,
            "path.data": str(self.data),
            "path.logs": str(self.folder / "logs"),
            "cluster.routing.allocation.disk.threshold_enabled": False,
            **({"xpack.security.enabled": False} if self._distribution.product == "elasticsearch" else {}),
            **({"plugins.security.disabled": True} if "security" in PLUGINS.get(self.engine, ()) else {}),
            **(settings or {}),
        }
        self._headers = dict(headers or {})
        self._files = dict(files or {})
        self._java_options = [f"-Xms{heap}", f"-Xmx{heap}", *(["-XX:TieredStopAtLevel=1"] if quick else [])]
        self._process: subprocess.Popen[bytes] | None = None

    @property
    def pid(self) -> int | None:
        """The id of the node's process group, while it runs."""
        return self._process.pid if self._process and self._process.poll() is None else None

    def launch(self) -> None:
        """Start the process, and do not wait for it."""
        if self.pid is not None:
            return
        product = self._distribution.product
        prefix = "OPENSEARCH" if product == "opensearch" else "ES"
        self._configure()
        environment = {
            "PATH": os.environ["PATH"],
            "LANG": "C.UTF-8",
            f"{prefix}_JAVA_HOME": str(self._distribution.java_home),
            f"{prefix}_PATH_CONF": str(self.folder / "config"),
            f"{prefix}_TMPDIR": str(self.folder / "tmp"),
        }
        with self.log.open("ab") as log:
            self._process = subprocess.Popen(
                [self._distribution.home / "bin" / product],
                cwd=self.folder,
                env=environment,
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                start_new_session=True,
                **self._hand_over(),
            )

    def wait(self, nodes: int = 1) -> None:
        """Return when the cluster has that many nodes and all its primary shards."""
        deadline = time.monotonic() + _START_SECONDS
        while not self._healthy(nodes):
            if self.pid is None or time.monotonic() > deadline:
                self.kill()
                ending = self.log.read_text(errors="replace")[-3000:]
                raise SetupError(f"{self.engine} did not start. Its output ends:\n{ending}")
            time.sleep(0.2)

    def start(self) -> None:
        """Start the node, on the same port and data as before, and wait until it answers."""
        self.launch()
        self.wait()

    def stop(self) -> None:
        """Shut down in good order. The data stays."""
        if self._process and (pid := self.pid):
            os.killpg(pid, signal.SIGTERM)
            with suppress(subprocess.TimeoutExpired):
                self._process.wait(_STOP_SECONDS)
        self.kill()

    def kill(self) -> None:
        """End the node at once, as a crash would. The data stays."""
        if self._process is None:
            return
        # Elasticsearch is a launcher and a server, so the whole group goes.
        with suppress(ProcessLookupError):
            os.killpg(self._process.pid, signal.SIGKILL)
        self._process.wait()
        self._process = None

    def restart(self) -> None:
        """Stop, then start."""
        self.stop()
        self.start()

    def close(self) -> None:
        """End the node and remove its folder."""
        self.kill()
        shutil.rmtree(self.folder, ignore_errors=True)

    def __enter__(self) -> Self:
        try:
            self.start()
        except BaseException:
            self.close()
            raise
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _configure(self) -> None:
        config = self.folder / "config"
        shutil.copytree(self._distribution.home / "config", config, dirs_exist_ok=True)
        for needed in (self.data, self.folder / "logs", self.folder / "tmp", config / "jvm.options.d"):
            needed.mkdir(exist_ok=True)
        lines = [f"{key}: {json.dumps(value)}\n" for key, value in self.settings.items() if value is not None]
        (config / f"{self._distribution.product}.yml").write_text("".join(lines))
        for name, text in self._files.items():
            (config / name).write_text(text)
        # The packaged options write Java's own logs into the installation, which all nodes share.
        options = [*self._java_options, "-Xlog:disable", "-XX:-HeapDumpOnOutOfMemoryError", "-XX:-AlwaysPreTouch"]
        packaged = (config / "jvm.options").read_text().splitlines()
        (config / "jvm.options").write_text("\n".join(line for line in packaged if "gc.log" not in line))
        (config / "jvm.options.d" / "node.options").write_text("\n".join(options))

    def _hand_over(self) -> dict[str, Any]:
        """Both servers refuse to run as root, so root gives the folder and the process to `nobody`."""
        if os.geteuid() != 0:
            return {}
        nobody = pwd.getpwnam("nobody")
        for path in (self.folder, *self.folder.rglob("*")):
            os.lchown(path, nobody.pw_uid, nobody.pw_gid)
        return {"user": nobody.pw_uid, "group": nobody.pw_gid, "extra_groups": []}

    def _healthy(self, nodes: int) -> bool:
        with closing(HTTPConnection("127.0.0.1", self.port, timeout=5)) as http:
            try:
                path = f"/_cluster/health?wait_for_status=yellow&wait_for_nodes=ge({nodes})&timeout=2s"
                http.request("GET", path, headers=self._headers)
                response = http.getresponse()
                # Whatever else may hold the port is not this node.
                return response.status == 200 and self.settings["cluster.name"].encode() in response.read()
            except (OSError, HTTPException):
                return False


@contextmanager
def cluster(engine: str, size: int = 2, **options: Any) -> Iterator[list[Node]]:
    """Several nodes that form one cluster, with `Node`'s options. The first is the master; any other may be stopped."""
    with ExitStack() as stack:
        nodes = [stack.enter_context(closing(Node(engine, **options))) for _ in range(size)]
        master = nodes[0]
        for node in nodes:
            node.settings["cluster.name"] = master.settings["cluster.name"]
            node.settings["discovery.type"] = None
            node.settings["discovery.seed_hosts"] = [f"127.0.0.1:{master.transport_port}"]
            if node is master:
                node.settings["cluster.initial_master_nodes"] = [master.settings["node.name"]]
            else:
                node.settings["node.roles"] = ["data"]
            node.launch()
        for node in nodes:
            node.wait(size)
        yield nodes


def _free_port() -> int:
    """A node binds its ports only seconds later, and until then the system may offer them again."""
    while True:
        with socket.create_server(("127.0.0.1", 0)) as probe:
            port = int(probe.getsockname()[1])
        if port not in _PROMISED_PORTS:
            _PROMISED_PORTS.add(port)
            return port
