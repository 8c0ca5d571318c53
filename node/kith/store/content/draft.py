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


class Draft(Struct, frozen=True):
    record: DocumentRecord
    text: bytes
    chunks: list[ChunkRecord]
    tree: bytes  # every node of its chunks' tree, joined
    links: tuple[str, ...] = ()  # as its text spells them
    cited: tuple[bytes, ...] = ()  # proofs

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
) -> Draft:
    chunks = [ChunkRecord(cut.start, cut.first_line, cut.headings, cut.page, text[cut.start : cut.end]) for cut in cuts]
    root, nodes = merkle.build([merkle.leaf_hash(encode(chunk)) for chunk in chunks])
    cites = tuple(map(digest, cited))
    record = DocumentRecord(
        new_id(), path, title, type, digest(text), len(text), len(chunks), root, tags, metadata, refs, cites,
        modified, indexed,
    )  # fmt: skip
    return Draft(record, text, chunks, b"".join(nodes), links, cited)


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


def key_of(data: bytes) -> int:
    return int.from_bytes(blake2b(data, digest_size=8).digest(), signed=True)
