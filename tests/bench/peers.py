"""The three judged sets, split unevenly by topic over real daemons; and mirrors."""

import asyncio
import contextlib
import json
import shutil
import threading
import time

import numpy as np

from kith import Node
from kith.ingest.pipeline.embedding import tend_vectors
from kith.models.calibration import PAIRS
from kith.store.content import chunks, documents
from kith.store.vector_index import vectors
from kith.store.vector_index.codebook import unit
from tests.bench import judged
from tests.bench.measuring import KITH, in_turn, milliseconds, run
from tests.homes import Home


class Wire:
    """A TCP proxy on loopback that counts bytes, and can hold each direction back."""

    def __init__(self):
        self.bytes, self.delay, self.loop = 0, 0, asyncio.new_event_loop()
        threading.Thread(target=self.loop.run_forever, daemon=True).start()

    def to(self, port):
        async def carry(reader, writer):
            with contextlib.suppress(OSError):
                while data := await reader.read(1 << 16):
                    self.bytes += len(data)
                    self.loop.call_later(self.delay, writer.write, data)
            writer.close()

        async def accept(reader, writer):
            far_reader, far_writer = await asyncio.open_connection("127.0.0.1", port())
            await asyncio.gather(carry(reader, far_writer), carry(far_reader, writer))

        server = asyncio.run_coroutine_threadsafe(asyncio.start_server(accept, "127.0.0.1", 0), self.loop).result()
        return f"/ip4/127.0.0.1/tcp/{server.sockets[0].getsockname()[1]}"


def vectors_of(node, store):
    """By each chunk's document and start."""
    with node.parts.catalogue.require(store).read() as snapshot:
        held = chunks.read(snapshot, list(range(snapshot.state.next_chunk)))
        records = documents.numbered(snapshot, list({each.document for each in held.values()}))
        stored = zip(held.items(), chunks.stored_vectors(snapshot, list(held)), strict=True)
        return (
            {(records[chunk.document].record.text, chunk.record.start): (id, vector) for (id, chunk), vector in stored},
            records,
            snapshot.state.fingerprint,
        )


def filled(home, folder, known, fingerprint):
    """Indexed through the real pipeline, with the vectors that the ranking benchmark made for the same chunks."""
    home.node.add(folder, embed=False)
    wanted, store = vectors_of(home.node, "default")[0], home.node.parts.catalogue.require("default")
    with store.write() as snapshot:
        snapshot.state.fingerprint = fingerprint
        made = np.frombuffer(b"".join(known[key] for key in wanted), np.int8).reshape(len(wanted), -1)
        vectors.add(snapshot, [id for id, _ in wanted.values()], made)
    tend_vectors(store)
    home.node.index()  # chunks whose text occurs twice
    return home


def topics(points, count):
    """Spherical k-means, whose clusters come out uneven."""
    centres = points[np.random.default_rng(0).choice(len(points), count, replace=False)]
    for _ in range(10):
        nearest = (points @ centres.T).argmax(axis=1)
        centres = np.array([points[nearest == at].sum(axis=0) for at in range(count)])
        centres /= np.linalg.norm(centres, axis=1, keepdims=True)
    return nearest


def with_notes(work, count):
    """With no model, so that what is timed is the store."""
    if not (home := work / f"notes-{count}").exists():
        with Node(home) as node:
            node.add_store("default", model="none")
            notes = (
                {"path": f"/{at // 1000}/{at // 50 % 20}/{at % 50}.md", "body": f"{PAIRS[at % len(PAIRS)][1]} {at}"}
                for at in range(count)
            )
            print(
                f"load of {count} notes: {milliseconds(node.load, (json.dumps(note).encode() for note in notes)) / 1000:.1f} s"
            )
    return home


