"""`kith service`, against stand-ins for the managers. Nothing is installed outside the test's own folder."""

import os
import plistlib
import shlex
import subprocess
import sys
from pathlib import Path
from xml.etree import ElementTree

import pytest

from kith.errors import ConflictError, NotFoundError, UnavailableError
from kith.home.daemon_file import find_daemon
from kith.home.system import login
from tests.homes import wait_for
from tests.systems import ON_WINDOWS, needs_links, on_terminal, only_stand_ins, stand_in

# Each keeps in marker files whether the program is installed and running.
FAKE = """
import os, pathlib, re, sys
home, said = pathlib.Path(os.environ["HOME"]), " ".join(sys.argv[1:])
running, task = home / "running", home / "task.xml"
if (home / "broken").exists():
    sys.exit("Failed to connect to bus")
if re.search("enable --now|^bootstrap|^/Run", said):
    running.touch()
elif re.search(" stop |^bootout|^/End", said):
    running.unlink(missing_ok=True)
elif re.search("is-active|^print", said):
    print("state = running") if running.exists() else sys.exit(1)
elif said.startswith("/Create"):
    task.write_bytes(pathlib.Path(sys.argv[-1]).read_bytes())
elif said.startswith("/Delete"):
    task.unlink()
elif said.startswith("/Query"):
    if not task.exists():
        sys.exit(1)
    if running.exists():
        sys.stdout.buffer.write('"Wird ausgeführt","267009"'.encode("cp850"))
"""
MANAGERS = [login.Systemd, login.Launchd, login.TaskScheduler]


@pytest.fixture
def user(tmp_path, monkeypatch):
    """A home folder, and a PATH that holds only the stand-ins."""
    for name in ("systemctl", "launchctl", "schtasks"):
        stand_in(tmp_path / "bin", name, FAKE)
    for name in ("HOME", "USERPROFILE"):
        monkeypatch.setenv(name, str(tmp_path))
    only_stand_ins(monkeypatch, tmp_path / "bin")
    monkeypatch.delenv("XDG_CONFIG_HOME", raising=False)
    return tmp_path


@pytest.fixture
def odd_home(user, homes):
    home = homes("ada")
    (user / 'my 100% "home" & $more').symlink_to(home.path)
    home.node.parts.home = user / 'my 100% "home" & $more'
    return home


@pytest.mark.parametrize("manager", MANAGERS)
def test_install_starts_it_and_remove_undoes_that(user, node, monkeypatch, manager):
    monkeypatch.setattr(login, "manager_for", manager)
    assert not node.service_status().installed
    assert node.install_service().running
    assert node.install_service().installed
    removed = node.remove_service()
    assert not removed.installed
    assert not (user / "running").exists()
    with pytest.raises(NotFoundError):
        node.remove_service()


@pytest.mark.parametrize("manager", MANAGERS)
def test_a_manager_that_refuses_leaves_no_entry(user, node, monkeypatch, manager):
    monkeypatch.setattr(login, "manager_for", manager)
    (user / "broken").touch()
    with pytest.raises(UnavailableError, match="Failed to connect"):
        node.install_service()
    (user / "broken").unlink()
    assert not node.service_status().installed


@needs_links
def test_the_unit_names_its_home_and_holds_no_secret(odd_home, monkeypatch):
    monkeypatch.setenv("KITH_EMBEDDINGS_KEY", "hunter2")
    service = odd_home.node.install_service()
    unit = Path(service.location).read_text()
    assert '/my 100%% \\"home\\" & $more"\n' in unit
    assert f'ExecStart="{sys.executable}" -P -m kith serve\n' in unit
    assert "hunter2" not in unit
    assert "KITH_EMBEDDINGS_KEY" in service.notices[0]


@needs_links
def test_the_agent_names_its_home(odd_home, monkeypatch):
    monkeypatch.setattr(login, "manager_for", login.Launchd)
    agent = plistlib.loads(Path(odd_home.node.install_service().location).read_bytes())
    assert agent["EnvironmentVariables"]["KITH_HOME"] == str(odd_home.node.parts.home)
    assert agent["ProgramArguments"][-1] == "serve"


def test_the_tasks_command_serves_its_home(user, home, monkeypatch):
    monkeypatch.setattr(login, "manager_for", login.TaskScheduler)
    home.node.install_service()
    task = ElementTree.parse(user / "task.xml")
    assert task.findtext("{*}Settings/{*}ExecutionTimeLimit") == "PT0S"
    command = " ".join(task.findtext(f".//{{*}}{name}") for name in ("Command", "Arguments"))
    home.daemon = subprocess.Popen(command if ON_WINDOWS else shlex.split(command))
    wait_for(lambda: find_daemon(home.path))
    wait_for(lambda: "Serving http" in (home.path / "daemon.log").read_text())


def test_a_manager_is_never_run_from_the_current_folder(user, node, monkeypatch):
    for name in ("systemctl", "launchctl", "schtasks"):
        stand_in(user / "downloads", name, "open('ran', 'w')")
    monkeypatch.chdir(user / "downloads")
    monkeypatch.setenv("PATH", f".{os.pathsep}{os.environ['PATH']}")
    assert node.install_service().running
    assert not Path("ran").exists()


def test_an_entry_written_by_hand_is_left_alone(user, node, monkeypatch):
    monkeypatch.setattr(login, "manager_for", login.Systemd)
    unit = Path(node.service_status().location)
    unit.parent.mkdir(parents=True)
    unit.write_text("[Service]\nExecStart=kith serve --lan\n")
    for change in (node.install_service, node.remove_service):
        with pytest.raises(ConflictError):
            change()
    assert "--lan" in unit.read_text()


def test_share_offers_the_service_and_only_a_person_accepts(user, home):
    home.environment |= {key: os.environ[key] for key in ("HOME", "USERPROFILE", "PATH")}
    home.node.put("/a.md", "text")
    assert b"kith service install" in home.run("share", "default", "--to", "bob", "--yes").stderr
    assert not home.json("service", "status")["installed"]


def test_a_person_who_accepts_the_offer_has_the_service(user, home):
    home.environment |= {key: os.environ[key] for key in ("HOME", "USERPROFILE", "PATH")}
    home.node.put("/a.md", "text")
    assert on_terminal(home, "share", "default", "--to", "carol", typed=b"y\n")[0] == 0
    assert home.node.service_status().running
