import os
import random
import shutil
import signal
import subprocess
import sys
import threading
from pathlib import Path

import pytest

from kith.models.loading import load_embedder
from kith.models.names import DEFAULT_MODEL
from tests.homes import states, wait_for, write_files
from tests.soak import kills, targets
from tests.systems import ON_WINDOWS, is_private_in, not_on_windows

FUZZED = sorted((Path(__file__).parents[1] / "data" / "fuzzed").glob("*"))


def test_commands_killed_at_random_moments_lose_nothing_and_can_be_finished(tmp_path):
    assert set(kills.soak(tmp_path, len(kills.KINDS), seed=1).values()) == {1}


@not_on_windows("nothing there limits the size of a process's files")
def test_a_full_disk_gives_a_clear_message_and_loses_nothing(home):
    import resource

    def full():
        resource.setrlimit(resource.RLIMIT_FSIZE, (400_000, 400_000))

    home.run("put", "/a.md", "kept")
    error = home.json(
        "put", "/a.md", "--body-file", "-", input=os.urandom(600_000).hex().encode(), preexec_fn=full, code=5
    )
    assert "full" in error["error"]["message"]
    assert home.node.get("/a.md").text == "kept"
    assert home.node.db_check().ok


@not_on_windows("chmod does not protect a folder there")
def test_a_read_only_home_gives_a_clear_message_and_can_still_be_searched(home):
    if os.geteuid() == 0:  # who is stopped by no permission, unless it gives that up
        if not shutil.which("setpriv"):
            pytest.skip("needs setpriv when run as root")
        home.prefix = ["setpriv", "--bounding-set", "-dac_override"]
    home.run("put", "/a.md", "kept")
    home.stop()
    for path in (home.path, *home.path.rglob("*")):
        path.chmod(path.stat().st_mode & 0o500)
    assert "permission" in home.json("put", "/a.md", "lost", code=5)["error"]["message"].lower()
    assert home.json("search", "kept")["citations"]
    for path in (home.path, *home.path.rglob("*")):
        path.chmod(0o700)
    assert home.node.get("/a.md").version == 1


@pytest.mark.parametrize("damage", ["header", "middle", "cut short", "emptied"])
def test_one_damaged_store_does_not_stop_the_others(home, folder, damage):
    for store in ("bad", "good"):
        home.node.add(write_files(folder, {f"{number}.md": f"tea {number}" for number in range(50)}), store=store)
    home.stop()
    data = (file := home.path / "stores/bad.db").read_bytes()
    file.write_bytes(
        {
            "header": b"x" * 99 + data[99:],
            "middle": data[:20_000].ljust(len(data), b"x"),
            "cut short": data[:20_000],
            "emptied": b"",
        }[damage]
    )
    result = home.node.search("tea")
    assert states(result) == {"bad": "invalid", "good": "ok"}
    assert result.citations
    assert "damaged" in result.notices[0]
    assert home.node.index().unchanged == 50
    assert [bool(each.problem) for each in home.node.status().stores] == [True, False]
    assert [each["name"] for each in home.json("db", "check", code=5)["databases"] if each["problems"]] == ["bad"]
    home.run("search", "tea", "-s", "bad", code=5)
    assert home.json("store", "remove", "bad", "--yes")["problem"] == ""
    home.run("doctor")


def test_several_first_runs_at_once_make_one_node_and_one_model(tmp_path):
    environment = os.environ | {"KITH_HOME": str(tmp_path / "new"), "KITH_CACHE": str(tmp_path / "cache")}
    command = [sys.executable, "-m", "kith"]
    runs = [subprocess.Popen([*command, "put", f"/{number}.md", "tea"], env=environment) for number in range(3)]
    assert [run.wait() for run in runs] == [0] * 3
    assert (
        subprocess.check_output([*command, "search", "--mode", "semantic", "drink"], env=environment).count(b"default:")
        == 3
    )
    assert subprocess.call([*command, "db", "check"], env=environment) == 0
    assert all(is_private_in(tmp_path / "new", path) for path in (tmp_path / "new", *(tmp_path / "new").rglob("*")))


@not_on_windows("Ctrl-C comes only from a console there, which tests/wine tries")
def test_ctrl_c_gives_a_clear_message_and_keeps_what_was_done(homes, folder):
    home = homes("a", model="default")
    adding = home.start(
        "add",
        write_files(folder, {f"{number}.md": f"file {number} " * 60 for number in range(2000)}),
        stderr=subprocess.PIPE,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),  # a job in the background inherits it ignored
    )
    wait_for(lambda: any(each.chunks and each.embedded for each in home.node.list_stores().stores))
    adding.send_signal(signal.SIGINT)
    assert adding.communicate()[1].decode().startswith("kith: Stopped.")
    assert adding.returncode == 130
    assert home.node.db_check().ok
    assert home.node.index(embed=False).unchanged == 2000


