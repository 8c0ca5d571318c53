"""Makes a home whose store has a folder, as one release indexed it. Run it with that release's kith:

python -m tests.data.make_folder_home tests/data/folder-format-N.tar.xz
"""

import io
import random
import sys
import tempfile
import zipfile
from pathlib import Path

import pymupdf

from kith import Node
from tests.data.packing import pack


def archive_of(files):
    with zipfile.ZipFile(data := io.BytesIO(), "w") as archive:
        for name, text in files.items():
            archive.writestr(name, text)
    return data.getvalue()


def pdf_of(text, **options):
    with pymupdf.open() as document:
        document.new_page().insert_text((72, 72), text)
        return document.tobytes(**options)


def long_text():
    rng, words = random.Random(0), ["beans", "grow", "in", "May", "and", "the", "peas", "follow", "after", "rain"]
    return "\n\n".join(" ".join(rng.choices(words, k=rng.randint(20, 90))) + "." for _ in range(40))


def make(root, archive):
    files = {
        "plan.md": f"# Garden\n\n{long_text()}".encode(),
        "empty list.txt": b"",
        "passwords.txt": b"bank: tulip",
        "holiday.mp4": b"\0\0\0\x18ftypmp42",
        "backup.zip": archive_of({"letter.txt": "My passport number is in the drawer."}),
        "payslip.pdf": pdf_of("Salary", encryption=pymupdf.PDF_ENCRYPT_AES_256, user_pw="a", owner_pw="b"),
        "lease": pdf_of("The tenancy ends in June.", deflate=True, use_objstms=True) + b"\0" * 64,
    }
    (root / "docs").mkdir()
    for name, data in files.items():
        (root / "docs" / name).write_bytes(data)
    with Node(root / "home") as node:
        node.init("ada")
        print(node.add(root / "docs"))
        node.db_vacuum()
    pack(root, ("home", "docs"), archive)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        make(Path(scratch), sys.argv[1])
