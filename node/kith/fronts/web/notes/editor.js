// Writes a note. What is typed is kept in the browser until it is saved, and a save never overwrites another.
import { api } from "../lib/api.js";
import { action, button, field, option, textInput } from "../lib/controls.js";
import { confirm } from "../lib/dialogs.js";
import { h, show } from "../lib/dom.js";
import { hasCode } from "../lib/errors.js";
import { baseName, count, inWords } from "../lib/format.js";
import { tell } from "../lib/notices.js";
import { link } from "../lib/place.js";
import { build } from "../read/elements.js";
import { pathFrom } from "./actions.js";

/**
 * @typedef {object} Draft
 * @property {string} text
 * @property {string} base the text that the edit began from
 * @property {number} version that of `base`; 0 for a new note
 * @property {string} name of a new note
 */

/** @param {string} text */
const firstWords = (text) =>
  text
    .replace(/^---\n[^]*?\n---\n/, "")
    .trim()
    .split("\n")[0]
    .replace(/^#+\s*/, "")
    .slice(0, 60)
    .trim();

/**
 * Save over the version that the edit began from. If the note has moved on, the two edits are joined.
 * Returns what was written, or else the draft that now holds both sides.
 * @param {Kith.Document} note @param {Draft} draft
 * @returns {Promise<{ written: Kith.Written, joined: boolean } | { both: Draft, conflicts: number }>}
 */
async function saveOver({ store, path, id, text: original }, draft) {
  // A text box gives line feeds alone, whatever the note had.
  const body = (/** @type {string} */ text) => (original.includes("\r\n") ? text.replace(/\r?\n/g, "\r\n") : text);
  const latest = await api("GET /document", { store, path: id }).catch((error) => {
    if (!hasCode(error, "not-found")) throw error;
  });
  const put = (/** @type {string} */ text, /** @type {number | null} */ if_version) =>
    api("PUT /document", { store, path: latest?.path ?? path, body: body(text), if_version, embed: false });
  if (!latest || latest.version === draft.version)
    return { written: await put(draft.text, latest ? draft.version : 0), joined: false };
  const { text, conflicts, version } = await api("POST /page/merge", {
    store,
    note: id,
    base: draft.base,
    mine: draft.text,
  });
  if (!conflicts) return { written: await put(text, version), joined: true };
  return { both: { ...draft, text, base: latest.text, version: latest.version ?? 0 }, conflicts };
}

/** @param {string} store @param {string} path @param {string} body */
async function saveNew(store, path, body) {
  try {
    return await api("PUT /document", { store, path, body, if_version: 0, embed: false });
  } catch (error) {
    throw hasCode(error, "conflict")
      ? new Error(`There is already a note called ${baseName(path)} there. Give this one another name.`)
      : error;
  }
}

/** @param {import("../lib/place.js").Visit} visit */
export async function editView({ given }) {
  const [wantedStore, path] = ["store", "path"].map((name) => given.get(name));
  const [note, { stores }] = await Promise.all([
    path ? api("GET /document", { store: wantedStore, path }) : null,
    api("GET /stores"),
  ]);
  if (note && note.version === null)
    throw new Error("This comes from a file or a friend, so it cannot be edited here.");
  const key = `draft ${note ? `${note.store} ${note.id}` : (given.get("name") ?? "")}`,
    kept = localStorage.getItem(key);
  const start = note?.text.replaceAll("\r\n", "\n") ?? "";
  /** @type {Draft} */
  let draft = kept
    ? JSON.parse(kept)
    : { text: start, base: start, version: note?.version ?? 0, name: given.get("name") ?? "" };

  const own = stores.filter((each) => each.kind === "local").map((each) => each.name);
  const choices = [...new Set([wantedStore ?? "default", ...own])];
  const store = h(
    "select",
    { onchange: action(sayReaders) },
    choices.map((each) => option(each)),
  );
  const name = textInput({ value: draft.name, placeholder: "From its first line" }),
    folder = textInput({ value: given.get("folder") ?? "/" });
  const box = h(
    "textarea.writing",
    {
      "aria-label": "The note’s text",
      dir: "auto",
      autofocus: true,
      placeholder: "Write in Markdown. [[Name]] links to another note.",
    },
    draft.text,
  );
  const preview = h("div.document.preview", { hidden: true }),
    readers = h("p.faint.grow");
  const notice = h(
    "div",
    { role: "alert" },
    kept && h("p.notice", {}, "This is what you had typed and not yet saved."),
  );
  const pathNow = () => note?.path ?? pathFrom(folder.value, name.value || firstWords(box.value) || "Untitled");

  async function sayReaders() {
    show(readers);
    const names = await api("GET /page/readers", { store: store.value });
    show(readers, names.length ? `${store.value} is shared with ${inWords(names)}.` : "Only you can read this.");
  }

  function keep() {
    draft = { ...draft, text: box.value, name: name.value };
    try {
      localStorage.setItem(key, JSON.stringify(draft));
    } catch {
      show(
        notice,
        h("p.notice", {}, "This note is too long for the browser to keep a draft. Save it before you leave."),
      );
    }
  }

  /** @param {string} address */
  function finish(address) {
    localStorage.removeItem(key);
    location.replace(address);
  }

  async function save() {
    const outcome = note
      ? await saveOver(note, { ...draft, text: box.value })
      : { written: await saveNew(store.value, pathNow(), box.value), joined: false };
    if ("written" in outcome) {
      tell(outcome.joined ? "Saved, together with changes that were made elsewhere meanwhile." : "Saved.");
      return finish(link("read", { store: outcome.written.store, path: outcome.written.path }));
    }
    draft = outcome.both;
    box.value = draft.text;
    keep();
    show(
      notice,
      h(
        "p.notice",
        {},
        `Not saved yet: this note was changed elsewhere, in ${count(outcome.conflicts, "place")} that you changed too. `,
        "Both wordings are below, between <<<<<<< and >>>>>>>. Keep what you want, and save again.",
      ),
    );
    await showPreview(false);
    box.setSelectionRange(box.value.indexOf("<<<<<<<"), box.value.indexOf("<<<<<<<"));
  }

  async function cancel() {
    if (
      box.value !== start &&
      !(await confirm("Discard your changes?", "What you typed has not been saved.", "Discard", true))
    )
      return;
    finish(note ? link("read", { store: note.store, path: note.path }) : "#/search");
  }

  /** @param {boolean} on */
  async function showPreview(on) {
    const where = { store: store.value, path: pathNow() };
    if (on)
      show(
        preview,
        (await api("POST /page/preview", { path: where.path, text: box.value })).elements.map((each) =>
          build(each, where),
        ),
      );
    [box.hidden, preview.hidden, write.ariaPressed, look.ariaPressed] = [on, !on, String(!on), String(on)];
    if (!on) box.focus();
  }

  /** @param {KeyboardEvent} event */
  function onkeydown(event) {
    if (!(event.ctrlKey || event.metaKey) || !["s", "Enter"].includes(event.key)) return;
    event.preventDefault();
    form.requestSubmit(saveButton);
  }

  const write = button("Write", () => showPreview(false), { "aria-pressed": "true" });
  const look = button("Preview", () => showPreview(true), { "aria-pressed": "false" });
  const saveButton = h("button.primary", { title: "Ctrl+S" }, "Save"),
    title = note ? `Edit ${note.title}` : "New note";
  await sayReaders();
  const form = h(
    "form.editor",
    { onsubmit: action(save), oninput: keep, onkeydown },
    h("div.heading", {}, h("h1", {}, title), h("div.switch", { role: "group", "aria-label": "Show as" }, write, look)),
    !note && h("div.fields", {}, field("Name", name), field("Folder", folder), field("Store", store)),
    notice,
    box,
    preview,
    h("div.row.closing", {}, readers, button("Cancel", cancel), saveButton),
  );
  return { title, element: form };
}
