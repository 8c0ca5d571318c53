"""Has the system's own manager start a program when its user logs in: systemd, launchd or Task Scheduler."""

import os
import plistlib
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Protocol
from xml.etree import ElementTree

from msgspec import Struct

from kith.errors import ConflictError, UnavailableError
from kith.home.system.processes import WINDOWLESS
from kith.home.system.programs import find_program

_MARK = "Written by `kith service install`, which replaces it."
_RESTART_SECONDS = 10


class Program(Struct, frozen=True):
    """`python -m kith serve`, for one home."""

    name: str
    environment: dict[str, str]
    log: Path


class Manager(Protocol):
    title: str

    @property
    def location(self) -> str:
        """Where the program's entry is kept."""

    def is_installed(self) -> bool: ...

    def is_running(self) -> bool: ...

    def install(self, start: bool) -> None:
        """If it fails, no entry is left."""

    def remove(self) -> None:
        """The program may be the very process that asks, so it is kept from starting again before it is stopped."""


def manager_for(program: Program) -> Manager:
    if sys.platform == "win32":
        return TaskScheduler(program)
    return Launchd(program) if sys.platform == "darwin" else Systemd(program)


def _ask(*command: str) -> "subprocess.CompletedProcess[str]":
    name, *arguments = command
    if not (program := find_program(name)):
        raise UnavailableError(f"There is no {name} here. Have something else start `kith serve`.")
    return subprocess.run(
        [program, *arguments], capture_output=True, text=True, errors="replace", stdin=subprocess.DEVNULL, **WINDOWLESS
    )


def _order(*command: str) -> None:
    if (done := _ask(*command)).returncode:
        said = " ".join((done.stderr or done.stdout).split()).removesuffix(".")
        raise UnavailableError(f"`{' '.join(command)}` failed ({said}). Until that is mended, run `kith serve`.")


def _require_ours(file: Path) -> None:
    if file.exists() and _MARK.encode() not in file.read_bytes():
        raise ConflictError(f"{file} was written by hand, so kith leaves it alone. Edit it, or delete it first.")


def _install_file(file: Path, content: bytes, *orders: tuple[str, ...]) -> None:
    """Write an entry and give the manager its orders. If one fails, the file is put back as it was."""
    _require_ours(file)
    before = file.read_bytes() if file.exists() else None
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_bytes(content)
    try:
        for order in orders:
            _order(*order)
    except UnavailableError:
        if before is None:
            file.unlink()
        else:
            file.write_bytes(before)
        raise


class Systemd:
    title = "systemd"

    def __init__(self, program: Program) -> None:
        self._program, self._unit = program, f"{program.name}.service"
        self._file = Path(os.environ.get("XDG_CONFIG_HOME") or Path.home() / ".config", "systemd/user", self._unit)

    @property
    def location(self) -> str:
        return str(self._file)

    def is_installed(self) -> bool:
        return self._file.exists()

    def is_running(self) -> bool:
        return not _ask("systemctl", "--user", "is-active", "--quiet", self._unit).returncode

    def install(self, start: bool) -> None:
        python = self._quoted(sys.executable)  # systemd expands no $ in a program's own name
        variables = [
            f"Environment={self._quoted(f'{key}={value}')}" for key, value in self._program.environment.items()
        ]
        lines = [
            *(f"# {_MARK}", "[Unit]", "Description=kith search node", ""),
            *("[Service]", f"ExecStart={python} -P -m kith serve", *variables),
            *("Restart=on-failure", f"RestartSec={_RESTART_SECONDS}", ""),
            *("[Install]", "WantedBy=default.target", ""),
        ]
        enable = ("systemctl", "--user", "enable", *(["--now"] if start else []), self._unit)
        _install_file(self._file, os.fsencode("\n".join(lines)), ("systemctl", "--user", "daemon-reload"), enable)

    def remove(self) -> None:
        _require_ours(self._file)
        _order("systemctl", "--user", "disable", self._unit)
        self._file.unlink()
        _ask("systemctl", "--user", "stop", self._unit)  # it fails if the unit was never loaded
        _order("systemctl", "--user", "daemon-reload")

    @staticmethod
    def _quoted(text: str) -> str:
        escapes = {"\\": "\\\\", '"': '\\"', "\n": "\\n", "\r": "\\r", "%": "%%"}
        return f'"{text.translate(str.maketrans(escapes))}"'


