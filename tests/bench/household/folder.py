"""A seeded folder such as a home holds. No two files are alike: each takes the next passages of the speed corpus."""

import io
import itertools
import os
import random
import shutil
import sysconfig
import textwrap
from datetime import UTC, datetime, timedelta
from email.utils import format_datetime
from pathlib import Path

import numpy as np
from PIL import Image

from tests.bench import corpus
from tests.homes import write_files
from tests.ingest import samples

TAGS = ("garden", "tax", "recipes", "travel", "work/plans", "work/minutes", "health", "car")
FIRST_DAY, DAYS = datetime(2016, 1, 1, tzinfo=UTC), 3650
FILES_IN_A_FOLDER = 60
# Of every hundred files, how many are of each kind; and the folder that they lie in.
MIXTURE = {
    "md": (20, "Notes"),
    "txt": (5, "Documents"),
    "html": (4, "Saved"),
    "pdf": (8, "Documents"),
    "docx": (5, "Documents"),
    "xlsx": (2, "Money"),
    "csv": (1, "Money"),
    "eml": (28, "Mail"),
    "mbox": (1, "Mail"),
    "py": (4, "Code"),
    "h": (6, "Code"),
    "log": (1, "Logs"),
    "jpg": (15, "Pictures"),
}


class Contents:
    """Has a method for each ending, which makes the next such file."""

    def __init__(self, passages):
        self.draw, self._passages = random.Random(0), itertools.cycle(passages)
        self._notes, self._mails = ["index"], itertools.count()
        library = Path(sysconfig.get_path("stdlib"))
        self._python = self._short(path for path in library.rglob("*.py") if "site-packages" not in path.parts)
        self._headers = self._short(Path("/usr/include").rglob("*.h"))

    def _short(self, paths):
        short = sorted(path for path in paths if 500 < path.stat().st_size < 12_000)
        self.draw.shuffle(short)
        return itertools.cycle(short)

    def passages(self, most):
        return list(itertools.islice(self._passages, self.draw.randint(1, most)))

    def words(self, count):
        plain = [word for word in next(self._passages).split() if word.isascii() and word.isalpha()]
        return " ".join(plain[:count]) or "untitled"

    def moment(self):
        return FIRST_DAY + timedelta(days=self.draw.uniform(0, DAYS))

    def md(self, name):
        links = " ".join(f"[[{self.draw.choice(self._notes)}]]" for _ in range(2))
        self._notes.append(name)
        sections = "".join(f"## {each[:30]}\n\n{each}\n\n" for each in self.passages(5))
        return f"---\ntags: [{self.draw.choice(TAGS)}]\n---\n# {name}\n\n{sections}See {links} and [[index]].\n"

    def txt(self, name):
        return "\n\n".join(self.passages(8))

    def html(self, name):
        body = "".join(f"<p>{each.replace('<', '&lt;')}</p>" for each in self.passages(8))
        return f"<!doctype html><meta charset=utf-8><title>{name}</title><h1>{name}</h1>{body}"

    def pdf(self, name):
        pages = (" ".join(self.passages(4)) for _ in range(self.draw.randint(1, 4)))
        return samples.pdf([(40, 60, textwrap.fill(page, 90))] for page in pages)

    def docx(self, name):
        return samples.word(["".join(filter(str.isprintable, each)) for each in self.passages(8)])

    def _ledger(self):
        payees = self.words(40).split()
        rows = [
            [f"{self.moment():%Y-%m-%d}", self.draw.choice(payees), self.draw.randrange(90_000) / 100]
            for _ in range(self.draw.randint(10, 200))
        ]
        return [["Date", "Payee", "Amount"], *rows]

    def xlsx(self, name):
        return samples.workbook({"Ledger": self._ledger()})

    def csv(self, name):
        return "".join(",".join(map(str, row)) + "\n" for row in self._ledger())

    def eml(self, name):
        body = "\n\n".join(map(textwrap.fill, self.passages(2)))
        attachment = ("enclosed.txt", self.txt(name).encode()) if self.draw.random() < 0.05 else None
        mail = samples.mail(next(self._mails), name, body, attachment)
        return mail.replace(b"Tue, 14 Apr 2026 10:00:00 +0000", format_datetime(self.moment()).encode())

    def mbox(self, name):
        return samples.mailbox(*(self.eml(self.words(5)) for _ in range(8)))

    def py(self, name):
        return f"# {name}\n".encode() + next(self._python).read_bytes()

    def h(self, name):
        return f"/* {name} */\n".encode() + next(self._headers).read_bytes()

    def log(self, name):
        draw = self.draw
        return "".join(
            f"{self.moment():%Y-%m-%d %H:%M:%S} INFO request {draw.getrandbits(32):x} took {draw.randrange(999)} ms\n"
            for _ in range(draw.randint(50, 600))
        )

    def jpg(self, name):
        """Blurred noise, far smaller than a camera's file. `photos` measures those."""
        colours = np.random.default_rng(self.draw.getrandbits(32)).integers(0, 256, (12, 16, 3), np.uint8)
        file = io.BytesIO()
        Image.fromarray(colours).resize((800, 600), Image.Resampling.BILINEAR).save(file, "JPEG")
        return file.getvalue()


def _write(folder, data, passages, count):
    contents = Contents(passages)
    endings = [ending for ending, (share, _) in MIXTURE.items() for _ in range(share)]
    counters = {place: itertools.count() for _, place in MIXTURE.values()}
    for number, ending in zip(range(count), itertools.cycle(endings)):
        place, name = MIXTURE[ending][1], f"{contents.words(3)} {number}"
        path = f"{place}/{next(counters[place]) // FILES_IN_A_FOLDER}/{name}.{ending}"
        write_files(folder, {path: getattr(contents, ending)(name)})
        os.utime(folder / path, (contents.moment().timestamp(),) * 2)
    ignored = {f"Code/node_modules/{number}/index.js": "" for number in range(count // 10)}
    write_files(folder, ignored | {"Notes/index.md": "# Index\n", "Code/.gitignore": "*.o\n"})
    shutil.copytree(data / "files", folder / "Downloads", copy_function=shutil.copyfile)


def built(data, work, count):
    """Made once. Beside `count` such files, it holds the test data's real documents, and some that are ignored."""
    if not (folder := work / f"household-{count}" / "home").exists():
        unfinished = folder.with_name("unfinished")
        shutil.rmtree(unfinished, ignore_errors=True)
        _write(unfinished, data, iter(corpus.passages(data, work)), count)
        unfinished.rename(folder)
    return folder
