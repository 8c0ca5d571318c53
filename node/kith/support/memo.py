"""Keeps what has been read, within a bound. Safe to share between threads."""

from collections.abc import Callable, Hashable, Sequence
from typing import Generic, TypeVar

K = TypeVar("K", bound=Hashable)
V = TypeVar("V")


class Memo(Generic[K, V]):
    """When it is full, it forgets everything: what matters is soon read again."""

    def __init__(self, capacity: int, size_of: Callable[[V], int]) -> None:
        self._capacity = self._room = capacity
        self._size_of = size_of
        self._kept: dict[K, V] = {}

    def get(self, keys: Sequence[K], read: Callable[[list[K]], dict[K, V]]) -> dict[K, V]:
        """`read` is called at most once, with the keys that are not kept."""
        kept = self._kept
        found = {key: kept[key] for key in keys if key in kept}
        if missing := [key for key in dict.fromkeys(keys) if key not in found]:
            new = read(missing)
            size = sum(map(self._size_of, new.values()))
            if size > self._room:
                self._kept, self._room = {}, self._capacity
            if size <= self._capacity:
                self._kept.update(new)
                self._room -= size
            found |= new
        return found
