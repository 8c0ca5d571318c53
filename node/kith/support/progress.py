"""How long work reports on itself."""

from collections.abc import Callable

# Given the stage ("reading", "embedding", "copying"), the units done, and their total. It cancels by raising.
Progress = Callable[[str, int, int], None]


def quiet(stage: str, done: int, total: int) -> None:
    pass
