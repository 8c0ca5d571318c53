// Shares a store: choose, review what that opens, and get the tickets.
import { api } from "../lib/api.js";
import { action, checkbox, choice, field, named, option, textInput } from "../lib/controls.js";
import { Dialog } from "../lib/dialogs.js";
import { h, show } from "../lib/dom.js";
import { commaList, count, date, inWords, times } from "../lib/format.js";
import { plain } from "../lib/words.js";
import { ownName } from "./name.js";
import { ownBranch } from "./readers.js";
import { showTickets } from "./tickets.js";

const DEPTHS = ["No", "Yes, to their friends", "Yes, two steps on", "Yes, three steps on"];
const TERMS = /** @type {const} */ ([
  [7, "A week"],
  [30, "A month"],
  [365, "A year"],
]);

/** @typedef {{ store: string, depth: number, mirror: boolean, originals: boolean, until: string | null }} Limits the most that the user may give */

/** @returns {Promise<Limits[]>} */
async function shareable() {
  const [{ stores }, grants] = await Promise.all([api("GET /stores"), api("GET /grants")]);
  const own = stores
    .filter((each) => each.kind === "local")
    .map(({ name }) => ({ store: name, depth: DEPTHS.length - 1, mirror: true, originals: true, until: null }));
  const passable = grants.stores.flatMap(({ store, readers }) => {
    const mine = ownBranch(readers);
    return mine?.state === "granted" && mine.depth > 0
      ? [{ store, depth: mine.depth - 1, mirror: mine.mirror, originals: mine.originals, until: mine.expires_at }]
      : [];
  });
  return [...own, ...passable];
}

/** The fields for rights, which offer nothing that the user lacks. @param {Limits} limits */
function rightsFields({ depth: deepest, mirror: mayMirror, originals: mayFetch, until }) {
  const terms = TERMS.filter(([days]) => !until || Date.now() + days * 86_400_000 < Date.parse(until));
  const term = h(
    "select",
    {},
    option("", until ? `Until ${date(until)}, as you` : "Until you end it"),
    terms.map(([days, label]) => option(`${days}d`, label)),
  );
  const depth = h(
      "select",
      {},
      DEPTHS.slice(0, deepest + 1).map((label, at) => option(at, label)),
    ),
    mirror = checkbox(),
    originals = checkbox();
  return {
    element: [
      h("div.fields", {}, field("For how long", term), deepest > 0 && field("May they pass it on?", depth)),
      mayMirror &&
        choice(
          "They may keep a copy",
          mirror,
          "They can then search it while you are offline. A copy cannot be taken back.",
        ),
      mayFetch &&
        choice(
          "They may fetch the files themselves",
          originals,
          "Otherwise they get only the text. A file can hold more, such as pictures and its history.",
        ),
    ],
    chosen: () => ({
      depth: Number(depth.value),
      expires: term.value || null,
      mirror: mirror.checked,
      originals: originals.checked,
    }),
  };
}

/** A choice of all of one's own store, a folder or a tag. @param {string} store @param {string} folder one to offer first */
async function partFields(store, folder) {
  const facets = store.includes("/") ? null : await api("GET /facets", { stores: store, peers: false });
  const folders = [...new Set([folder, ...(facets?.folders ?? []).map((each) => each.name.replace(/\/$/, ""))])].filter(
    Boolean,
  );
  const part = h(
    "select",
    {},
    option("", "All of it"),
    folders.map((each) => option(each, `Only the folder ${each}`, each === folder)),
    facets?.tags.map(({ name }) => option(`#${name}`, `Only what is tagged #${name}`)),
  );
  const name = textInput({ placeholder: "The folder’s or tag’s name" }),
    naming = field("They see it as", name);
  const showName = () => (naming.hidden = !part.value);
  part.addEventListener("change", showName);
  showName();
  return {
    element: part.length > 1 && h("div.fields", {}, field("How much", part), naming),
    chosen: () => ({
      stores: [part.value.startsWith("/") ? `${store}:${part.value}` : store],
      tag: part.value.startsWith("#") ? part.value.slice(1) : null,
      name: (part.value && name.value.trim()) || null,
    }),
  };
}

/** @param {Kith.Shared} shared @param {string[]} names */
function exposure(
  { exposes: [{ store, documents, notes, sources, part_of }], depth, mirror, expires_at: expires, notices },
  names,
) {
  const holds =
    documents === null
      ? ""
      : ` It holds ${count(documents, "document")} now${notes ? `, ${count(notes, "note")} among them` : ""}.`;
  return [
    h(
      "p",
      {},
      h("strong", {}, inWords(names)),
      " will be able to search and read everything in ",
      h("strong", {}, named(part_of ?? store)),
      ", now and later.",
      holds,
      part_of && ` They see it as a store called ${store}, and nothing of the rest.`,
    ),
    sources.length > 0 && h("p", {}, `Its folders and files: ${inWords(sources)}.`),
    h(
      "p",
      {},
      expires ? `Access ends on ${date(expires)}.` : "Access lasts until you end it.",
      mirror && " They may keep a copy, which you cannot take back.",
      depth > 0 && ` It may be passed on ${times(depth)}.`,
    ),
    notices.map((notice) => h("p.notice", {}, plain(notice))),
  ];
}

/** @param {string} [wanted] the store to offer first @param {string} [folder] and which folder of it */
export async function share(wanted, folder = "") {
  const [limits, name] = await Promise.all([shareable(), ownName()]),
    dialog = new Dialog();
  if (!limits.length)
    return void dialog.step(
      "Nothing to share yet",
      h("p", {}, "Add a folder or write a note first. Then you can share the store that it is in."),
    );
  const store = h(
    "select",
    { onchange: action(async () => (offered = await offer())) },
    limits.map((each) => option(each.store, each.store, each.store === wanted)),
  );
  const to = textInput({ required: true, autofocus: true, placeholder: "bob, carol" }),
    details = h("div.stack");
  let offered = await offer();

  /** The fields that depend on the store. @returns {Promise<{ store: string, chosen: () => Omit<Kith.Routes["POST /share"]["request"], "to"> }>} */
  async function offer() {
    const limit = limits[store.selectedIndex],
      rights = rightsFields(limit),
      part = await partFields(limit.store, limit.store === wanted ? folder : "");
    if (limit.store !== store.value) return offer(); // another was chosen meanwhile
    show(details, part.element, rights.element);
    return { store: limit.store, chosen: () => ({ ...part.chosen(), ...rights.chosen() }) };
  }

  const fields = [h("div.fields", {}, field("Store", store), field("With", to)), details];
  const choose = () => void dialog.step("Share a store", fields, { label: "Review", submit: review });

  async function review() {
    if (offered.store !== store.value) offered = await offer();
    const asked = { ...offered.chosen(), to: commaList(to.value) };
    const preview = await api("POST /share", { ...asked, dry_run: true });
    const submit = async () => {
      await name.save();
      showTickets(dialog, (await api("POST /share", asked)).tickets);
    };
    dialog.step("Before you share", [exposure(preview, asked.to), name.element], {
      label: asked.to.length > 1 ? "Create tickets" : "Create ticket",
      submit,
      back: choose,
    });
  }
  choose();
}
