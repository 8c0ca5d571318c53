"""Embedders and the reranker. Import from `names` and `loading`, which are quick; they load the rest on demand."""
