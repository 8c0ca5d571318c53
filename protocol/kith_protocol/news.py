"""What it means for a document to be new to a reader."""

from msgspec import Struct

from kith_protocol.codec import Count, Moment


class Since(Struct, frozen=True, array_like=True):
    """A reader's last look at a store. Clocks differ, so the seq decides wherever it is known when a text changed."""

    at: Moment = 0
    seq: Count | None = None  # of the head that it saw; none to go by the time alone
