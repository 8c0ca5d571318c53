"""Takes the filters out of a typed query: `tag:x`, `type:pdf`, `path:x`, `author:x`, `after:x`, `before:x`, `from:x`.

A value may be quoted. A minus negates a filter, and OR joins two. Inside quotes, nothing is a filter.
"""

import re
from typing import cast

from msgspec import Struct

from kith.errors import BadInputError
from kith.support.spoken_dates import read_bound
from kith_protocol.messages import Clause, Condition, ConditionKind

_QUOTED = r"""["“„«][^"“”»]+["“”»]"""
_TOKEN = re.compile(
    rf"(?P<minus>-?)(?P<key>tag|type|path|author|from|after|before):(?![:=])(?P<value>{_QUOTED}|\S+)|-?{_QUOTED}|\S+",
    re.IGNORECASE,
)
_EXCLUSION = re.compile(rf"-({_QUOTED}|[^\W\d_].*)")
_LONGEST_DATE_WORDS = 3


class Typed(Struct):
    """A query, parted into its words and its filters."""

    words: str = ""
    clauses: list[Clause] = []
    after: list[str] = []
    before: list[str] = []
    senders: list[str] = []  # what followed `from:`
    notices: list[str] = []


def read_typed(text: str) -> Typed:
    typed, tokens = Typed(), list(_TOKEN.finditer(text))
    taken: set[int] = set()  # the places of the tokens that are not words
    for at, token in enumerate(tokens):
        if token["key"] and at not in taken:
            if token["key"].lower() in ("after", "before"):
                taken.update(range(at, at + _take_date(typed, tokens[at:])))
            else:
                joined = at - 2 in taken and tokens[at - 1][0] == "OR"
                _take_condition(typed, token, tokens[at - 2] if joined else None)
                taken.update((at - 1, at) if joined else (at,))
    if not taken:
        typed.words = text
        return typed
    words = [token[0] for at, token in enumerate(tokens) if at not in taken]
    excluded = [found[1] for word in words if (found := _EXCLUSION.fullmatch(word))]
    if len(excluded) == len(words):  # with no words to rank by, these are filters too
        typed.clauses += [Clause((Condition("words", phrase),), negated=True) for phrase in excluded]
    else:
        finished = len(tokens) - 1 in taken or text[-1].isspace()  # or else the last word may be completed
        typed.words = " ".join(words) + (" " if finished else "")
    return typed


def _value(token: re.Match[str]) -> str:
    value: str = token["value"]
    return value[1:-1] if re.fullmatch(_QUOTED, value) else value


def _take_date(typed: Typed, tokens: list[re.Match[str]]) -> int:
    """Returns how many tokens the date takes up: `after:last march` needs no quotes. 0 if it is no date."""
    first = tokens[0]
    for count in range(min(len(tokens), _LONGEST_DATE_WORDS), 0, -1):
        date = " ".join([_value(first), *(token[0] for token in tokens[1:count])])
        # In `after:may the force`, "the" is no part of the date.
        if read_bound(date) and (count == 1 or tokens[count - 1][0].lower() not in ("the", "of", "-", ",")):
            is_after = (first["key"].lower() == "after") != bool(first["minus"])
            (typed.after if is_after else typed.before).append(date)
            return count
    typed.notices.append(f"{_value(first)} is not a date, so {first[0]} was searched for as text.")
    return 0


def _take_condition(typed: Typed, token: re.Match[str], joined_to: re.Match[str] | None) -> None:
    key, value, negated = token["key"].lower(), _value(token), bool(token["minus"])
    if key == "from" and not negated and (not joined_to or (joined_to["key"] or "").lower() == "from"):
        typed.senders.append(value)
        return
    condition = Condition(cast(ConditionKind, "author" if key == "from" else key), value)
    if joined_to:
        if negated or joined_to["minus"] or (joined_to["key"] or "from").lower() in ("from", "after", "before"):
            raise BadInputError("OR joins words, or filters of tag, type, path or author that have no minus.")
        alike = len(typed.clauses) - 1
    else:
        # No document has two types, so `type:pdf type:word` means either.
        either = (at for at, each in enumerate(typed.clauses) if _is_of_types(each) and key == "type" and not negated)
        alike = next(either, -1)
    if alike < 0:
        typed.clauses.append(Clause((condition,), negated))
    else:
        typed.clauses.append(Clause((*typed.clauses.pop(alike).any_of, condition)))


def _is_of_types(clause: Clause) -> bool:
    return not clause.negated and all(each.kind == "type" for each in clause.any_of)
