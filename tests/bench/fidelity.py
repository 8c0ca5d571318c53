"""Checks kith's graphs against the models' reference implementation, which needs PyTorch.

python -m tests.bench.fidelity DATA PYTHON     where PYTHON has sentence-transformers installed
"""

import json
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np

from kith.models import graph
from kith.models.encoder import BUILT_GRAPH, Encoder, LocalEmbedder
from kith.models.loading import CPU, load_embedder
from kith.models.names import DEFAULT_MODEL, MULTILINGUAL_MODEL
from kith.models.prepare import download

REFERENCE = """
import json, sys, sentence_transformers as st
model = st.SentenceTransformer(sys.argv[1]).float()
print(json.dumps(model.encode(json.load(sys.stdin), batch_size=1, normalize_embeddings=True).tolist()))
"""


def main(data, python):
    lines = (Path(data) / "ir/scifact/corpus.jsonl").read_text().splitlines()[:40]
    texts = [" ".join(json.loads(line)[part][:900].split()) for line in lines for part in ("title", "text")]
    for model in (DEFAULT_MODEL, MULTILINGUAL_MODEL, "sentence-transformers/all-MiniLM-L6-v2"):
        quantised = load_embedder(model)
        with tempfile.TemporaryDirectory() as scratch:
            files = download(model, Path(scratch, "files"))
            config = json.loads((files / "config.json").read_text())
            weights = graph.read_weights(files / "model.safetensors")
            graph.build_graph(config, weights, quantised.card.pooling, Path(scratch, BUILT_GRAPH), quantised=False)
            shutil.copy(files / "tokenizer.json", scratch)
            full = LocalEmbedder(Encoder(Path(scratch), CPU), quantised.card).embed_passages(texts)
            reference = subprocess.check_output([python, "-c", REFERENCE, files], input=json.dumps(texts).encode())
        int8 = np.vecdot(quantised.embed_passages(texts), full)
        fp32 = np.vecdot(np.array(json.loads(reference)), full)
        print(
            f"{model}: int8 to fp32 least {int8.min():.4f} mean {int8.mean():.4f}; fp32 to reference {fp32.min():.6f}"
        )


if __name__ == "__main__":
    main(*sys.argv[1:])
