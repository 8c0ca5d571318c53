// The reader: one document, opened at its passage.
import { api } from "../lib/api.js";
import { action, button, copy, menu, named, textInput } from "../lib/controls.js";
import { all, h, show } from "../lib/dom.js";
import { hasCode, messageOf } from "../lib/errors.js";
import { folderOf } from "../lib/format.js";
import { icon } from "../lib/icons.js";
import { link } from "../lib/place.js";
import { provenance } from "../lib/provenance.js";
import { SKIP_REASONS } from "../lib/words.js";
import { noteActions } from "../notes/actions.js";
import { earlierVersion } from "../notes/versions.js";
import { crumbs } from "../stores/browse.js";
import { aside } from "./aside.js";
import { placeIn, proofButton, quotation, recentHits } from "./citing.js";
import { fetchOriginal, originalActions } from "./original.js";
import { sheet } from "./pictures.js";
import { Scroller } from "./scroller.js";
import { TextPane } from "./text.js";

/** @typedef {import("../lib/place.js").Visit} Visit */

const WIDE = matchMedia("(min-width: 901px)");

const slug = (/** @type {string} */ heading) => heading.toLowerCase().replace(/[^\p{L}\p{N}]/gu, "");

/** What the address says of the hit that led here. @param {URLSearchParams} given */
function hitIn(given) {
  const [start, end, line, page] = ["start", "end", "line", "page"].map((name) =>
    Math.max(Math.floor(Number(given.get(name))) || 0, 0),
  );
  return {
    start,
    end,
    line,
    page,
    words: given.getAll("mark").filter(Boolean),
    near: given.get("near") ?? "",
    hash: given.get("hash"),
  };
}

/** A friend's file may be large, so it is fetched only on request. @param {Kith.Reading} reading @param {URLSearchParams} given */
const showsPages = ({ drawable, has_file }, given) => drawable && (has_file || given.has("pages"));

/** The text, at the place where the user was, or else at the hit or heading. @param {Kith.Reading} reading @param {Visit} visit */
async function openText(reading, { given, memory, signal }) {
  const hit = hitIn(given),
    pane = new TextPane(reading, Number(given.get("version")) || undefined, signal);
  const current = hit.hash === reading.document.content_hash;
  const passage = current ? { ...hit, lines: reading.passage } : undefined;
  const heading =
    given.get("heading") && reading.outline.find((each) => slug(each.text) === slug(given.get("heading") ?? ""));
  if (memory.part !== undefined && memory.part < reading.parts && !showsPages(reading, given)) {
    const indexes = [memory.part, memory.part + 1].filter((index) => index < reading.parts);
    pane.show(await Promise.all(indexes.map((index) => api("POST /page/part", { ...pane.opened, index }))), passage);
  } else if (heading) await pane.goTo(heading.start);
  else pane.show(reading.shown, passage);
  return pane;
}

/** The original's pages, from the one where the user was or the hit is. @param {Kith.Reading} reading @param {Visit} visit */
async function openPages({ document: { store, path, content_hash } }, { given, memory, signal }) {
  const hit = hitIn(given),
    { start, end, words } = hit,
    hitPage = hit.hash === content_hash ? hit.page || 1 : 0;
  const fetchPage = (/** @type {number} */ page) =>
    api("POST /page/picture", { store, path, page, ...(page === hitPage && { start, end, words }) });
  const opening = await fetchPage(memory.part === undefined ? hit.page || 1 : memory.part + 1);
  const scroller = new Scroller(opening.pages, async (index) => sheet(await fetchPage(index + 1)), signal),
    figure = sheet(opening);
  scroller.reset(opening.page - 1, [figure]);
  const target =
    figure.querySelector(".match") ?? figure.querySelector(".passage") ?? (opening.page > 1 ? figure : undefined);
  return { element: scroller.element, scroller, target };
}

/** @param {TextPane} text @param {(align: ScrollLogicalPosition) => void} reveal */
function findBox(text, reveal) {
  const box = textInput({
    type: "search",
    placeholder: WIDE.matches ? "Find in this document" : "Find",
    "aria-label": "Find in this document",
    required: true,
  });
  let after = 0;
  const onsubmit = action(async () => {
    try {
      after = await text.find(box.value, after);
      reveal("center");
    } catch (error) {
      if (!hasCode(error, "not-found")) throw error;
      box.setCustomValidity(messageOf(error));
      box.reportValidity();
    }
  });
  const oninput = () => {
    after = 0;
    box.setCustomValidity("");
  };
  return h("form.find", { onsubmit, oninput }, box);
}

