// Follows a link in a document, and then stands aside for the document that it leads to.
import { api } from "../lib/api.js";
import { button, empty } from "../lib/controls.js";
import { h } from "../lib/dom.js";
import { hasCode } from "../lib/errors.js";
import { amend, link } from "../lib/place.js";
import { readView } from "./view.js";

/** @param {string} store @param {string} target */
function deadEnd(store, target) {
  const name = target.replace(/^\[\[|\]\]$/g, ""),
    canWrite = !store.includes("/") && name !== target;
  const title = "Nothing is there yet";
  return {
    title,
    element: empty(
      title,
      h("p", {}, `Nothing in ${store} is called “${name}”.`),
      h(
        "div.row",
        {},
        button("Go back", () => history.back()),
        h("a.button", { href: link("search", { q: name }) }, "Search for it"),
        canWrite && h("a.button.primary", { href: link("edit", { store, name }) }, "Write it"),
      ),
    ),
  };
}

/** @param {import("../lib/place.js").Visit} visit */
export async function followView(visit) {
  const [store, origin, target, heading] = ["store", "path", "link", "heading"].map(
    (name) => visit.given.get(name) ?? "",
  );
  let path = origin;
  try {
    if (target) path = (await api("POST /page/follow", { store, origin, link: target })).path ?? "";
  } catch (error) {
    if (hasCode(error, "not-found")) return deadEnd(store, target);
    throw error;
  }
  if (!visit.signal.aborted) amend(link("read", { store, path, heading }));
  return readView({ ...visit, given: new URLSearchParams({ store, path, heading }) });
}
