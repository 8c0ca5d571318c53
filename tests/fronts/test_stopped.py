"""A kith process that is stopped, as by Ctrl-Z, hangs no other."""

import subprocess
import sys

import pytest

from tests.homes import write_files
from tests.systems import freeze, not_under_wine

HOLDERS = {
    "its turn to read": "from kith.home.locks import turn\nwith turn(path, 'reading'): stop()",
    "a write": "import apsw\ndb = apsw.Connection(str(path))\ndb.execute('BEGIN IMMEDIATE')\nstop()",
}
PRELUDE = "import pathlib, sys\npath = pathlib.Path(sys.argv[1])\ndef stop(): print(flush=True); input()\n"


@not_under_wine("Wine says of a suspended process that it is running")
@pytest.mark.parametrize("held", HOLDERS)
def test_add_names_the_stopped_process_that_it_would_wait_for(home, folder, held):
    home.node.add(write_files(folder, {"a.md": "one"}))
    command = [sys.executable, "-c", PRELUDE + HOLDERS[held], home.path / "stores/default.db"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as holder:
        try:
            holder.stdout.readline()
            freeze(holder)
            adding = home.start("add", write_files(folder, {"b.md": "two"}), stderr=subprocess.PIPE)
            try:
                said = adding.communicate(timeout=60)[1].decode()
            finally:
                adding.kill()
        finally:
            holder.kill()
    assert adding.returncode == 4
    assert f"{holder.pid} is stopped" in said


def test_a_search_does_without_a_stopped_daemon(home):
    home.node.put("/a.md", "needle")
    home.serve()
    assert home.json("search", "needle")["citations"]
    freeze(home.daemon)
    assert home.json("search", "needle")["citations"]
