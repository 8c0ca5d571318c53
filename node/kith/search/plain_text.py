"""A passage's lines without their markup, for excerpts. Each line keeps its place, so line numbers still hold."""

import bisect
import html
import re
from itertools import accumulate

_FRONTMATTER = re.compile(r"(---|\+\+\+)[ \t]*\r?\n.*?\n(?:\1|\.\.\.)[ \t]*\r?$", re.DOTALL | re.MULTILINE)
_FENCE = re.compile(r"^ {0,3}(?:```|~~~)", re.MULTILINE)
_TAG = re.compile(r"<!--.*?(?:-->|$)|</?[a-zA-Z][^<>]*>")
# Any other name in angle brackets is text, as in Vec<String>.
_INLINE_HTML = re.compile(
    r"<!--|</?(?:a|abbr|b|br|code|del|em|font|i|img|ins|kbd|mark|s|small|span|strong|sub|sup|u)[\s/>]", re.IGNORECASE
)
# What CommonMark leaves: a reference whose definition is in another passage, a footnote's mark, a callout, a highlight.
_LEFT_OVER = re.compile(r"(?<!\w)\[([^\[\]]+)\]\[[^\[\]]*\]|\[\^[\w-]+\]:?|^\[!\w+\][+-]? *|==(\w(?:[^=]*\S)?)==")
_RULE = re.compile(r"\s*([=~^*#+`'\"-])\1{2,}\s*|\s*\|?(?:\s*:?-{2,}:?\s*[|+])+(?:\s*:?-{2,}:?)?\s*")
_LIGHT_MARKUP = {
    "rst": re.compile(r"``(.+?)``|:[\w:]+:`~?([^`<]+?)(?: <[^`]*>)?`|`([^`<]+?)(?: <[^`]*>)?`_+|\*\*(\S[^*]*)\*\*"),
    "org": re.compile(r"\[\[(?:[^\[\]]*\]\[)?([^\[\]]*)\]\]|^\*+ +|^#\+\w+:? *|(?<!\S)[*=~](\w[^*=~]*)[*=~](?!\w)"),
    "adoc": re.compile(r"(?:https?://|link:|xref:)[^\s\[]+\[([^\]]+)\]|^=+ +|(?<!\S)[*`](\w[^*`]*)[*`](?!\w)"),
}


def plain_lines(text: str, type: str, at_start: bool) -> list[str]:
    """`at_start` says that the passage begins its document, where front matter may be."""
    if type == "md":
        return _from_markdown(text, at_start)
    lines = text.split("\n")
    if markup := _LIGHT_MARKUP.get(type):
        return ["" if _RULE.fullmatch(line) else markup.sub(_kept, line) for line in lines]
    return lines


def _kept(found: re.Match[str]) -> str:
    return "".join(found.groups(""))


def _from_markdown(text: str, at_start: bool) -> list[str]:
    from pyromark import Options, events_with_range

    if at_start and (front := _FRONTMATTER.match(text)):
        text = "\n" * front[0].count("\n") + text[front.end() :]
    source = text.split("\n")
    if (first := _FENCE.search(text)) and _is_closing(text, first):
        closed = text.count("\n", 0, first.start())
        return [*source[:closed], "", *_from_markdown("\n".join(source[closed + 1 :]), False)][: len(source)]
    data = text.encode()
    starts = [0, *accumulate(len(line) + 1 for line in data.split(b"\n"))]
    lines, verbatim, in_code = [""] * len(source), set(), False
    options = Options.ENABLE_TABLES | Options.ENABLE_STRIKETHROUGH | Options.ENABLE_WIKILINKS
    for event, where in events_with_range(text, options=options | Options.ENABLE_HEADING_ATTRIBUTES):
        at = bisect.bisect_right(starts, where["start"]) - 1
        match event:
            case {"Start": {"CodeBlock": _}} | {"End": "CodeBlock"}:
                in_code = "Start" in event
            case {"Text": str(code)} if in_code:
                for number in range(at, min(at + len(code.removesuffix("\n").split("\n")), len(source))):
                    lines[number] = source[number]
                    verbatim.add(number)
            case {"Text": str(words)} | {"Code": str(words)}:
                lines[at] += words.replace("\n", " ")
            case {"Html": str(markup)}:
                lines[at] += html.unescape(_TAG.sub("", markup.strip())).replace("\n", " ")
            case {"InlineHtml": str(markup)} if not _INLINE_HTML.match(markup):
                lines[at] += markup.replace("\n", " ")
            case {"InlineHtml": str(markup)} if markup.lower().startswith("<br"):
                lines[at] += " "
            case {"Start": "Strong"} | {"End": "Strong"} if re.fullmatch(
                rb"__\w+__", data[where["start"] : where["end"]]
            ):
                lines[at] += "__"  # as in __init__
            case {"Start": "Item"}:
                ordinal = re.match(rb"\s*(\d+[.)])", data[where["start"] : where["end"]])
                lines[at] += f"{ordinal[1].decode()} " if ordinal else "• "
            case {"Start": "TableCell"} if lines[at]:
                lines[at] += " | "
    return [line if at in verbatim else _tidied(line) for at, line in enumerate(lines)]


def _is_closing(text: str, fence: re.Match[str]) -> bool:
    """Whether a passage begins inside a code block: its first fence is bare, follows a line, and has a gap after it."""
    after = text[fence.end() :].lstrip("`~").split("\n", 2)
    follows_a_line = bool(text[: fence.start()].removesuffix("\n").rpartition("\n")[2].strip())
    return follows_a_line and not "".join(after[:2]).strip()


def _tidied(line: str) -> str:
    if _RULE.fullmatch(line):
        return ""
    if line.startswith("| ") and line.rstrip().endswith("|"):  # a row whose table begins in another passage
        line = line.strip("| \r")
    return " ".join(_LEFT_OVER.sub(_kept, line).split())
