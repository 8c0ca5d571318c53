"""An assistant's tools. Their docstrings are the descriptions that it reads, and pays for in every conversation."""

from collections.abc import Sequence
from typing import Any

from msgspec import Struct, structs

from kith.access.names import is_friends_store
from kith.api.agent.handles import Handles, is_handle
from kith.api.agent.near_copies import near_copies
from kith.api.agent.quoting import quote, split_place
from kith.api.agent.scope import Scope
from kith.api.history import History, Removal
from kith.api.news.listing import News
from kith.api.node import Node
from kith.api.recent import RecentNotes
from kith.api.searching import Sort
from kith.api.stores import StoreInfo, StoreList
from kith.api.views import Chunks, Document, Links, Listing, cut_lines
from kith.errors import BadInputError, NotFoundError, RefusedError
from kith.ingest.indexing import IndexReport
from kith.notes.writing import Written
from kith.search.query import Mode
from kith.search.results import Range, SearchResult
from kith.support.progress import Progress, quiet

_MOST_HITS_IN_REPLY = 50
USUAL_CHARACTERS = 24_000  # of a document in a structured result, unless lines are named

Meta = dict[str, str | list[str]]
Cite = list[str | dict[str, Any]]  # handles, places, or whole citations from a structured result


class Stats(Struct, frozen=True):
    stores: int
    documents: int
    notes: int
    chunks: int
    embedded: float
    skipped: int


class Saved(Written, frozen=True, kw_only=True):
    near_copies: list[str]  # the paths of other notes in the store that say nearly the same


class Moved(Written, frozen=True, kw_only=True):
    broken_links: list[str]  # the paths of documents whose links no longer reach it


