// Builds the elements that the daemon renders. Only what is listed here can be made, whatever it sends.
import { h } from "../lib/dom.js";
import { link } from "../lib/place.js";

/** @typedef {{ store: string, path: string }} Where */

const TAGS = new Set(
  `a blockquote br code dd div dl dt em h1 h2 h3 h4 h5 h6 hr img li ol p s span strong sup table tbody td th
  thead tr ul`.split(/\s+/),
);
const ATTRIBUTES = ["class", "start", "alt", "data-line", "data-last", "data-link"];
const WEB_ADDRESS = /^(https?:\/\/|mailto:)/i;
const INLINE_PICTURE = /^data:image\/(png|jpeg|gif|webp);base64,/;

/** @param {Kith.Element[1]} given @param {Where} where */
function destination(given, { store, path }) {
  if (WEB_ADDRESS.test(String(given.href)))
    return { href: given.href, title: given.href, target: "_blank", rel: "noopener noreferrer" };
  if (given["data-tag"]) return { href: link("search", { tag: given["data-tag"] }), class: "tag" };
  return { href: link("follow", { store, path, link: given["data-link"], heading: given["data-heading"] }) };
}

/**
 * @param {Kith.Element | string} node @param {Where} where the document, from which its links lead
 * @returns {HTMLElement | string}
 */
export function build(node, where) {
  if (typeof node === "string") return node;
  const [name, given, children] = node;
  const tag = /** @type {keyof HTMLElementTagNameMap} */ (TAGS.has(name) ? name : "span");
  /** @type {import("../lib/dom.js").Attributes} */
  const attributes = Object.fromEntries(ATTRIBUTES.map((each) => [each, given[each]]));
  if (tag === "a") Object.assign(attributes, destination(given, where));
  if (tag === "img" && INLINE_PICTURE.test(String(given.src))) attributes.src = given.src;
  if (/^(p|h\d|ul|ol|td|th|blockquote)$/.test(tag)) attributes.dir = "auto";
  const element = h(
    tag,
    attributes,
    children.map((child) => build(child, where)),
  );
  if (element.matches(".task")) {
    element.prepend(h("span.box", { role: "img", "aria-label": element.matches(".done") ? "Done" : "To do" }));
  }
  // A wide table scrolls by itself, which the keyboard must be able to do too.
  return tag === "table" ? h("div.scrolls", { tabindex: 0, role: "group", "aria-label": "Table" }, element) : element;
}
