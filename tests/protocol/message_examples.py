"""Makes `protocol/vectors/messages.json` from fixed seeds: python -m tests.protocol.message_examples"""

from msgspec import structs

from kith.peers.transport.slices import Asking, HeldReplies, write_asking
from kith_protocol import messages as wire
from kith_protocol.cid import digest
from kith_protocol.codec import encode
from kith_protocol.leases import Ending, Withdrawal
from kith_protocol.manifest import Cut
from kith_protocol.news import Since
from kith_protocol.proofs import Passage
from kith_protocol.tickets import Contact, Offer
from tests.protocol import examples
from tests.protocol.examples import (
    CHUNK,
    CHUNKS,
    DOCUMENT,
    FIRST,
    GAPS,
    HEAD,
    KEEPER,
    KEEPER_CONTACT,
    MODEL,
    NOW,
    ORIGINAL,
    PATH,
    RECORD,
    TEXT,
    A,
    B,
)

FILE = examples.FILE.with_name("messages.json")
STORE, GRANT, SIGNED_HEAD, LEASE = HEAD.store, examples.FIRST_GRANT.id, A.sign(HEAD), A.sign(examples.LEASE)
INVITE, ENDING = A.sign(FIRST), A.sign(Ending(A.key, FIRST.id))
WITHDRAWAL = B.sign(Withdrawal(B.key, INVITE))
CONTACT = B.sign(Contact(B.key, "b", NOW, ("/ip4/192.0.2.2/tcp/7701",)))
KEEPERS, VECTOR = A.sign(examples.KEEPERS), bytes([127, 0, 0, 0])
CUTS = tuple(Cut(each.start, each.end, each.first_line, each.headings, each.page) for each in CHUNKS)
FIRST_PASSAGE = Passage(DOCUMENT, examples.inclusion([encode(each) for each in CHUNKS], 0)[1])
FILTERS = wire.Filters(
    tags=("drinks",),
    meta=(("creator", "A"),),
    types=("md",),
    path="/tea*",
    after=NOW - 1,
    before=NOW + 1,
    after_clock=NOW - 1,
    before_clock=NOW + 1,
    clauses=(wire.Clause((wire.Condition("tag", "draft"),), negated=True),),
)
EVIDENCE = wire.Evidence((0, 0), (False, False), 16, (1, 1), (True, True), (1,))
CANDIDATE = wire.Candidate(2, 1, -(2**63), 6, bytes([1, 0]), 500_000, 0, VECTOR, EVIDENCE)
NOMINATED = wire.Nominated(GRANT, NOW, "english", "", None, 0, 6, 48, (0, 0), ())
SYNC = wire.Sync(STORE, 0, wire.Cursor(), "model")
PIECE = wire.Piece(2, 0, encode(RECORD), (), TEXT, CUTS, (VECTOR, b""))
SYNCED = wire.Synced(GRANT, SIGNED_HEAD, "english", (PIECE,), None)
PREFIX = wire.Prefix(33, 1, wire.prefix_digest(RECORD.id, TEXT[:33], CUTS[:1]))
ROSTER = encode(wire.Roster(examples.SALT, (PATH[:1],), (), ()))

