"""The commands that write notes."""

import os
from functools import partial
from typing import Annotated, Any

from typer import Argument, Option

import kith
from kith.errors import BadInputError
from kith.fronts.cli.app import app
from kith.fronts.cli.layout import age, count, table
from kith.fronts.cli.options import NoEmbed, Store, Stores, given, pairs
from kith.fronts.cli.terminal import read_input, terminal
from kith.fronts.text import safe_line

Note = Annotated[str, Argument(metavar="PATH", help="The note.")]
BodyFile = Annotated[str | None, Option(metavar="FILE", help="Read the text from a file, or - for standard input.")]
Cite = Annotated[str | None, Option(metavar="FILE", help="Keep the proofs of these saved citations with it.")]
IfVersion = Annotated[
    int | None,
    Option(metavar="N", help="Fail with exit code 4 unless the note is at this version (0: does not exist)."),
]


def as_text(data: bytes) -> str:
    from kith.ingest.extract.decoding import as_utf8
    from kith.ingest.extract.result import SkippedError

    try:
        return as_utf8(data).decode()
    except SkippedError:
        raise BadInputError("That is not text. A note holds Markdown, plain text or JSON.") from None


def written_lines(written: Any) -> list[str]:
    readers = f" It can be read by {', '.join(written['readers'])}." if written["readers"] else ""
    return [safe_line(f"{written['store']}:{written['path']} is at version {written['version']}.{readers}")]


@app.command()
def put(
    path: Annotated[str, Argument(metavar="PATH", help="Where, such as /plans/trip.md.")],
    body: Annotated[str | None, Argument(metavar="BODY", help="Its text.")] = None,
    body_file: BodyFile = None,
    store: Store = None,
    tags: Annotated[
        list[str] | None, Option("--tag", metavar="TAG", help="Replace its tags; an empty one clears them.")
    ] = None,
    meta: Annotated[
        list[str] | None, Option(metavar="K=V", help="Replace its metadata; an empty one clears it.")
    ] = None,
    refs: Annotated[list[str] | None, Option("--ref", metavar="PATH", help="Link to a document.")] = None,
    ref_ids: Annotated[
        list[str] | None, Option("--ref-id", metavar="ID", help="Link to a document by id, which survives moves.")
    ] = None,
    cite: Cite = None,
    type: Annotated[
        str | None, Option("--type", metavar="TYPE", help="md, txt or json; by its path unless given.")
    ] = None,
    if_version: IfVersion = None,
    no_embed: NoEmbed = False,
) -> None:
    """Write a note."""
    text = _body(body, body_file)
    with kith.Node() as node:
        write = partial(
            node.put,
            path,
            text,
            **given(store=store),
            tags=tags,
            meta=pairs(meta),
            refs=refs and [ref for ref in refs if ref],
            ref_ids=ref_ids,
            cite=_citations(cite),
            type=type,
            if_version=if_version,
            embed=not no_embed,
        )
        written = terminal.with_consent(lambda yes: write(yes=yes))
    terminal.show(written, written_lines)


@app.command()
def edit(
    path: Note,
    old: Annotated[str, Argument(metavar="OLD", help="Text that stands in the note exactly once.")],
    new: Annotated[str, Argument(metavar="NEW", help="What replaces it.")],
    store: Store = None,
    cite: Cite = None,
    if_version: IfVersion = None,
    no_embed: NoEmbed = False,
) -> None:
    """Replace one passage of a note."""
    asked = given(store=store, cite=_citations(cite), if_version=if_version, embed=not no_embed)
    with kith.Node() as node:
        terminal.show(terminal.with_consent(lambda yes: node.edit(path, old, new, **asked, yes=yes)), written_lines)


