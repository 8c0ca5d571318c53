// What stands beside a document: where it lies, what it is, its outline, its links and its versions.
import { api } from "../lib/api.js";
import { named, quiet } from "../lib/controls.js";
import { h } from "../lib/dom.js";
import { age, date } from "../lib/format.js";
import { link } from "../lib/place.js";
import { provenance } from "../lib/provenance.js";
import { kindOf } from "../lib/words.js";
import { versionList } from "../notes/versions.js";

const MOST_LISTED = 200;
const LABELS = new Map([
  ["creator", "Author"],
  ["recognised", "Scanned pages"],
]);
const NOT_SHOWN = ["title", "identifier", "relation", "skipped"];

const readable = (/** @type {string} */ value) =>
  /^\d{4}-\d\d-\d\dT/.test(value) && Date.parse(value) ? date(value) : value;

/** @param {string} title @param {import("../lib/dom.js").Children} content */
const panel = (title, ...content) => h("section", {}, h("h2", {}, title), content);

/** @param {Kith.Reading} reading */
function about({ document: { type, modified_at, tags, metadata }, location, has_file }) {
  const stated = Object.entries(metadata).filter(
    ([name]) => !NOT_SHOWN.includes(name) && !(type === "eml" && name !== "date"),
  );
  const facts = [
    ["Kind", kindOf(type)],
    ["Changed", age(modified_at)],
    ...stated.map(([name, value]) => [LABELS.get(name) ?? name, [value].flat().map(readable).join(", ")]),
  ];
  const missing = location && !has_file && !/^https?:/.test(location);
  return panel(
    "About",
    h(
      "dl",
      {},
      facts.map(([name, value]) => [h("dt", {}, name), h("dd", {}, named(value))]),
    ),
    tags.length > 0 &&
      h(
        "p.tags",
        {},
        tags.map((tag) => h("a.tag", { href: link("search", { tag }) }, `#${tag}`)),
      ),
    location &&
      h(
        "p.location",
        {},
        missing ? "It was read from " : "It lies at ",
        named(location),
        missing && ", which is not there now.",
      ),
  );
}

/** @param {Kith.Heading[]} outline @param {(start: number) => unknown} goTo */
function contents(outline, goTo) {
  // A very long outline keeps only its upper levels.
  const deepest = [6, 3, 2].find((level) => outline.filter((each) => each.level <= level).length <= MOST_LISTED) ?? 1;
  const listed = outline.filter((each) => each.level <= deepest).slice(0, MOST_LISTED);
  const top = Math.min(...listed.map((each) => each.level));
  const item = (/** @type {Kith.Heading} */ { level, text, start }) =>
    h(
      "li",
      { class: `depth-${level - top}` },
      quiet(named(text), () => goTo(start)),
    );
  return listed.length > 1 && panel("Contents", h("ul.outline", {}, listed.map(item)));
}

/** @param {string} title @param {string} store @param {Kith.Link[]} links */
function linkList(title, store, links) {
  const item = (/** @type {Kith.Link} */ each) =>
    h("li", {}, h("a", { href: link("read", { store, path: each.path }) }, named(each.title ?? "")));
  const found = links.filter((each) => each.path).slice(0, MOST_LISTED);
  return found.length > 0 && panel(title, h("ul", {}, found.map(item)));
}

/** @param {Kith.Reading} reading @param {(start: number) => unknown} goTo */
export async function aside(reading, goTo) {
  const { store, path, id, title, version, cites, provenance: from } = reading.document;
  const isHere = from?.served === "local" || from?.served === "mirror";
  const [links, history] = await Promise.all([
    isHere && api("GET /document/links", { store, path }),
    version && api("GET /document/versions", { store, path: id }),
  ]);
  const cited = (/** @type {Kith.Citation} */ each) =>
    h("li", {}, h("blockquote", {}, each.snippet.slice(0, 200)), provenance(each.provenance, each.store));
  return [
    about(reading),
    contents(
      reading.outline.filter((each, at) => at > 0 || each.text !== title),
      goTo,
    ),
    cites.length > 0 && panel("Quotes", h("ul", {}, cites.map(cited))),
    links && [linkList("Links to", store, links.links), linkList("Linked from", store, links.backlinks)],
    history && panel("Versions", versionList(history, version)),
  ];
}
