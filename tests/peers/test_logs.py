"""What `kith log` says that peers were told, and what the debug log says of connections."""

import logging

from kith.daemon import debug_log
from tests.homes import wait_for
from tests.systems import UNDER_WINE, is_private


def test_the_log_lists_filters_and_the_paths_read_and_listed(bob):
    bob.node.search("tea", peers=True, tags=["oolong"], path="/memo", meta={"creator": "ann"}, after="2020-01-02")
    bob.node.get("alice/notes:/memo.md")
    bob.node.list_documents("/docs", store="alice/notes")
    shown = bob.run("log").stdout.decode()
    for told in ("tea", "oolong", "/memo]", "creator=ann", "after: 2020-01-0", "/memo.md", "/docs"):
        assert told in shown
    asked = bob.node.query_log().queries
    assert [(each.request, each.path) for each in asked[-2:]] == [("read", "/memo.md"), ("search", "")]
    assert {store for each in asked for store in each.stores} == {"alice/notes"}


def test_the_log_lists_filters_that_were_typed_in_the_query_and_a_listing_without_one(bob):
    bob.node.search("tea tag:a OR tag:b -type:pdf", peers=True)
    bob.node.search("path:/docs", peers=True)
    shown = bob.run("log").stdout.decode()
    for told in ("[tag:a OR tag:b]", "[-type:pdf]", "[path:/docs]"):
        assert told in shown


def test_verbose_shows_why_a_dial_failed_and_not_the_query(alice, bob):
    address = alice.hosting.addresses[0]
    alice.stop()
    said = bob.run("search", "zanzibar", "--peers", "--verbose", code=None).stderr.decode()
    assert f"{address} failed: nothing answers at its address (connection refused)" in said
    assert "zanzibar" not in "".join(line for line in said.splitlines() if "kith." in line)


def test_the_daemons_log_shows_callers_and_holds_no_query_or_text(homes):
    origin, reader = homes("origin").serve(), homes("reader")
    origin.node.put("/a.md", "zanzibar cloves")
    origin.introduce("default", reader)
    assert reader.node.search("zanzibar", peers=True, timeout=30).citations
    assert origin.http("POST", "/v1/search", {"query": "zanzibar"})[0] == 200
    log = origin.path / "debug.log"
    wait_for(lambda: f"{reader.node.id().id[-8:]} called" in log.read_text())
    assert "zanzibar" not in log.read_text()
    if not UNDER_WINE:  # which cannot take from a folder the rights that the one above it gives
        assert is_private(log)


def test_the_debug_log_is_bounded_and_leaves_out_what_an_exception_quotes(tmp_path, monkeypatch):
    monkeypatch.setattr(debug_log, "MOST_BYTES", 2000)
    log, secret = logging.getLogger("kith.test"), "zanzibar"
    with debug_log.debug_log(tmp_path):
        for number in range(500):
            log.debug("line %d", number)
        try:
            {}[secret]
        except KeyError as error:
            log.exception("%s", error)
    assert sum(each.stat().st_size for each in tmp_path.glob("debug.log*")) <= 4000
    assert "KeyError" in (tmp_path / "debug.log").read_text()
    assert secret not in (tmp_path / "debug.log").read_text()
