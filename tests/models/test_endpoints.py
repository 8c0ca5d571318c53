"""Embeddings endpoints as they really behave: behind proxies, with limits, cold, and changing their model."""

import json
import socket
import threading
import zlib
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import numpy as np
import pytest

from kith.errors import ModelError
from tests.homes import paths, wait_for, write_files

FILES = {"pasta.md": "Boil the spaghetti with garlic.", "bike.md": "Pump the tyres and oil the chain."}


def trigram_vector(text, dimensions):
    """Texts that share spellings lie close, which is all that these tests need of a model."""
    vector = np.full(dimensions, 0.01)
    for at in range(len(text) - 2):
        vector[zlib.crc32(text[at : at + 3].lower().encode()) % dimensions] += 1
    return vector.tolist()


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        server = self.server
        texts = json.loads(self.rfile.read(int(self.headers["Content-Length"])))["input"]
        server.texts += texts
        server.requests.append((self.path, self.headers))
        if refusal := server.faults.pop(0) if server.faults else server.judge(texts):
            status, body = refusal
        else:
            data = [{"index": at, "embedding": trigram_vector(text, server.width)} for at, text in enumerate(texts)]
            status, body = 200, {"data": data}
        self.send_response(status)
        self.send_header("Retry-After", "0")
        self.end_headers()
        self.wfile.write(json.dumps(body).encode())

    def log_message(self, *_):
        pass


@contextmanager
def serving():
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.texts, server.requests, server.faults, server.judge, server.width = [], [], [], lambda texts: None, 512
        server.url = f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()


@pytest.fixture
def endpoint(tmp_path, monkeypatch):
    monkeypatch.setenv("KITH_CACHE", str(tmp_path / "cache"))
    monkeypatch.setenv("KITH_EMBEDDINGS_KEY", "sesame")
    with serving() as server:
        yield server


@pytest.fixture
def proxy(monkeypatch):
    with serving() as server:
        monkeypatch.setenv("http_proxy", server.url)
        monkeypatch.delenv("no_proxy", raising=False)
        monkeypatch.delenv("NO_PROXY", raising=False)
        yield server


@pytest.mark.parametrize("host", ["127.0.0.1", "localhost"])
def test_an_endpoint_on_this_machine_is_never_reached_through_a_proxy(endpoint, proxy, homes, folder, host):
    home = homes("a")
    home.run("store", "add", "s", "--model", f"http://{host}:{endpoint.server_port}/v1#m")
    home.run("add", write_files(folder, FILES), "-s", "s")
    assert proxy.requests == []
    assert FILES["pasta.md"] in endpoint.texts


def test_an_endpoint_that_only_the_proxy_can_find_is_reached_through_it(endpoint, proxy, node, monkeypatch):
    resolve = socket.getaddrinfo

    def loopback_only(host, *rest, **options):
        if host != "127.0.0.1":
            raise socket.gaierror("unknown name")
        return resolve(host, *rest, **options)

    monkeypatch.setattr(socket, "getaddrinfo", loopback_only)
    node.add_store("s", model="http://embeddings.invalid/v1#m")
    assert proxy.requests[0][0] == "http://embeddings.invalid/v1/embeddings"


@pytest.mark.parametrize(
    "refusal",
    [
        (500, {"error": {"message": "input is too large to process. increase the physical batch size"}}),
        (400, {"message": "This model's maximum context length is 128 tokens."}),
        (413, {}),
    ],
    ids=["llama.cpp", "vLLM", "no reason given"],
)
def test_a_passage_too_long_for_the_endpoint_is_embedded_in_parts(endpoint, node, folder, refusal):
    endpoint.judge = lambda texts: refusal if max(map(len, texts)) > 300 or len(texts) > 16 else None
    node.add_store("s", model=f"{endpoint.url}/v1#m")
    long = {"long.md": "The committee met again. " * 40 + "Volcanoes erupted, volcanoes smoked. " * 8}
    report = node.add(write_files(folder, FILES | long | {f"{n}.md": f"note {n}" for n in range(20)}), store="s")
    assert report.notices == []
    assert node.list_stores().stores[0].embedded == 1
    assert paths(node.search("volcanoes erupted", mode="semantic"))[0] == "/docs/long.md"


def test_a_passage_that_is_refused_at_any_length_does_not_hold_up_the_rest(endpoint, node, folder):
    endpoint.judge = lambda texts: (400, {}) if any("taboo" in text for text in texts) else None
    node.add_store("s", model=f"{endpoint.url}/v1#m")
    assert node.add(write_files(folder, FILES | {"bad.md": "taboo " * 50}), store="s").embedded == 3


