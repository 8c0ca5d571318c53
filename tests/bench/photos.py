"""What photos without text cost. They are made from the JPEGs in WORK/photos, or else the system's wallpapers."""

import io
import os
import tempfile
import time
from pathlib import Path

from PIL import Image, ImageOps

from kith import Node
from tests.bench.ocr import cpu_seconds

PHOTOS = int(os.environ.get("PHOTOS", 1000))
PHONE_CAMERA = (4000, 3000)


def as_from_a_phone(path):
    file = io.BytesIO()
    ImageOps.fit(Image.open(path).convert("RGB"), PHONE_CAMERA).save(file, "JPEG", quality=90)
    return file.getvalue()


def main(data, work):
    originals = sorted(work.glob("photos/*.jpg")) or sorted(Path("/usr/share/backgrounds").rglob("*.jpg"))
    if not originals:
        print(f"Put some photos in {work / 'photos'}, or install Debian's mate-backgrounds.")
        return
    photos = [as_from_a_phone(path) for path in originals[:PHOTOS]]
    with tempfile.TemporaryDirectory(dir=work) as scratch, Node(Path(scratch, "home")) as node:
        (folder := Path(scratch, "holiday")).mkdir()
        for number in range(PHOTOS):  # bytes after a JPEG's end make each a file that has not been seen
            (folder / f"{number}.jpg").write_bytes(photos[number % len(photos)] + str(number).encode())
        node.add_store("default", model="none")
        began, cpu_began = time.perf_counter(), cpu_seconds()
        report = node.add(folder)
        seconds, cpu = time.perf_counter() - began, cpu_seconds() - cpu_began
    print(
        f"{PHOTOS} photos of 12 megapixels, from {len(photos)} originals: {seconds:.0f} s, {cpu:.0f} CPU seconds; "
        f"text was found in {PHOTOS - len(report.skipped)}. "
        f"50,000 would take {seconds / PHOTOS * 50_000 / 3600:.1f} hours (target: not days)"
    )
