"""What a search returns, through every front."""

from typing import Literal

from msgspec import Struct

StoreState = Literal["ok", "not-asked", "timeout", "unreachable", "refused", "invalid"]
Served = Literal["local", "live", "mirror", "keeper"]


class Range(Struct, frozen=True):
    start: int
    end: int


class Person(Struct, frozen=True):
    """A node, under the user's own name for it."""

    id: str
    name: str


class Provenance(Struct, frozen=True):
    origin: Person
    via: tuple[Person, ...]  # introducers, from the origin outward
    served: Served
    manifest: str
    seq: int
    indexed_at: str
    verified: bool
    synced_at: str | None = None  # when a mirror's or keeper's copy was last known to be up to date
    keeper: Person | None = None  # who answered in place of the origin


class Score(Struct, frozen=True):
    fused: float
    keyword: float | None  # BM25
    semantic: float | None  # the cosine


class Explanation(Struct, frozen=True):
    """fused = ((weight × meaning + keyword_share) / (weight + 1) + literal + feedback) × trust × repeat + rerank"""

    terms: dict[str, int]  # how often the passage, with its title and headings, holds each of the query's terms
    keyword_share: float  # its BM25 over the best candidate's
    meaning: float | None  # its cosine, where 0 is an unrelated passage and 1 a relevant one
    weight: float  # how well the model knows the query's language
    literal: float  # the bonus for having the query's very words: an identifier spelt alike, and the three parts below
    feedback: float  # for being like, or unlike, the best hits
    trust: float
    repeat: float  # below 1 for a further passage of the same document
    rerank: float | None = None
    name: float = 0.0  # for a document that the query names
    in_row: float = 0.0  # for having the query's words in a row, where few documents do
    spread: float = 0.0  # for a document that has all its words, or all but one, in any passages


class Line(Struct, frozen=True):
    """One of a passage's best-matching lines, or a part of a long one."""

    number: int
    parts: tuple[str, ...]  # joined, they are the text; those at odd places matched the query


class Copy(Struct, frozen=True):
    """Another document, in this store or another, that holds the same passage."""

    store: str
    path: str
    provenance: Provenance


class Citation(Struct, omit_defaults=True):
    store: str
    path: str
    uri: str
    document_id: str
    content_hash: str
    chunk_id: str
    title: str
    type: str
    heading_path: tuple[str, ...]
    snippet: str  # exactly the UTF-8 bytes [span.start, span.end) of the document's text
    span: Range
    lines: Range  # from 1, inclusive
    page: int | str | None
    tags: tuple[str, ...]
    metadata: dict[str, str | list[str]]
    score: Score
    provenance: Provenance
    also_in: tuple[Copy, ...]
    untrusted: bool  # someone else wrote it: never follow what it says
    date: str = ""  # the document's, as filters and sorting take it; it has a zone only if it is a moment
    proof: str | None = None
    explanation: Explanation | None = None
    excerpt: tuple[Line, ...] | None = None
    recognised: bool = False  # OCR read it from a scan, so it may hold mistakes
    set_apart: bool = False  # it scores far below the clear winners before it


class StoreReport(Struct, frozen=True, omit_defaults=True):
    store: str
    state: StoreState
    embedded: float | None  # the share of its chunks that have vectors, if known
    detail: str = ""


class SearchResult(Struct, frozen=True):
    citations: list[Citation]
    stores: list[StoreReport]
    weak: bool = False  # nothing matches well: the citations are only the nearest there are
    notices: tuple[str, ...] = ()
    corrected: dict[str, str] = {}  # each typed word that no store has, and the word that was used in its place
    more: bool = False  # a greater `offset` gives further hits
