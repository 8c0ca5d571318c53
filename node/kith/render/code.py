"""Source code and plain text, a line at a time, highlighted by Pygments."""

from pygments.lexer import Lexer
from pygments.lexers import TextLexer, get_lexer_by_name, get_lexer_for_filename
from pygments.token import Token
from pygments.util import ClassNotFound

from kith.render.tree import Element, element, on_lines

_KINDS = {
    Token.Comment: "comment",
    Token.Keyword: "keyword",
    Token.Operator.Word: "keyword",
    Token.Literal.String: "string",
    Token.Literal.Number: "number",
    Token.Name.Builtin: "number",
    Token.Name.Function: "name",
    Token.Name.Class: "name",
    Token.Name.Tag: "name",
    Token.Name.Decorator: "name",
    Token.Generic.Heading: "name",
    Token.Generic.Inserted: "string",
    Token.Generic.Deleted: "keyword",
}


def render_file(text: str, first_line: int, name: str) -> list[Element]:
    """A file in no language that Pygments knows is shown as text."""
    try:
        lexer = get_lexer_for_filename(name, stripnl=False)
    except ClassNotFound:
        return render_plain(text, first_line)
    if isinstance(lexer, TextLexer):
        return render_plain(text, first_line)
    return [element("div", *_lines(text, first_line, lexer), kind="source")]


def render_plain(text: str, first_line: int) -> list[Element]:
    lines = enumerate(text.removesuffix("\n").split("\n"), first_line)
    return [element("div", *(on_lines(element("div", line.rstrip("\r")), at) for at, line in lines), kind="plain")]


def render_block(text: str, first_line: int, language: str) -> Element:
    """A code block within a document."""
    try:
        lexer = get_lexer_by_name(language, stripnl=False)
    except ClassNotFound:
        lexer = TextLexer(stripnl=False)
    return element("div", *_lines(text, first_line, lexer), kind="code")


def _lines(text: str, first_line: int, lexer: Lexer) -> list[Element]:
    lines = [element("div")]
    # Only a line feed ends a line, as in citations. Pygments would also count a lone carriage return.
    for token, value in lexer.get_tokens(text.replace("\r\n", "\n").replace("\r", " ")):
        kind = next((_KINDS[each] for each in reversed(token.split()) if each in _KINDS), "")
        for at, piece in enumerate(value.split("\n")):
            if at:
                lines.append(element("div"))
            if piece:
                lines[-1].children.append(element("span", piece, kind=kind) if kind else piece)
    return [on_lines(line, number) for number, line in enumerate(lines[:-1], first_line)]
