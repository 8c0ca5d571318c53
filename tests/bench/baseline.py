"""The usual stack: LanceDB's hybrid search, with all-MiniLM-L6-v2 through fastembed.

As a script, the least that a cold search of it can be: python baseline.py WORK FOLDER QUERY
"""

import os
import sys

os.environ["ORT_DISABLE_TELEMETRY"] = "1"
os.environ["HF_HUB_DISABLE_TELEMETRY"] = "1"
os.environ["LANCEDB_LOG"] = "error"

import lancedb
from fastembed import TextEmbedding
from fastembed.common.model_description import ModelSource, PoolingType

MODEL = "Xenova/all-MiniLM-L6-v2"
TextEmbedding.add_custom_model(MODEL, PoolingType.MEAN, True, ModelSource(hf=MODEL), 384, "onnx/model.onnx")


def embedder(work, cached=False):
    return TextEmbedding(MODEL, cache_dir=os.path.join(work, "fastembed"), local_files_only=cached)


def build(folder, batches, vector_index=False):
    """Each batch is ids, texts and vectors."""
    import pyarrow

    tables = (
        pyarrow.record_batch(
            {"id": ids, "text": texts, "vector": pyarrow.FixedSizeListArray.from_arrays(vectors.ravel(), 384)}
        )
        for ids, texts, vectors in batches
    )
    schema = pyarrow.schema(
        {"id": pyarrow.int64(), "text": pyarrow.string(), "vector": pyarrow.list_(pyarrow.float32(), 384)}
    )
    table = lancedb.connect(folder).create_table("chunks", tables, schema=schema, mode="overwrite")
    table.create_fts_index("text")
    if vector_index:
        table.create_index(metric="cosine", index_type="IVF_PQ")
    return table


def table_at(folder):
    return lancedb.connect(folder).open_table("chunks")


def search(table, text, vector, indexed=True, limit=10):
    query = table.search(query_type="hybrid").vector(vector).text(text).distance_type("cosine").limit(limit)
    query = query.refine_factor(10) if indexed else query.bypass_vector_index()
    return query.select(["id", "text"]).to_arrow()["id"].to_pylist()


if __name__ == "__main__":
    work, folder, text = sys.argv[1:]
    print(search(table_at(folder), text, next(iter(embedder(work, True).query_embed(text)))))
