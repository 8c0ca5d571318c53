"""Starting the daemon at login."""

import os
from typing import TYPE_CHECKING

from msgspec import Struct

from kith.api.parts import Parts
from kith.errors import NotFoundError
from kith.home.daemon_file import find_daemon
from kith_protocol.cid import digest

if TYPE_CHECKING:
    from kith.home.system.login import Manager

_PASSED_ON = ("KITH_CACHE", "XDG_CACHE_HOME")  # so that the daemon finds the models that are downloaded already


class LoginService(Struct, frozen=True):
    manager: str
    location: str  # of its entry
    installed: bool
    running: bool  # as its manager tells; a daemon that was started by hand does not count
    notices: tuple[str, ...] = ()


def service_status(parts: Parts) -> LoginService:
    """Whether the daemon starts at login, and whether the system is running it now."""
    return _status(_manager(parts))


def install_service(parts: Parts) -> LoginService:
    """Start the daemon now and at each login, with the settings in config.toml."""
    manager, notices = _manager(parts), []
    is_serving = find_daemon(parts.home) is not None
    if is_serving and not _status(manager).running:
        notices.append("A daemon serves this home already, so the service takes over at the next login.")
    manager.install(start=not is_serving)
    if "KITH_EMBEDDINGS_KEY" in os.environ:
        notices.append(f"KITH_EMBEDDINGS_KEY is a secret, so it was not written down. Give it to {manager.title}.")
    return _status(manager, *notices)


def remove_service(parts: Parts) -> LoginService:
    """Stop the daemon that `install_service` started, and start it no more."""
    manager = _manager(parts)
    if not manager.is_installed():
        raise NotFoundError("No service is installed for this home. See `kith service status`.")
    manager.remove()
    return _status(manager)


def _manager(parts: Parts) -> "Manager":
    import platformdirs

    from kith.home.system.login import Program, manager_for

    is_usual = parts.home == platformdirs.user_data_path("kith", appauthor=False)
    name = "kith" if is_usual else f"kith-{digest(os.fsencode(parts.home)).hex()[:8]}"
    environment = {
        key: os.path.abspath(os.path.expanduser(os.environ[key])) for key in _PASSED_ON if os.environ.get(key)
    }
    return manager_for(Program(name, {"KITH_HOME": str(parts.home), **environment}, parts.home / "daemon.log"))


def _status(manager: "Manager", *notices: str) -> LoginService:
    installed = manager.is_installed()
    return LoginService(manager.title, manager.location, installed, installed and manager.is_running(), notices)
