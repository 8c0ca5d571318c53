"""Both errors are the fault of whoever made the bytes."""


class InvalidError(ValueError):
    """The bytes are malformed, or fail a check."""


class VersionError(InvalidError):
    """The bytes may be sound, but a newer or older kith made them. The message says who must upgrade."""
