"""Both errors are the fault of whoever made the bytes."""


class InvalidError(ValueError):
    """The bytes are malformed, or fail a check."""


class VersionError(InvalidError):
    """The bytes follow another version of the protocol."""
