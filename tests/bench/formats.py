"""Each format's extraction beside the bare library's read of the same file; and very large files."""

import contextlib
import email
import email.policy
import io
import itertools
import mailbox
import shutil
import sys
from pathlib import Path

import numpy as np

from kith.ingest.extract import extract
from tests.bench.measuring import KITH, milliseconds, run


def bare_pdf(path):
    import pymupdf

    return [page.get_text() for page in pymupdf.open(path)]


def bare_docx(path):
    import docx

    document = docx.Document(path)
    return [each.text for each in document.paragraphs], [
        cell.text for table in document.tables for row in table.rows for cell in row.cells
    ]


def bare_parts(path):
    """No library is used for these, so the floor is to parse the parts and take their text."""
    import zipfile

    from lxml import etree

    with zipfile.ZipFile(path) as archive:
        return [
            "".join(etree.fromstring(archive.read(name) or b"<a/>").itertext())
            for name in archive.namelist()
            if name.endswith(".xml")
        ]


def bare_sheets(path):
    from python_calamine import CalamineWorkbook

    book = CalamineWorkbook.from_path(path)
    return [book.get_sheet_by_name(name, load_merged_cells=False).to_python() for name in book.sheet_names]


def bare_html(path):
    import lxml.html

    return "".join(lxml.html.parse(path).getroot().itertext())


def bare_epub(path):
    import lxml.html
    from ebooklib import ITEM_DOCUMENT, epub

    return [
        "".join(lxml.html.fromstring(item.content).itertext())
        for item in epub.read_epub(path).get_items_of_type(ITEM_DOCUMENT)
    ]


def bare_feed(path):
    import feedparser

    return feedparser.parse(io.BytesIO(Path(path).read_bytes()))


def bare_mail(file):
    return email.message_from_binary_file(file, policy=email.policy.default).get_body(("plain", "html")).get_content()


def bare_mailbox(path):
    with contextlib.closing(mailbox.mbox(path)) as box:
        return [bare_mail(box.get_file(key)) for key in box.iterkeys()]


def bare_text(path):
    return Path(path).read_text().splitlines()


SAMPLES = {
    "pdf/docling-redp5110_sampled.pdf": bare_pdf,
    "long.docx": bare_docx,
    "pptx/markitdown-test.pptx": bare_parts,
    "odt/unstructured-fake.odt": bare_parts,
    "long.xlsx": bare_sheets,
    "long.xls": bare_sheets,
    "html/readability-wikipedia.html": bare_html,
    "epub/idpf-moby-dick.epub": bare_epub,
    "feed/markitdown-test_rss.xml": bare_feed,
    "eml/tika-testRFC822_quoted.eml": lambda path: bare_mail(io.BytesIO(Path(path).read_bytes())),
    "long.mbox": bare_mailbox,
    "long.csv": bare_text,
    "txt/unstructured-norwich-city.txt": bare_text,
    # These have no library's read to stand beside.
    "long.md": None,
    "rtf/tika-testRTFVarious.rtf": None,
    "vtt/docling-webvtt_example_01.vtt": None,
}


def ours(path):
    with open(path, "rb") as file:
        return [each.text for each in extract(str(path), file)]


def best_seconds(readers, path):
    """Each reader's least time. They take turns, so that noise falls on all alike."""
    rounds = []
    while len(rounds) < 5 or np.sum(rounds) < 2000:
        rounds.append([milliseconds(read, str(path)) for read in readers])
    return np.min(rounds, axis=0) / 1000


def make_samples(data, work, folder):
    import xlwt

    from tests.bench import corpus
    from tests.ingest import samples

    passages = [passage for document in corpus.load(data, work)[0] for passage in document]
    plain = [
        " ".join(word for word in passage.split() if word.isascii() and word.isalnum()) for passage in passages[:12_000]
    ]
    rows = [[text[:30], text[30:90], at, at / 7] for at, text in enumerate(plain)]
    folder.mkdir(parents=True)
    (folder / "long.docx").write_bytes(samples.word(plain[:3000]))
    (folder / "long.xlsx").write_bytes(samples.workbook({"Rows": rows}))
    book = xlwt.Workbook()
    sheet = book.add_sheet("Rows")
    for at, column in itertools.product(range(len(rows)), range(4)):
        sheet.write(at, column, rows[at][column])
    book.save(folder / "long.xls")
    (folder / "long.csv").write_text("\n".join(",".join(map(str, row)) for row in rows))
    (folder / "long.md").write_text("".join(f"## {text[:30]}\n\n{text}\n\n" for text in passages[:3000]))
    (folder / "long.mbox").write_bytes(
        samples.mailbox(*(samples.mail(at, text[:40], text) for at, text in enumerate(plain[:1000])))
    )
    with (folder / "huge.mbox").open("w") as box:
        for at in range(10**6):
            body = "\n\n".join(passages[(first := at * 8 % len(passages)) : first + 8])
            box.write(
                f"From a@example.org Tue Apr 14 10:00:00 2026\nMessage-ID: <{at}@example.org>\nSubject: {plain[at % 9999][:40]}\n\n{body}\n\n"
            )
            if at % 100 == 0 and box.tell() > 200e6:
                break
    pages = (
        [(40, 60, "\n".join(text[at : at + 90] for at in range(0, len(text), 90)))]
        for text in (" ".join(plain[at : at + 6]) for at in range(0, 12_000, 6))
    )
    (folder / "huge.pdf").write_bytes(samples.pdf(pages))


def main(data, work):
    if not (made := work / "formats").exists():
        make_samples(data, work, made)
    print("format     kith MB/s  bare MB/s  time ratio  kith MB  bare MB")
    for name, bare in SAMPLES.items():
        path = made / name if "/" not in name else data / "files" / name
        size, seconds = path.stat().st_size / 1e6, best_seconds([ours, bare] if bare else [ours], path)
        peaks = [run(sys.executable, "-m", __name__, name, path, side)[1] for side in ("ours", "bare")[: len(seconds)]]
        beside = (
            f"{size / seconds[1]:10.1f} {seconds[0] / seconds[1]:11.2f} {peaks[0]:8.0f} {peaks[1]:8.0f}"
            if bare
            else f"{peaks[0]:31.0f}"
        )
        print(f"{name.partition('/')[0].removeprefix('long.'):8} {size / seconds[0]:11.1f} {beside}")
    for name in ("huge.mbox", "huge.pdf"):
        shutil.rmtree(work / "huge", ignore_errors=True)
        print(
            "{}: indexed in {:.0f} s; its largest process took {:.0f} MB".format(
                name, *run(KITH, "add", made / name, "--no-embed", "--strict", home=work / "huge")
            )
        )


if __name__ == "__main__":
    (ours if sys.argv[3] == "ours" else SAMPLES[sys.argv[1]])(sys.argv[2])
