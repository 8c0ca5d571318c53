"""How many of the phrases that a reader sees in real files are extracted. Scans are left to the OCR benchmark."""

import json

from kith.ingest.extract import extract
from kith.ingest.extract.result import Extracted


def main(data, work):
    folder, found, wanted, left_to_ocr = data / "files", 0, 0, 0
    for expected in map(json.loads, (folder / "expected.jsonl").read_text().splitlines()):
        with open(folder / expected["file"], "rb") as file:
            results = list(extract(expected["file"], file))
        documents = [each for each in results if isinstance(each, Extracted)]
        text = " ".join(b" ".join(each.text for each in documents).decode().split())
        missed = [phrase for phrase in expected["phrases"] if " ".join(phrase.split()) not in text]
        if expected["expect"] != "text" and [getattr(each, "reason", "") for each in results] != [expected["expect"]]:
            print(f"{expected['file']}: not reported as {expected['expect']}")
        if any(each.scans for each in documents):
            left_to_ocr += len(missed)
            wanted -= len(missed)
        elif missed:
            print(f"{expected['file']}: missed {missed}")
        found += len(expected["phrases"]) - len(missed)
        wanted += len(expected["phrases"])
    print(f"{found} of {wanted} phrases, {found / wanted:.1%} (target 98%); {left_to_ocr} more are in scans")
