// The stores screen: a card for each store, with its sources and whatever needs attention.
import { join, waitingJoin } from "../friends/joining.js";
import { share } from "../friends/sharing.js";
import { api } from "../lib/api.js";
import { button, danger, heading, menu, meter, named, quiet } from "../lib/controls.js";
import { h } from "../lib/dom.js";
import { age, count, facts, size } from "../lib/format.js";
import { icon } from "../lib/icons.js";
import { live } from "../lib/live.js";
import { link } from "../lib/place.js";
import { SKIP_REASONS, plain, whySkipped } from "../lib/words.js";
import { approve, changeRules, leave, moveSource, removeCopy, removeSource, removeStore, update } from "./actions.js";
import { addSource } from "./adding.js";

const MOST_SKIPS_LISTED = 200;

/** @param {Kith.Skip[]} skipped @param {number} total */
function skippedList(skipped, total) {
  const item = (/** @type {Kith.Skip} */ { path, reason, detail }) =>
    h(
      "li",
      {},
      h("span.badge.warm", {}, SKIP_REASONS[reason] ?? reason),
      h("div", {}, named(path), h("p.faint.sentence", {}, plain(whySkipped({ path, reason, detail })))),
    );
  const listed = skipped.slice(0, MOST_SKIPS_LISTED);
  return h(
    "details",
    {},
    h("summary", { "data-name": "skipped" }, `The text of ${count(total, "file")} was not read`),
    h("ul.skipped", {}, listed.map(item)),
    total > listed.length && h("p.faint", {}, `…and ${(total - listed.length).toLocaleString()} more`),
  );
}

/** @param {Kith.SourceInfo} source @param {Kith.Skip[]} skipped */
function sourceRow(source, skipped) {
  const { name, kind, location, documents, exclude } = source;
  const fault = skipped.find((each) => each.path === `/${name}` && each.reason === "unreadable");
  return h(
    "li",
    { "data-key": `${source.store} ${name}` },
    icon(kind === "folder" ? "folder" : "file"),
    h(
      "div.grow",
      {},
      h("p", {}, named(name), h("span.faint", {}, ` · ${count(documents, "document")}`)),
      h("p.faint", {}, named(location), exclude.length > 0 && `, without ${exclude.join(", ")}`),
      fault &&
        h(
          "p.problem",
          {},
          plain(`It cannot be read: ${fault.detail}`),
          " ",
          kind !== "url" && quiet("It has moved…", () => moveSource(source)),
        ),
    ),
    menu(
      `More for the source ${name}`,
      kind !== "url" && [
        button("What is read…", () => changeRules(source)),
        button("Say where it has moved…", () => moveSource(source)),
      ],
      danger("Remove…", () => removeSource(source)),
    ),
  );
}

/** Meaning and scans are worked on after the words can be found. @param {Kith.StoreInfo} store @param {boolean} paused */
function backgroundWork(store, paused) {
  if (paused)
    return h(
      "p.notice.row",
      {},
      h("span.grow", {}, "Paused. Changes to its files are not picked up."),
      quiet("Resume", () => update(store), `Resume ${store.name}`),
    );
  const pause = quiet("Pause", () => api("POST /page/pause", { stores: [store.name] }), `Pause ${store.name}`);
  if (store.embedded === null || store.embedded >= 1 || store.model === "none") {
    return (
      store.unrecognised &&
      h(
        "div.row.work",
        {},
        h(
          "span.faint.grow",
          {},
          `Reading the text in scans and pictures: ${store.unrecognised.toLocaleString()} to go`,
        ),
        pause,
      )
    );
  }
  return h(
    "div.row.work",
    {},
    h("span.faint", {}, "Searchable by meaning"),
    meter("Searchable by meaning", store.embedded, 1),
    h("span.faint", {}, `${Math.floor(store.embedded * 100)}%`),
    pause,
  );
}

