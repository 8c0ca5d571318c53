"""Makes `protocol/vectors/vectors.json` from fixed seeds: python -m tests.protocol.examples"""

import json
from pathlib import Path

from msgspec import structs

from kith_protocol import merkle, messages
from kith_protocol.cid import digest, record_cid, text_cid
from kith_protocol.codec import encode, from_base64, parse, to_base64
from kith_protocol.grants import Grant, Invite, Link, Rights
from kith_protocol.keys import Identity, node_id
from kith_protocol.leases import Ending, Gap, Keepers, Lease, Withdrawal, roster_digest, seal_roster, veil_key
from kith_protocol.manifest import ChunkRecord, DocumentRecord, Head
from kith_protocol.originals import File, with_file
from kith_protocol.proofs import Inclusion, Passage, write_proof
from kith_protocol.tickets import Contact, KeeperTicket, Offer, Origin, Ticket, write_keeper_ticket, write_ticket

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


KEEPER_CONTACT = KEEPER.sign(Contact(KEEPER.key, "keeper", NOW, ("/ip6/2001:db8::4/tcp/7701",)))
KEEPERS = Keepers(A.key, HEAD.nonce, NOW, (KEEPER_CONTACT,))
GAPS, ORIGINAL = (Gap(NOW, 1000 * NOW),), File(digest(TEXT), len(TEXT))
MODEL = messages.Model("model", 4, 100_000, 600_000, ("LATIN",), True)
EVERY_RIGHT = Rights(2, True, None, originals=True)
FULL_ROSTER = messages.Roster(SALT, (PATH[:1], PATH), (A.sign(Ending(A.key, SECOND.id)),), (veil_key(SALT, C.key),))
FULL_ROSTER_DIGEST = roster_digest(SALT, [FIRST_GRANT.id, link(SECOND, B, C)[1].id], [SECOND.id], FULL_ROSTER.blocked)
STATEMENTS = [
    (A, HEAD),
    (B, structs.replace(SECOND, holder=C.key, rights=EVERY_RIGHT)),
    (KEEPER, Grant(A.key, SECOND.id, C.key, "friend", NOW, A.sign(LEASE))),
    (B, Contact(B.key, "b", NOW, ("/ip4/192.0.2.2/tcp/7701",))),
    (A, structs.replace(LEASE, readers=seal_roster(FULL_ROSTER_DIGEST, LEASE.seq), lost=GAPS)),
    (A, KEEPERS),
    (A, Ending(A.key, FIRST.id)),
    (B, Withdrawal(B.key, A.sign(FIRST))),
]
STRUCTURES = {
    "Document": with_file(RECORD, ORIGINAL).with_optional_field("note", False),
    "Rights": EVERY_RIGHT,
    "Roster": FULL_ROSTER,
    "Model": MODEL,
}


def introducers_ticket():
    invite = B.sign(structs.replace(SECOND, holder=C.key, rights=EVERY_RIGHT))
    addresses = (f"/ip6/2001:db8::4/tcp/7701/p2p/{node_id(KEEPER.key)}/p2p-circuit", "/dns/example.org/tcp/7701")
    ticket = Ticket((Offer(invite, SECRET),), (Origin(A.key, "a", addresses),), (A.sign(KEEPERS),))
    return {"ticket": write_ticket(ticket), "invite": invite.hex(), "addresses": list(addresses)}


def ticket_of(version, value):
    """With the right check bytes, whatever it holds."""
    data = bytes([version]) + encode(value)
    return "kith:" + to_base64(data + digest(data)[:2], url=True)


def invalid_tickets():
    data = from_base64(TICKET.removeprefix("kith:"), url=True)
    nodes, (offer,), keepers = parse(data[1:-2])
    other_keepers = A.sign(structs.replace(KEEPERS, nonce=bytes([1]) * 16))
    return {
        "cut short": TICKET[:-8],
        "changed address": "kith:" + to_base64(data.replace(bytes([192, 0, 2, 1]), bytes([192, 0, 2, 2])), url=True),
        "unknown version": ticket_of(3, [nodes, [offer], keepers]),
        "no offers": ticket_of(2, [nodes, [], keepers]),
        "origin not among the nodes": ticket_of(2, [nodes, [[1, *offer[1:]]], keepers]),
        "changed secret": ticket_of(2, [nodes, [[*offer[:-2], bytes(32), offer[-1]]], keepers]),
        "keepers of a store that is not offered": ticket_of(2, [nodes, [offer], [other_keepers]]),
        "two tickets": f"{TICKET} {introducers_ticket()['ticket']}",
    }


def publish(file, published):
    file.write_text(json.dumps(published, indent=1, ensure_ascii=False) + "\n", encoding="utf-8")


def vectors():
    return {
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
        "statements": {
            type(each).__name__: {"payload": encode(each).hex(), "id": each.id.hex(), "signed": signer.sign(each).hex()}
            for signer, each in STATEMENTS
        },
        "structures": {name: encode(each).hex() for name, each in STRUCTURES.items()},
        "ticket": TICKET,
        "introducers_ticket": introducers_ticket(),
        "keepers_ticket": write_keeper_ticket(KeeperTicket(KEEPER_CONTACT, SECRET, 10**9)),
        "invalid_tickets": invalid_tickets(),
        "proof": PROOF.hex(),
        "keepers": {
            "seed": KEEPER.seed.hex(),
            "salt": SALT.hex(),
            "roster_digest": ROSTER.hex(),
            "full_roster_digest": FULL_ROSTER_DIGEST.hex(),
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
    publish(FILE, vectors())
