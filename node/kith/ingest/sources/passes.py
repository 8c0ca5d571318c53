"""How one pass over a source goes."""

from collections.abc import Callable

from msgspec import Struct

from kith.support.progress import Progress, quiet


class Pass(Struct, frozen=True):
    shared: bool  # friends can read the store, and its owner has not just agreed to let in what waits
    is_shared_now: Callable[[], bool]  # the same, afresh: a store may be shared in the middle of a long pass
    rebuild: bool = False
    progress: Progress = quiet
