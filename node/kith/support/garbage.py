"""When Python collects objects that refer to each other."""

import gc


def collect_seldom() -> None:
    """For a command, so that no collection runs while modules load: it would take a tenth of that time."""
    gc.set_threshold(200_000)


def collect_often() -> None:
    """For a process that stays, whose closed connections would otherwise keep their buffers for hours."""
    gc.freeze()  # what is loaded by now stays too, and need not be looked through again
    gc.set_threshold(2000)
