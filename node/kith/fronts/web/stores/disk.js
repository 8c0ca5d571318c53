// Chooses a folder or a file on the computer where kith runs, by browsing or by typing.
import { api } from "../lib/api.js";
import { button, field, named, quiet, textInput } from "../lib/controls.js";
import { all, first, h, show } from "../lib/dom.js";
import { icon } from "../lib/icons.js";

/** A listing may be long, so Tab stops in it only once. The arrows, or a name's first letter, move within it. @param {KeyboardEvent} event */
function moveWithin(event) {
  const rows = all(/** @type {HTMLElement} */ (event.currentTarget), "button"),
    at = rows.findIndex((each) => each === event.target);
  const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
  const byLetter = (/** @type {HTMLElement} */ row) =>
    /^\S$/.test(event.key) && row.textContent.toLowerCase().startsWith(event.key.toLowerCase());
  const next = step ? rows[at + step] : [...rows.slice(at + 1), ...rows].find(byLetter);
  if (!next || event.ctrlKey || event.metaKey) return;
  event.preventDefault();
  for (const row of rows) row.tabIndex = row === next ? 0 : -1;
  next.focus();
}

/** `chosen` holds the path. It starts empty, so that a whole home folder is never added by accident. @param {string} label */
export async function diskChooser(label) {
  const chosen = textInput({ required: true, autofocus: true, placeholder: "Choose below, or type it" }),
    browser = h("div.disk");

  /** @param {Kith.DiskFolder} folder */
  function draw({ above, entries, more, shortcuts }) {
    const opener = (/** @type {Kith.DiskEntry} */ each) => quiet(named(each.name), () => open(each.path));
    const row = (/** @type {Kith.DiskEntry} */ { name, path, is_folder }, /** @type {number} */ at) =>
      h(
        "li",
        {},
        button(
          [icon(is_folder ? "folder" : "file"), named(name)],
          () => (is_folder ? open(path) : (chosen.value = path)),
          { class: "bare", tabindex: at ? -1 : 0 },
        ),
      );
    show(
      browser,
      h("p.shortcuts", {}, shortcuts.map(opener)),
      h(
        "p.crumbs",
        {},
        above.map((each, at) => [at > 1 && h("span", {}, "/"), opener(each)]),
      ),
      h(
        "ul",
        { onkeydown: moveWithin },
        entries.map(row),
        entries.length === 0 && h("li.faint", {}, "This folder is empty."),
        more && h("li.faint", {}, "…and more"),
      ),
    );
  }

  /** @param {string} path */
  async function open(path) {
    const folder = await api("GET /page/disk", { path });
    draw(folder);
    chosen.value = folder.path;
    (first(browser, "ul button") ?? chosen).focus();
  }

  // What is typed may be a file or a web address, and then the listing stays as it is.
  chosen.addEventListener("input", async () => {
    const path = chosen.value,
      folder = /^[/~]/.test(path) && (await api("GET /page/disk", { path }).catch(() => null));
    if (folder && path === chosen.value) draw(folder);
  });
  draw(await api("GET /page/disk"));
  return { chosen, element: [field(label, chosen), browser] };
}
