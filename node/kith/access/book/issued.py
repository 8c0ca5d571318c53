"""The invites and grants that this node has signed, and which of them still hold."""

from collections.abc import Iterable

from msgspec import Struct

from kith.access import rules
from kith.access.book.transactions import Transactions
from kith.access.share_paths import Access, read_access
from kith_protocol.codec import encode
from kith_protocol.grants import Invite
from kith_protocol.keys import verified


class Invitation(Struct, frozen=True):
    label: str  # the user's name for whom it was made
    signed: bytes
    invite: Invite
    redeemed: bool  # known only to the origin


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

    def live_grant(self, id: bytes) -> Access | None:
        return next(iter(self._live("id = ?", id)), None)

    def answer_to(self, invite: bytes) -> Access | None:
        """The grant for which an invite was spent, live or not."""
        share_path = self._sql.value("SELECT share_path FROM grants WHERE invite = ?", invite)
        return read_access(share_path) if share_path else None

    def add_grant(self, access: Access) -> None:
        row = access.id, access.invites[-1], access.first_invite.store, access.holder, encode(access.links)
        self._sql.write("INSERT INTO grants VALUES (?, ?, ?, ?, ?)", *row)

    def add_invite(self, signed: bytes, label: str) -> None:
        invite = verified(signed, Invite)
        self._sql.write("INSERT INTO invites VALUES (?, ?, ?, ?)", invite.id, invite.store, label, signed)

    def label_of(self, invite: bytes) -> str | None:
        """None if this node did not issue it."""
        return self._sql.value("SELECT label FROM invites WHERE id = ?", invite)

    def relabel(self, old: str, new: str) -> None:
        self._sql.write("UPDATE invites SET label = ? WHERE label = ?", new, old)

    def invitations(self, store: bytes | None = None) -> list[Invitation]:
        """Those that have not been ended, oldest first."""
        rows = self._sql.rows(
            """SELECT label, signed, id IN (SELECT invite FROM grants) FROM invites
               WHERE (?1 IS NULL OR store = ?1) AND id NOT IN (SELECT invite FROM ended) ORDER BY rowid""",
            store,
        )
        return [Invitation(label, signed, verified(signed, Invite), bool(used)) for label, signed, used in rows]

    def end(self, invites: Iterable[Invite]) -> None:
        """For good, with all that came of them."""
        self._sql.write_each("INSERT OR IGNORE INTO ended VALUES (?, ?)", ((each.id, each.store) for each in invites))

    def _live(self, where: str, *bound: bytes) -> list[Access]:
        unended = f"SELECT share_path FROM grants WHERE {where} AND invite NOT IN (SELECT invite FROM ended)"
        with self._sql.begin():
            found = map(read_access, self._sql.column(unended, *bound))
            live = [access for access in found if rules.may_read(access, self.is_ended)]
        return sorted(live, key=lambda access: access.precedence)


invitations, readers = Issued.invitations, Issued.readers