class Launchd:
    title = "launchd"

    def __init__(self, program: Program) -> None:
        self._program = program
        self._file = Path.home() / "Library/LaunchAgents" / f"{program.name}.plist"
        self._domain = f"gui/{0 if sys.platform == 'win32' else os.getuid()}"

    @property
    def location(self) -> str:
        return str(self._file)

    def is_installed(self) -> bool:
        return self._file.exists()

    def is_running(self) -> bool:
        return "state = running" in _ask("launchctl", "print", f"{self._domain}/{self._program.name}").stdout

    def install(self, start: bool) -> None:
        agent = {
            "Label": self._program.name,
            "ServiceDescription": _MARK,
            "ProgramArguments": [sys.executable, "-P", "-m", "kith", "serve"],
            "EnvironmentVariables": self._program.environment,
            "RunAtLoad": True,
            "KeepAlive": {"SuccessfulExit": False},
            "ThrottleInterval": _RESTART_SECONDS,
            "StandardErrorPath": str(self._program.log),
        }
        _require_ours(self._file)
        if start:  # an agent that is loaded already cannot be loaded again
            _ask("launchctl", "bootout", f"{self._domain}/{self._program.name}")
        orders = [("launchctl", "bootstrap", self._domain, str(self._file))] if start else []
        _install_file(self._file, plistlib.dumps(agent), *orders)

    def remove(self) -> None:
        _require_ours(self._file)
        self._file.unlink()
        _ask("launchctl", "bootout", f"{self._domain}/{self._program.name}")  # it fails if the agent was never loaded


class TaskScheduler:
    title = "Task Scheduler"

    def __init__(self, program: Program) -> None:
        self._program = program

    @property
    def location(self) -> str:
        return f"\\{self._program.name}"

    def is_installed(self) -> bool:
        return not _ask("schtasks", "/Query", "/TN", self._program.name).returncode

    def is_running(self) -> bool:
        """A task's status is in the user's language, but its last result is not: 267009 means that it is running."""
        return '"267009"' in _ask("schtasks", "/Query", "/TN", self._program.name, "/V", "/FO", "CSV", "/NH").stdout

    def install(self, start: bool) -> None:
        # From XML, since `/SC ONLOGON` needs an administrator, and a task's defaults stop it on battery or in 3 days.
        with tempfile.TemporaryDirectory() as folder:
            definition = Path(folder, "task.xml")
            ElementTree.ElementTree(self._task()).write(definition, "utf-16", xml_declaration=True)
            _order("schtasks", "/Create", "/F", "/TN", self._program.name, "/XML", str(definition))
        if start:
            _order("schtasks", "/Run", "/TN", self._program.name)

    def remove(self) -> None:
        _order("schtasks", "/Change", "/TN", self._program.name, "/DISABLE")
        _ask("schtasks", "/End", "/TN", self._program.name)  # a task that is deleted can no longer be ended
        _order("schtasks", "/Delete", "/F", "/TN", self._program.name)

    def _task(self) -> ElementTree.Element:
        user = "\\".join(filter(None, map(os.environ.get, ("USERDOMAIN", "USERNAME"))))
        windowless = Path(sys.executable).with_name("pythonw.exe")
        variables = [f"{key}={value}" for key, value in self._program.environment.items()]
        arguments = ["-P", "-m", "kith.fronts.cli.windowless", str(self._program.log), *variables]
        settings = {
            "RegistrationInfo/Description": _MARK,
            "Triggers/LogonTrigger/UserId": user,
            "Principals/Principal/UserId": user,
            "Principals/Principal/LogonType": "InteractiveToken",
            "Settings/DisallowStartIfOnBatteries": "false",
            "Settings/StopIfGoingOnBatteries": "false",
            "Settings/ExecutionTimeLimit": "PT0S",
            "Settings/Priority": "5",  # as any other program; by default a task gets the disk last
            "Settings/RestartOnFailure/Interval": "PT1M",
            "Settings/RestartOnFailure/Count": "10",
            "Actions/Exec/Command": f'"{windowless if windowless.exists() else sys.executable}"',
            "Actions/Exec/Arguments": subprocess.list2cmdline(arguments),
        }
        task = ElementTree.Element("Task", version="1.2", xmlns="http://schemas.microsoft.com/windows/2004/02/mit/task")
        for path, value in settings.items():
            element = task
            for name in path.split("/"):
                found = element.find(name)
                element = ElementTree.SubElement(element, name) if found is None else found
            element.text = value
        return task
