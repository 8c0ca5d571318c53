"""How one pass over a source goes."""

from collections.abc import Callable

from msgspec import Struct

from kith.store.writing.audience import Audience
from kith.support.progress import Progress, quiet


class Pass(Struct, frozen=True):
    shared: bool  # friends can read the store, and its owner has not just agreed to let in what waits
    # Those friends, looked up afresh: a store may be shared in the middle of a long pass.
    audience: Callable[[], Audience]
    rebuild: bool = False
    progress: Progress = quiet
