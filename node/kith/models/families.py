"""What is known of a model from its name alone: an endpoint tells nothing, and an ONNX export loses its settings."""

import re

from msgspec import Struct

from kith.models.card import Pooling

_SEARCH = "Represent this sentence for searching relevant passages: "
_INSTRUCT = "Instruct: Given a web search query, retrieve relevant passages that answer the query\nQuery: "


class Family(Struct, frozen=True):
    query_prompt: str = ""
    passage_prompt: str = ""
    pooling: Pooling = "mean"
    dense: bool = False  # it ends in a dense layer, after the pooling


# The first pattern that is found in the name decides.
_FAMILIES = {
    r"\be5-.*instruct": Family(_INSTRUCT),
    r"\be5-(small|base|large)": Family("query: ", "passage: "),
    r"bge-(small|base|large)-en|bge-large(:|$)|mxbai-embed-large": Family(_SEARCH, pooling="cls"),
    r"bge-|granite-embedding": Family(pooling="cls"),
    r"arctic-embed(2|-.-v2)": Family("query: ", pooling="cls"),
    r"arctic-embed": Family(_SEARCH, pooling="cls"),
    r"nomic-embed": Family("search_query: ", "search_document: "),
    r"qwen3-embedding": Family(_INSTRUCT, pooling="last"),
    r"embeddinggemma": Family("task: search result | query: ", "title: none | text: ", dense=True),
    r"distiluse|\blabse|sentence-t5|gtr-t5": Family(dense=True),
}


def family_of(name: str) -> Family:
    spelled = name.lower().replace("_", "-")
    return next((family for pattern, family in _FAMILIES.items() if re.search(pattern, spelled)), Family())
