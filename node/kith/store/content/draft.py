"""A document on its way into a store, and the text from which each of its chunks' vectors is made."""

import os
from collections.abc import Sequence
from hashlib import blake2b

from msgspec import Struct, structs

from kith_protocol import merkle
from kith_protocol.cid import digest
from kith_protocol.codec import encode
from kith_protocol.manifest import ChunkRecord, Cut, DocumentRecord, Metadata
from kith_protocol.terms import stem_of

SKIPPED = "skipped"  # the key, in a name-only document's metadata, of why its file was not read


class Kept(Struct, frozen=True):
    """What a document that has only grown keeps, so that its draft need hold only the chunks after these."""

    chunks: int = 0
    size: int = 0  # of its old text
    tree: bytes = b""  # as it was


class Terms(Struct, frozen=True):
    """What the analyser makes of a document, where that has been done ahead."""

    chunks: list[tuple[str, int]]  # each one's terms, between spaces, and its length
    words: list[str]  # that slips may be corrected to, but for those that came with earlier documents


class Draft(Struct, frozen=True):
    record: DocumentRecord
    text: bytes
    chunks: list[ChunkRecord]  # all but those that are kept
    tree: bytes  # every node of its chunks' tree, joined
    links: tuple[str, ...] = ()  # as its text spells them
    cited: tuple[bytes, ...] = ()  # proofs
    kept: Kept = Kept()
    terms: Terms | None = None

    def with_id(self, id: str) -> "Draft":
        return structs.replace(self, record=structs.replace(self.record, id=id))


def new_id() -> str:
    return os.urandom(8).hex()


def draft(
    path: str,
    text: bytes,
    cuts: Sequence[Cut],
    *,
    title: str,
    type: str,
    tags: tuple[str, ...],
    metadata: Metadata,
    modified: int,
    indexed: int,
    links: tuple[str, ...] = (),
    refs: tuple[str, ...] = (),
    cited: tuple[bytes, ...] = (),
    kept: Kept | None = None,
) -> Draft:
    chunks = [chunk_at(cut, text) for cut in cuts]
    kept = kept or Kept()
    root, tree = _tree([merkle.leaf_hash(encode(chunk)) for chunk in chunks], kept)
    cites = tuple(map(digest, cited))
    record = DocumentRecord(
        new_id(), path, title, type, digest(text), len(text), kept.chunks + len(chunks), root, tags, metadata, refs,
        cites, modified, indexed,
    )  # fmt: skip
    return Draft(record, text, chunks, tree, links, cited, kept)


def _tree(leaves: list[bytes], kept: Kept) -> tuple[bytes, bytes]:
    """The root, and every node joined, of the tree that has these leaves after the kept ones."""
    if not kept.chunks:
        root, nodes = merkle.build(leaves)
        return root, b"".join(nodes)
    size, width = kept.chunks + len(leaves), len(merkle.EMPTY_ROOT)
    new = dict(enumerate(leaves, kept.chunks))
    root, changed = merkle.update(size, new, lambda at: kept.tree[at * width : (at + 1) * width])
    length = (2 * size - 1) * width
    tree = bytearray(kept.tree[:length].ljust(length))
    for at, node in changed.items():
        tree[at * width : (at + 1) * width] = node
    return root, bytes(tree)


def is_name_only(record: DocumentRecord) -> bool:
    """Whether a document stands for a file that could not be read. Its text is then the file's name."""
    return SKIPPED in record.metadata and record.text == digest(record.path.rpartition("/")[2].encode())


def title_of(record: DocumentRecord) -> str:
    return record.title or stem_of(record.path)


def embedding_input(title: str, chunk: ChunkRecord) -> str:
    """The passage, after its title and headings. It leaves out the file's name, so a rename keeps its vectors."""
    text = chunk.text.decode()
    context = [part for part in dict.fromkeys([title, *chunk.headings]) if part not in text[: len(part) + 40]]
    return f"{' > '.join(context)}\n\n{text}" if context else text


def text_key_of(record: DocumentRecord, chunk: ChunkRecord) -> int:
    """Equal for passages that are copies. Files that are empty or unread are not, though their texts may be alike."""
    return key_of(chunk.text if chunk.text and not is_name_only(record) else record.path.encode())


def key_of(data: bytes) -> int:
    return int.from_bytes(blake2b(data, digest_size=8).digest(), signed=True)


def chunk_at(cut: Cut, text: bytes) -> ChunkRecord:
    """The record of the chunk that a cut marks in a document's text."""
    return ChunkRecord(cut.start, cut.first_line, cut.headings, cut.page, text[cut.start : cut.end])
