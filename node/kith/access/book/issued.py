"""The invites and grants that this node has signed, and which of them still hold."""

from collections.abc import Iterable, Sequence

from msgspec import Struct

from kith.access import rules
from kith.access.book.transactions import Transactions
from kith.access.share_paths import Access, read_access
from kith_protocol.codec import encode
from kith_protocol.grants import Invite
from kith_protocol.keys import verified
from kith_protocol.tickets import Offer


class Invitation(Struct, frozen=True):
    label: str  # the user's name for whom it was made
    signed: bytes
    invite: Invite
    redeemed: bool  # for a friend's store, as far as its origin has said


class Offered(Struct, frozen=True):
    ticket: bytes
    secret: bytes


class Issued:
    def __init__(self, sql: Transactions) -> None:
        self._sql = sql

    def is_ended(self, id: bytes) -> bool:
        return bool(self._sql.value("SELECT 1 FROM ended WHERE invite = ?", id))

    def held_by(self, holder: bytes, store: bytes | None = None) -> list[Access]:
        """A key's live grants, best first."""
        return self._live("holder = ? AND store = ?", holder, store) if store else self._live("holder = ?", holder)

    def readers(self, store: bytes) -> list[Access]:
        """A store's live grants."""
        return self._live("store = ?", store)

    def grant(self, id: bytes) -> Access | None:
        """Live or not."""
        return next(iter(self._grants("id = ?", id)), None)

    def answers_to(self, invite: bytes) -> list[Access]:
        """The grants for which an invite was spent, live or not, in the order in which this node learnt of them."""
        return self._grants("invite = ?", invite)

    def grants(self, store: bytes | None = None) -> list[Access]:
        """Live or not."""
        return self._grants("store = ?", store) if store else self._grants("true")

    def grant_ids(self, store: bytes) -> list[bytes]:
        return self._sql.column("SELECT id FROM grants WHERE store = ?", store)

    def ended_ids(self, store: bytes) -> list[bytes]:
        """With those of which format 1 did not record the store."""
        return self._sql.column("SELECT invite FROM ended WHERE store = ? OR store IS NULL", store)

    def add_grant(self, access: Access) -> None:
        row = access.id, access.invites[-1], access.first_invite.store, access.holder, encode(access.links)
        self._sql.write("INSERT INTO grants VALUES (?, ?, ?, ?, ?, ?)", *row, access.is_leased)

    def add_invite(self, signed: bytes, label: str) -> None:
        invite = verified(signed, Invite)
        self._sql.write("INSERT INTO invites VALUES (?, ?, ?, ?)", invite.id, invite.store, label, signed)

    def add_offers(self, offers: Sequence[Offer], label: str) -> None:
        """One ticket's. It is known by the id of its first invite."""
        ids = [offer.verified().id for offer in offers]
        with self._sql.begin(write=True):
            for id, offer in zip(ids, offers, strict=True):
                self.add_invite(offer.invite, label)
                self._sql.write("INSERT INTO offers VALUES (?, ?, ?)", id, ids[0], offer.secret)

    def offered(self) -> dict[bytes, Offered]:
        """By invite id. Format 1 did not keep this."""
        return {id: Offered(*row) for id, *row in self._sql.rows("SELECT invite, ticket, secret FROM offers")}

    def label_of(self, invite: bytes) -> str | None:
        """None if this node did not issue it."""
        return self._sql.value("SELECT label FROM invites WHERE id = ?", invite)

    def relabel(self, old: str, new: str) -> None:
        self._sql.write("UPDATE invites SET label = ? WHERE label = ?", new, old)

    def invitations(self, store: bytes | None = None) -> list[Invitation]:
        """Those that have not been ended, oldest first."""
        rows = self._sql.rows(
            """SELECT label, signed, id IN (SELECT invite FROM grants UNION SELECT invite FROM introduced) FROM invites
               WHERE (?1 IS NULL OR store = ?1) AND id NOT IN (SELECT invite FROM ended) ORDER BY rowid""",
            store,
        )
        return [Invitation(label, signed, verified(signed, Invite), bool(used)) for label, signed, used in rows]

    def end(self, invites: Iterable[Invite]) -> None:
        """For good, with all that came of them."""
        with self._sql.begin(write=True):
            for invite in invites:
                self.end_ids([invite.id], invite.store)

    def end_ids(self, ids: Iterable[bytes], store: bytes) -> None:
        """Of invites, or of grants that lost to another for the same invite."""
        self._sql.write_each("INSERT OR IGNORE INTO ended VALUES (?, ?)", ((id, store) for id in ids))

    def _grants(self, where: str, *bound: bytes) -> list[Access]:
        chosen = f"SELECT share_path FROM grants WHERE {where} ORDER BY rowid"
        return list(map(read_access, self._sql.column(chosen, *bound)))

    def _live(self, where: str, *bound: bytes) -> list[Access]:
        with self._sql.begin():
            unended = self._grants(f"{where} AND invite NOT IN (SELECT invite FROM ended)", *bound)
            return rules.live(unended, self.is_ended)