def main(data, work):
    shutil.rmtree(root := work / "peers", ignore_errors=True)
    known, files, points, queries = {}, [], [], []
    with Node(work / "judged") as node:
        for name in judged.ENGLISH:
            judged.indexed(node, data, name, work)
            own, records, fingerprint = vectors_of(node, name)
            known |= {key: vector for key, (_, vector) in own.items()}
            files += [work / "files" / each.record.path[1:] for each in records.values()]
            points += [np.frombuffer(known[each.record.text, 0], np.int8) for each in records.values()]
            queries += [text for text, _ in judged.judged_queries(data, name)]

    def folder_of(name, chosen):
        (folder := root / "files" / name).mkdir(parents=True)
        for number in chosen:
            (folder / f"d{number}.md").hardlink_to(files[number])
        return folder

    central = filled(Home(root / "central", model="default"), folder_of("all", range(len(files))), known, fingerprint)
    for count in (8, 32):
        nearest, wire = topics(unit(np.array(points)), count), Wire()
        with contextlib.ExitStack() as stack:
            asker = stack.enter_context(contextlib.closing(Home(root / f"asker{count}", "asker", model="default")))
            for at in range(count):
                name = f"p{count}x{at}"
                peer = stack.enter_context(contextlib.closing(Home(root / name, name, model="default")))
                filled(peer, folder_of(name, (nearest == at).nonzero()[0]), known, fingerprint)
                through = wire.to(lambda peer=peer: int(listening(peer)))
                peer.serve("--announce", through).introduce("default", asker)
            print(f"{count} peers, of {np.bincount(nearest).min()} to {np.bincount(nearest).max()} documents")
            measure(asker.node, central.node, wire, queries if count == 8 else queries[::5], count)
    mirrors(work, root)


def listening(peer):
    return peer.node.parts.book.own.last_port("127.0.0.1")


def measure(asker, central, wire, queries, count):
    pages = {}

    def ask(text):
        pages[text] = asker.search(text, peers=True)

    in_turn({"": ask}, queries[:10])
    wire.bytes = 0
    near = in_turn({"": ask}, queries[10:])[""]
    size = wire.bytes / len(queries[10:]) / count / 1000
    assert all(each.state == "ok" for page in pages.values() for each in page.stores)
    wire.delay = 0.025
    far = in_turn({"": ask}, queries[10 :: len(queries) // 60])[""]
    kept = [
        np.mean(
            [hit.chunk_id in {each.chunk_id for each in page.citations} for hit in central.search(text).citations]
            or [1]
        )
        for text, page in pages.items()
    ]
    print(
        f"  {np.mean(kept):.3f} of the central top 10; median {near[0]:.0f} ms, p95 {near[1]:.0f} ms; {size:.1f} kB a peer; with 50 ms of delay {far[0]:.0f} ms"
    )


def mirrors(work, root):
    """Of the store that the `indexing` part made and timed, and of 100,000 notes."""
    with contextlib.ExitStack() as stack:
        wire = Wire()
        rfcs, notes, copier = (
            stack.enter_context(contextlib.closing(Home(path, name, model="default")))
            for path, name in (
                (work / "indexing", "rfcs"),
                (with_notes(work, 100_000), "notes"),
                (root / "copier", "copier"),
            )
        )
        rfcs.serve().introduce("rfcs", copier, mirror=True)
        indexing = json.loads((work / "results.json").read_text())["Files to a fully embedded index"][0]
        copying = run(KITH, "mirror", "rfcs/rfcs", home=copier.path)[0]
        print(f"RFCs: indexed in {indexing:.0f} s, mirrored in {copying:.1f} s, {indexing / copying:.0f} times as fast")
        notes.serve("--announce", wire.to(lambda: int(listening(notes)))).introduce("default", copier, mirror=True)
        began = time.perf_counter()
        copier.node.mirror("notes/default", embed=False)
        print(f"100,000 notes mirrored in {time.perf_counter() - began:.0f} s")
        copier.stop()
        notes.node.put("/0/0/0.md", f"edited at {began}")
        wire.bytes = 0
        assert copier.node.sync("notes/default", embed=False).stores[0].updated == 1
        print(f"after one edit among them, a sync on a new connection moves {wire.bytes / 1000:.1f} kB")
