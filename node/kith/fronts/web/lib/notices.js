// Brief messages at the foot of the window. Bad news stays until it is dismissed.
import { h, region } from "./dom.js";
import { icon } from "./icons.js";

const SHOWN_MS = 7000;
const MOST_SHOWN = 3;

/** @param {string} kind @param {import("./dom.js").Children} content */
function add(kind, content) {
  const notice = h("div.toast", { class: kind }, h("p", {}, content));
  notice.append(h("button.bare", { "aria-label": "Dismiss", onclick: () => notice.remove() }, icon("close")));
  const list = region("#notices");
  for (const old of list.querySelectorAll(".good")) old.remove();
  while (list.children.length >= MOST_SHOWN) list.firstElementChild?.remove();
  list.append(notice);
  return notice;
}

/** @param {import("./dom.js").Children} content */
export function tell(...content) {
  const notice = add("good", content);
  setTimeout(() => notice.matches(":hover, :focus-within") || notice.remove(), SHOWN_MS);
}

/** @param {import("./dom.js").Children} content */
export function warn(...content) {
  add("bad", content);
}
