import { api } from "./api.js";
import { action, command, copyButton, field, h, link, option, show } from "./dom.js";
import { provenance } from "./provenance.js";

const STATES = { ok: "answered", timeout: "timed out", "not-asked": "not asked", invalid: "did not verify" };
const PAUSE_MS = 90;

// The last search, so that coming back from a document asks nobody again.
export const last = { key: null, result: null, asked: false };

export function citationText({ excerpt, ...citation }) {
  return JSON.stringify(citation, null, 2);
}

function hit(citation) {
  const { store, path, span, chunk_id: chunk, content_hash: hash, page } = citation;
  const headings = citation.heading_path.filter((heading) => heading !== citation.title);
  const place = page == null ? `line ${citation.excerpt[0]?.number ?? citation.lines.start}` : Number.isInteger(page) ? `page ${page}` : page;
  const line = ({ parts }) => [parts.map((part, at) => (at % 2 ? h("mark", {}, part) : part)), " "];
  return h(
    "li.hit",
    {},
    h("h2", {}, h("a", { href: link("read", { store, path, ...span, chunk, hash }), dir: "auto" }, citation.title),
      headings.length > 0 && h("span.headings", {}, ` › ${headings.join(" › ")}`)),
    h("p.place", {}, h("bdi", {}, store), " · ", h("bdi", {}, path), " · ", h("bdi", {}, place)),
    h("p.excerpt", { dir: "auto" }, citation.excerpt.map(line)),
    h("footer", {}, provenance(citation.provenance, store), copyButton("Copy citation", citationText(citation))),
    citation.also_in.length > 0 && h("p.faint", {}, `Also in ${citation.also_in.map((copy) => copy.store).join(", ")}`),
  );
}

function results({ result, asked }) {
  const friends = result.stores.filter((each) => each.store.includes("/"));
  const state = (each) => h("li", { class: each.state, title: each.detail }, h("bdi", {}, each.store), ` ${each.state === "ok" && !asked ? "from your mirror" : STATES[each.state] ?? each.state}`);
  const own = result.stores.filter((each) => each.detail && !each.store.includes("/"));
  return [
    friends.length > 0 && h("ul.states", { "aria-label": "Friends' stores" }, friends.map(state)),
    own.map((each) => h("p.notice", {}, `${each.store}: ${each.detail}.`)),
    result.citations.length === 0 && h("p.notice", {}, "No hits. Try other words, or fewer filters."),
    result.citations.length > 0 && result.weak && h("p.notice", {}, "Nothing matches well. These are only the nearest passages."),
    h("ol.hits", {}, result.citations.map(hit)),
  ];
}

function welcome(stores) {
  if (stores.length) {
    return h("p.hint", {}, "Ask in plain words. ", h("code", {}, '"quotes"'), " require a phrase, and ", h("code", {}, "-word"),
      " leaves one out. What you type stays on this machine until you press Ask friends.");
  }
  return h("section.empty", {}, h("h1", {}, "Nothing to search yet"), h("p", {}, "Point kith at a folder:"), command("kith add ~/Documents"),
    h("p", {}, "Or ", h("a", { href: "#/stores" }, "add one here"), ", or ", h("a", { href: "#/network" }, "join a friend's store"), "."));
}

function request(values, peers) {
  const words = (name) => values.get(name)?.split(",").map((word) => word.trim()).filter(Boolean) ?? [];
  const optional = ["mode", "path", "after", "before"].map((name) => [name, values.get(name) ?? undefined]);
  return {
    ...Object.fromEntries(optional),
    query: values.get("q"), stores: words("store"), tags: words("tags"), type: words("type"),
    peers, limit: 20, excerpts: true, proofs: true,
  };
}

function moveFocus(event) {
  const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
  const stops = [...event.currentTarget.querySelectorAll("#query, .hit h2 a")];
  if (!step || !stops.includes(event.target)) return;
  event.preventDefault();
  stops[stops.indexOf(event.target) + step]?.focus();
}

export async function searchView(given) {
  const { stores } = await api("GET", "/stores");
  const output = h("div", { "aria-live": "polite" });
  let turn = 0, timer;

  async function search(peers) {
    clearTimeout(timer);
    const mine = ++turn;
    const values = new URLSearchParams([...new FormData(form)].filter(([, value]) => value.trim()));
    if (form.isConnected) history.replaceState(null, "", link("search", values));
    if (!values.has("q")) return show(output, welcome(stores));
    try {
      const result = await api("POST", "/search", request(values, peers));
      if (mine !== turn) return;
      Object.assign(last, { key: values.toString(), result, asked: peers });
      show(output, results(last));
    } catch (error) {
      if (mine === turn) show(output, h("p.notice", {}, error.message));
    }
  }

  function typed() {
    clearTimeout(timer);
    timer = setTimeout(() => search(false), PAUSE_MS);
  }

  const text = (name, placeholder, type = "text") => h("input", { name, placeholder, type });
  const form = h(
    "form",
    { role: "search", oninput: typed, onsubmit: (event) => (event.preventDefault(), search(false)) },
    h("div.bar", {},
      h("input", { id: "query", name: "q", type: "search", placeholder: "Search your files and notes", "aria-label": "Search", autofocus: true, autocomplete: "off", spellcheck: "false" }),
      stores.some((each) => each.kind !== "local") && h("button.primary", { type: "button", onclick: action(() => search(true)), title: "Your friends will see this query" }, "Ask friends"),
      h("button", { hidden: true }, "Search")),
    h("details", { open: [...given.keys()].some((name) => name !== "q") }, h("summary", {}, "Filters"),
      h("div.fields", {},
        field("Store", h("select", { name: "store" }, option("", "All"), stores.map((each) => option(each.name)))),
        field("Match by", h("select", { name: "mode" }, option("", "Hybrid"), option("keyword", "Words only"), option("semantic", "Meaning only"))),
        field("Tags", text("tags", "work, ideas")), field("Type", text("type", "pdf, md")), field("Path", text("path", "/notes")),
        field("From", text("after", "", "date")), field("Before", text("before", "", "date")))),
  );
  for (const control of form.elements) if (given.has(control.name)) control.value = given.get(control.name);
  if (given.has("q") && last.key === given.toString()) show(output, results(last));
  else await search(false);
  return h("div", { onkeydown: moveFocus }, form, output);
}
