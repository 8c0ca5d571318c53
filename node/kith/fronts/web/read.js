import { api } from "./api.js";
import { action, age, copyButton, h, link, show } from "./dom.js";
import { provenance } from "./provenance.js";
import { citationText, last } from "./search.js";

const MOST_BYTES_AROUND = 300_000;

// A span counts bytes of UTF-8, which are not JavaScript's characters.
function body(text, start, end) {
  const bytes = new TextEncoder().encode(text);
  const part = (from, to) => new TextDecoder().decode(bytes.subarray(Math.max(from, 0), to));
  return h("pre.text", { dir: "auto" },
    start > MOST_BYTES_AROUND && "…", part(start - MOST_BYTES_AROUND, start),
    end > start && h("mark.passage", {}, part(start, end)),
    part(end, end + MOST_BYTES_AROUND).replace(end > start ? /^\r?\n/ : "", ""), bytes.length > end + MOST_BYTES_AROUND && "\n… `kith get` prints the rest.");
}

const panel = (title, ...content) => h("section", {}, h("h2", {}, title), content);

function linkList(title, store, links) {
  const item = (each) => h("li", {}, each.path ? h("a", { href: link("read", { store, path: each.path }) }, each.title) : h("span.faint", {}, each.target));
  return links?.length > 0 && panel(title, h("ul", {}, links.map(item)));
}

function difference(diff) {
  const kinds = { "+": "ins", "-": "del", "@": "span.faint" };
  const lines = diff.split("\n").slice(2, -1).filter((line) => line[0] !== "\\");
  return h("pre.text.diff", {}, lines.length ? lines.map((line) => h(kinds[line[0]] ?? "span", {}, line)) : "The text did not change.");
}

function versionList(where, versions, pane) {
  const back = (...shown) => show(pane, h("p", {}, h("button.quiet", { onclick: () => dispatchEvent(new Event("hashchange")) }, "← Back to the latest")), shown);
  const item = ({ version, written_at: written }, at) => {
    const open = async () => back(h("h2", {}, `Version ${version}`), body((await api("GET", "/document", { ...where, version })).text, 0, 0));
    const compare = async () => {
      const old = versions[at - 1].version;
      back(h("h2", {}, `From version ${old} to ${version}`), difference((await api("GET", "/document/diff", { ...where, old, new: version })).diff));
    };
    return h("li.version", {}, h("button.quiet", { onclick: action(open) }, `Version ${version}`), h("span.faint", {}, age(written)),
      at > 0 && h("button.quiet", { onclick: action(compare), "aria-label": `Changes in version ${version}` }, "Changes"));
  };
  return panel("Versions", h("ul", {}, versions.map(item).slice(-50).reverse()));
}

export async function readView(given) {
  const where = { store: given.get("store"), path: given.get("path") };
  const document = await api("GET", "/document", where);
  const links = document.provenance.served === "live" ? {} : await api("GET", "/document/links", where);
  const history = document.version && (await api("GET", "/document/versions", where));
  const current = given.get("hash") === document.content_hash;
  const [start, end] = current ? ["start", "end"].map((name) => Number(given.get(name))) : [0, 0];
  const citation = last.result?.citations.find((each) => each.chunk_id === given.get("chunk") && each.store === where.store && each.path === where.path);
  const facts = [["Type", document.type], ["Changed", age(document.modified_at)], ["Tags", document.tags], ...Object.entries(document.metadata)];
  const pane = h("div", {}, given.has("hash") && !current && h("p.notice", {}, "This document has changed since that search."), body(document.text, start, end));
  const quoted = (each) => h("li", {}, h("blockquote", {}, each.snippet.slice(0, 200)), provenance(each.provenance, each.store));
  return h(
    "article.reading",
    {},
    h("div.title", {}, h("a.faint", { href: `#/search?${last.key ?? ""}` }, "← Results"), h("h1", { dir: "auto" }, document.title),
      h("p.place", {}, h("bdi", {}, document.store), " · ", h("bdi", {}, document.path))),
    pane,
    h("aside", {},
      panel("Provenance", provenance(document.provenance, document.store), citation && copyButton("Copy citation with proof", citationText(citation))),
      panel("About", h("dl", {}, facts.filter(([, value]) => value.length).map(([name, value]) => [h("dt", {}, name), h("dd", {}, [value].flat().join(", "))]))),
      document.cites.length > 0 && panel("Cites", h("ul", {}, document.cites.map(quoted))),
      linkList("Links", where.store, links.links), linkList("Backlinks", where.store, links.backlinks),
      history && versionList(where, history.versions, pane)),
  );
}
