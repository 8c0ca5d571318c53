import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from kith.ingest.sources import fetch
from kith.ingest.sources.fetch import Fetcher, FetchError, is_public
from tests.homes import listing, paths
from tests.ingest import samples


class Site(ThreadingHTTPServer):
    """Each page is a list of (status, headers, body), whose last answer repeats."""

    def __init__(self, host):
        self.pages, self.asked = {}, []
        super().__init__((host, 0), Handler)
        self.url = f"http://{host}:{self.server_port}"
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()

    def put(self, path, body, kind="text/html", **headers):
        self.pages[path] = [
            (200, {"Content-Type": kind, **headers}, body if isinstance(body, bytes) else body.encode())
        ]


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        answers = self.server.pages.get(self.path, [(404, {}, b"")])
        status, headers, body = answers.pop(0) if len(answers) > 1 else answers[0]
        if self.headers.get("If-None-Match", "none") == headers.get("ETag"):
            status, body = 304, b""
        self.server.asked.append((self.path, status))
        self.send_response(status)
        for name, value in headers.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_):
        pass


@pytest.fixture
def site():
    with Site("127.0.0.1") as server:
        yield server
        server.shutdown()


def feed(*entries):
    items = "".join(
        f"<item><title>{title}</title><guid>{title}</guid><link>{link}</link><description>teaser</description></item>"
        for title, link in entries
    )
    return f"<rss version='2.0'><channel><title>News</title>{items}</channel></rss>"


def test_a_page_is_fetched_again_only_if_it_changed_and_kept_when_it_is_down(node, site):
    site.put(
        "/a", "<title>Café</title><p>crème fraîche</p>".encode("latin-1"), "text/html; charset=iso-8859-1", ETag='"1"'
    )
    assert node.add(f"{site.url}/a").added == 1
    assert node.index().unchanged == 1
    assert site.asked == [("/a", 200), ("/a", 304)]
    site.pages.clear()
    assert "404" in node.index().skipped[0].detail
    hit = node.search("fraiche").citations[0]
    assert (hit.title, hit.uri) == ("Café", f"{site.url}/a")


def test_a_feeds_entries_bring_their_pages_and_stay_when_they_scroll_off(node, site):
    site.put("/one", "<p>the whole story of herons</p>")
    site.put("/feed", feed(("First", f"{site.url}/one")), "application/rss+xml")
    node.add(f"{site.url}/feed")
    site.put("/feed", feed(("Second", f"{site.url}/two")), "application/rss+xml")
    report = node.index()
    assert (report.added, report.removed, len(report.skipped)) == (1, 0, 1)
    assert node.search("herons").citations[0].uri == f"{site.url}/one"
    site.put("/two", "<p>late egrets</p>")
    assert node.index().skipped == []
    assert len(paths(node.search("egrets"))) == 1


def test_retry_after_is_obeyed_whether_short_or_long(node, site):
    site.pages["/a"] = [
        (429, {"Retry-After": "0"}, b""),
        (200, {"Content-Type": "text/plain"}, b"hello"),
        (503, {"Retry-After": "3600"}, b""),
    ]
    assert node.add(f"{site.url}/a").added == 1
    assert node.index().skipped
    assert node.index().skipped
    assert [status for _, status in site.asked] == [429, 200, 503]


def test_size_time_and_redirects_are_limited(site, monkeypatch):
    monkeypatch.setattr(fetch, "MOST_BYTES", 1000)
    site.put("/big", "x" * 5000)
    site.pages["/loop"] = [(302, {"Location": "/loop"}, b"")]
    site.pages["/file"] = [(302, {"Location": "file:///etc/hostname"}, b"")]
    for path, complaint in (("/big", "larger"), ("/loop", "redirects"), ("/file", "other than a web address")):
        with pytest.raises(FetchError, match=complaint):
            Fetcher().get(site.url + path)
    monkeypatch.setattr(fetch, "SECONDS_FOR_A_URL", 0.2)
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as silent, pytest.raises(FetchError, match="too long"):
        Fetcher().get(f"http://127.0.0.1:{silent.server_port}/")


def test_a_public_source_never_leads_to_a_private_address(site):
    """Both servers are this test's own. One of them plays the public internet."""
    fetcher = Fetcher(public=lambda address: address == "127.0.0.2")
    with Site("127.0.0.2") as public:
        public.pages["/go"] = [(302, {"Location": f"{site.url}/admin"}, b"")]
        with pytest.raises(FetchError, match="private"):
            fetcher.get(f"{public.url}/go")
        with pytest.raises(FetchError, match="private"):
            fetcher.get(f"http://localhost:{site.server_port}/admin", from_public=True)
        public.shutdown()
    assert site.asked == []


def test_which_addresses_count_as_private():
    private = "127.0.0.1 10.1.2.3 192.168.0.1 169.254.0.9 100.64.0.1 0.0.0.0 ::1 fe80::1 fd00::1 ::ffff:10.0.0.1 64:ff9b::a00:1 224.0.0.1"
    assert [address for address in private.split() if is_public(address)] == []
    assert is_public("93.184.216.34")
    assert is_public("2606:2800:220:1::1")


def test_a_private_event_of_a_subscribed_calendar_waits_in_a_shared_store(node, site):
    site.put("/a.ics", samples.calendar("SUMMARY:Choir", "SUMMARY:Clinic\nCLASS:PRIVATE"), "text/calendar", ETag='"1"')
    node.put("/a.md", "Hello")
    node.share(["default"], "bob")
    assert node.add(f"{site.url}/a.ics", yes=True).waiting == 1
    assert not any("Clinic" in path for path in listing(node))
    assert node.approve("default", yes=True).added == 1


def test_a_servers_charset_is_read_as_browsers_read_it(node, site):
    site.put("/a.txt", "“Ağaç” 5 €".encode("cp1254"), "text/plain; charset=ISO-8859-9")
    node.add(f"{site.url}/a.txt")
    assert node.search("ağaç").citations[0].snippet == "“Ağaç” 5 €"
