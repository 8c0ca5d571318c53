"""Brings a folder or file source up to date."""

import os
import stat
from collections.abc import Collection
from contextlib import closing

from msgspec import structs

from kith.ingest.pipeline.intake import Intake
from kith.ingest.pipeline.reader import Reader
from kith.ingest.sources.folder import Scan, let_clock_tick, location_of, name_of, scan, signature_of
from kith.ingest.sources.ignore import Rules
from kith.store.content import sources
from kith.store.content.sources import Skip, Source
from kith.store.store import Store
from kith.support.progress import Progress


def refresh_files(
    store: Store,
    source: Source,
    intake: Intake,
    under: str,
    avoid: Collection[bytes],
    rebuild: bool,
    progress: Progress,
) -> tuple[Source, list[Skip]]:
    """Returns the source as it now stands, and the places that could not be read, whose documents are kept."""
    found = _scan_file(source.location) if source.kind == "file" else _scan_folder(source, under, avoid)
    with store.read() as snapshot:
        known = sources.signatures(snapshot.db, source.name, under)
        held = sources.count_documents(snapshot.db, source.name, under)
    changed = [
        name for name, signature in found.files.items() if rebuild or known.get(name) != signature or "?" in signature
    ]
    missing = sorted(known.keys() - found.files.keys())
    # An unplugged drive leaves a bare mount point, which must not be taken for a folder that the user emptied.
    bare = {name: "it is suddenly empty" for name in found.empty if name in ("", *source.mounts)}
    gone = {
        name: "its drive is missing"
        for name in source.mounts
        if not os.path.lexists(location_of(source.location, name))
    }
    doubtful = {name: why for name, why in (bare | gone).items() if _any_within(missing, name)}
    kept = found.unreadable | doubtful
    missing = [name for name in missing if not any(_any_within([name], folder) for folder in kept)]

    if missing and any(name not in known for name in changed):
        intake.expect_moves(missing)
    let_clock_tick([found.files[name] for name in changed])
    with closing(Reader()) as reader:
        for done, name in enumerate(sorted(changed)):
            progress("reading", done, len(changed))
            location, signature = location_of(source.location, name), found.files[name]
            modified = int(signature.split(":")[1]) // 1_000_000
            intake.take(name, signature, reader.read(name or name_of(os.fsdecode(location)), location), modified)
    for name in missing:  # last, so that a moved file has taken its vectors first
        intake.forget(name)
    intake.commit()
    if changed:
        progress("reading", len(changed), len(changed))
    intake.tally.unchanged = max(held - intake.tally.updated - intake.tally.removed, 0)
    mounts = tuple(sorted(found.mounts.union(source.mounts)))
    unread = [Skip(intake.path_of(name), "unreadable", f"{why}; its documents are kept") for name, why in kept.items()]
    return structs.replace(source, mounts=mounts), unread


def _any_within(names: Collection[str], folder: str) -> bool:
    return any(not folder or name == folder or name.startswith(f"{folder}/") for name in names)


def _scan_folder(source: Source, under: str, avoid: Collection[bytes]) -> Scan:
    return scan(source.location, Rules(source.include, source.exclude), under, avoid)


def _scan_file(location: bytes) -> Scan:
    try:
        status = os.stat(location)
    except OSError as error:
        return Scan(unreadable={"": error.strerror or "unreadable"})
    return (
        Scan({"": signature_of(status)}) if stat.S_ISREG(status.st_mode) else Scan(unreadable={"": "it is not a file"})
    )