def test_searching_while_indexing_never_yields_a_bad_proof(homes, folder):
    origin, friend, draw = homes("a").host(), homes("b"), random.Random(0)
    origin.node.add(write_files(folder, {"0.md": "tea"}))
    origin.introduce("default", friend)

    def churn():
        for round in range(40):
            write_files(
                folder, {f"{draw.randrange(30)}.md": f"tea {round} " * draw.randrange(1, 300) for _ in range(5)}
            )
            (folder / f"{draw.randrange(1, 30)}.md").unlink(missing_ok=True)
            origin.node.index()

    (writer := threading.Thread(target=churn)).start()
    seen = set()
    while writer.is_alive():
        for result in (origin.node.search("tea"), friend.node.search("tea", peers=True, timeout=60)):
            assert result.stores[0].state == "ok"
            assert not result.citations or friend.node.verify(result).verified
            seen |= {hit.provenance.seq for hit in result.citations}
    assert len(seen) > 2


def test_with_a_cached_model_indexing_and_searching_open_no_connection(homes, folder, tmp_path):
    if not shutil.which("strace"):
        pytest.skip("needs strace")
    load_embedder(DEFAULT_MODEL)
    home = homes(
        "a", model="default", prefix=["strace", "-f", "-A", "-o", tmp_path / "trace", "-e", "trace=network,execve"]
    )
    home.environment.pop("ORT_DISABLE_TELEMETRY")  # kith must see to that itself
    home.run("add", write_files(folder, {"a.md": "tea", "b.html": "<p>coffee</p>"}))
    assert home.json("search", "drink")["citations"][0]["score"]["semantic"]
    trace = (tmp_path / "trace").read_text()
    assert "execve" in trace
    assert "AF_INET" not in trace


@pytest.mark.parametrize(
    ("name", "make", "reasons"),
    [
        ("huge.txt", lambda file: file.truncate(200 << 20), ["too-large"]),
        ("huge.pdf", lambda file: file.truncate(2 << 30), ["too-large"]),
        ("deep.html", lambda file: file.write(b"<div class=nav>" * 100_000 + b"x"), None),
        ("deep.json", lambda file: file.write(b"[" * 3_000_000), []),
        ("deep.rtf", lambda file: file.write(b"{\\rtf1 x" + b"{" * 500_000), None),
        ("brackets.md", lambda file: file.write(b"[[a](" * 200_000 + b"\n```\n" * 50_001), []),
        ("spaces.md", lambda file: file.write(b"# a" + b" " * 2_000_000 + b"b\n" + b"\n " * 500_000 + b"c"), []),
        ("fences.txt", lambda file: file.write(b"".join(b"```\n" + b"x\n" * 9 for _ in range(20_001)) + b"~~~"), []),
        ("cues.srt", lambda file: file.write(b"00:00:01,000 --> 00:00:02,000\n" + b"<v " * 200_000), None),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_extreme_files_are_read_or_refused_under_a_cap_on_memory_and_time(home, folder, name, make, reasons):
    def capped():
        import resource

        resource.setrlimit(resource.RLIMIT_DATA, (1 << 30, 1 << 30))
        resource.setrlimit(resource.RLIMIT_CPU, (30, 30))

    with (folder / name).open("wb") as file:
        make(file)
    added = home.json("add", folder, preexec_fn=None if ON_WINDOWS else capped)
    found = [skip["reason"] for skip in added["skipped"]]
    assert "crashed" not in found
    assert reasons in (None, found)


@pytest.mark.parametrize("target", targets.SEEDS, ids=lambda target: target.__name__)
def test_parsers_refuse_mutated_input_and_all_that_fuzzing_has_found_only_with_their_own_errors(target):
    draw = random.Random(0)
    inputs = [file.read_bytes() for file in FUZZED if file.name.startswith(target.__name__)]
    for seed in targets.SEEDS[target] * 300:
        at = draw.randrange(len(seed))
        inputs.append(seed[:at] + draw.randbytes(draw.randrange(3)) + seed[at + draw.randrange(3) :])
    assert [target(data) for data in inputs] == [None] * len(inputs)
