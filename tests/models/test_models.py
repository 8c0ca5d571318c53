import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import numpy as np
import pytest

from kith.errors import ModelError
from kith.models import graph
from kith.models.calibration import PAIRS
from kith.models.encoder import BUILT_GRAPH, Encoder, LocalEmbedder
from kith.models.loading import CPU, load_embedder
from kith.models.names import DEFAULT_MODEL
from kith.models.prepare import download
from tests.homes import paths, write_files

MINILM = "sentence-transformers/all-MiniLM-L6-v2"
FILES = {"pasta.md": "Boil the spaghetti with garlic.", "bike.md": "Pump the tyres and oil the chain."}


class Endpoint(BaseHTTPRequestHandler):
    """Speaks for the embeddings API with a real model, and for a hub whose downloads are cut off."""

    def do_POST(self):
        texts = json.loads(self.rfile.read(int(self.headers["Content-Length"])))["input"]
        data = [
            {"index": at, "embedding": row.tolist()}
            for at, row in enumerate(load_embedder(DEFAULT_MODEL).embed_passages(texts))
        ]
        status, body = self.server.faults.pop(0) if self.server.faults else (200, {"data": data[::-1]})
        self.answer(status, json.dumps(body).encode(), {"Retry-After": "0"})

    def do_GET(self):
        if "/api/" in self.path:
            self.answer(
                200, json.dumps({"id": "a/b", "sha": "0" * 40, "siblings": [{"rfilename": "config.json"}]}).encode()
            )
        else:
            self.answer(200, b"{", {"Content-Length": "999", "ETag": '"e"', "X-Repo-Commit": "0" * 40})

    do_HEAD = do_GET

    def answer(self, status, body, headers=None):
        self.send_response(status)
        for name, value in (headers or {}).items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_):
        pass


@pytest.fixture
def endpoint():
    with ThreadingHTTPServer(("127.0.0.1", 0), Endpoint) as server:
        server.faults, server.url = [], f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()


def test_int8_vectors_agree_with_the_fp32_graph(tmp_path):
    files, quantised = download(DEFAULT_MODEL, tmp_path), load_embedder(DEFAULT_MODEL)
    config, weights = json.loads((files / "config.json").read_text()), graph.read_weights(files / "model.safetensors")
    graph.build_graph(config, weights, "cls", files / BUILT_GRAPH, quantised=False)
    texts = [
        *FILES.values(),
        'fn main() { println!("hi"); }',
        "tea",
        " ".join(text for _, text in PAIRS),
        "Größe 日本語",
    ]
    full = LocalEmbedder(Encoder(files, CPU), quantised.card).embed_passages(texts)
    assert np.vecdot(full, quantised.embed_passages(texts)).min() >= 0.995


def test_a_vector_is_independent_of_its_batch_and_drops_no_text():
    embedder, long = load_embedder(DEFAULT_MODEL), "filler words " * 600
    alone, among = embedder.embed_passages(["tea"]), embedder.embed_passages([long, "tea", long + "volcano lava " * 50])
    assert (alone[0] == among[1]).all()
    assert among[0] @ among[2] < 0.999


@pytest.mark.parametrize("model", [MINILM, "Xenova/all-MiniLM-L6-v2", "intfloat/e5-small-v2"])
def test_other_models_index_and_search(node, folder, model):
    node.add_store("s", model=model)
    node.add(write_files(folder, FILES), store="s")
    assert paths(node.search("italian noodles", mode="semantic"))[0] == "/docs/pasta.md"
    assert load_embedder(model).card.query_prompt == ("query: " if "e5" in model else "")


def test_a_model_in_a_folder_gives_the_vectors_of_its_onnx_export(tmp_path, monkeypatch):
    export = load_embedder("Xenova/all-MiniLM-L6-v2")
    monkeypatch.setenv("KITH_CACHE", str(tmp_path / "cache"))
    assert (
        load_embedder(str(download(MINILM, tmp_path / "m"))).embed_query("green tea") @ export.embed_query("green tea")
        > 0.99
    )


def test_with_the_multilingual_model_english_finds_german(node, folder):
    node.add_store("s", model="multilingual")
    node.add(
        write_files(folder, {"a.md": "Der Hund schläft im Garten.", "b.md": "Die Miete ist am Monatsersten fällig."}),
        store="s",
    )
    assert paths(node.search("when must the rent be paid"))[0] == "/docs/b.md"


def test_an_endpoint_embeds_and_its_faults_leave_keyword_search(node, folder, endpoint, tmp_path, monkeypatch):
    load_embedder(DEFAULT_MODEL)
    monkeypatch.setenv("KITH_CACHE", str(tmp_path / "cache"))
    node.add_store("s", model=f"{endpoint.url}/v1#any")
    endpoint.faults += [(200, {"data": []})]
    assert "did not return a vector" in node.add(write_files(folder, FILES), store="s").notices[0]
    endpoint.faults += [(429, {}), (503, {})]
    assert node.index().embedded == 2
    assert paths(node.search("italian noodles"))[0] == "/docs/pasta.md"
    endpoint.faults += [(500, {})]
    result = node.search("garlic")
    assert paths(result) == ["/docs/pasta.md"]
    assert "only keywords" in result.notices[0]


def test_a_change_of_model_mixes_no_vectors_and_search_goes_on(hybrid, folder):
    hybrid.add(write_files(folder, FILES))
    with pytest.raises(ModelError):
        hybrid.configure_store("default", model="http://127.0.0.1:0/v1#x")
    assert hybrid.list_stores().stores[0].embedded == 1
    assert hybrid.configure_store("default", model=MINILM).embedded == 0
    assert paths(hybrid.search("garlic")) == ["/docs/pasta.md"]
    assert hybrid.index().embedded == 2
    assert paths(hybrid.search("bicycle"))[0] == "/docs/bike.md"
    assert hybrid.db_check().ok


@pytest.mark.parametrize("network", ["none", "cut off"])
def test_without_its_model_a_store_is_searched_by_keyword_and_says_why(homes, folder, tmp_path, endpoint, network):
    home = homes("a", model="default")
    home.environment |= {
        "KITH_CACHE": str(tmp_path / "cache"),
        "HF_HOME": str(tmp_path / "hub"),
        "HF_ENDPOINT": endpoint.url,
    }
    home.environment |= {"HF_HUB_OFFLINE": "1"} if network == "none" else {"NO_PROXY": "127.0.0.1"}
    assert "could not be downloaded" in home.json("add", write_files(folder, FILES))["notices"][0]
    result = home.json("search", "garlic")
    assert len(result["citations"]) == 1
    assert "is not downloaded" in result["notices"][0]
    assert [path.name for path in (tmp_path / "cache" / "models").glob("[!.]*")] == []


def test_a_missing_execution_provider_is_named():
    with pytest.raises(ModelError, match="NoSuchProvider"):
        load_embedder(DEFAULT_MODEL, ["NoSuchProvider"])
