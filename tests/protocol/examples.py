"""Makes `protocol/vectors/vectors.json` from fixed seeds: python -m tests.protocol.examples"""

import json
from pathlib import Path

import msgspec
from msgspec import structs

from kith_protocol import merkle, messages
from kith_protocol.cid import digest, record_cid, text_cid
from kith_protocol.codec import encode
from kith_protocol.grants import Grant, Invite, Link, Rights
from kith_protocol.keys import Identity, node_id
from kith_protocol.leases import Ending, Lease, roster_digest, seal_roster
from kith_protocol.manifest import ChunkRecord, DocumentRecord, Head
from kith_protocol.names import name_fit, wanted_by
from kith_protocol.proofs import Inclusion, Passage, write_proof
from kith_protocol.queries import read_query
from kith_protocol.terms import analyser_for
from kith_protocol.tickets import Offer, Origin, Ticket, write_ticket

FILE = Path(__file__).parents[2] / "protocol" / "vectors" / "vectors.json"
A, B, C = (Identity(bytes([number]) * 32) for number in (1, 2, 3))
NOW, SECRET = 1_798_761_600_000, bytes([9]) * 32
TEXT = "# Tea\n\nSteep for three minutes.\n\n## Café\n\nGrind it fresh.\n".encode()
CHUNKS = [ChunkRecord(0, 1, ("Tea",), None, TEXT[:31]), ChunkRecord(33, 5, ("Tea", "Café"), None, TEXT[33:-1])]


def inclusion(records, index):
    root, nodes = merkle.build([merkle.leaf_hash(record) for record in records])
    return root, Inclusion(
        records[index], index, b"".join(nodes[at] for at in merkle.path_positions(index, len(records)))
    )


CHUNK_ROOT, CHUNK = inclusion([encode(chunk) for chunk in CHUNKS], 1)
RECORD = DocumentRecord(
    "0123456789abcdef",
    "/tea.md",
    "Tea",
    "md",
    digest(TEXT),
    len(TEXT),
    2,
    CHUNK_ROOT,
    ("drinks",),
    {"creator": "A"},
    (),
    (),
    NOW,
    NOW,
)
NAMED = structs.replace(RECORD, path="/drinks/07-green-teas.md")
RECORDS = [encode(structs.replace(RECORD, id=f"{number:016}", path=f"/{number}.md")) for number in range(2)] + [
    encode(RECORD)
]
ROOT, DOCUMENT = inclusion(RECORDS, 2)
HEAD = Head(1, A.key, bytes(16), NOW, 3, ROOT)
FIRST = Invite(
    A.key, HEAD.store, "notes", A.key, "a", None, None, Rights(1, False, NOW + 10**9), NOW + 1000, digest(SECRET)
)


def link(invite, issuer, holder, granted=NOW):
    grant = Grant(A.key, invite.id, holder.key, "friend", granted)
    return Link(issuer.sign(invite), A.sign(grant)), grant


FIRST_LINK, FIRST_GRANT = link(FIRST, A, B)
SECOND = structs.replace(
    FIRST, issuer=B.key, issuer_name="b", parent=FIRST_GRANT.id, rights=Rights(0, False, NOW + 10**9)
)
PATH = (FIRST_LINK, link(SECOND, B, C)[0])
PROOF = write_proof(A.sign(HEAD), PATH, Passage(DOCUMENT, CHUNK))
TICKET = write_ticket(Ticket((Offer(A.sign(FIRST), SECRET),), (Origin(A.key, "a", ("/ip4/192.0.2.1/tcp/7701",)),)))
ASK = messages.write_message(
    messages.Ask(HEAD.store, "green tea", "hybrid", messages.Filters(tags=("drinks",)), 10, {})
)
KEEPER, SALT = Identity(bytes([4]) * 32), bytes([8]) * 32
ROSTER = roster_digest(SALT, [FIRST_GRANT.id], [], [])
LEASE = Lease(A.key, HEAD.nonce, KEEPER.key, NOW, HEAD.id, HEAD.seq, seal_roster(ROSTER, NOW), NOW, NOW + 500)


def kept_proof(lease=LEASE, lessor=A, signer=KEEPER, granted=NOW):
    """Of a reader whom a keeper admitted."""
    grant = Grant(A.key, SECOND.id, C.key, "friend", granted, lessor.sign(lease))
    return write_proof(A.sign(HEAD), (FIRST_LINK, Link(B.sign(SECOND), signer.sign(grant))), Passage(DOCUMENT, CHUNK))


def proof_by_path(*links):
    return write_proof(A.sign(HEAD), links, Passage(DOCUMENT, CHUNK))


def proof_passed_on(**changes_to_the_second_invite):
    return proof_by_path(FIRST_LINK, link(structs.replace(SECOND, **changes_to_the_second_invite), B, C)[0])


