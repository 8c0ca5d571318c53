"""How fast each format is extracted, and in how much memory; and very large files."""

import itertools
import shutil
import sys

from kith.ingest.extract import extract
from tests.bench.measuring import KITH, milliseconds, run

# A name with a folder is one of the real files. The others are made from the corpus.
SAMPLES = (
    "pdf/docling-redp5110_sampled.pdf",
    "long.docx",
    "doc/tika-testWORD.doc",
    "pptx/markitdown-test.pptx",
    "ppt/tika-testPPT_various.ppt",
    "odt/unstructured-fake.odt",
    "rtf/tika-testRTFVarious.rtf",
    "long.xlsx",
    "long.xls",
    "html/readability-wikipedia.html",
    "epub/idpf-moby-dick.epub",
    "feed/markitdown-test_rss.xml",
    "msg/tika-testMSG.msg",
    "long.mbox",
    "long.csv",
    "long.md",
)


def texts_of(path):
    with open(path, "rb") as file:
        return [each.text for each in extract(str(path), file)]


def make_samples(data, work, folder):
    import xlwt

    from tests.bench import corpus
    from tests.ingest import samples

    passages = corpus.passages(data, work)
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
    print("format       MB/s  peak MB")
    for name in SAMPLES:
        path = data / "files" / name if "/" in name else made / name
        seconds = min(milliseconds(texts_of, path) for _ in range(5)) / 1000
        peak = run(sys.executable, "-m", __name__, path)[1]
        print(
            f"{name.partition('/')[0].removeprefix('long.'):8} {path.stat().st_size / 1e6 / seconds:8.1f} {peak:8.0f}"
        )
    for name in ("huge.mbox", "huge.pdf"):
        shutil.rmtree(work / "huge", ignore_errors=True)
        print(
            "{}: indexed in {:.0f} s; its largest process took {:.0f} MB".format(
                name, *run(KITH, "add", made / name, "--no-embed", "--strict", home=work / "huge")
            )
        )


if __name__ == "__main__":
    texts_of(sys.argv[1])
