"""A document on its way into a store, and the words by which each of its chunks is found."""

import os
import re
from collections.abc import Sequence
from hashlib import blake2b

from msgspec import Struct, structs

from kith_protocol import merkle
from kith_protocol.cid import digest
from kith_protocol.codec import encode
from kith_protocol.manifest import ChunkRecord, Cut, DocumentRecord, Metadata

SKIPPED = "skipped"  # the key, in a name-only document's metadata, of why its file was not read

_JSON_SPACE = re.compile(rb"\\[nrt]")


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


def stem_of(path: str) -> str:
    name = path.rpartition("/")[2]
    return name.rpartition(".")[0] or name


def title_of(record: DocumentRecord) -> str:
    return record.title or stem_of(record.path)


def first_chunk_words(record: DocumentRecord) -> str:
    """What finds a document as a whole. It is indexed once, so that a rename rewrites only one chunk."""
    authors = record.metadata.get("creator", "")
    return "\n".join([stem_of(record.path), *record.tags, *([authors] if isinstance(authors, str) else authors)])


def keyword_text(record: DocumentRecord, chunk: ChunkRecord, position: int) -> bytes:
    context = list(dict.fromkeys([record.title, *chunk.headings]))
    if not position:
        context.append(first_chunk_words(record))
    text = _JSON_SPACE.sub(b" ", chunk.text) if record.type in ("json", "jsonl", "ipynb") else chunk.text
    return b"%b\n%b" % (text, "\n".join(context).encode())


def embedding_input(title: str, chunk: ChunkRecord) -> str:
    """The passage, after its title and headings. It leaves out the file's name, so a rename keeps its vectors."""
    text = chunk.text.decode()
    context = [part for part in dict.fromkeys([title, *chunk.headings]) if part not in text[: len(part) + 40]]
    return f"{' > '.join(context)}\n\n{text}" if context else text


def key_of(data: bytes) -> int:
    return int.from_bytes(blake2b(data, digest_size=8).digest(), signed=True)
