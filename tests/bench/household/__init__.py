"""Every feature through each front, on a home's mixed folder of 2,000 files and on one of 20,000.

Embedding and OCR of it all would take hours. So 500 passages are embedded and each chunk's vector is a mixture of two
of those, which gives the indexes their usual work; and OCR reads only one scan, which is a source of its own.
KITH_BENCH_SCALE=0.1 runs a small version, only to see that it works.
"""

import contextlib
import os
import shutil
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor

import numpy as np
from playwright.sync_api import sync_playwright

from kith.models.loading import load_embedder
from kith.models.names import DEFAULT_MODEL
from kith.store.vector_index.codebook import unit
from tests.bench import corpus, large
from tests.bench.household import folder, fronts
from tests.bench.household.features import LIVE, MIRRORED, NOTE, NOTES, READING, SEARCH, SHARED, WORDS
from tests.bench.keepers import scaled
from tests.bench.measuring import KITH, megabytes, milliseconds, run, warm
from tests.bench.watching import settle
from tests.homes import Home, wait_for, write_files
from tests.ingest import samples
from tests.page.person import launch
from tests.peers.keeping import lease

USUAL_FILES = 2000
REAL_VECTORS = 500
FRONTS = ("Python", "HTTP", "MCP", "command", "with daemon", "page")


class Figures:
    """By row and then by front, a figure for each size."""

    def __init__(self):
        self._rows = defaultdict(lambda: defaultdict(list))

    def add(self, front, figures, prefix=""):
        for name, figure in figures.items():
            self._rows[prefix + name][front].append(figure)

    def show(self):
        print(f"{'ms: usual size, ten times it, ratio':36}", *(f"{front:>19}" for front in FRONTS))
        for name, row in self._rows.items():
            print(f"{name:36}", *(self._cell(*row[front]) if front in row else " " * 19 for front in FRONTS))

    @staticmethod
    def _cell(usual, tenfold):
        return f"{usual:6.0f} {tenfold:6.0f} {tenfold / usual:4.1f}×"


def give_mixtures(home, data, work):
    if not (file := work / "household-vectors.npy").exists():
        documents = corpus.documents(data, work)
        np.save(file, load_embedder(DEFAULT_MODEL).embed_passages([each[0] for each in documents[:REAL_VECTORS]]))
    real, draw = np.load(file), np.random.default_rng(0)

    def mixtures(waiting):
        shares = draw.uniform(0.6, 0.9, (len(waiting), 1))
        return unit(draw.choice(real, len(waiting)) * shares + draw.choice(real, len(waiting)) * (1 - shares))

    large.fill_vectors(home.path, "default", mixtures)


def first_index(figures, owner, files, data, work):
    seconds, peak = run(KITH, "add", files, "--no-embed", "--no-ocr", home=owner.path)
    figures.add("command", {"first index, by keyword": seconds * 1000, "  its largest process, MB": peak})
    give_mixtures(owner, data, work)
    figures.add("command", {"  the home with vectors, MB": megabytes(owner.path)})
    scans = write_files(
        owner.path.with_name("scans"), {"letter.jpg": (data / "files/jpg/unstructured-DA-1p.jpg").read_bytes()}
    )
    figures.add("command", {"add a scan, with OCR": milliseconds(owner.run, "add", scans)})
    owner.node.put(NOTE, "Plan\n")
    (store,) = owner.node.list_stores().stores
    print(f"{megabytes(files):.0f} MB of files: {store.documents:,} documents, {store.chunks:,} chunks", flush=True)


def upkeep(figures, owner, files):
    commands = {
        "exclude a folder": ("add", files, "--exclude", "Mail/0/"),
        "  take it back": ("source", "drop-rule", "home", "Mail/0/", "--no-embed"),
        "dump": ("dump",),
        "db check": ("db", "check"),
        "db backup": ("db", "backup", owner.path.with_name("backup")),
    }
    figures.add("command", {name: milliseconds(owner.run, *words) for name, words in commands.items()})


