"""The mirrors on disk, kept in step with what the trust book says of them."""

from collections.abc import Iterable
from pathlib import Path

from kith.access.book import TrustBook
from kith.access.book.held import Remote
from kith.store.catalogue import Catalogue, remove_database
from kith.store.store import Store


def staging_path(copy: Path) -> Path:
    """Where the changes for a copy gather until all of them have arrived."""
    return copy.with_suffix(".part")


class Mirrors:
    def __init__(self, catalogue: Catalogue, book: TrustBook) -> None:
        self._catalogue, self._book = catalogue, book

    def path_of(self, remote: Remote) -> Path:
        return self._catalogue.mirror_path(remote.id)

    def find(self, remote: Remote) -> Store | None:
        """None too while the first copy is being made, and once the right to mirror has ended."""
        return self._catalogue.at(self.path_of(remote), remote.name) if remote.mirrored else None

    def delete(self, remote: Remote) -> None:
        """The book changes first, which tells a sync that is under way to delete what it goes on to write."""
        self._book.held.want_mirror(remote.id, False)
        self._catalogue.remove(self.path_of(remote))
        remove_database(staging_path(self.path_of(remote)))

    def delete_lapsed(self, remotes: Iterable[Remote]) -> None:
        """Delete each mirror that has outlived the right to it."""
        for remote in remotes:
            if remote.mirror_wanted and not remote.may_mirror:
                self.delete(remote)

    def delete_unfinished(self) -> None:
        """Delete the pages that a killed sync had staged for a mirror which is no longer wanted."""
        staged = list((self._catalogue.home / "mirrors").glob("*.part"))
        wanted = {staging_path(self._catalogue.mirror_path(id)) for id in self._book.held.wanted_mirrors()}
        for path in set(staged) - wanted:
            self._catalogue.remove(path.with_suffix(".db"))
            remove_database(path)

    def accept_refusal(self, remote: Remote) -> None:
        """The origin has said that none of this node's grants holds."""
        self._book.held.mark_refused(remote.live)
        self.delete(remote)
