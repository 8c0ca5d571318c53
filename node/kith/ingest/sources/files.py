"""Brings a folder or file source up to date."""

from collections.abc import Collection, Sequence
from contextlib import closing

from msgspec import structs

from kith.ingest.extract.formats import version_of
from kith.ingest.pipeline.intake import Intake
from kith.ingest.pipeline.read_ahead import Wanted, read_ahead
from kith.ingest.pipeline.reader import Reader
from kith.ingest.pipeline.waiting import JUDGED_AFRESH, Waiting
from kith.ingest.sources.changes import Changes, file_name, find_changes
from kith.ingest.sources.folder import let_clock_tick, stamp_of
from kith.ingest.sources.names import lies_in, location_of
from kith.ingest.sources.passes import Pass
from kith.ingest.sources.replaced import identity_of
from kith.store.content import documents, sources
from kith.store.content.sources import WAITING, Seen, Skip, Source
from kith.store.store import Snapshot, Store
from kith.support.progress import Progress


def refresh_files(
    store: Store, source: Source, intake: Intake, parts: Sequence[str], avoid: Collection[bytes], how: Pass
) -> Source:
    """Returns the source as it now stands. Its `unread` are the places that could not be read or are ignored."""
    changes = find_changes(store, source, parts, avoid, how.shared)
    files, due = changes.found.files, set(changes.found.files if how.rebuild else changes.changed)
    new = set(due) if how.rebuild else due - changes.known.keys()
    with store.read() as snapshot:
        skips = [each for part in parts for each in sources.skips_by_file(snapshot.db, source.name, part)]
        if not how.shared:
            due |= {file for file, skip in skips if skip.reason == WAITING and file in files}
        elif due and ((left_out := _left_out(snapshot, source, intake, changes, skips)) or not source.agreed):
            intake.hold_back(Waiting(source, left_out))
            new = set()
    if changes.missing and not due <= changes.known.keys():
        intake.expect_moves(changes.missing)
    let_clock_tick([files[name] for name in due])
    signatures = {name: files[name] for name in sorted(due)}
    _read(source, intake, signatures, changes.known, new, store.state().language, how.progress)
    for name in changes.missing:  # last, so that a moved file has taken its vectors first
        intake.forget(name)
    intake.commit()
    if due:
        how.progress("reading", len(due), len(due))
    return _as_found(source, intake, changes)


def _read(
    source: Source,
    intake: Intake,
    signatures: dict[str, str],
    known: dict[str, Seen],
    new: set[str],
    language: str,
    progress: Progress,
) -> None:
    wanted = []
    for name, signature in signatures.items():
        stamp, path = stamp_of(signature), intake.path_of(name) if name in new else ""
        location = location_of(source.location, name)
        wanted.append(Wanted(file_name(source, name), location, stamp.size, path, stamp.modified_ns // 1_000_000))
    with closing(Reader()) as reader, closing(read_ahead(wanted, language)) as prepared:
        for done, (name, file, ready) in enumerate(zip(signatures, wanted, prepared, strict=True)):
            progress("reading", done, len(wanted))
            seen = Seen(signatures[name], version_of(file.name))
            if ready:
                intake.take(name, seen, ready.found(), file.modified, ready=ready.draft)
            else:
                messages = intake.messages_of(name, known.get(name), seen)
                found = reader.read(file.name, file.location, ledger=messages.ledger())
                intake.take(name, seen, found, file.modified, messages=messages)


def _as_found(source: Source, intake: Intake, changes: Changes) -> Source:
    found = changes.found
    unread = [
        Skip(intake.path_of(name), "unreadable", f"{why}; its documents are kept") for name, why in changes.kept.items()
    ]
    unread += [
        Skip(intake.path_of(name), WAITING, "another folder has taken its place, and friends would see that one")
        for name in changes.replaced
    ]
    if found.objection:
        unread.append(Skip(intake.path_of(""), "ignored", found.objection))
    # A folder is known by the files found in it, so a bare mount point is never mistaken for it.
    holders = [folder for folder in ("", *found.mounts) if any(lies_in(name, folder) for name in found.files)]
    identities = source.identities | {folder: identity_of(source, folder) for folder in holders}
    mounts = tuple(sorted(found.mounts.union(source.mounts)))
    return structs.replace(source, mounts=mounts, identities=identities, unread=tuple(unread))


def _left_out(
    snapshot: Snapshot, source: Source, intake: Intake, changes: Changes, skips: Sequence[tuple[str, Skip]]
) -> set[str]:
    """The paths that wait already, and those that an older kith saw and did not take in."""
    known, files = changes.known, changes.found.files
    outdated = {name for name, seen in known.items() if seen.version < version_of(file_name(source, name))}
    skips = [(file, skip) for file, skip in skips if skip.detail not in JUDGED_AFRESH]
    held = [(file, skip.path) for file, skip in skips if skip.reason == WAITING or file in outdated]
    held += [
        (name, intake.path_of(name)) for name in outdated if not documents.paths_of_file(snapshot, source.name, name)
    ]
    new = {name: stamp_of(files[name]) for name in changes.changed if name not in known}
    # Under another name, such a file still has its size and time.
    stamps = {
        (stamp.size, stamp.modified_ns)
        for stamp in (stamp_of(known[file].signature) for file, _ in held if file in known)
    }
    paths = {path for _, path in held}
    paths |= {intake.path_of(name) for name, stamp in new.items() if (stamp.size, stamp.modified_ns) in stamps}
    if not source.agreed:
        # kith 0.1 read some ignore rules otherwise. A file that is older than its last pass was left out by them.
        first_release = (seen for seen in sources.seen(snapshot.db, source.name).values() if not seen.version)
        last_pass = max((stamp_of(seen.signature).changed_ns for seen in first_release), default=0)
        paths |= {intake.path_of(name) for name, stamp in new.items() if stamp.changed_ns <= last_pass}
    return paths