/** What the user has selected, or else the passage. @param {Kith.Document} source @param {TextPane} text @param {URLSearchParams} given */
function citation(source, text, given) {
  const selection = getSelection(),
    hit = hitIn(given);
  if (selection && !selection.isCollapsed && text.element.contains(selection.anchorNode))
    return quotation(String(selection), source, "");
  const passage = all(text.element, ".passage:not(h1, h2, h3, h4, h5, h6)").map((block) => [
    ...(block.matches("tr") ? block.children : [block]),
  ]);
  const quoted = passage.map((cells) => cells.map((cell) => cell.textContent).join(", ")).join(" ");
  return quotation(quoted, source, quoted && hit.line ? placeIn(source.type, hit.page || null, hit.line) : "");
}

/** @param {Kith.Reading} reading */
function whyNoText({
  empty,
  document: {
    metadata: { skipped },
  },
}) {
  if (skipped)
    return `Only this file’s name is known: its text was not read (${(SKIP_REASONS[String(skipped)] ?? "unknown").toLowerCase()}).`;
  return empty && "This document is empty.";
}

/** @param {Visit} visit @returns {Promise<import("../lib/place.js").Screen>} */
export async function readView(visit) {
  const { given, memory } = visit,
    hit = hitIn(given),
    version = Number(given.get("version")) || undefined;
  const reading = await api("POST /page/read", {
    store: given.get("store") ?? "",
    path: given.get("path") ?? "",
    version,
    start: hit.start,
    end: hit.end,
  });
  const source = reading.document,
    { store, path, title } = source,
    changed = hit.hash && hit.hash !== source.content_hash;
  const notices = [
    changed && "This document has changed since that search.",
    !showsPages(reading, given) && whyNoText(reading),
  ];
  const [text, pages, beside] = await Promise.all([
    openText(reading, visit),
    showsPages(reading, given) &&
      openPages(reading, visit).catch((error) => void notices.push(`Only its text can be shown. ${messageOf(error)}`)),
    aside(reading, goToHeading),
  ]);

  let pane = pages || text;
  const body = h("div.body");
  const switches =
    pages && !source.metadata.skipped
      ? /** @type {const} */ ([
          ["Pages", pages],
          ["Text", text],
        ]).map(([label, each]) => ({
          each,
          control: button(label, () => turnTo(each, "center")),
        }))
      : [];
  /** @param {typeof pane} chosen @param {ScrollLogicalPosition} [align] */
  function turnTo(chosen, align) {
    pane = chosen;
    if (body.firstChild !== pane.element) show(body, pane.element);
    for (const { each, control } of switches) control.ariaPressed = String(each === pane);
    if (align) pane.target?.scrollIntoView({ block: align });
  }
  const reveal = (/** @type {ScrollLogicalPosition} */ align) => turnTo(text, align);
  /** @param {number} start @returns {Promise<void>} */
  async function goToHeading(start) {
    await text.goTo(start);
    reveal("start");
  }
  turnTo(pane);

  const proven =
    !changed &&
    recentHits.find(
      (each) =>
        each.store === store && each.path === path && each.span.start === hit.start && each.content_hash === hit.hash,
    );
  const isLatestNote = source.version !== null && !version;
  const heading = h("h1", {}, named(title)),
    running = h("p.running", { "aria-hidden": "true" });
  new IntersectionObserver(([{ isIntersecting }]) => show(running, !isIntersecting && named(title))).observe(heading);
  const toolbar = h(
    "div.toolbar",
    {},
    button([icon("back"), "Back"], () => (history.length > 1 ? history.back() : location.assign("#/search")), {
      class: "bare",
    }),
    running,
    findBox(text, reveal),
    switches.length > 0 &&
      h(
        "div.switch",
        { role: "group", "aria-label": "Show as" },
        switches.map((each) => each.control),
      ),
    reading.drawable &&
      !showsPages(reading, given) &&
      button("Fetch its pages", () => fetchOriginal(source).then(() => location.replace(`#/read?${given}&pages=1`))),
    isLatestNote && h("a.button", { href: link("edit", { store, path }) }, "Edit"),
    menu(
      "More for this document",
      button("Copy citation", () => copy(citation(source, text, given), "the citation")),
      proven && proofButton(proven),
      !version && [
        h("a", { href: link("search", { like: `${store}:${path}` }) }, "Find similar documents"),
        originalActions({ ...source, page: hit.page || null }, reading.may_fetch),
      ],
      isLatestNote && noteActions(source),
    ),
  );
  const element = h(
    "article.reading",
    {},
    toolbar,
    h(
      "div.title",
      {},
      crumbs(store, folderOf(path), true),
      heading,
      provenance(source.provenance, store),
      notices.map((notice) => notice && h("p.notice", {}, notice)),
      version && (await earlierVersion(source, version)),
    ),
    h("details.beside", { open: WIDE.matches }, h("summary", {}, "About this document"), h("div", {}, beside)),
    body,
  );
  return {
    title,
    element,
    shown() {
      if (memory.offset !== undefined) pane.scroller.restore(memory.offset);
      else pane.target?.scrollIntoView({ block: given.get("heading") ? "start" : "center" });
    },
    leaving: () => void (pane === (pages || text) && Object.assign(memory, pane.scroller.position())),
  };
}