def proof_of_chunk(**changes):
    """Signed by the origin, with every digest right."""
    chunk_root, chunk = inclusion([encode(CHUNKS[0]), encode(structs.replace(CHUNKS[1], **changes))], 1)
    root, document = inclusion([*RECORDS[:2], encode(structs.replace(RECORD, root=chunk_root))], 2)
    return write_proof(A.sign(structs.replace(HEAD, root=root)), PATH, Passage(document, chunk))


ANALYSED = [
    ("english", "The IT teams’ getUserProfile() calls C++ and C#."),
    ("english", "Ring +44 20 7946 0958 about £1,249.50 👍🏽"),
    ("german", "Die Häuser der Straße"),
    ("english", "Мы читали книги"),
    ("english", "北京大学"),
    ("english", "وبالسيارة ובבית"),
]
QUERIES = ["IT budget", 'real-time "green tea" -milk kern', "cat OR dog capac* 7741 0392", "getUserProfile 🦉"]


def terms():
    english = analyser_for("english")

    def fit(text):
        query = read_query(text)
        return name_fit(english, wanted_by(english, query, ((),) * len(query.terms)), NAMED)

    return {
        "texts": [
            {"language": language, "text": text, "terms": found.terms, "length": found.length}
            for language, text in ANALYSED
            for found in [analyser_for(language).analyse(text.encode())]
        ],
        "chunks": [english.analyse_chunk(NAMED, chunk, at).terms for at, chunk in enumerate(CHUNKS)],
        "queries": [json.loads(msgspec.json.encode(read_query(text))) for text in QUERIES],
        "record": encode(NAMED).hex(),
        "fits": {
            text: fit(text) for text in ("tea", "07-green-teas.md", "green teas", "drinks green tea", "green", "milk")
        },
    }


def vectors():
    return {
        "terms": terms(),
        "keys": [{"seed": each.seed.hex(), "key": each.key.hex(), "id": node_id(each.key)} for each in (A, B, C)],
        "document": {
            "text": TEXT.decode(),
            "content_hash": text_cid(RECORD.text),
            "chunks": [{"record": encode(each).hex(), "chunk_id": record_cid(encode(each))} for each in CHUNKS],
            "root": CHUNK_ROOT.hex(),
        },
        "manifest": {
            "records": [each.hex() for each in RECORDS],
            "root": ROOT.hex(),
            "store": HEAD.store.hex(),
            "cid": HEAD.cid,
            "head": A.sign(HEAD).hex(),
        },
        "share_path": {
            "encoded": encode(PATH).hex(),
            "first_invite_id": FIRST.id.hex(),
            "first_grant_id": FIRST_GRANT.id.hex(),
        },
        "ticket": TICKET,
        "proof": PROOF.hex(),
        "ask": ASK.hex(),
        "keepers": {
            "seed": KEEPER.seed.hex(),
            "salt": SALT.hex(),
            "roster_digest": ROSTER.hex(),
            "lease": A.sign(LEASE).hex(),
            "ending": A.sign(Ending(A.key, FIRST.id)).hex(),
            "proof": kept_proof().hex(),
        },
        "invalid_proofs": {
            "grant after its lease": kept_proof(granted=LEASE.ends).hex(),
            "grant by another than the keeper": kept_proof(signer=C).hex(),
            "lease that the keeper signed itself": kept_proof(lessor=KEEPER).hex(),
            "lease of another store": kept_proof(structs.replace(LEASE, nonce=bytes([1]) * 16)).hex(),
            "changed text": PROOF.replace(b"Grind", b"Grand").hex(),
            "changed path": PROOF.replace(b"/tea.md", b"/tee.md").hex(),
            "trailing byte": (PROOF + b"\0").hex(),
            "head signed by another": write_proof(B.sign(HEAD), PATH, Passage(DOCUMENT, CHUNK)).hex(),
            "chunk that is not UTF-8": proof_of_chunk(text=b"caf\xe9").hex(),
            "chunk past the end of its document": proof_of_chunk(start=len(TEXT)).hex(),
            "share path of another store": proof_by_path(link(structs.replace(FIRST, store=bytes(32)), A, B)[0]).hex(),
            "first invite not by the origin": proof_by_path(link(structs.replace(FIRST, issuer=B.key), B, C)[0]).hex(),
            "second invite with another parent": proof_passed_on(parent=bytes(32)).hex(),
            "share path too deep": proof_passed_on(rights=FIRST.rights).hex(),
            "second invite adds mirroring": proof_passed_on(rights=structs.replace(SECOND.rights, mirror=True)).hex(),
            "second invite adds originals": proof_passed_on(
                rights=structs.replace(SECOND.rights, originals=True)
            ).hex(),
            "second invite never expires": proof_passed_on(rights=structs.replace(SECOND.rights, expires=None)).hex(),
            "grant to another than the invite's holder": proof_passed_on(holder=A.key).hex(),
            "grant as its invite lapses": proof_passed_on(lapses=NOW).hex(),
        },
    }


if __name__ == "__main__":
    FILE.parent.mkdir(exist_ok=True)
    FILE.write_text(json.dumps(vectors(), indent=1, ensure_ascii=False) + "\n")
