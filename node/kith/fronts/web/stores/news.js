// What has been written lately.
import { api } from "../lib/api.js";
import { heading, named } from "../lib/controls.js";
import { h } from "../lib/dom.js";
import { age } from "../lib/format.js";
import { link } from "../lib/place.js";

export async function newsView() {
  const { notes } = await api("GET /documents/recent");
  const item = (/** @type {Kith.RecentNote} */ { store, path, title, written_at }) =>
    h("li", {}, h("a", { href: link("read", { store, path }) }, h("span.grow", {}, named(title)), h("span.faint", {}, age(written_at))));
  return { title: "What’s new", element: h("div", {}, heading("What’s new"), h("ul.listing", {}, notes.map(item))) };
}
