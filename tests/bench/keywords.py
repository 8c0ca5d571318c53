"""From 38 MB of Markdown to a keyword index, as whole processes: kith, Recoll and tantivy.

Needs Debian's recollcmd, linux-doc and python3-doc. The manuals are reStructuredText, saved here as Markdown.
"""

import gzip
import shutil
import statistics
import subprocess
import sys
from pathlib import Path

from tests.bench.measuring import KITH, compare, megabytes, rfcs, run, warm

MANUALS = Path("/usr/share/doc")


def texts(data, work):
    yield from (path.read_bytes() for path in sorted(rfcs(data, work).rglob("*.md")))
    for path in sorted(MANUALS.glob("linux-doc-*/Documentation/**/*.rst.gz")):
        if "translations" not in path.parts:
            yield gzip.decompress(path.read_bytes())
    yield from (path.read_bytes() for path in sorted(MANUALS.glob("python3*/html/_sources/**/*.txt")))


def corpus(data, work, size):
    folder = work / f"markdown-{size}"
    if not folder.exists():
        written = 0
        for number, text in enumerate(texts(data, work)):
            if written >= size * 1e6:
                break
            (folder / str(number // 100)).mkdir(parents=True, exist_ok=True)
            written += (folder / str(number // 100) / f"{number}.md").write_bytes(text)
    assert megabytes(folder) >= size, f"only {megabytes(folder):.0f} MB: install the manuals, and delete {folder}"
    return folder


def with_kith(folder, index):
    return run(KITH, "add", folder, "--no-embed", home=index)


def with_recoll(folder, index):
    """It reads the files as plain text, which is its quickest way, and builds no spelling dictionary."""
    (index / "recoll.conf").write_text(f"topdirs = {folder}\nnoaspell = 1\nloglevel = 0\n")
    (index / "mimemap").write_text(".md = text/plain\n")
    spent = run("recollindex", "-c", index)
    assert b".md" in subprocess.check_output(["recollq", "-c", index, "-b", "compiler"]), "Recoll indexed nothing"
    return spent


def with_tantivy(folder, index):
    return run(sys.executable, "-m", __name__, folder, index)


def main(data, work, size=38, rounds=3):
    folder, index = corpus(data, work, size), work / "keyword-index"
    warm(folder)
    sides = {"kith": with_kith, "Recoll": with_recoll, "tantivy": with_tantivy}
    seconds, disk = {name: [] for name in sides}, {}
    for _ in range(rounds):
        for name, build in sides.items():
            shutil.rmtree(index, ignore_errors=True)
            index.mkdir()
            seconds[name].append(build(folder, index)[0])
            disk[name] = megabytes(index)
    medians = {name: statistics.median(each) for name, each in seconds.items()}
    for name in sides:
        print(
            f"Keyword index of {megabytes(folder):.0f} MB, {name:8} {medians[name]:6.2f} s, {disk[name]:4.0f} MB on disk"
        )
    print(f"kith has {medians['Recoll'] / medians['kith']:.2f} times Recoll's speed (must: 1.7, goal: 3)")
    for rival in ("Recoll", "tantivy"):
        compare(work, f"Keyword index, beside {rival}", medians["kith"], medians[rival], "s")


if __name__ == "__main__":
    import tantivy

    schema = tantivy.SchemaBuilder()
    schema.add_text_field("path", stored=True, tokenizer_name="raw")
    schema.add_text_field("body", stored=True, tokenizer_name="en_stem")
    writer = tantivy.Index(schema.build(), path=sys.argv[2]).writer()
    for file in Path(sys.argv[1]).rglob("*.md"):
        writer.add_document(tantivy.Document(path=str(file), body=file.read_text("utf-8", "replace")))
    writer.commit()
    writer.wait_merging_threads()
