// Browses the folders of any store, and the notes that were deleted from one's own.
import { share } from "../friends/sharing.js";
import { api } from "../lib/api.js";
import { button, heading, named, quiet } from "../lib/controls.js";
import { h, redraw } from "../lib/dom.js";
import { age, baseName, count } from "../lib/format.js";
import { icon } from "../lib/icons.js";
import { live } from "../lib/live.js";
import { link } from "../lib/place.js";
import { bringBack, erase } from "../notes/actions.js";

const ENTRIES_AT_A_TIME = 200;

/** Links to each folder on the way to `path`. @param {string} store @param {string} path @param {boolean} inclusive */
export function crumbs(store, path, inclusive) {
  const steps = path.split("/").filter(Boolean);
  const places = [[store, "/"], ...steps.map((step, at) => [step, `/${steps.slice(0, at + 1).join("/")}`])];
  const links = places
    .slice(0, inclusive ? undefined : -1)
    .map(([name, folder]) => h("a", { href: link("browse", { store, path: folder }) }, named(name)));
  const shown = inclusive ? links : [h("a", { href: "#/browse" }, "All stores"), ...links];
  return h(
    "nav.crumbs",
    { "aria-label": "Folders above" },
    shown.map((each, at) => [at > 0 && h("span", {}, "/"), each]),
  );
}

/** @param {import("../lib/icons.js").IconName} kind @param {string} href @param {string} name @param {string} under @param {string} beside */
const row = (kind, href, name, under, beside) =>
  h(
    "li",
    {},
    h(
      "a",
      { href },
      icon(kind),
      h("span.grow", {}, h("span.name", {}, named(name)), under && h("span.faint", {}, named(under))),
      h("span.faint", {}, beside),
    ),
  );

/** @param {string} store @param {Kith.ListEntry} entry */
function entryRow(store, { kind, path, title, modified_at }) {
  const name = baseName(path);
  if (kind === "folder") return row("folder", link("browse", { store, path }), name, "", "");
  return row(
    "file",
    link("read", { store, path }),
    title || name,
    name === title ? "" : name,
    modified_at ? age(modified_at) : "",
  );
}

/** @param {AbortSignal} signal */
async function allStores(signal) {
  const storeRow = (/** @type {Kith.StoreInfo} */ { name, documents }) =>
    row(
      "store",
      link("browse", { store: name }),
      name,
      "",
      documents === null ? "on your friend’s computer" : count(documents, "document"),
    );
  const list = await live(
    h("div"),
    signal,
    () => api("GET /stores"),
    ({ stores }) =>
      stores.length
        ? h("ul.listing", {}, stores.map(storeRow))
        : h("p.vacant", {}, "There is nothing to browse yet. ", h("a", { href: "#/stores" }, "Add a folder")),
  );
  return { title: "Browse", element: h("div", {}, heading("Browse"), list) };
}

/** @param {string} store @param {AbortSignal} signal */
async function deletedNotes(store, signal) {
  const deletedRow = (/** @type {Kith.ListEntry} */ { path, id, modified_at }) =>
    h(
      "li.row",
      { "data-key": id },
      icon("file"),
      h("span.grow", {}, h("span.name", {}, named(path)), h("span.faint", {}, `deleted ${age(modified_at ?? "")}`)),
      quiet("Bring back", () => bringBack(store, id ?? ""), `Bring back ${path}`),
      quiet("Delete for good…", () => erase(store, id ?? "", baseName(path)), `Delete for good: ${path}`),
    );
  const list = await live(
    h("div"),
    signal,
    () => api("GET /documents", { store, deleted: true }),
    ({ entries }) =>
      entries.length ? h("ul.listing", {}, entries.map(deletedRow)) : h("p.vacant", {}, "There are no deleted notes."),
  );
  return {
    title: `Deleted notes in ${store}`,
    element: h("div", {}, crumbs(store, "/deleted", false), heading("Deleted notes"), list),
  };
}

/** @param {import("../lib/place.js").Visit} visit */
export async function browseView({ given, memory, signal }) {
  const store = given.get("store"),
    path = given.get("path") ?? "/";
  if (!store) return allStores(signal);
  if (given.has("deleted")) return deletedNotes(store, signal);
  const isOwn = !store.includes("/"),
    title = baseName(path) || store;
  const load = () => api("GET /documents", { store, path, limit: memory.hits ?? ENTRIES_AT_A_TIME });
  const list = h("div");

  /** @param {Kith.Listing} listing */
  function draw({ entries, next }) {
    const foldersFirst = entries.toSorted((a, b) => Number(b.kind === "folder") - Number(a.kind === "folder"));
    const more = async () => {
      memory.hits = entries.length * 2;
      redraw(list, draw(await load()));
    };
    return [
      entries.length
        ? h(
            "ul.listing",
            {},
            foldersFirst.map((each) => entryRow(store ?? "", each)),
          )
        : h("p.vacant", {}, "There is nothing here yet."),
      next !== null && button("Show more", more, { class: "more" }),
    ];
  }

  if (isOwn) await live(list, signal, load, draw);
  else redraw(list, draw(await load())); // a friend is not asked again and again
  const sources = isOwn && path !== "/" ? (await api("GET /sources", { store })).sources : [];
  const canWrite = isOwn && !sources.some((each) => each.name === path.split("/")[1]);
  const actions = [
    h("a.button", { href: link("search", { store, path: path === "/" ? null : `${path}/` }) }, "Search here"),
    isOwn && button("Share…", () => share(store, path === "/" ? "" : path)),
    canWrite && h("a.button", { href: link("edit", { store, folder: path }) }, "New note here"),
  ];
  const deleted =
    isOwn && path === "/" && h("p.foot", {}, h("a", { href: link("browse", { store, deleted: 1 }) }, "Deleted notes"));
  return { title, element: h("div", {}, crumbs(store, path, false), heading(title, actions), list, deleted) };
}
