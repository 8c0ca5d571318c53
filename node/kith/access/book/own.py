"""What this node says of itself: its name, its signed contact, and where it last listened."""

import getpass
from collections.abc import Sequence
from typing import Any

from msgspec import structs

from kith.access.book.transactions import Transactions
from kith.access.names import tidied
from kith.support.times import now_ms
from kith_protocol.keys import Identity, verified
from kith_protocol.manifest import next_seq, seq_after_restore
from kith_protocol.tickets import MOST_ADDRESSES, Contact


class Own:
    def __init__(self, sql: Transactions) -> None:
        self._sql = sql

    def name(self) -> str:
        try:
            return self._setting("name") or tidied(getpass.getuser()) or "kith"
        except (KeyError, OSError):  # a user id with no name, as in a container
            return "kith"

    def rename(self, name: str) -> None:
        self._put("name", name)

    def contact(self, identity: Identity, addresses: Sequence[str] | None = None) -> bytes:
        """This node's signed contact, signed afresh if its name or these addresses are new."""
        with self._sql.begin():
            signed, name = self._setting("contact"), self.name()
        old = verified(signed, Contact) if signed else Contact(b"", "", 0, ())
        wanted = old.addresses if addresses is None else tuple(addresses[:MOST_ADDRESSES])
        if (old.key, old.name, old.addresses) != (identity.key, name, wanted):
            signed = identity.sign(Contact(identity.key, name, next_seq(old.seq, now_ms()), wanted))
            self._put("contact", signed)
        return bytes(signed)

    def key(self) -> bytes | None:
        """None until this node has first signed a contact."""
        signed = self._setting("contact")
        return verified(signed, Contact).key if signed else None

    def next_seq(self, above: int = 0) -> int:
        """A number for a lease or a list of keepers, higher than any that this node has used."""
        with self._sql.begin(write=True):
            seq = next_seq(max(self._setting("seq") or 0, above), now_ms())
            self._put("seq", seq)
        return seq

    def note_restore(self, identity: Identity) -> None:
        """Number all that is signed from now on above whatever the restore lost."""
        with self._sql.begin(write=True):
            contact = verified(self.contact(identity), Contact)
            seq = self.next_seq(above=seq_after_restore(contact.seq, now_ms()))
            self._put("contact", identity.sign(structs.replace(contact, seq=seq)))

    def last_port(self, host: str) -> int:
        """0 if this node has never listened there."""
        return int(self._setting(f"port {host}") or 0)

    def remember_port(self, host: str, port: int) -> None:
        self._put(f"port {host}", str(port))

    def _setting(self, name: str) -> Any:
        return self._sql.value("SELECT value FROM settings WHERE name = ?", name)

    def _put(self, name: str, value: str | bytes | int) -> None:
        self._sql.write("REPLACE INTO settings VALUES (?, ?)", name, value)
