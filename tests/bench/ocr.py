"""OCR's accuracy and CPU time beside Tesseract's, on real PDF pages made into scans. Results are kept in WORK."""

import io
import json
import os
import random
import resource
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pymupdf
from PIL import Image

from kith import Node
from kith.ingest.extract import extract
from kith.ingest.extract.pdf.hyphens import mend
from kith.ingest.extract.result import Extracted
from kith_protocol.terms import words

PAGES = int(os.environ.get("PAGES", 30))
PHRASES_FOR_A_PAGE = 50
TARGET = 0.95


def cpu_seconds():
    """Of this process, and of its children that have ended."""
    return sum(sum(resource.getrusage(who)[:2]) for who in (resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN))


def real_pages(data):
    """Typeset pages: all of the test data's, then two from each of the system's manuals. A page's own text is its truth."""
    for path in [*sorted(data.glob("files/pdf/*.pdf")), *sorted(Path("/usr/share/doc").rglob("*.pdf"))]:
        document = pymupdf.open(path)
        for page in () if document.needs_pass else list(document)[slice(None) if data in path.parents else slice(4, 6)]:
            is_old_ocr = any(span["type"] == 3 for span in page.get_texttrace())  # invisible, and no truth
            if len(page.get_text().split()) >= 50 and not is_old_ocr:
                yield page


def phrases_of(page, draw):
    """Five words in a row, within a paragraph."""
    alone = pymupdf.open()
    alone.insert_pdf(page.parent, from_page=page.number, to_page=page.number, annots=False)
    (found,) = extract("page.pdf", io.BytesIO(alone.tobytes()))
    assert isinstance(found, Extracted)
    paragraphs = [words(each) for each in found.text.split(b"\n\n")]
    every = [" ".join(each[at : at + 5]) for each in paragraphs for at in range(len(each) - 4)]
    return draw.sample(every, min(len(every), PHRASES_FOR_A_PAGE))


def scan_of(page, dpi, draw):
    """Grey, up to 1.5 degrees askew, on dull paper, with noise, as a JPEG."""
    pixmap = page.get_pixmap(dpi=dpi, colorspace="gray", annots=False)
    image = Image.frombytes("L", (pixmap.width, pixmap.height), pixmap.samples)
    image = image.rotate(draw.uniform(-1.5, 1.5), Image.Resampling.BICUBIC, fillcolor=255)
    noisy = np.asarray(image) * 0.92 + np.random.default_rng(draw.randrange(2**32)).normal(0, 8, image.size[::-1])
    file = io.BytesIO()
    Image.fromarray(noisy.clip(0, 255).astype(np.uint8)).save(file, "JPEG", quality=75, dpi=(dpi, dpi))
    return file.getvalue()


def read_by_kith(folder, count):
    home = folder / "home"
    shutil.rmtree(home, ignore_errors=True)
    with Node(home) as node:
        node.add_store("default", model="none")
        node.add(folder / "pdf")
        return [node.get(f"/pdf/{number}.pdf").text for number in range(count)]


def read_by_tesseract(folder, count):
    """Its line-end hyphens are mended as kith's are."""
    environment = os.environ | {"OMP_THREAD_LIMIT": "1"}
    commands = (["tesseract", folder / f"{number}.jpg", "-"] for number in range(count))
    outputs = (subprocess.run(each, env=environment, capture_output=True, check=True).stdout for each in commands)
    return ["\n\n".join(mend([output.decode().split("\n\n")])[0]) for output in outputs]


def write_scans(folder, pages, dpi):
    (folder / "pdf").mkdir(parents=True, exist_ok=True)
    draw = random.Random(dpi)
    for number, page in enumerate(pages):
        (folder / f"{number}.jpg").write_bytes(scan := scan_of(page, dpi, draw))
        document = pymupdf.open()
        sheet = document.new_page(width=page.rect.width, height=page.rect.height)
        sheet.insert_image(sheet.rect, stream=scan)
        document.save(folder / "pdf" / f"{number}.pdf")


def main(data, work):
    pages, draw = list(real_pages(data))[:PAGES], random.Random(0)
    phrases = [phrases_of(page, draw) for page in pages]
    readers = {"kith": read_by_kith} | ({"Tesseract": read_by_tesseract} if shutil.which("tesseract") else {})
    for dpi in (150, 300):
        if not (folder := work / f"scans-{len(pages)}-{dpi}").exists():
            write_scans(folder, pages, dpi)
        for name, read in readers.items():
            if not (kept := folder / f"{name}.json").exists():
                began = cpu_seconds()
                kept.write_text(json.dumps([read(folder, len(pages)), cpu_seconds() - began]))
            texts, seconds = json.loads(kept.read_text())
            spelled = [f" {' '.join(words(text.encode()))} " for text in texts]
            found = [f" {phrase} " in text for text, wanted in zip(spelled, phrases, strict=True) for phrase in wanted]
            print(
                f"{len(pages)} pages at {dpi} dpi, {name:9}: {np.mean(found):.1%} of {len(found)} phrases "
                f"(target {TARGET:.0%}), {seconds / len(pages):.1f} CPU seconds a page",
                flush=True,
            )
