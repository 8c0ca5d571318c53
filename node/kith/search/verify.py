"""Checks saved citations offline: the proof itself, then that every field shown says what the proof says."""

import os
from collections.abc import Callable
from contextlib import closing
from typing import Any, Literal
from urllib.parse import unquote, urlsplit

import msgspec
from msgspec import Struct

from kith.errors import BadInputError, RefusedError
from kith.home.system.disk import location_in, openable
from kith.ingest.extract.decoding import as_utf8
from kith.ingest.extract.result import Extracted, SkippedError
from kith.search.citations import Hit, Lineage, cite
from kith.search.results import Citation, Person, Score
from kith.store.content.draft import is_name_only
from kith.store.content.scans import RECOGNISED, Recognition
from kith_protocol.cid import digest
from kith_protocol.codec import decode, from_base64, to_base64
from kith_protocol.errors import InvalidError
from kith_protocol.proofs import Proof, verified_proof

MOST_SAVED_BYTES = 64 << 20

Namer = Callable[[bytes], Person]  # the user's name for a key
Recognised = Callable[[list[bytes]], dict[bytes, Recognition]]  # what is known of the scans with these keys
FileState = Literal["unchanged", "changed", "missing"]

_SHOWN = (
    "path",
    "document_id",
    "content_hash",
    "chunk_id",
    "title",
    "type",
    "heading_path",
    "snippet",
    "span",
    "lines",
)
_DESCRIBED = ("page", "date", "tags", "metadata", "recognised")


class Verified(Struct, frozen=True):
    citation: Citation  # made afresh from the proof
    file: FileState | None  # for one of this node's own files: whether it still has the cited text


class Verification(Struct, frozen=True):
    verified: bool  # always true: a failure raises
    citations: list[Verified]


def citation_from(proof: bytes, namer: Namer, own_key: bytes) -> Citation:
    proven, parts = verified_proof(proof), decode(proof, Proof)
    first = proven.hops[0].invite if proven.hops else None
    origin = namer(proven.head.origin)
    via = tuple(namer(hop.invite.issuer) for hop in proven.hops[1:])
    store = f"{origin.name}/{first.store_name if first else proven.head.store.hex()[:8]}"
    lineage = Lineage(store, origin, "local" if proven.head.origin == own_key else "live", via)
    citation = cite(
        Hit(lineage, parts.head, proven.head, parts.passage, proven.document, proven.chunk), Score(0, None, None)
    )
    citation.proof = to_base64(proof)
    return citation


def verify(
    saved: object, namer: Namer, own_key: bytes, *, check_files: bool = True, recognised: Recognised = lambda keys: {}
) -> Verification:
    claims, checked = _claims(saved), []
    for number, claim in enumerate(claims, 1):
        try:
            citation = citation_from(from_base64(claim["proof"]), namer, own_key)
            _compare(claim, msgspec.json.decode(msgspec.json.encode(citation)))
        except InvalidError as error:
            which = f"Citation {number} of {len(claims)}" if len(claims) > 1 else "The citation"
            raise RefusedError(f"{which} does not verify: {error}. Do not rely on it.") from error
        uri = claim.get("uri")
        own_file = check_files and not citation.untrusted and isinstance(uri, str) and uri.startswith("file://")
        checked.append(Verified(citation, _file_state(str(uri), claim["proof"], recognised) if own_file else None))
    return Verification(True, checked)


def _claims(saved: object) -> list[dict[str, Any]]:
    """One citation, a list of them, or a whole search result; as objects or as JSON."""
    try:
        data = _as_json(saved)
        if len(data) > MOST_SAVED_BYTES:
            raise ValueError(f"it is larger than {MOST_SAVED_BYTES >> 20} MB")
        value = msgspec.json.decode(as_utf8(data).removeprefix(b"\xef\xbb\xbf"))
    except (ValueError, TypeError, RecursionError, SkippedError) as error:
        raise BadInputError(f"That is not JSON ({error}). Save a citation with `kith search --json`.") from error
    claims = value.get("citations", [value]) if isinstance(value, dict) else value
    if not isinstance(claims, list) or not claims or not all(isinstance(claim, dict) for claim in claims):
        raise BadInputError("There is no citation in that. Save one with `kith search --json`.")
    if not all(isinstance(claim.get("proof"), str) for claim in claims):
        raise RefusedError("A citation has no proof, so it cannot be verified. Search again, asking for proofs.")
    return claims


def _as_json(saved: object) -> bytes:
    if isinstance(saved, str):
        return saved.encode()
    return saved if isinstance(saved, bytes) else msgspec.json.encode(saved)


def _compare(claim: dict[str, Any], proven: dict[str, Any]) -> None:
    """Scores and the names of stores and people are the searcher's own, and no proof covers them."""
    told = claim.get("provenance", proven["provenance"])
    try:
        pairs = [(name, claim[name], proven.get(name, False)) for name in (*_SHOWN, *_DESCRIBED) if name in claim]
        pairs += [(name, told[name], proven["provenance"][name]) for name in ("manifest", "seq", "indexed_at")]
        pairs.append(("share path", _chain(told), _chain(proven["provenance"])))
        if (uri := urlsplit(claim.get("uri", ""))).scheme == "kith":
            named = uri.netloc, "/" + unquote(uri.path).split("/", 2)[2]
            pairs.append(("uri", named, (_chain(told)[0], proven["path"])))
    except (LookupError, TypeError, ValueError, AttributeError):
        raise InvalidError("its provenance is malformed") from None
    for name, claimed, true in pairs:
        if claimed != true:
            raise InvalidError(f"its {name} differs from what was signed")


def _chain(provenance: dict[str, Any]) -> list[str]:
    return [person["id"] for person in (provenance["origin"], *provenance["via"])]


def _file_state(uri: str, proof: str, recognised: Recognised) -> FileState:
    """OCR is not run again: a scan whose content is unchanged has its text in a store."""
    from kith.ingest.pipeline.reader import Reader
    from kith.ingest.pipeline.recognised import with_recognised

    location, record = location_in(uri), verified_proof(from_base64(proof)).document
    if not os.path.isfile(openable(location)):
        return "missing"
    if is_name_only(record):  # it cites nothing but the name
        return "unchanged"
    with closing(Reader()) as reader:
        found = reader.read(location.decode(errors="replace"), os.path.realpath(openable(location)))
        if RECOGNISED in record.metadata:
            documents = (each for each in found if isinstance(each, Extracted))
            found = (with_recognised(each, recognised([scan.key for scan in each.scans])) for each in documents)
        same = any(isinstance(each, Extracted) and digest(each.text) == record.text for each in found)
    return "unchanged" if same else "changed"