@pytest.mark.parametrize(("status", "blames_key"), [(400, False), (404, False), (401, True)])
def test_only_a_refused_key_is_blamed_on_the_key(endpoint, node, folder, status, blames_key):
    node.add_store("s", model=f"{endpoint.url}/v1?key=hunter2#m")
    endpoint.judge = lambda texts: (status, {"error": "no"})
    report = node.add(write_files(folder, FILES), store="s")
    assert report.embedded == 0
    assert ("KITH_EMBEDDINGS_KEY" in report.notices[0]) == blames_key
    assert "hunter2" not in report.notices[0]


@pytest.mark.parametrize("noticed_by", ["a search", "new text"])
def test_a_change_of_dimensions_is_named_and_mended_by_indexing(endpoint, homes, folder, noticed_by):
    home = homes("a", model=f"{endpoint.url}/v1#m")
    home.node.add(write_files(folder, FILES))
    endpoint.width = 768
    if noticed_by == "a search":
        for _ in range(2):
            result = home.node.search("garlic")
            assert paths(result) == ["/docs/pasta.md"]
            assert "changed" in result.notices[0]
    else:
        write_files(folder, {"tea.md": "Warm the pot."})
    assert home.node.index().notices == []
    result = home.node.search("oiled chains", mode="semantic")
    assert paths(result)[0] == "/docs/bike.md"
    assert result.notices == ()
    assert home.node.db_check().ok


def test_an_endpoint_gets_the_prompts_of_its_model(endpoint, node, folder):
    node.add_store("s", model=f"{endpoint.url}/v1#nomic-embed-text:latest")
    node.add(write_files(folder, FILES), store="s")
    node.search("noodles")
    assert f"search_document: {FILES['pasta.md']}" in endpoint.texts
    assert endpoint.texts[-1] == "search_query: noodles"


@pytest.mark.parametrize("ending", ["", "/embeddings"])
def test_an_azure_address_keeps_its_query_and_gets_its_header(endpoint, node, ending):
    node.add_store("s", model=f"{endpoint.url}/openai/deployments/d{ending}?api-version=2024-10-21#m")
    path, headers = endpoint.requests[-1]
    assert path == "/openai/deployments/d/embeddings?api-version=2024-10-21"
    assert headers["api-key"] == "sesame"


def test_a_server_that_is_still_loading_its_model_is_waited_for(endpoint, node):
    endpoint.faults += [(503, {"error": {"message": "Loading model"}})] * 6
    assert node.add_store("s", model=f"{endpoint.url}/v1#m").model.endswith("#m")


def test_a_server_that_never_becomes_ready_is_given_up(endpoint, node):
    endpoint.judge = lambda texts: (503, {})
    with pytest.raises(ModelError, match="still starting"):
        node.add_store("s", model=f"{endpoint.url}/v1#m")


def test_processes_that_embed_one_store_at_once_embed_each_text_once(endpoint, homes, folder):
    home = homes("a", model=f"{endpoint.url}/v1#m")
    home.node.add(write_files(folder, {f"{n}.md": f"entry {n}" for n in range(700)}), embed=False)
    home.serve()
    assert [run.wait() for run in [home.start("index"), home.start("index")]] == [0, 0]
    assert sorted(text for text in endpoint.texts if text.startswith("entry")) == sorted(
        f"entry {n}" for n in range(700)
    )


def test_a_user_and_password_in_the_address_are_sent_as_basic_authentication(endpoint, node):
    node.add_store("s", model=f"http://ada:p%40ss@127.0.0.1:{endpoint.server_port}/v1#m")
    assert endpoint.requests[-1][1]["Authorization"] == "Basic YWRhOnBAc3M="


def test_a_store_that_is_removed_while_the_daemon_embeds_it_is_no_error(endpoint, home, folder):
    for store in ("gone", "kept"):
        home.node.add_store(store, model=f"{endpoint.url}/v1#m")
    asked, removed = threading.Event(), threading.Event()

    def hold_up(texts):
        if FILES["pasta.md"] in texts:
            asked.set()
            removed.wait(60)

    endpoint.judge = hold_up
    home.node.add(write_files(folder, FILES), store="gone", embed=False)
    home.node.put("/a.md", "Hello", store="kept", embed=False)
    home.serve()
    assert asked.wait(60)
    assert home.http("DELETE", "/v1/stores/gone")[0] == 200
    removed.set()
    wait_for(lambda: "Hello" in endpoint.texts)
    assert (home.path / "test.log").read_text() == ""


def test_a_store_that_takes_a_removed_ones_name_gets_none_of_its_vectors(endpoint, node):
    def make(text):
        node.add_store("s", model=f"{endpoint.url}/v1#m")
        node.put("/a.md", text, store="s", embed=False)

    def replace_store(texts):
        if texts == ["old"]:
            node.remove_store("s")
            make("new")

    make("old")
    endpoint.judge = replace_store
    node.index()
    node.index()
    assert "new" in endpoint.texts