@app.command()
def append(
    path: Note,
    body: Annotated[str | None, Argument(metavar="TEXT", help="The lines to add.")] = None,
    body_file: BodyFile = None,
    store: Store = None,
    cite: Cite = None,
    if_version: IfVersion = None,
    no_embed: NoEmbed = False,
) -> None:
    """Add lines to the end of a note, making it if need be."""
    text = _body(body, body_file)
    asked = given(store=store, cite=_citations(cite), if_version=if_version, embed=not no_embed)
    with kith.Node() as node:
        terminal.show(terminal.with_consent(lambda yes: node.append(path, text, **asked, yes=yes)), written_lines)


@app.command()
def recent(
    stores: Stores = None,
    limit: Annotated[int, Option("-n", "--limit", metavar="N", help="How many (20).")] = 20,
) -> None:
    """List the notes that were written last."""
    with kith.Node() as node:
        found = node.recent_notes(store=stores, limit=limit)
    rows = [(f"{each.store}:{each.path}", age(each.written_at), each.title) for each in found.notes]
    terminal.show(found, lambda _: table(rows) if rows else ["There are no notes yet."])


def _body(body: str | None, body_file: str | None) -> str:
    if (body is None) == (body_file is None):
        raise BadInputError("Give the note's text once: after its path, or with --body-file FILE, or --body-file -.")
    if body == "-":
        body_file = "-"
    return as_text(read_input(body_file) if body_file is not None else os.fsencode(body or ""))


def _citations(file: str | None) -> Any:
    """What `--cite` asks for: None keeps the note's citations, and an empty name clears them."""
    if not file:
        return None if file is None else []
    if not (saved := read_input(file)):
        raise BadInputError(f"{file} is empty. Save a result with `kith search QUERY --json`, and cite that.")
    return saved


@app.command()
def patch(
    path: Note,
    patch_file: Annotated[str, Option(metavar="FILE", help="The diff, or - for standard input.")],
    check: Annotated[bool, Option("--check", help="Only say whether it applies.")] = False,
    store: Store = None,
    if_version: IfVersion = None,
    no_embed: NoEmbed = False,
) -> None:
    """Apply a unified diff to a note, exactly or not at all."""
    diff = as_text(read_input(patch_file))
    asked = given(store=store, check=check, if_version=if_version, embed=not no_embed)
    with kith.Node() as node:
        written = terminal.with_consent(lambda yes: node.patch(path, diff, **asked, yes=yes))
    terminal.show(written, "It applies." if check else written_lines)


@app.command()
def move(
    path: Note,
    to: Annotated[str, Argument(metavar="TO", help="Its new path, or a folder/.")],
    store: Store = None,
    if_version: IfVersion = None,
) -> None:
    """Give a note another path."""
    asked = given(store=store, if_version=if_version)
    with kith.Node() as node:
        terminal.show(terminal.with_consent(lambda yes: node.move(path, to, **asked, yes=yes)), written_lines)


@app.command()
def delete(
    path: Note,
    recursive: Annotated[bool, Option("--recursive", help="Every note under the path.")] = False,
    store: Store = None,
    if_version: IfVersion = None,
) -> None:
    """Delete a note and its versions."""
    asked = given(store=store, recursive=recursive, if_version=if_version)
    with kith.Node() as node:
        doomed = node.delete(path, dry_run=True, **asked)
        what = doomed.paths[0] if len(doomed.paths) == 1 else f"{count(len(doomed.paths), 'note')} under {path}"
        terminal.confirm(f"This deletes {what} for good, with {count(doomed.versions, 'version')}.")
        terminal.show(node.delete(path, **asked), f"Deleted {what}.")


@app.command()
def restore(
    path: Note,
    version: Annotated[int | None, Option(metavar="N", help="The version to make the latest.")] = None,
    store: Store = None,
) -> None:
    """Bring back a note that an agent deleted, or an earlier version."""
    asked = given(store=store, version=version)
    with kith.Node() as node:
        terminal.show(terminal.with_consent(lambda yes: node.restore_note(path, **asked, yes=yes)), written_lines)
