"""What waits for the owner's consent before it joins a store that friends can already read."""

import re
from collections.abc import Collection

from kith.ingest.extract.formats import ending_of
from kith.store.content.draft import is_name_only
from kith.store.content.sources import Source
from kith_protocol.manifest import DocumentRecord

# The details of skips that wait because of what a document itself says.
STATES_PASSWORD = "it seems to state a password, which friends would see"
MARKED_PRIVATE = "it is marked private, and friends would see it"
JUDGED_AFRESH = (STATES_PASSWORD, MARKED_PRIVATE)  # by each reading, so that an edit can end the wait

# Someone who shared a folder with kith 0.1 could count on these staying out, even if they come later.
_SKIPPED_AT_FIRST = re.compile(r"7z|avif|bmp|bz2|doc|gif|gz|heic|jpe?g|msg|png|ppt|rar|svg|tar|tgz|tiff?|webp|xz|zip")
_IN_HIDDEN_MAILDIR = re.compile(r"/\.[^/]+/(?:cur|new)/")


class Waiting:
    """Holds back what a newer kith would add.

    `left_out` holds the paths of the files, and members of files, that an earlier pass did not take in.
    """

    def __init__(self, source: Source, left_out: Collection[str]) -> None:
        self._agreed, self._left_out = source.agreed, left_out

    def reason(self, new: DocumentRecord, old: DocumentRecord | None) -> str:
        """What friends would learn from a document that must wait; empty if it may join the store."""
        if old and (is_name_only(new) or not is_name_only(old)):
            return ""
        names = new.path.split("/")
        left_out = any("/".join(names[:end]) in self._left_out for end in range(2, len(names) + 1))
        new_format = any(_SKIPPED_AT_FIRST.fullmatch(ending_of(name)) for name in names)
        new_kind = is_name_only(new) or new_format or _IN_HIDDEN_MAILDIR.search(new.path)
        if not left_out and (self._agreed or not new_kind):
            return ""
        return (
            "friends would see its name, and any text recognised in it"
            if is_name_only(new)
            else "friends would see its text"
        )

    @property
    def holds_scans(self) -> bool:
        """Whether the scanned pages of documents that are shared already stay unrecognised."""
        return not self._agreed