REQUESTS = [
    wire.Hello(CONTACT, ("read", "search")),
    wire.Redeem((Offer(INVITE, examples.SECRET),), CONTACT),
    wire.Withdraw((INVITE,)),
    wire.Review(STORE, (examples.SECOND.id,)),
    wire.Ask(STORE, "green tea", "keyword", wire.Filters(), 10, {}),
    wire.Ask(STORE, "green tea", "hybrid", FILTERS, 10, {"model": VECTOR}, documents=True),
    wire.Prove(STORE, (2, 7)),
    wire.Newest(STORE, FILTERS, 10),
    wire.Survey(STORE, (FILTERS,), True),
    wire.Read(STORE, RECORD.path, 0),
    wire.Browse(STORE, "/", "/1.md"),
    wire.Browse(STORE, "/", "", shallow=True),
    wire.News(STORE, Since(), 10),
    wire.News(STORE, Since(NOW - 1, NOW - 1), 10),
    wire.Fetch(STORE, RECORD.id, ORIGINAL, 0),
    SYNC,
    wire.Sync(STORE, NOW - 1, wire.Cursor(2, 0, 0), "model", PREFIX),
    wire.Push(STORE),
    wire.Push(STORE, SYNC, structs.replace(SYNCED, grant=wire.NO_GRANT), NOW - 1),
    wire.Locate(STORE, (PATH,)),
    wire.Announce(KEEPERS),
    wire.Forward((WITHDRAWAL,)),
    wire.Enrol(examples.SECRET),
    wire.Renew(LEASE, "notes", KEEPERS, None, examples.ROSTER, None),
    wire.Renew(LEASE, "notes", KEEPERS, MODEL, examples.ROSTER, wire.RosterPart(0, len(ROSTER), ROSTER)),
    wire.Poll(),
    wire.Release(STORE),
    wire.Stock(STORE, True, b""),
    wire.Deposit(STORE, ORIGINAL, 0, TEXT),
]
REPLIES = [
    wire.Hello(KEEPER_CONTACT, ("keep",)),
    wire.Done(),
    wire.Done().with_optional_field("unheard", [KEEPER.key]),
    wire.Failure("refused", endings=(ENDING,)),
    wire.Failure("forgotten", lost=GAPS),
    wire.Redeemed((PATH[:1], ()), (KEEPERS,)),
    wire.Reviewed((PATH,), (digest(b"spent"),)),
    NOMINATED,
    structs.replace(
        NOMINATED,
        fingerprint="model",
        scale=(100_000, 600_000, wire.MILLIONTHS),
        embedded=wire.MILLIONTHS,
        holding=(3, 3),
        candidates=(CANDIDATE, wire.Candidate(1, 1, 5, 10, bytes([0, 1]), None, 0, b"", None)),
        keepers=NOW,
        guesses=(("grind",), ()),
        in_row=(0, 1),
        complete=(3, 3),
    ),
    wire.Proved(SIGNED_HEAD, (Passage(DOCUMENT, CHUNK), None)),
    wire.Listed(GRANT, SIGNED_HEAD, (FIRST_PASSAGE,)),
    wire.Surveyed(0, None, None, ()),
    wire.Surveyed(3, NOW, NOW, (1,), *((wire.Tally(name, 3),) for name in ("drinks", "md", "/", "A"))),
    wire.Part(SIGNED_HEAD, DOCUMENT, (), TEXT),
    wire.Browsed(SIGNED_HEAD, (DOCUMENT,)),
    wire.NewsItems(SIGNED_HEAD, (wire.NewsItem(DOCUMENT, True, NOW, 0),), 1),
    wire.Fetched(TEXT),
    SYNCED,
    wire.Synced(GRANT, SIGNED_HEAD, "english", (), wire.Cursor(2, 0, 0), RECORD.id),
    wire.Wanted(SYNC),
    wire.Wanted(None, busy=True),
    wire.Located(GRANT, SIGNED_HEAD, lost=GAPS),
    wire.Located(GRANT, SIGNED_HEAD, KEEPERS, LEASE, (ENDING,)),
    wire.Forwarded((ENDING,)),
    wire.Renewed(0),
    wire.Renewed(None, LEASE, SIGNED_HEAD, 6, 4096, 10**9, KEEPER_CONTACT, (PATH,), (ENDING,), (WITHDRAWAL,)),
    wire.Polled((wire.KeptStore(HEAD.nonce, "notes", False),)),
    wire.Lacking(((ORIGINAL, 0),)),
]


def slices():
    """A `fetch`, whose reply comes in two slices."""
    held, reply = HeldReplies(), wire.write_message(wire.Fetched(TEXT))
    first = Asking(bytes(range(16)), 0, 48, wire.write_message(wire.Fetch(STORE, RECORD.id, ORIGINAL, 0)))
    second = Asking(first.id, 48, 48, b"")
    return [
        {"caller": write_asking(first).hex(), "callee": held.first_slice(B.key, first, reply).hex()},
        {"caller": write_asking(second).hex(), "callee": held.later_slice(B.key, second).hex()},
    ]


def vectors():
    frames = {
        role: [{"is": type(each).__name__.lower(), "frame": wire.write_message(each).hex()} for each in listed]
        for role, listed in (("requests", REQUESTS), ("replies", REPLIES))
    }
    return frames | {"sliced": slices()}


if __name__ == "__main__":
    examples.publish(FILE, vectors())
