"""The copies that a keeper holds on disk, one for each kept store."""

import contextlib
import shutil
from pathlib import Path

from kith.access.book import TrustBook
from kith.access.book.kept import Kept
from kith.models.card import Card
from kith.peers.mirror.copying import Target
from kith.peers.mirror.files import staging_path
from kith.store.catalogue import Catalogue, remove_database
from kith.store.store import Store
from kith_protocol import messages as wire
from kith_protocol.codec import decode
from kith_protocol.messages import MILLIONTHS


def card_of(kept: Kept) -> Card | None:
    """Enough of the origin's model to rank by the vectors that readers send. A keeper never runs one."""
    if not kept.model:
        return None
    model = decode(kept.model, wire.Model)
    unrelated = model.unrelated / MILLIONTHS
    return Card(
        fingerprint=model.fingerprint,
        dimensions=model.dimensions,
        scripts=model.scripts,
        english_only=model.english_only,
        unrelated=unrelated,
        related=max(model.related / MILLIONTHS, unrelated + 1 / MILLIONTHS),
    )


def model_of(card: Card) -> wire.Model:
    unrelated, related = (round(min(max(each, -1), 1) * MILLIONTHS) for each in (card.unrelated, card.related))
    return wire.Model(card.fingerprint, card.dimensions, unrelated, related, card.scripts, card.english_only)


class KeptCopies:
    def __init__(self, catalogue: Catalogue, book: TrustBook) -> None:
        self._catalogue, self._book, self._folder = catalogue, book, catalogue.home / "kept"

    def path_of(self, store: bytes) -> Path:
        return self._folder / f"{store.hex()[:32]}.db"

    def find(self, kept: Kept) -> Store | None:
        return None if kept.evicted else self._catalogue.at(self.path_of(kept.store), kept.name)

    def target(self, kept: Kept) -> Target:
        self._folder.mkdir(0o700, exist_ok=True)
        card = card_of(kept) or Card("")
        path = self.path_of(kept.store)
        return Target(kept.store, path, kept.name, fingerprint=card.fingerprint, dimensions=card.dimensions)

    def size(self, kept: Kept) -> int:
        """What a store takes of its origin's room, in bytes."""
        copy = self.find(kept)
        return self._book.kept.roll(kept.store).size() + (copy.used_bytes() if copy else 0)

    def originals_of(self, store: bytes) -> Path:
        """The folder of a store's files. They take only the room that its origin's text leaves."""
        return self.path_of(store).with_suffix(".originals")

    def originals_size(self, store: bytes) -> int:
        total = 0
        for path in self.originals_of(store).glob("*"):
            with contextlib.suppress(FileNotFoundError):
                total += path.stat().st_size
        return total

    def room_for(self, store: bytes, origin: bytes) -> int:
        """What is left of an origin's room, in bytes, beside its other stores and their unfinished pushes."""
        tenant = self._book.kept.tenant(origin)
        others = [each for each in self._book.kept.all(origin) if each.store != store]
        staged = (staging_path(self.path_of(each.store)) for each in others)
        used = sum(map(self.size, others)) + sum(path.stat().st_size for path in staged if path.exists())
        return (tenant.room if tenant else 0) - used - self._book.kept.roll(store).size()

    def delete_unkept(self) -> None:
        """Delete the files of every store that the book no longer keeps."""
        on_disk = {
            path.with_suffix(".db")
            for ending in ("db", "part", "originals")
            for path in self._folder.glob(f"*.{ending}")
        }
        for path in on_disk - {self.path_of(each.store) for each in self._book.kept.all() if not each.evicted}:
            self._catalogue.remove(path)
            remove_database(staging_path(path))
            shutil.rmtree(path.with_suffix(".originals"), ignore_errors=True)