/** @param {Kith.StoreInfo} store */
function storeMenu(store) {
  const { name, kind } = store;
  const items =
    kind === "local"
      ? [
          button("Add a folder to it…", () => addSource(name)),
          button("Share…", () => share(name)),
          button("Look for changes now", () => update(store)),
          danger("Delete the store…", () => removeStore(store)),
        ]
      : [
          kind === "mirror"
            ? [button("Update the copy now", () => update(store)), button("Delete the copy…", () => removeCopy(store))]
            : store.can_mirror && button("Keep a copy here", () => update(store)),
          danger("Leave…", () => leave(name)),
        ];
  return menu(`More for ${name}`, items);
}

/** @param {Kith.StoreInfo} store @param {Kith.SourceInfo[]} sources @param {Kith.Skip[]} skipped @param {boolean} paused */
function storeCard(store, sources, skipped, paused) {
  const { name, kind, documents, notes, bytes, synced_at: synced } = store;
  const badge = { local: store.shared ? "Shared" : "Private", mirror: "Copied here", remote: "Searched live" }[kind];
  return h(
    "section.card",
    { "data-key": name, "aria-label": name },
    h(
      "div.row",
      {},
      h("h3", {}, h("a", { href: link("browse", { store: name }) }, named(name))),
      h("span.badge", { class: store.shared && "lit" }, badge),
      h("span.grow"),
      storeMenu(store),
    ),
    h(
      "p.faint",
      {},
      documents === null
        ? "It is searched only when you ask friends, and they are online."
        : facts(
            count(documents, "document"),
            notes && count(notes, "note"),
            size(bytes ?? 0),
            synced && `updated ${age(synced)}`,
          ),
    ),
    store.problem && h("p.notice", {}, plain(store.problem)),
    store.waiting > 0 &&
      h(
        "p.notice.row",
        {},
        h("span.grow", {}, `Waiting for your consent, since friends would see more: ${count(store.waiting, "file")}.`),
        quiet("Let them in…", () => approve(store)),
      ),
    backgroundWork(store, paused),
    sources.length > 0 &&
      h(
        "ul.sources",
        {},
        sources.map((source) => sourceRow(source, skipped)),
      ),
    skipped.length > 0 && skippedList(skipped, store.skipped ?? 0),
  );
}

async function load() {
  const [{ stores, skipped }, { paused }, { joining }] = await Promise.all([
    api("GET /status"),
    api("GET /page/activity"),
    api("GET /grants"),
  ]);
  const sound = stores.filter((each) => each.kind === "local" && !each.problem);
  const asked =
    sound.length < stores.filter((each) => each.kind === "local").length ? sound.map((each) => each.name) : [null];
  const sources = (await Promise.all(asked.map((store) => api("GET /sources", { store })))).flatMap(
    (each) => each.sources,
  );
  return { stores, skipped, paused, joining, sources };
}

/** @param {Awaited<ReturnType<typeof load>>} state */
function draw({ stores, skipped, paused, joining, sources }) {
  const card = (/** @type {Kith.StoreInfo} */ store) =>
    storeCard(
      store,
      sources.filter((each) => each.store === store.name),
      skipped.find((each) => each.store === store.name)?.skipped ?? [],
      paused.includes(store.name),
    );
  const own = stores.filter((each) => each.kind === "local"),
    others = stores.filter((each) => each.kind !== "local");
  return [
    h("h2.label", {}, "Yours"),
    own.length
      ? own.map(card)
      : h(
          "p.vacant",
          {},
          "A store is a set of folders and notes that is shared, or kept private, as one. Add a folder to make your first.",
        ),
    h("h2.label", {}, "From friends"),
    others.map(card),
    joining.map(waitingJoin),
    others.length + joining.length === 0 &&
      h("p.vacant", {}, "Nobody shares a store with you yet. ", quiet("Join with a ticket", join)),
  ];
}

/** @param {import("../lib/place.js").Visit} visit */
export async function storesView({ signal }) {
  const add = button([icon("plus"), "Add a folder"], () => addSource(), { class: "primary" });
  return { title: "Stores", element: h("div", {}, heading("Stores", add), await live(h("div"), signal, load, draw)) };
}
