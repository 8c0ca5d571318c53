"""Zstandard, with one context for each thread: making one costs more than a small text does."""

import threading

import zstandard

from kith.errors import DamagedError


class _Contexts(threading.local):
    def __init__(self) -> None:
        self.compressor = zstandard.ZstdCompressor(level=3)
        self.decompressor = zstandard.ZstdDecompressor()


_contexts = _Contexts()


def compress(data: bytes) -> bytes:
    return _contexts.compressor.compress(data)


def decompress(data: bytes) -> bytes:
    try:
        return _contexts.decompressor.decompress(data)
    except zstandard.ZstdError as error:
        raise DamagedError(f"A store is damaged ({error}). Run `kith db check` to find which.") from error
