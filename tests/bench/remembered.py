"""Makes the ten kinds of query with which a person looks for one document that they half remember."""

import random
import re
import string
from collections import Counter
from itertools import islice
from math import log
from pathlib import PurePosixPath
from typing import NamedTuple

KINDS = (
    "name",
    "title",
    "title, one slip",
    "title, unfinished",
    "six words in a row",
    "three telling words",
    "three words, one slip",
    "three words, unfinished",
    "three words and a stray",
    "description",
)
_TELLING_SHARE = 0.05  # a telling word is in at most this share of the documents


class Page(NamedTuple):
    path: str
    title: str
    text: str
    description: str


def pages_of(node, store, folder, descriptions):
    """As kith has read them, so that a rival gets the same text."""
    paths = [f"/{folder.name}/{file.name}" for file in sorted(folder.iterdir()) if file.suffix in (".md", ".html")]
    documents = (node.get(path, store=store) for path in paths)
    return [
        Page(each.path, each.title, each.text, descriptions.get(PurePosixPath(each.path).name, ""))
        for each in documents
    ]


def _title_of(page):
    """Without the number of its section. A page that states no title is known by the words of its name."""
    stem = PurePosixPath(page.path).stem
    title = re.sub(r"[-_]", " ", stem) if page.title == stem else page.title
    return " ".join(re.sub(r"^(?:(?:Chapter|Appendix|Part)\s\w+\.|\w+(?:\.\d+)+\.|\d+)\s", "", title).split())


def _with_slip(text, draw):
    """One letter of a word of five or more is wrong, missing, extra or swapped with the next."""
    if not (long := list(re.finditer(r"[A-Za-z]{5,}", text))):
        return None
    word = draw.choice(long)
    at, letter = draw.randrange(word.start(), word.end() - 1), draw.choice(string.ascii_lowercase)
    changed = draw.choice([letter + text[at + 1], text[at + 1], letter + text[at : at + 2], text[at + 1] + text[at]])
    slipped = text[:at] + changed + text[at + 2 :]
    return slipped if slipped.lower() != text.lower() else None


def _unfinished(text, draw):
    """Its last word, of five letters or more, is cut to between half of it and all but a letter."""
    if not (last := re.search(r"[A-Za-z]{5,}$", text)):
        return None
    return text[: last.start() + draw.randrange((len(last[0]) + 1) // 2, len(last[0]))]


class _Maker:
    def __init__(self, pages, draw):
        self.draw, self.pages = draw, pages
        self.words = {page.path: re.findall(r"[^\W_]+", page.text.lower()) for page in pages}
        self.spaced = [f" {' '.join(each)} " for each in self.words.values()]
        self.holding = Counter(word for each in self.words.values() for word in set(each))
        self.titles = Counter(_title_of(page).lower() for page in pages)
        self.descriptions = Counter(page.description for page in pages)

    def name(self, page):
        """As it is written, without its ending, or with spaces between its words."""
        file = PurePosixPath(page.path)
        return self.draw.choice([file.name, file.stem, re.sub(r"[-_]", " ", file.stem)])

    def title(self, page):
        return _title_of(page) if self.titles[_title_of(page).lower()] == 1 else None

    def row(self, page):
        """Six words that no other page has in a row."""
        rows = re.findall(r"(?<!\S)(?:[A-Za-z]+[,.]?\s+){5}[A-Za-z]+(?=[\s,.])", page.text)
        row = " ".join(re.findall(r"\w+", self.draw.choice(rows))).lower() if rows else ""
        return row if row and sum(f" {row} " in text for text in self.spaced) == 1 else None

    def telling(self, page, count=3):
        """Half the time they are drawn from the page's twelve most characteristic words, and else from all of them."""
        counts = Counter(self.words[page.path])
        most = _TELLING_SHARE * len(self.pages)
        telling = [word for word in counts if word.isalpha() and len(word) > 4 and 1 < self.holding[word] <= most]
        if self.draw.random() < 0.5:
            telling = sorted(telling, key=lambda word: -counts[word] * log(len(self.pages) / self.holding[word]))[:12]
        return " ".join(self.draw.sample(telling, count)) if len(telling) >= count else None

    def with_stray(self, page):
        three, stray = self.telling(page), self.telling(self.draw.choice(self.pages), 1)
        if not three or not stray or stray[:5] in page.text.lower():
            return None
        words = three.split()
        words.insert(self.draw.randrange(4), stray)
        return " ".join(words)

    def description(self, page):
        return page.description if self.descriptions[page.description] == 1 else None

    def changed(self, make, change):
        return lambda page: (text := make(page)) and change(text, self.draw)


def queries(pages, seed, count):
    """For each kind, `count` pairs of a query and the path of the page that it is meant to find."""
    maker = _Maker(pages, random.Random(seed))
    makes = (
        maker.name,
        maker.title,
        maker.changed(maker.title, _with_slip),
        maker.changed(maker.title, _unfinished),
        maker.row,
        maker.telling,
        maker.changed(maker.telling, _with_slip),
        maker.changed(maker.telling, _unfinished),
        maker.with_stray,
        maker.description,
    )
    made = {}
    for kind, make in zip(KINDS, makes, strict=True):
        pairs = ((make(page), page.path) for page in maker.draw.sample(pages, len(pages)))
        made[kind] = list(islice((pair for pair in pairs if pair[0]), count))
    return made


def reciprocal_rank(paths, wanted):
    """At 10, over documents: a document's further passages are passed over."""
    documents = list(dict.fromkeys(paths))[:10]
    return 1 / (documents.index(wanted) + 1) if wanted in documents else 0.0