def mailbox(figures, files):
    """All the folder's messages in one file, as a mail program keeps them, in a home of their own."""
    *letters, last = (each.read_bytes() for each in sorted(files.glob("Mail/*/*.eml")))
    mail = write_files(files.with_name("nodes") / "mail", {"Inbox": samples.mailbox(*letters)})
    with contextlib.closing(Home(mail.with_name("postbox"))) as home:
        figures.add("command", {"a mailbox: first index": milliseconds(home.run, "add", mail)})
        write_files(mail, {"Inbox": samples.mailbox(*letters, last)})
        figures.add("command", {"  it gains a message": milliseconds(home.run, "index")})


def through_every_front(figures, home, features, browser, prefix=""):
    """Leaves the daemon running."""
    figures.add("Python", fronts.in_python(home, features), prefix)
    figures.add("command", fronts.as_commands(home, features), prefix)
    with ThreadPoolExecutor() as thread:  # this one's event loop is the browser's
        figures.add("MCP", thread.submit(fronts.over_mcp, home, features).result(), prefix)
    settle(home.serve().daemon.pid)
    figures.add("HTTP", fronts.over_http(home, features), prefix)
    figures.add("with daemon", fronts.as_commands_with_daemon(home, features), prefix)
    figures.add("page", fronts.on_the_page(home, features, browser), prefix)


def saving(figures, owner, files):
    def save():
        write_files(files, {"Notes/saved.md": "quagga"})
        wait_for(lambda: owner.node.search("quagga", mode="keyword").citations)

    try:
        figures.add("with daemon", {"a saved file is found": milliseconds(save)})
    finally:
        os.remove(files / "Notes/saved.md")


def while_embedding(figures, owner, data):
    owner.node.add_source(data / "files/epub", store="busy")
    wait_for(lambda: owner.node.parts.catalogue.require("busy").state().embedded, seconds=200)
    figures.add("HTTP", fronts.over_http(owner, [SEARCH]), "while the daemon embeds: ")
    owner.node.remove_store("busy")


def among_friends(figures, owner, friend, keeper, browser):
    def live(prefix, served):
        assert friend.node.search(WORDS, peers=True, timeout=60).citations[0].provenance.served == served
        figures.add("Python", fronts.in_python(friend, LIVE), prefix)
        figures.add("command", fronts.as_commands(friend, LIVE), prefix)

    figures.add("Python", {"share and join": milliseconds(owner.introduce, "default", friend, mirror=True)})
    live("friend: ", "live")
    figures.add("Python", {"keeper: first push": milliseconds(lease, owner, keeper.serve(), "default")})
    friend.node.search(WORDS, peers=True, timeout=60)  # so that it hears of the keeper
    owner.stop()
    live("keeper: ", "keeper")
    figures.add("Python", {"mirror: first copy": milliseconds(friend.node.mirror, SHARED)})
    owner.node.append(NOTE, "One more step")
    figures.add("Python", {"keeper: push a change": milliseconds(owner.node.sync)})
    figures.add("Python", {"mirror: sync a change": milliseconds(friend.node.sync)})
    through_every_front(figures, friend, MIRRORED, browser, "mirror: ")


def measure(figures, data, work, count, browser):
    files = folder.built(data, work, count)
    shutil.rmtree(homes := files.with_name("nodes"), ignore_errors=True)
    warm(files)
    with contextlib.ExitStack() as stack:
        owner, friend, keeper = (
            stack.enter_context(contextlib.closing(Home(homes / name, name, model="default")))
            for name in ("owner", "friend", "keeper")
        )
        first_index(figures, owner, files, data, work)
        mailbox(figures, files)
        upkeep(figures, owner, files)
        give_mixtures(owner, data, work)
        through_every_front(figures, owner, READING + NOTES, browser)
        saving(figures, owner, files)
        while_embedding(figures, owner, data)
        among_friends(figures, owner, friend, keeper, browser)


def main(data, work):
    figures = Figures()
    with sync_playwright() as playwright:
        browser = launch(playwright)
        for count in (USUAL_FILES, 10 * USUAL_FILES):
            measure(figures, data, work, scaled(count), browser)
    figures.show()