class Agent:
    """Nothing here shares, joins, agrees to a wider share, or removes a version."""

    READING = (
        "search",
        "get_document",
        "get_chunks",
        "get_links",
        "list_stores",
        "list_documents",
        "recent_notes",
        "whats_new",
        "get_stats",
    )
    WRITING = (
        "put_note",
        "edit_note",
        "append_note",
        "patch_note",
        "move_note",
        "delete_note",
        "list_versions",
        "index_file",
        "index_directory",
        "reindex_all",
    )
    ASKING = ("search_peers",)

    def __init__(
        self,
        node: Node,
        stores: Sequence[str] = (),
        allow_write: bool = False,
        allow_peers: bool = False,
        write_to: Sequence[str] = (),
        structured: bool = False,
    ) -> None:
        """`structured` is for programs, which get whole results beside the text."""
        self._node, self._scope, self._allow_peers = node, Scope(node, stores, write_to), allow_peers
        self.confined_to = self._scope.confined_to
        self.writes_to = list(write_to)
        self.structured = structured
        self.handles = Handles()
        self.tools: list[str] = [*self.READING]
        if allow_write or write_to:
            self.tools += self.WRITING
        if allow_peers:
            self.tools += self.ASKING

    def search(
        self,
        query: str | None = None,
        stores: list[str] | None = None,
        limit: int = 10,
        offset: int = 0,
        like: str | None = None,
        documents: bool = False,
        sort: Sort = "best",
        mode: Mode = "hybrid",
        tags: list[str] | None = None,
        meta: Meta | None = None,
        path: str | None = None,
        type: str | list[str] | None = None,
        after: str | None = None,
        before: str | None = None,
        min_score: float | None = None,
        rerank: bool = False,
        proofs: bool = False,
    ) -> SearchResult:
        """Search the user's files and notes by words and meaning. "Quotes" require a phrase; -word excludes.
        Each hit begins with a handle, such as h123456, for get_document and cite. `like` takes a path or a handle, and
        finds similar documents. `documents` gives each document only one hit. With no query, the newest are listed.
        `path` is a folder or glob, `meta` is like {"author": "Ann"}, and dates are YYYY-MM-DD."""
        if like and is_handle(like):
            like = f"{self.handles.hit(like).store}:{self.handles.hit(like).path}"
        filters = _filters(tags, meta, path, type, after, before)
        options: dict[str, Any] = {"mode": mode, "min_score": min_score, "rerank": rerank, "offset": offset}
        options |= {"like": like, "documents": documents, "sort": sort}
        return self._search(query, stores, limit, proofs, False, **options, **filters)

    def search_peers(
        self,
        query: str,
        stores: list[str] | None = None,
        limit: int = 10,
        offset: int = 0,
        mode: Mode = "hybrid",
        tags: list[str] | None = None,
        meta: Meta | None = None,
        path: str | None = None,
        type: str | list[str] | None = None,
        after: str | None = None,
        before: str | None = None,
        max_hops: int | None = None,
        proofs: bool = False,
    ) -> SearchResult:
        """Search friends' stores too. They see the query and filters, so put nothing private in them."""
        filters = _filters(tags, meta, path, type, after, before)
        return self._search(query, stores, limit, proofs, True, mode=mode, max_hops=max_hops, offset=offset, **filters)

    def get_document(
        self,
        path: str,
        store: str | None = None,
        lines: str | None = None,
        version: int | None = None,
        column: int = 0,
    ) -> Document:
        """Read a document with numbered lines. `path` may be store:/path, a file name, or a handle, which gives
        that hit's whole passage. `lines` is like 40:80."""
        if is_handle(path) and lines is None and version is None:
            passage = self.handles.hit(path).lines
            lines = f"{passage.start}:{passage.end}"
        path, stores = self._located(path, store)
        document = self._node.get(path, store=stores, lines=lines, version=version, peers=self._allow_peers)
        if not 0 <= column <= len(document.text.partition("\n")[0]):
            raise BadInputError("The line has no such column. Give `column` only as a reply tells you to.")
        if self.structured and lines is None:
            document = _opening_of(document)
        cites = [structs.replace(each, proof=None) for each in document.cites]
        return structs.replace(document, text=document.text[column:], cites=cites)

    def get_chunks(
        self, path: str, store: str | None = None, offset: int = 0, limit: int = 3, around: int | None = None
    ) -> Chunks:
        """Read a document passage by passage. Given a handle, the passages around that hit."""
        if is_handle(path) and around is None and not offset:
            around = self.handles.hit(path).span.start
        path, stores = self._located(path, store)
        return self._node.chunks(path, store=stores, offset=offset, limit=limit, around=around)

    def get_links(self, path: str, store: str | None = None, offset: int = 0) -> Links:
        """What a document links to, and what links to it."""
        path, stores = self._located(path, store)
        found = self._node.links(path, store=stores)
        backlinks = _from(found.backlinks, max(offset - len(found.links), 0))
        return structs.replace(found, links=_from(found.links, offset), backlinks=backlinks)

    def list_stores(self, offset: int = 0) -> StoreList:
        """The stores that you can search."""
        stores = self._scope.visible()
        unmade = set(self.writes_to).difference(each.name for each in stores)
        return StoreList(_from([*stores, *(StoreInfo(name, "local", 0) for name in sorted(unmade))], offset))

    def list_documents(
        self, path: str = "/", store: str | None = None, recursive: bool = False, after: str = "", limit: int = 100
    ) -> Listing:
        """List a folder of a store. To find something, search instead."""
        stores = self._located(path, store)[1]
        if stores and len(stores) > 1:
            stores = [self._scope.usual(None)]
        if after.endswith("/"):  # a folder: go on after all that it holds
            after += "\U0010ffff"
        asked: dict[str, Any] = {"recursive": recursive, "after": after, "limit": limit, "peers": self._allow_peers}
        return self._node.list_documents(path, store=stores[0] if stores else None, **asked)

    def recent_notes(self, store: str | None = None, limit: int = 20, offset: int = 0) -> RecentNotes:
        """The notes written last, newest first."""
        stores = self._scope.readable([store] if store else None)
        if stores and not store and not (stores := [name for name in stores if not is_friends_store(name)]):
            return RecentNotes([], None)
        return self._node.recent_notes(store=stores, limit=limit, offset=offset)

    def whats_new(
        self, query: str | None = None, since: str | None = None, store: str | None = None, limit: int = 20
    ) -> News:
        """What friends have added or changed in mirrored stores since the user last looked, or `since` (7d)."""
        stores = self._scope.readable([store] if store else None)
        if stores and not store and not (stores := [name for name in stores if is_friends_store(name)]):
            return News([], {}, [])
        return self._node.new(query, since=since, stores=stores, limit=limit, mark=False)

    def get_stats(self) -> Stats:
        """How much there is to search."""
        stores = self._scope.visible()
        documents, notes, chunks, skipped = (
            sum(getattr(each, name) or 0 for each in stores) for name in ("documents", "notes", "chunks", "skipped")
        )
        embedded = sum((each.embedded or 0) * (each.chunks or 0) for each in stores) / chunks if chunks else 1
        return Stats(len(stores), documents, notes, chunks, embedded, skipped)

    def put_note(
        self,
        path: str,
        body: str,
        store: str | None = None,
        tags: list[str] | None = None,
        meta: Meta | None = None,
        refs: list[str] | None = None,
        cite: Cite | None = None,
        if_version: int | None = None,
    ) -> Saved:
        """Write a whole note, such as /memory/topic.md. Search first, and edit a note rather than repeat it.
        `cite` keeps proof of evidence: handles, or places such as "store:/a.md 10:20".
        `refs` links to paths. With `if_version`, fail unless the note is at that version (0: is new)."""
        asked = self._writing(path, store, if_version)
        written = self._node.put(path, body, tags=tags, meta=meta, refs=refs, cite=self._cited(cite), **asked)
        return self._saved(written, body)

    def edit_note(
        self,
        path: str,
        old: str,
        new: str,
        store: str | None = None,
        cite: Cite | None = None,
        if_version: int | None = None,
    ) -> Written:
        """Replace `old`, which must stand in the note exactly once, with `new`. Leave out line numbers."""
        return self._node.edit(path, old, new, cite=self._cited(cite), **self._writing(path, store, if_version))

    def append_note(self, path: str, text: str, store: str | None = None, cite: Cite | None = None) -> Saved:
        """Add lines to the end of a note, making it if need be."""
        return self._saved(self._node.append(path, text, cite=self._cited(cite), **self._writing(path, store)), text)

    def patch_note(
        self, path: str, diff: str, store: str | None = None, check: bool = False, if_version: int | None = None
    ) -> Written:
        """Apply an exact unified diff. edit_note is easier."""
        return self._node.patch(path, diff, check=check, **self._writing(path, store, if_version))

    def move_note(self, path: str, to: str, store: str | None = None) -> Moved:
        """Give a note another path. Links to it are not rewritten."""
        asked = self._writing(path, store)
        before = self._node.links(path, store=asked["store"]).backlinks
        written = self._node.move(path, to, **asked)
        after = {each.id for each in self._node.links(written.id, store=written.store).backlinks}
        return Moved(**structs.asdict(written), broken_links=[each.target for each in before if each.id not in after])

    def delete_note(self, path: str, store: str | None = None) -> Removal:
        """Delete a note. The user can bring it back."""
        return self._node.delete(path, store=self._writable(path, store), keep_versions=True)

    def list_versions(self, path: str, store: str | None = None, offset: int = 0) -> History:
        """A note's versions. Read one with get_document."""
        history = self._node.versions(path, store=self._scope.usual(self._scope.named_in(path, store)))
        return structs.replace(history, versions=_from(history.versions[::-1], offset)[::-1])

    def index_file(self, path: str, store: str | None = None, progress: Progress = quiet) -> IndexReport:
        """Index a file in one of the user's sources now."""
        return self._index(path, store, progress)

    def index_directory(self, path: str, store: str | None = None, progress: Progress = quiet) -> IndexReport:
        """Index a folder in one of the user's sources now."""
        return self._index(path, store, progress)

    def reindex_all(self, store: str | None = None, progress: Progress = quiet) -> IndexReport:
        """Bring every source up to date. Searches do so by themselves."""
        return self._index(None, store, progress)

    def _search(
        self, query: str | None, stores: list[str] | None, limit: int, proofs: bool, peers: bool, **options: Any
    ) -> SearchResult:
        if not 1 <= limit <= _MOST_HITS_IN_REPLY:
            raise BadInputError(f"Ask for 1 to {_MOST_HITS_IN_REPLY} hits.")
        if self.confined_to and not stores and not self._scope.visible():
            return SearchResult([], [], True)
        named = self._scope.readable(stores)
        result = self._node.search(query, stores=named, limit=limit, peers=peers, excerpts=True, **options)
        for citation in result.citations:
            self.handles.remember(citation)
        if proofs:
            return result
        return structs.replace(result, citations=[structs.replace(each, proof=None) for each in result.citations])

    def _located(self, path: str, store: str | None) -> tuple[str, list[str] | None]:
        """What to read, and the stores in which to look for it."""
        if is_handle(path):
            hit = self.handles.hit(path)
            path, store = hit.document_id, hit.store
        store = self._scope.named_in(path, store)
        return path, self._scope.readable([store] if store else None)

    def _writable(self, path: str, store: str | None) -> str:
        if is_handle(path):
            raise BadInputError("A handle is for reading and citing. Give the note's path.")
        return self._scope.writable(self._scope.named_in(path, store))

    def _writing(self, path: str, store: str | None, if_version: int | None = None) -> dict[str, Any]:
        """The arguments that every write has."""
        return {"store": self._writable(path, store), "if_version": if_version, "prune": False}

    def _cited(self, cite: Cite | None) -> list[object] | None:
        cited: list[object] = []
        for each in cite or ():
            if not isinstance(each, str):
                cited.append(each)
            elif is_handle(each):
                cited.append(self.handles.hit(each))
            else:
                address, first, last = split_place(each)
                address, stores = self._located(address, None)
                cited += quote(self._node.parts, address, stores or [], first, last)
        return cited or None

    def _saved(self, written: Written, body: str) -> Saved:
        similar = near_copies(self._node, written, body) if written.version == 1 else []
        return Saved(**structs.asdict(written), near_copies=similar)

    def _index(self, path: str | None, store: str | None, progress: Progress) -> IndexReport:
        store = self._scope.named_in(path, store) if path else store
        stores = [self._scope.writable(store)] if store else self._scope.indexable()
        refusal = RefusedError("That is not inside a source that you may index. Ask the user to run `kith add`.")
        if not stores:
            if path:
                raise refusal
            return IndexReport()
        try:
            return self._node.index(path, stores=stores, progress=progress)
        except NotFoundError:
            raise refusal from None


def _from(items: list[Any], offset: int) -> list[Any]:
    if offset < 0:
        raise BadInputError("An offset is 0 or more.")
    return items[offset:]


def _opening_of(document: Document) -> Document:
    """A long document's first lines."""
    if len(document.text) <= USUAL_CHARACTERS:
        return document
    last = max(document.text.count("\n", 0, USUAL_CHARACTERS), 1)
    text = cut_lines(document.text.encode(), f"1:{last}")[0].decode()
    if len(text) > 4 * USUAL_CHARACTERS:
        raise BadInputError("Its first line is very long. Read it with get_chunks.")
    return structs.replace(document, text=text, lines=Range(1, last))


def _filters(
    tags: list[str] | None,
    meta: Meta | None,
    path: str | None,
    type: str | list[str] | None,
    after: str | None,
    before: str | None,
) -> dict[str, Any]:
    """Each search tool spells these out, since its signature is the schema that an assistant reads."""
    return {"tags": tags or (), "meta": meta, "path": path, "type": type, "after": after, "before": before}
