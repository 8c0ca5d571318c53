"""Someone at the page: at a desk with only a keyboard, or on a phone with only a finger."""

import os
import re
import shutil
from pathlib import Path

import pytest
from playwright.sync_api import expect

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser") or shutil.which("google-chrome")
QUIET = [
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--no-first-run",
    "--disable-quic",
    "--disable-gpu",
]
AXE = Path(__file__).parent / "node_modules/axe-core/axe.min.js"
WINDOWS = {"desk": {"width": 1100, "height": 760}, "phone": {"width": 375, "height": 720}}
MOST_TABS = 150
FOR_A_TERMINAL = re.compile(r"`kith|\s--[a-z]|Bearer|ssl:|Errno|stream|Traceback|undefined|\[object|\bNaN\b")


# For a test that opens no screen of its own, and so would show nothing more on a phone.
at_a_desk = pytest.mark.parametrize("device", ["desk"])


class Person:
    def __init__(self, browser, home, device):
        self.device, self.faults = device, []
        self.context = browser.new_context(
            viewport=WINDOWS[device],
            color_scheme="dark" if device == "phone" else "light",
            permissions=["clipboard-read", "clipboard-write"],
            has_touch=device == "phone",
        )
        self.url = home.url
        self.page = page = self.context.new_page()
        page.on("pageerror", lambda error: self.faults.append(error))
        page.on("dialog", lambda dialog: self.faults.append(dialog.message))
        page.on("console", lambda said: self.faults.append(said.text) if "Content Security" in said.text else None)
        page.on("request", lambda sent: None if self._is_ours(sent.url) else self.faults.append(sent.url))
        self.main, self.dialog = page.locator("main"), page.get_by_role("dialog")
        self.notices, self.hits = page.locator("#notices"), page.locator(".hit")
        page.goto(sign_in_link(home))
        expect(page.get_by_role("navigation", name="Screens")).to_be_visible()

    def _is_ours(self, url):
        return url.startswith((f"{self.url}/", f"blob:{self.url}/", "data:"))

    def _tab_to(self, control):
        expect(control).to_be_visible()
        for _ in range(MOST_TABS):
            key = control.evaluate("""control => control === document.activeElement ? "" :
                control.compareDocumentPosition(document.activeElement) & 4 ? "Shift+Tab" : "Tab" """)
            if not key:
                return
            self.page.keyboard.press(key)
        raise AssertionError(f"the keyboard does not reach {control}")

    def use(self, control, key="Enter"):
        if self.device == "phone":
            control.tap()
        else:
            self._tab_to(control)
            self.page.keyboard.press(key)

    def _scope(self):
        return self.dialog.last if self.dialog.count() else self.page

    def press(self, name, within=None):
        self.use((within or self._scope()).get_by_role("button", name=name, exact=True).first)

    def follow(self, name, within=None):
        self.use((within or self._scope()).get_by_role("link", name=name).first)

    def unfold(self, text):
        self.use(self.page.locator("summary", has_text=text))

    def pick(self, menu, item):
        """Choose from the menu of that name."""
        opener = self.page.get_by_label(menu, exact=True).first
        self.use(opener)
        self.press(item, opener.locator(".."))

    def answer(self, button):
        """Press a button of the dialog that is about to show it."""
        self.press(button, self.dialog.last)

    def dismiss(self):
        """Clear the notices, which may cover what is to be pressed next."""
        expect(self.dialog).to_have_count(0)
        self.notices.evaluate("all => all.querySelectorAll('[aria-label=Dismiss]').forEach((each) => each.click())")

    def write(self, label, text):
        box = self.page.get_by_label(label, exact=True).locator("visible=true").last
        if self.device == "phone":
            box.fill(text)
        else:
            self._tab_to(box)
            self.page.keyboard.press("Control+a")
            self.page.keyboard.insert_text(text) if text else self.page.keyboard.press("Delete")

    def choose(self, label, option):
        menu = self.page.get_by_role("combobox", name=label).last
        expect(menu.get_by_role("option", name=option).first).to_be_attached()
        labels = menu.get_by_role("option").all_text_contents()
        wanted = next(at for at, each in enumerate(labels) if each.startswith(option))
        if self.device == "phone":
            menu.select_option(index=wanted)
            return
        self._tab_to(menu)
        steps = wanted - menu.evaluate("menu => menu.selectedIndex")
        for _ in range(abs(steps)):
            self.page.keyboard.press("ArrowDown" if steps > 0 else "ArrowUp")

    def tick(self, label):
        self.use(self.page.get_by_role("checkbox", name=label), "Space")

    def go(self, screen):
        self.follow(screen, self.page.get_by_role("banner"))
        expect(self.page).to_have_title(re.compile(screen))

    def visit(self, address):
        self.page.goto(f"{self.url}/#/{address}")

    def search(self, query):
        self.write("Search", query)
        expect(self.page.locator(".results")).to_have_attribute("data-query", query)

    def open_hit(self, query, title):
        self.search(query)
        self.follow(title, self.page.locator(".hits"))
        expect(self.page.locator(".reading")).to_be_visible()

    def clipboard(self):
        expect(self.notices).to_contain_text("Copied")
        return self.page.evaluate("navigator.clipboard.readText()")

    def inspect(self, name):
        """The screen fits, speaks plainly and satisfies axe-core. KITH_SCREENSHOTS names a folder for pictures of it."""
        page = self.page
        assert page.evaluate("document.documentElement.scrollWidth") <= WINDOWS[self.device]["width"]
        jargon = list(filter(FOR_A_TERMINAL.search, page.locator("body").inner_text().splitlines()))
        assert not jargon, jargon
        if folder := os.environ.get("KITH_SCREENSHOTS"):
            for scheme in ("dark", "light") if self.device == "desk" else ("light", "dark"):
                page.emulate_media(color_scheme=scheme)
                page.screenshot(path=Path(folder, f"{name}-{self.device}-{scheme}.png"))
        if not AXE.exists():
            pytest.fail("axe-core is missing. Run `npm install` in tests/page.")
        if not page.evaluate("'axe' in window"):
            page.evaluate(AXE.read_text("utf-8") + ";0")
        found = page.evaluate("axe.run({resultTypes: ['violations'], preload: false})")["violations"]
        serious = [each for each in found if each["impact"] in ("serious", "critical")]
        assert not serious, [(each["id"], [node["html"][:200] for node in each["nodes"][:3]]) for each in serious]


def launch(playwright):
    return playwright.chromium.launch(executable_path=CHROMIUM, args=QUIET)


def sign_in_link(home):
    return f"{home.url}/#code={home.http('POST', '/v1/link')[1]['code']}"
