"""What a new process can begin before it has imported the rest of kith."""

from contextlib import suppress
from pathlib import Path

from kith.errors import KithError
from kith.home.config import read_config
from kith.models.names import normalise_model, prepared_folder
from kith.models.tokenizer import begin_early


def expect_search_by_meaning(home: Path) -> None:
    """No store is open yet, so this guesses that they have the home's usual model. A wrong guess changes no result."""
    with suppress(KithError, OSError):
        begin_early(prepared_folder(normalise_model(read_config(home).model)))
