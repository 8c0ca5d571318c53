"""Passwords and keys that an owner keeps in a store are shared only once they have been pointed out."""

import posixpath

from kith.ingest.pipeline import credentials
from kith.ingest.pipeline.passwords import CUES, stated_passwords
from kith.store.content import documents
from kith.store.content.versions import Content
from kith.store.keyword_index.prefixes import documents_with_prefixes
from kith.store.store import Snapshot
from kith.store.writing.derived import Selection, members
from kith.support.wording import first_few

_NAMED = 10


def adds_secret(old: Content | None, new: Content) -> bool:
    """Whether a write puts credentials into a note that had none, or states a password that it did not."""
    if stated_passwords(new.body) - stated_passwords(old.body if old else b""):
        return True
    had_credentials = old and _is_credentials(old.path, old.body, old.type)
    return not had_credentials and _is_credentials(new.path, new.body, new.type)


def notices_of_secrets(snapshot: Snapshot, selection: Selection) -> list[str]:
    """Names what a ticket would give away. Files of credentials were left out when they were read; notes were not."""
    cued, paths = documents_with_prefixes(snapshot, CUES), []
    for member in members(snapshot, selection).values():
        if member.is_note or member.number in cued:
            stored = documents.numbered(snapshot, [member.number])[member.number]
            text = documents.text_of(snapshot, stored)
            if stated_passwords(text) or (member.is_note and _is_credentials(member.path, text, stored.record.type)):
                paths.append(member.path)
    if not paths:
        return []
    return [
        f"There seems to be a password or key in {first_few(paths, _NAMED)}. "
        "To keep it to yourself, take it out or exclude its file before you send the ticket."
    ]


def _is_credentials(path: str, text: bytes, type: str) -> bool:
    return bool(credentials.judge_text(posixpath.basename(path), text, type))
