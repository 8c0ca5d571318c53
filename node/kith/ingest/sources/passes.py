"""How one pass over a source goes."""

from msgspec import Struct

from kith.support.progress import Progress, quiet


class Pass(Struct, frozen=True):
    shared: bool  # friends can read the store, and its owner has not just agreed to let in what waits
    rebuild: bool = False
    progress: Progress = quiet
