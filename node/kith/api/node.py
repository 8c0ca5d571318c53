"""The Python API: one method for each operation. Every front calls these and adds no logic of its own."""

import functools
import os
from collections.abc import Callable
from typing import Concatenate, ParamSpec, Self, TypeVar

from kith.api import (
    backups,
    documents,
    dumping,
    health,
    history,
    indexing,
    keepers,
    login_service,
    mirrors,
    notes,
    originals,
    people,
    recent,
    restoring,
    searching,
    sharing,
    sources,
    stores,
    tickets,
    upkeep,
    whereabouts,
)
from kith.api.news import listing as news
from kith.api.parts import Parts
from kith.errors import BadInputError, UnavailableError

P = ParamSpec("P")
T = TypeVar("T")


def _method(operation: Callable[Concatenate[Parts, P], T]) -> Callable[Concatenate["Node", P], T]:
    """Make a method of an operation: it is given the node's parts, and the system's errors are put into words."""

    @functools.wraps(operation)
    def method(node: "Node", /, *arguments: P.args, **options: P.kwargs) -> T:
        try:
            return operation(node.parts, *arguments, **options)
        except UnicodeEncodeError as error:
            raise BadInputError("Some of that text is not valid Unicode. Check the terminal's encoding.") from error
        except BrokenPipeError:
            raise
        except OSError as error:
            where = f" {os.fsdecode(error.filename)}" if isinstance(error.filename, str | bytes) else " its files"
            raise UnavailableError(f"kith cannot use{where} ({error.strerror}). Fix that and try again.") from error

    return method


class Node:
    """A kith home. Safe to share between threads, and to use beside other processes and the daemon.

    >>> with Node() as node:
    ...     node.search("error handling").citations[0].path

    Every expected failure is a `kith.errors.KithError`.
    """

    def __init__(self, home: str | os.PathLike[str] | None = None) -> None:
        """`home` defaults to KITH_HOME, or else the platform's data folder. It is created if need be."""
        self.parts = Parts(home)  # for kith's own daemon and tests; not part of the public API
        self.home, self.config = self.parts.home, self.parts.config

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self.parts.close()

    # Searching
    search = _method(searching.search)
    facets = _method(searching.facets)
    verify = _method(searching.verify)

    # Stores, sources and indexing
    add_store = _method(stores.add_store)
    configure_store = _method(stores.configure_store)
    list_stores = _method(stores.list_stores)
    remove_store = _method(stores.remove_store)
    add_source = _method(sources.add_source)
    list_sources = _method(sources.list_sources)
    move_source = _method(sources.move_source)
    drop_rules = _method(sources.drop_rules)
    remove_source = _method(sources.remove_source)
    add = _method(sources.add)
    index = _method(indexing.index)
    index_folder = _method(sources.index_folder)
    approve = _method(indexing.approve)
    skipped = _method(indexing.skipped)

    # Reading
    get = _method(documents.get)
    original = _method(originals.original)
    where = _method(whereabouts.where)
    chunks = _method(documents.chunks)
    list_documents = _method(documents.list_documents)
    tree = _method(documents.tree)
    links = _method(documents.links)

    # Notes
    put = _method(notes.put)
    patch = _method(notes.patch)
    edit = _method(notes.edit)
    append = _method(notes.append)
    recent_notes = _method(recent.recent_notes)
    move = _method(notes.move)
    restore_note = _method(notes.restore_note)
    delete = _method(notes.delete)
    versions = _method(history.versions)
    diff = _method(history.diff)
    retain = _method(history.retain)
    prune = _method(history.prune)
    remove_version = _method(history.remove_version)
    dump = _method(dumping.dump)
    dump_files = _method(dumping.dump_files)
    load = _method(dumping.load)

    # Friends
    init = _method(people.init)
    id = _method(people.id)
    share = _method(sharing.share)
    join = _method(sharing.join)
    leave = _method(sharing.leave)
    revoke = _method(sharing.revoke)
    unshare = _method(sharing.unshare)
    list_tickets = _method(tickets.list_tickets)
    show_ticket = _method(tickets.show_ticket)
    void_ticket = _method(tickets.void_ticket)
    grants = _method(sharing.grants)
    manifest = _method(mirrors.manifest)
    list_peers = _method(people.list_peers)
    update_peer = _method(people.update_peer)
    remove_peer = _method(people.remove_peer)
    new = _method(news.new)
    mirror = _method(mirrors.mirror)
    sync = _method(mirrors.sync)
    drop_mirror = _method(mirrors.drop_mirror)
    query_log = _method(people.query_log)

    # Keepers
    keeper_invite = _method(keepers.keeper_invite)
    keeper_add = _method(keepers.keeper_add)
    keeper_list = _method(keepers.keeper_list)
    keeper_remove = _method(keepers.keeper_remove)
    keeper_refuse = _method(keepers.keeper_refuse)

    # The node itself
    status = _method(health.status)
    token = _method(health.token)
    doctor = _method(health.doctor)
    install_service = _method(login_service.install_service)
    remove_service = _method(login_service.remove_service)
    service_status = _method(login_service.service_status)

    # The databases
    db_status = _method(upkeep.db_status)
    db_migrate = _method(upkeep.db_migrate)
    db_downgrade = _method(upkeep.db_downgrade)
    db_check = _method(upkeep.db_check)
    db_vacuum = _method(upkeep.db_vacuum)
    db_backup = _method(backups.db_backup)
    db_restore = _method(restoring.db_restore)
