"""Makes `protocol/vectors/search.json`: python -m tests.protocol.search_examples"""

import json

import msgspec
from msgspec import structs

from kith.search.peer_claims import TermCounter
from kith.store.content.draft import embedding_input, text_key_of
from kith_protocol.cid import digest
from kith_protocol.codec import encode
from kith_protocol.manifest import ChunkRecord
from kith_protocol.names import name_fit, wanted_by, with_last_unfinished
from kith_protocol.queries import count_literals, has_verbatim, holds_phrases, may_stand_for, read_query
from kith_protocol.terms import analyser_for, fold_bytes
from kith_protocol.vocabulary import types_meant
from tests.protocol import examples, store_examples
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
    ("english", "12-34 and 12-34, then 100\u00a0200-300 400-500"),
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
    "a choice with a stop word in capitals": "IT OR tech budget",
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
GUESSED_FITS = [(NAMED, "grean teas", {0: ("green",)}), (NAMED, "grean teas", {})]
UNTITLED = structs.replace(RECORD, path="/oolong.json", title="", type="json", tags=(), metadata={})
UNREAD = structs.replace(UNTITLED, path="/scan.pdf", type="pdf", text=digest(b"scan.pdf"), metadata={"skipped": "big"})
ESCAPED = ChunkRecord(0, 1, (), None, rb'{"a": "one\ntwo\tcaf\u00e9 \u8336"}')
ANALYSED_CHUNKS = [
    (NAMED, CHUNKS[0], 0),
    (NAMED, CHUNKS[1], 1),
    (ALIASED, CHUNKS[0], 0),
    (UNTITLED, ESCAPED, 0),
    (UNTITLED, ESCAPED, 1),
    (structs.replace(UNTITLED, path="/-/oolong.txt", type="txt"), ESCAPED, 0),
    (UNTITLED, ChunkRecord(0, 1, (), None, b""), 0),
    (UNREAD, ChunkRecord(0, 1, (), None, b"scan.pdf"), 0),
    (structs.replace(UNREAD, text=RECORD.text), CHUNKS[0], 0),
]
PASSAGE = ChunkRecord(
    33,
    5,
    ("Brewing", "v3.1"),
    None,
    "IT says: green tea, green teas. See getUserProfile, v2.4.1, 7741-0392. A user of the Café read КНИГИ.".encode(),
)
# Each query, and the guesses at some of its terms.
CLAIMED = [
    *((text, {}) for text in ("green teas", '"green tea" IT', '"teas green"', "user profile", "v2.4 v2.4.1")),
    *((text, {}) for text in ("77410392 brew", "saying", "café книги", "brewing v3.1", "users of the café")),
    *((text, {}) for text in ("user café", "see get user", "IT says", "IT OR we says", "teas green zz")),
    ("grean tea", {0: ("green", "great")}),
    ("greentea says", {0: ("green tea",)}),
    ("says gre", {2: ("green",)}),
]
TYPES = ["md", "*.PDF", "slides", "rs", "c++"]


def analysed(language, text):
    found = analyser_for(language).analyse(text.encode())
    return {"language": language, "text": text, "terms": found.terms, "length": found.length}


def for_each_term(query, guessed):
    return tuple(guessed.get(at, ()) for at in range(len(query.terms)))


def fit(record, text, guessed):
    query = read_query(text)
    guesses = for_each_term(query, guessed)
    wanted = wanted_by(ENGLISH, query, guesses)
    readings = [wanted, with_last_unfinished(wanted, query)]
    return {
        "record": encode(record).hex(),
        "query": text,
        "guesses": [list(each) for each in guesses],
        "named": [name_fit(ENGLISH, each, record) for each in readings],
    }


def claims(text, guessed):
    query, terms = read_query(text), ENGLISH.analyse_chunk(NAMED, PASSAGE, 1).terms
    guesses = for_each_term(query, guessed)
    counter, folded = TermCounter(ENGLISH, query, guesses), fold_bytes(PASSAGE.text)
    return {
        "query": text,
        "guesses": [list(each) for each in guesses],
        "frequencies": [int(count) for count in counter.frequencies(terms)],
        "in_row": [counter.has_row(terms, unfinished=reading) for reading in (False, True)],
        "verbatim": [has_verbatim(term, own, folded) for term, own in zip(query.terms, guesses, strict=True)],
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
                "embedded": embedding_input(record.title, chunk),
            }
            for record, chunk, index in ANALYSED_CHUNKS
        ],
        "queries": {name: json.loads(msgspec.json.encode(read_query(text))) for name, text in QUERIES.items()},
        "guesses": [
            {"query": text, "guess": guess, "allowed": may_stand_for(read_query(text).terms[0], guess)}
            for text, guess in GUESSES
        ],
        "fits": [fit(record, text, {}) for record, text in FITS] + [fit(*each) for each in GUESSED_FITS],
        "claims": {
            "record": encode(NAMED).hex(),
            "chunk": encode(PASSAGE).hex(),
            "index": 1,
            "cases": [claims(text, guessed) for text, guessed in CLAIMED],
        },
        "types": {name: sorted(types_meant(name)) for name in TYPES},
        "store": store_examples.vectors(),
    }


if __name__ == "__main__":
    examples.publish(FILE, vectors())
