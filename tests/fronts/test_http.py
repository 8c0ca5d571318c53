import json
import os
import subprocess
import sys
import urllib.request

from kith.home.daemon_file import is_claimed
from tests.homes import paths, wait_for, write_files
from tests.systems import ON_WINDOWS, TERMINATED, freeze


def finished(home, job):
    return wait_for(
        lambda: (now := home.http("GET", f"/v1/jobs/{job['id']}")[1])["state"] not in ("queued", "running") and now
    )


def test_only_the_token_this_host_and_this_origin_are_let_in(home):
    home.serve()
    assert home.url.startswith("http://127.0.0.1:")
    assert home.http("GET", "/v1/health", Authorization="")[0] == 200
    for verb, path in (
        ("GET", "/v1/status"),
        ("GET", "/v1/openapi.json"),
        ("POST", "/mcp"),
        ("POST", "/v1/link"),
        ("POST", "/v1/stop"),
        ("POST", "/v1/session"),
    ):
        assert [home.http(verb, path, Authorization=given)[0] for given in ("", "Bearer ", "Bearer é")] == [401] * 3
    for headers in (
        {"Host": "rebound.example"},
        {"Host": "localhost.example"},
        {"Origin": "http://other.example"},
        {"Origin": "null"},
        {"Origin": "http://127.0.0.1:1"},
    ):
        assert home.http("GET", "/v1/status", **headers)[0] == 403
    code = f"Bearer {home.http('POST', '/v1/link')[1]['code']}"
    session = home.http("POST", "/v1/session", Authorization=code)[1]["token"]
    assert home.http("GET", "/v1/status", Authorization=f"Bearer {session}", Origin=home.url)[0] == 200
    assert home.http("POST", "/v1/session", Authorization=code)[0] == 401
    for body in (b"{", b"[]", b"\xff", b'{"query": "x", "limit": 0}', b'{"query":"x","meta":' + b"[" * 99_999):
        assert home.http("POST", "/v1/search", body)[1]["error"]["code"] == "bad-input"
    home.run("serve", code=4)


def test_jobs_run_report_their_progress_and_can_be_cancelled(homes, folder):
    home = homes("a", model="default").serve()
    status, job = home.http("POST", "/v1/sources", {"targets": [str(write_files(folder, {"a.md": "tea"}))]})
    request = urllib.request.Request(
        f"{home.url}/v1/jobs/{job['id']}/events", headers={"Authorization": f"Bearer {home.node.token()}"}
    )
    with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(request) as stream:
        events = [json.loads(line[6:]) for line in stream if line.strip()]
    assert status == 202
    assert events[-1]["state"] == "done"
    assert home.node.search("tea").stores[0].embedded == 1
    assert finished(home, home.http("POST", "/v1/jobs", {"path": "/nowhere"})[1])["error"]["code"] == "not-found"

    write_files(folder, {f"{number}.md": f"file {number} " * 150 for number in range(1500)})
    job = home.http("POST", "/v1/jobs")[1]
    wait_for(lambda: home.http("GET", f"/v1/jobs/{job['id']}")[1]["stage"])
    home.http("DELETE", f"/v1/jobs/{job['id']}")
    assert finished(home, job)["state"] == "cancelled"
    assert home.stop() == TERMINATED
    assert home.node.db_check().ok


def test_the_daemon_follows_saves_moves_deletions_and_new_sources(home, folder, tmp_path):
    home.serve().run(
        "add",
        write_files(folder, {"a.md": "first", "keep.md": "x"}),
        write_files(tmp_path, {"one.txt": "x"}) / "one.txt",
    )
    id = home.node.get("/docs/a.md").id

    def stored(path):
        """From a listing, since a search or a `get` would read a changed file by itself."""
        return next((each for each in home.node.list_documents(recursive=True).entries if each.path == path), None)

    write_files(folder, {".a.tmp": "second"}).joinpath(".a.tmp").replace(folder / "a.md")
    wait_for(lambda: stored("/docs/a.md").size == len("second"))
    os.renames(folder / "a.md", folder / "in/b.md")
    assert wait_for(lambda: stored("/docs/in/b.md")).id == id
    assert not stored("/docs/a.md")
    write_files(folder, {".gitignore": "in/"})
    wait_for(lambda: not stored("/docs/in/b.md"))
    write_files(tmp_path, {"one.txt": "single"})
    wait_for(lambda: stored("/one.txt").size == len("single"))
    write_files(folder, {"é.md" if ON_WINDOWS else "\udce9.md": "odd"})
    wait_for(lambda: stored("/docs/é.md" if ON_WINDOWS else "/docs/\ufffdE9.md"))
    write_files(folder, {"c.md": "after"})
    wait_for(lambda: stored("/docs/c.md"))
    assert paths(home.node.search("after")) == ["/docs/c.md"]


def test_a_command_does_without_a_daemon_that_was_killed_or_is_frozen(home):
    home.node.put("/a.md", "tea")
    freeze(home.serve().daemon)
    assert home.json("search", "tea")["citations"]
    home.stop(kill=True)
    assert home.json("search", "tea")["citations"]
    assert home.json("status")["daemon"] is None


def test_schemathesis_finds_no_server_error_and_no_reply_outside_the_description(home, tmp_path):
    home.node.put("/a.md", "tea")
    home.environment["HF_HUB_OFFLINE"] = "1"
    home.serve()
    # These reach outside the home: a source is whatever path or URL was made up, and the login service is the user's.
    outside = ("add", "move_source", "install_service", "remove_service", "service_status")
    command = [
        sys.executable,
        "-c",
        "from schemathesis.cli import schemathesis; schemathesis()",
        "run",
        f"{home.url}/v1/openapi.json",
    ]
    command += [
        "-H",
        f"Authorization: Bearer {home.node.token()}",
        "--checks",
        "not_a_server_error,response_schema_conformance",
    ]
    command += [word for name in outside for word in ("--exclude-operation-id", name)]
    command += ["--max-examples", "15", "--seed", "1", "--phases", "coverage,fuzzing"]
    offline = os.environ | {"NO_PROXY": "127.0.0.1", "PYTHONUTF8": "1"}
    done = subprocess.run(command, cwd=tmp_path, env=offline, capture_output=True, encoding="utf-8")
    assert done.returncode == 0, done.stdout[-6000:]


def test_stop_ends_the_daemon_in_good_order_and_returns_once_the_home_is_free(home):
    assert home.json("stop") == {"stopped": False}
    home.serve()
    assert home.http("POST", "/v1/stop", Authorization=f"Bearer {home.node.token(mcp=True)}")[0] == 401
    assert home.json("stop") == {"stopped": True}
    assert not is_claimed(home.path)
    assert home.daemon.wait(60) == 0
    assert (home.path / "test.log").read_text() == ""
