// One hit in the list of results.
import { button, copy, menu, named } from "../lib/controls.js";
import { h } from "../lib/dom.js";
import { age, inWords } from "../lib/format.js";
import { link } from "../lib/place.js";
import { provenance } from "../lib/provenance.js";
import { placeIn, proofButton, quotation } from "../read/citing.js";
import { originalActions } from "../read/original.js";

const MOST_WORDS_MARKED = 20;

/** The reader's address, with all that it needs to find and mark the passage. @param {Kith.Citation} citation */
function addressOf({ store, path, span, content_hash: hash, page, excerpt }) {
  const lines = excerpt ?? [],
    best = lines.find((line) => line.parts.length > 1) ?? lines[0];
  const mark = [...new Set(lines.flatMap((line) => line.parts.filter((_, at) => at % 2)))].slice(0, MOST_WORDS_MARKED);
  const near = [...(best?.parts.slice(1).join("").replace(/…$/, "") ?? "")].slice(0, 30).join("");
  return link("read", {
    store,
    path,
    ...span,
    hash,
    line: best?.number,
    page: typeof page === "number" ? page : null,
    mark,
    near,
  });
}

/**
 * @param {Kith.Citation} citation @param {boolean} matched false in a listing, where no passage was looked for
 * @param {string[]} fetchable the friends' stores whose originals the user may have
 */
export function hit(citation, matched, fetchable) {
  const { store, path, title, also_in: copies } = citation,
    lines = citation.excerpt ?? [];
  const headings = citation.heading_path.filter((each) => each !== title);
  const place = matched ? placeIn(citation.type, citation.page, lines[0]?.number ?? citation.lines.start) : "";
  const when = !matched && citation.date && age(citation.date);
  const marked = (/** @type {Kith.Line} */ { parts }) => [
    parts.map((part, at) => (at % 2 ? h("mark", {}, part) : part)),
    " ",
  ];
  const cite = () =>
    copy(quotation(lines.map((line) => line.parts.join("")).join(" "), citation, place), "the citation");
  const elsewhere = [...new Set(copies.map((each) => (each.store === store ? each.path : each.store)))];
  return h(
    "li.hit",
    { class: !matched && "listed", "data-key": `${store} ${path} ${citation.span.start}` },
    h(
      "h2",
      {},
      h("a", { href: matched ? addressOf(citation) : link("read", { store, path }), dir: "auto" }, title),
      matched && headings.length > 0 && h("span.headings", {}, ` › ${headings.join(" › ")}`),
    ),
    menu(
      `More for ${title}`,
      button("Copy citation", cite),
      proofButton(citation),
      h("a", { href: link("search", { like: `${store}:${path}` }) }, "Find similar documents"),
      originalActions(citation, fetchable.includes(store)),
    ),
    h(
      "p.place",
      {},
      h("span.kind", {}, citation.type),
      named(store),
      " · ",
      named(path),
      place && [" · ", named(place)],
      when && ` · ${when}`,
      citation.recognised && " · read from a scan",
    ),
    h("p.excerpt", { dir: "auto" }, lines.map(marked)),
    provenance(citation.provenance, store),
    elsewhere.length > 0 && h("p.faint", {}, `Also in ${inWords(elsewhere.slice(0, 5))}`),
  );
}
