"""Makes `protocol/vectors/search.json`: python -m tests.protocol.search_examples"""

import json

import msgspec
from msgspec import structs

from kith.store.content.draft import text_key_of
from kith_protocol.codec import encode
from kith_protocol.manifest import ChunkRecord
from kith_protocol.names import name_fit, wanted_by, with_last_unfinished
from kith_protocol.queries import count_literals, has_verbatim, holds_phrases, may_stand_for, read_query
from kith_protocol.terms import IMPLIED, analyser_for
from kith_protocol.vocabulary import types_meant
from tests.protocol import examples
from tests.protocol.examples import CHUNKS, RECORD

FILE = examples.FILE.with_name("search.json")
ENGLISH = analyser_for("english")

TEXTS = [
    ("english", "The IT teams’ getUserProfile() calls C++ and C#."),
    ("english", "Ring +44 20 7946 0958 about £1,249.50 👍🏽"),
    ("english", "parseURLs utf8 a1b2c3d4 \\u00c6r\\u00f8 \x1b[31mred\x1b[0m ﬁle 🇳🇴"),
    ("german", "Die Häuser der Straße"),
    ("russian", "running книги"),
    ("none", "running книги"),
    ("english", "Мы читали книги"),
    ("english", "北京大学"),
    ("english", "東京タワー 한국어"),
    ("english", "हिंदी किताबें"),
    ("english", "وبالسيارة ובבית"),
    ("english", ""),
]
QUERIES = {
    "a stop word in capitals": "IT budget",
    "only a stop word in capitals": "WHO",
    "only stop words": "to be or not to be",
    "caps lock": "WHERE IS THE TEA OR COFFEE",
    "a literal, a phrase and an exclusion": 'real-time "green tea" -milk kern',
    "only exclusions": "-Wall",
    "a choice, a star and a grouped number": "cat OR dog capac* 7741 0392",
    "a choice with a phrase": '"green tea" OR coffee',
    "an identifier and an emoji": "getUserProfile 🦉",
    "prose by its length": 'the leaflet says "green tea" needs cooler water than black leaves do',
    "prose by its question mark": "how long should “green tea” steep?",
    "contractions and courtesies": "please tell me why the kettle doesn't boil",
    "too long for literals": "c++ one two three four five six seven eight",
    "Han": "北京大学",
    "one Han character beside a word": "茶 tea",
    "particles": "ובבית",
    "too short to complete": "green te",
    "too many terms": " ".join(f"w{number}" for number in range(130)),
    "nothing": "",
}
GUESSES = [
    ("grnid", "grind"),
    ("grnid", "green"),
    ("greentea", "green tea"),
    ("capacitnse", "capacitance"),
    ("capac*", "capacitor"),
    ("capac*", "incapacity"),
    ("7741", "77410392"),
    ("7741", "7742"),
    ('"grnid"', "grind"),
]
NAMED = structs.replace(RECORD, path="/drinks/07-green-teas.md")
ALIASED = structs.replace(
    RECORD, path="/kettles/README.md", title="Chapter 3. Boiling water | The Site", metadata={"aliases": ["HotWater"]}
)
FITS = [
    *((NAMED, text) for text in ("tea", "07-green-teas.md", "green teas", "drinks green tea", "green", "milk")),
    (NAMED, "the green teas"),
    (NAMED, "drinks gree"),
    *((ALIASED, text) for text in ("kettles", "boiling water", "boil water", "hotwater", "water")),
]
PASSAGE = ChunkRecord(
    33, 5, ("Brewing",), None, b"IT says: green tea, green teas. See getUserProfile, v2.4.1, 7741-0392."
)
CLAIMED = ["green teas", '"green tea" IT', '"teas green"', "user profile", "v2.4 v2.4.1", "77410392 brew", "saying"]
TYPES = ["md", "*.PDF", "slides", "rs", "c++"]


def analysed(language, text):
    found = analyser_for(language).analyse(text.encode())
    return {"language": language, "text": text, "terms": found.terms, "length": found.length}


def fit(record, text):
    query = read_query(text)
    wanted = wanted_by(ENGLISH, query, ((),) * len(query.terms))
    readings = [wanted, with_last_unfinished(wanted, query)]
    return {
        "record": encode(record).hex(),
        "query": text,
        "named": [name_fit(ENGLISH, each, record) for each in readings],
    }


def frequency(term, terms):
    def count(stems):
        return terms.split().count(stems[0]) if len(stems) == 1 else int(f" {' '.join(stems)} " in f" {terms} ")

    stemmed = [ENGLISH.stems(form) for form in term.forms]
    return max((count([stem + mark for stem in stems]) for stems in stemmed for mark in ("", IMPLIED)), default=0)


def claims(text):
    query, terms = read_query(text), ENGLISH.analyse_chunk(NAMED, PASSAGE, 1).terms
    return {
        "query": text,
        "frequencies": [frequency(term, terms) for term in query.terms],
        "verbatim": [has_verbatim(term, (), PASSAGE.text.lower()) for term in query.terms],
        "literals": count_literals(query, PASSAGE.text.decode()),
        "has_required": holds_phrases(query, PASSAGE.text),
    }


def vectors():
    return {
        "texts": [analysed(language, text) for language, text in TEXTS],
        "chunks": [
            {
                "record": encode(record).hex(),
                "chunk": encode(chunk).hex(),
                "index": index,
                "terms": ENGLISH.analyse_chunk(record, chunk, index).terms,
                "text_key": str(text_key_of(record, chunk)),
            }
            for record, chunk, index in [(NAMED, CHUNKS[0], 0), (NAMED, CHUNKS[1], 1), (ALIASED, CHUNKS[0], 0)]
        ],
        "queries": {name: json.loads(msgspec.json.encode(read_query(text))) for name, text in QUERIES.items()},
        "guesses": [
            {"query": text, "guess": guess, "allowed": may_stand_for(read_query(text).terms[0], guess)}
            for text, guess in GUESSES
        ],
        "fits": [fit(record, text) for record, text in FITS],
        "claims": {
            "record": encode(NAMED).hex(),
            "chunk": encode(PASSAGE).hex(),
            "index": 1,
            "cases": [claims(text) for text in CLAIMED],
        },
        "types": {name: sorted(types_meant(name)) for name in TYPES},
    }


if __name__ == "__main__":
    examples.publish(FILE, vectors())
