"""The mark on an event, a card or a message that its author made private. Friends read it only with consent."""

from kith_protocol.manifest import Metadata

SENSITIVITY = "sensitivity"  # its key in a document's metadata
MARKS = ("personal", "private", "confidential")


def mark_for(stated: str) -> str:
    """Empty for what is open to all. An unknown class counts as private, as RFC 5545 asks."""
    word = stated.strip().lower().removeprefix("company-")
    if word in ("", "public", "normal", "none", "default"):
        return ""
    return word if word in MARKS else "private"


def is_private(metadata: Metadata) -> bool:
    return metadata.get(SENSITIVITY) in MARKS
