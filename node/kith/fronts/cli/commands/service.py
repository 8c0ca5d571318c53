"""`service install`, `remove` and `status`."""

from typing import TYPE_CHECKING

import kith
from kith.errors import KithError
from kith.fronts.cli.app import group
from kith.fronts.cli.terminal import terminal

if TYPE_CHECKING:
    from kith.api.login_service import LoginService

app = group("service", "Have the daemon start at login.")


@app.command()
def install() -> None:
    """Start the daemon now and at each login, through systemd, launchd or Task Scheduler."""
    with kith.Node() as node:
        service = node.install_service()
    terminal.show(service, _described(service))


@app.command()
def remove() -> None:
    """Stop that daemon, and start it no more."""
    with kith.Node() as node:
        service = node.remove_service()
    terminal.show(service, _described(service))


@app.command()
def status() -> None:
    """Show whether it is installed, and running."""
    with kith.Node() as node:
        service = node.service_status()
    terminal.show(service, _described(service))


def _described(service: "LoginService") -> str:
    if not service.installed:
        return "The daemon does not start at login. `kith service install` makes it."
    state = "is running" if service.running else "is not running"
    return f"{service.manager} starts the daemon at login, and {state} it now. Its entry is {service.location}."


def offer_service() -> None:
    """For a command whose result needs a daemon, when none runs. Only a person's own answer installs one."""
    if terminal.can_ask and not terminal.yes and not terminal.as_json:
        terminal.say("Friends can reach you only while the daemon runs.")
        if terminal.ask("Start it now, and at each login?"):
            try:
                with kith.Node() as node:
                    terminal.say(_described(node.install_service()))
                return
            except KithError as error:  # the command itself has succeeded
                terminal.say(str(error))
    terminal.say("Run `kith serve`, so that they can reach you; or `kith service install`, to start it at each login.")
