"""Runs PaddleOCR's PP-OCRv6 models: a detector of lines of text, and a recogniser for one line.

They are installed with the `rapidocr` package, so nothing is downloaded. Its code is never imported: it needs OpenCV,
pads lines into batches, and fetches any model that it lacks.
"""

import importlib.util
from collections.abc import Iterable, Sequence
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from kith.errors import ModelError
from kith.models.runtime import open_session, workers

LINE_HEIGHT = 48  # in pixels

_LINES_AT_ONCE = 64  # bounds the memory of a newspaper's page, and how long embedding queues behind it
_DETECTOR = "PP-OCRv6_det_small.onnx"
_RECOGNISER = "PP-OCRv6_rec_small.onnx"

Pixels = NDArray[np.uint8]  # rows, columns, and red, green and blue


class Reading(NamedTuple):
    text: str
    confidence: float  # the mean probability of its characters


class OcrModels:
    def __init__(self, providers: Sequence[str]) -> None:
        self._detector = _open(_DETECTOR, providers)
        self._recogniser = _open(_RECOGNISER, providers)
        listed = self._recogniser.get_modelmeta().custom_metadata_map["character"]
        self._characters = ["", *listed.removesuffix("\n").split("\n"), " "]  # CTC's blank comes first

    def text_map(self, image: Pixels) -> NDArray[np.float32]:
        """For each pixel, the probability that it lies in the core of a line."""
        return workers(background=True).submit(_run, self._detector, image).result()[0]

    def read_lines(self, lines: Iterable[Pixels]) -> list[Reading]:
        """One unpadded line for each call, and one call for each core."""
        readings: list[Reading] = []
        unread = iter(lines)
        while batch := list(islice(unread, _LINES_AT_ONCE)):
            readings += workers(background=True).map(self._read_line, batch)
        return readings

    def _read_line(self, line: Pixels) -> Reading:
        """Greedy CTC decoding: the likeliest character of each step, without repeats and blanks."""
        chances = _run(self._recogniser, line)
        best = chances.argmax(axis=1)
        steps = ((best != 0) & (np.diff(best, prepend=0) != 0)).nonzero()[0]
        text = "".join(self._characters[character] for character in best[steps])
        return Reading(" ".join(text.split()), float(chances[steps, best[steps]].mean()) if len(steps) else 0.0)


def _open(name: str, providers: Sequence[str]) -> Any:
    package = importlib.util.find_spec("rapidocr")
    if not package or not package.origin or not (path := Path(package.origin).with_name("models") / name).exists():
        raise ModelError(f"The OCR model {name} is missing from the rapidocr package. Install kith again.")
    return open_session(path, providers, keep_memory=name == _RECOGNISER)


def _run(session: Any, image: Pixels) -> NDArray[np.float32]:
    """The models take planes of blue, green and red, from -1 to 1."""
    planes = image.transpose(2, 0, 1)[None, ::-1].astype(np.float32, order="C") / 127.5 - 1
    return session.run(None, {"x": planes})[0][0]
