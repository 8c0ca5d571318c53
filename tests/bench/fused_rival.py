"""The leanest rival: tantivy's BM25 and usearch's HNSW, fused by rank, with no proofs, filters or guesses."""

import re

import numpy as np
import tantivy
import tokenizers.decoders  # noqa: F401  (it crashes if it is loaded after usearch)
from usearch.index import Index

_DEPTH, _HITS, _RANK_OFFSET = 30, 10, 60


class FusedRival:
    def __init__(self, folder):
        self._keywords = tantivy.Index.open(str(folder))
        self._searcher = self._keywords.searcher()
        self._vectors = Index.restore(str(folder / "vectors.usearch"))

    @staticmethod
    def build(folder, texts, vectors):
        folder.mkdir()
        schema = tantivy.SchemaBuilder()
        schema.add_text_field("text", stored=True, tokenizer_name="en_stem")
        writer = tantivy.Index(schema.build(), str(folder)).writer(1 << 30, num_threads=1)  # one segment, in order
        for text in texts:
            writer.add_document(tantivy.Document(text=text))
        writer.commit()
        writer.wait_merging_threads()
        assert tantivy.Index.open(str(folder)).searcher().num_segments == 1
        graph = Index(ndim=vectors.shape[1], metric="cos", dtype="i8")
        graph.add(np.arange(len(vectors)), vectors)
        graph.save(str(folder / "vectors.usearch"))

    def search(self, text, vector):
        """The texts of the best passages."""
        query = self._keywords.parse_query(" ".join(re.findall(r"\w+", text.lower())), ["text"])
        by_keyword = [address.doc for _, address in self._searcher.search(query, _DEPTH, count=False).hits]
        scores = {}
        for ranking in (by_keyword, self._vectors.search(vector, _DEPTH).keys.tolist()):
            for place, id in enumerate(ranking):
                scores[id] = scores.get(id, 0) + 1 / (_RANK_OFFSET + place)
        best = sorted(scores, key=scores.get, reverse=True)[:_HITS]
        return [self._searcher.doc(tantivy.DocAddress(0, id))["text"][0] for id in best]
