"""What a model may be called: a hub name, a folder, or an endpoint as `https://host/v1#model`."""

import hashlib
import os
import re
from pathlib import Path
from urllib.parse import urlsplit

from kith.errors import BadInputError
from kith.models.families import family_of

DEFAULT_MODEL = "ibm-granite/granite-embedding-30m-english"
MULTILINGUAL_MODEL = "ibm-granite/granite-embedding-107m-multilingual"
RERANKER = "cross-encoder/ms-marco-MiniLM-L6-v2"
PINNED = {
    DEFAULT_MODEL: "9b5b096411652ec1189c68fcfb90d0a82c5b45af",
    MULTILINGUAL_MODEL: "d6cffd338414d6a1c1f5decfad5fec62eebc90d5",
    RERANKER: "233902d25c440f23af6f7d6e94d2946bac0bee0a",
}
NO_MODEL = "none"

_ALIASES = {"": DEFAULT_MODEL, "default": DEFAULT_MODEL, "multilingual": MULTILINGUAL_MODEL}
_HUB_NAME = re.compile(r"\w[\w.-]*/\w[\w.-]*(@[\w.-]+)?", re.ASCII)
_RECIPE = 1  # how a prepared model is laid out; a new number prepares each one again
_CHECKS = 2  # of whether a model is fit to embed; a new number checks folders again, which needs no download


def is_endpoint(model: str) -> bool:
    return model.startswith(("http://", "https://"))


def normalise_model(model: str) -> str:
    """The name that a store records."""
    model = _ALIASES.get(model, model)
    if is_endpoint(model):
        try:
            urlsplit(model)
        except ValueError as error:
            raise BadInputError(f"That is not a web address ({error}). Write it as https://host/v1#model.") from error
        return model
    if model == NO_MODEL or model in PINNED:
        return model
    if os.path.isdir(folder := os.path.expanduser(model)):
        return os.path.abspath(folder)
    if not _HUB_NAME.fullmatch(model):
        raise BadInputError(
            f"{model!r} is not a model. Give a hub name such as {DEFAULT_MODEL}, a folder, or https://host/v1#model."
        )
    return model


def prepared_folder(model: str) -> Path:
    """Where a model is kept once it is ready to run: once for each user, not for each home."""
    if not (cache := os.environ.get("KITH_CACHE")):
        import platformdirs

        cache = platformdirs.user_cache_dir("kith", appauthor=False)
    version: object = PINNED.get(model)
    if os.path.isabs(model):  # the files in a folder may be replaced
        files = sorted((path.name, path.stat().st_size, path.stat().st_mtime_ns) for path in Path(model).glob("*"))
        version = _CHECKS, files
    elif is_endpoint(model) and (family := family_of(model.partition("#")[2])).query_prompt:
        version = family.query_prompt, family.passage_prompt
    digest = hashlib.sha256(repr((model, version, _RECIPE)).encode()).hexdigest()[:12]
    return Path(cache, "models", f"{re.sub(r'[^A-Za-z0-9.-]+', '-', model)[-60:].strip('-.')}-{digest}")


def is_ready(model: str) -> bool:
    """Whether using the model needs no download."""
    return is_endpoint(model) or os.path.isabs(model) or prepared_folder(model).exists()
