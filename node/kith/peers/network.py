"""The parts that dealings with peers need, passed around as one."""

from msgspec import Struct

from kith.access.book import TrustBook
from kith.home.config import Config
from kith.home.key import Keyring
from kith.peers.calls import Dialler
from kith.peers.keepers.copies import KeptCopies
from kith.peers.mirror.files import Mirrors
from kith.store.catalogue import Catalogue
from kith_protocol.keys import Identity


class Network(Struct, frozen=True):
    config: Config
    keyring: Keyring
    catalogue: Catalogue
    book: TrustBook
    mirrors: Mirrors
    dialler: Dialler
    kept: KeptCopies

    @property
    def identity(self) -> Identity:
        return self.keyring.identity

    def contact(self) -> bytes:
        """This node's signed contact."""
        return self.book.own.contact(self.identity)
