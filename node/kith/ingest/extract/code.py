"""Source code: the text as it stands, in sections that follow its classes and functions."""

import itertools
import re
from collections.abc import Iterator
from typing import Any, BinaryIO, NamedTuple

from ast_grep_py import SgRoot
from msgspec import structs

from kith.ingest.extract import plain
from kith.ingest.extract.code_languages import LANGUAGES, Language
from kith.ingest.extract.decoding import with_line_feeds
from kith.ingest.extract.result import Extracted, Section
from kith.ingest.extract.writer import one_line

MOST_PARSED_BYTES = 2 << 20  # a larger file was written by a program, and is cut as plain text

_LONGEST_LINE = 5000
_DEEPEST = 6
_LEADING = re.compile(r"comment|decorator|attribute_item|annotation")  # kinds of node that belong to what follows
_WRAPPERS = ("decorated_definition", "export_statement", "template_declaration", "type_declaration")
_FUNCTION_VALUES = ("arrow_function", "function_expression", "generator_function")
_MERE_CLOSING = re.compile(rb"(?:[\s{}()\[\];,]|end\b|(?:public|private|protected):?)*+")


class _Definition(NamedTuple):
    first_line: int  # from 0, with the comments and decorators above it
    last_line: int
    path: tuple[str, ...]
    outer: tuple[str, ...]  # the path of what it lies in


def read(file: BinaryIO, ending: str) -> Extracted:
    found = plain.read(file, ending)
    language, text = LANGUAGES[ending], with_line_feeds(found.text)
    if len(text) > MOST_PARSED_BYTES or _is_minified(text):
        return found
    root = SgRoot(text.decode(), language.grammar).root()
    return structs.replace(found, sections=_sections(text, _definitions(root, language)))


def _is_minified(text: bytes) -> bool:
    """Its names tell nothing, and finding each node's column in a line of a megabyte would take minutes."""
    return sum(len(line) for line in text.split(b"\n") if len(line) > _LONGEST_LINE) > len(text) / 2


def _definitions(root: Any, language: Language) -> Iterator[_Definition]:
    """In order. A function inside a function stays a part of it."""
    around: list[tuple[Any, tuple[str, ...]]] = []
    for node in root.find_all(any=[{"kind": kind} for kind in (*language.containers, *language.functions)]):
        while around and around[-1][0].range().end.index <= node.range().start.index:
            around.pop()
        if (around and around[-1][0].kind() in language.functions) or not (names := _names(node)):
            continue
        outer = around[-1][1] if around else ()
        around.append((node, (*outer, *names)[-_DEEPEST:]))
        end = node.range().end
        yield _Definition(_first_line(node), end.line if end.column else end.line - 1, around[-1][1], outer)


def _names(node: Any) -> tuple[str, ...]:
    """Its name, after that of its class if it is written outside it. Nothing if it defines nothing after all."""
    kind, value = node.kind(), node.field("value")
    if kind.endswith(("_specifier", "mod_item")) and not node.field("body"):  # a mere mention
        return ()
    if kind.endswith(("variable_declarator", "field_definition", "pair")) and not (
        value and value.kind() in _FUNCTION_VALUES
    ):
        return ()
    name = next(filter(None, map(node.field, ("name", "declarator", "property", "key", "type"))), None)
    name = name or next((child for child in node.children() if child.kind().endswith("identifier")), None)
    while name and name.kind().endswith("_declarator"):  # in C, the name lies inside its pointers and parameters
        name = name.field("declarator") or next((child for child in name.children() if child.is_named()), None)
    if not name:
        return ()
    receiver = node.field("receiver")  # Go's
    owner = receiver and receiver.find(kind="type_identifier")
    return tuple(
        one_line(part, 100)
        for part in [*([owner.text()] if owner else []), *re.sub("<.+>", "", name.text()).split("::")]
        if part
    )


def _first_line(node: Any) -> int:
    while (parent := node.parent()) and (parent.kind() in _WRAPPERS or node.kind() == "variable_declarator"):
        node = parent
    line = node.range().start.line
    # A comment before a body's first member may be parsed as standing before the body.
    while (before := node.prev() or (node.parent() and node.parent().prev())) and _LEADING.search(before.kind()):
        earlier = before.prev()
        ends_a_line_of_code = (
            earlier and earlier.range().end.column and earlier.range().end.line == before.range().start.line
        )
        if before.range().end.line < line - 1 or ends_a_line_of_code:
            break
        node, line = before, before.range().start.line
    return int(line)


def _sections(text: bytes, definitions: Iterator[_Definition]) -> tuple[Section, ...]:
    starts = [0, *itertools.accumulate(len(line) + 1 for line in text.split(b"\n"))]
    begun: dict[int, tuple[str, ...]] = {}
    resumed: dict[int, tuple[str, ...]] = {}
    for each in definitions:
        begun.setdefault(starts[each.first_line], each.path)
        resumed.setdefault(starts[each.last_line + 1], each.outer)  # the outermost comes first
    paths = resumed | begun
    places = sorted(place for place in paths if place < len(text))
    # A closing brace is no passage of its own: it stays with what it closes.
    return tuple(
        Section(start, paths[start])
        for start, end in itertools.pairwise([*places, len(text)])
        if start in begun or not _MERE_CLOSING.fullmatch(text, start, end)
    )
