"""The errors that users see. Each message is a sentence that says what to do."""


class KithError(Exception):
    """Base of every expected failure. `code` names it in JSON, and `exit_code` at the shell."""

    code = "internal"
    exit_code = 1


class BadInputError(KithError):
    """The request itself is wrong, or past a limit."""

    code = "bad-input"
    exit_code = 2


class NotFoundError(KithError):
    """No such store, source, document, version or peer."""

    code = "not-found"
    exit_code = 3


class ConflictError(KithError):
    """The request clashes with what is there, or another process holds a lock."""

    code = "conflict"
    exit_code = 4


class UnavailableError(KithError):
    """A model, peer, disk or store cannot be used now."""

    code = "unavailable"
    exit_code = 5


class ModelError(UnavailableError):
    """A model cannot be fetched, loaded or asked. Keyword search goes on without it."""


class ModelChangedError(ModelError):
    """An endpoint serves another model than it did. Loading it again describes the new one."""


class DiskFullError(UnavailableError):
    """A database cannot be written, since its disk is full or failing. It can still be read."""


class DamagedError(UnavailableError):
    """A database is not as kith wrote it."""


class RemovedError(UnavailableError):
    """A database was removed while it was in use."""


class RefusedError(KithError):
    """Access was denied, or a proof did not verify."""

    code = "refused"
    exit_code = 6


class ConsentError(RefusedError):
    """The request would let friends read more. Its message names them; repeat it with `yes=True` to agree."""
