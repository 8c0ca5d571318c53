"""Where the hits of the last search are, so that `kith open 3` can go to one. The query itself is not kept."""

import contextlib
import json
from pathlib import Path
from typing import Any

from kith.errors import NotFoundError
from kith.fronts.cli.hits import best_line
from kith.home.system.files import private_opener

_FILE = "last-search.json"


def remember(home: Path, citations: list[Any], first_number: int) -> None:
    hits = {
        number: {"store": each["store"], "id": each["document_id"], "line": best_line(each), "page": each["page"]}
        for number, each in enumerate(citations, first_number)
    }
    # A search must work on a full or read-only disk.
    with contextlib.suppress(OSError), open(home / _FILE, "w", opener=private_opener) as file:
        json.dump(hits, file)


def recall(home: Path, number: int) -> dict[str, Any]:
    try:
        hits: dict[str, dict[str, Any]] = json.loads((home / _FILE).read_text())
    except (FileNotFoundError, ValueError):
        hits = {}
    if not hits:
        raise NotFoundError(f"There is no hit {number}. Search first; or for a file of that name, write ./{number}.")
    if str(number) not in hits:
        raise NotFoundError(
            f"The last search showed hits {min(map(int, hits))} to {max(map(int, hits))}, not {number}."
        )
    return hits[str(number)]
