"""Loads a model's tokenizer on another core. That takes longer than loading its graph, and needs no Python."""

from concurrent.futures import Future
from pathlib import Path
from typing import Any

from kith.home.system.processes import after_fork
from kith.models.runtime import workers

_FILE = "tokenizer.json"

_begun: dict[Path, Future[Any]] = {}
after_fork(_begun.clear)


def begin_early(folder: Path) -> None:
    """For a process that expects to want the tokenizer of a prepared model, and has other work first."""
    if folder not in _begun and (folder / _FILE).exists():
        _begun[folder] = loading_tokenizer(folder)


def loading_tokenizer(folder: Path) -> Future[Any]:
    # Imported here: in the other thread, each step of the import would wait its turn behind this one.
    from tokenizers import Tokenizer

    return _begun.pop(folder, None) or workers().submit(lambda: Tokenizer.from_file(str(folder / _FILE)).compile())
