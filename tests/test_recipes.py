"""The recipes that need more than `test_docs` gives: an endpoint, or a library too heavy to install for every run."""

import json
import re
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest

PAGE = (Path(__file__).parents[1] / "docs" / "recipes.md").read_text(encoding="utf-8")
RERANKER, LLM = re.findall(r"^```py\n(.*?)^```", PAGE, re.MULTILINE | re.DOTALL)


@pytest.fixture
def questions(monkeypatch):
    """What a loopback stand-in for an LLM was asked. It finds only posts about orbits relevant."""
    asked = []

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            asked.append(question := request["messages"][-1]["content"])
            message = {"role": "assistant", "content": f"Grade: {3 if 'orbit' in question else 0}"}
            body = json.dumps({"choices": [{"index": 0, "message": message, "finish_reason": "stop"}]}).encode()
            self.send_response(200 if self.path == "/v1/chat/completions" else 404)
            self.send_header("Content-Type", "application/json")
            self.send_header("Content-Length", str(len(body)))
            self.end_headers()
            self.wfile.write(body)

    class Server(ThreadingHTTPServer):
        request_queue_size = 32

    with Server(("127.0.0.1", 0), Handler) as server:
        monkeypatch.setenv("LLM_URL", f"http://127.0.0.1:{server.server_port}/v1")
        monkeypatch.setenv("LLM_KEY", "none")
        monkeypatch.setenv("LLM_MODEL", "stand-in")
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield asked
        server.shutdown()


def test_the_llm_recipe_follows_the_models_grades(news, questions):
    names = {"index": news}
    exec(LLM, names)
    assert 10 <= len(set(questions)) == len(questions) <= 30
    assert all("orbit" in hit.document.content for hit in names["hits"][:3])


def test_the_reranker_recipe_finds_the_launch(news):
    pytest.importorskip("sentence_transformers", reason="it brings PyTorch, which the test extra leaves out")
    names = {"index": news}
    exec(RERANKER, names)
    assert names["hits"][0].document.metadata["label"] == "sci.space"
