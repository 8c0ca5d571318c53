import { h, redraw, region } from "../lib/dom.js";
import { icon } from "../lib/icons.js";

/** @type {[string, string, import("../lib/icons.js").IconName][]} */
const TABS = [
  ["search", "Search", "search"],
  ["browse", "Browse", "folder"],
  ["new", "What’s new", "news"],
  ["stores", "Stores", "store"],
  ["friends", "Friends", "friends"],
];

/** @param {string} current @param {boolean} signedIn */
export function drawHeader(current, signedIn) {
  const here = (/** @type {string} */ view) => ({ href: `#/${view}`, "aria-current": view === current && "page" });
  redraw(
    region("#top"),
    h("a.brand", { href: "#/search" }, h("img", { src: "icon.svg", alt: "", width: 22, height: 22 }), "kith"),
    signedIn && [
      h(
        "nav",
        { "aria-label": "Screens" },
        TABS.map(([view, label, name]) => h("a", here(view), icon(name), label)),
      ),
      h(
        "div.tools",
        {},
        h("a", { href: "#/edit" }, icon("write"), "New note"),
        h("a", { ...here("settings"), "aria-label": "Settings", title: "Settings" }, icon("settings")),
      ),
    ],
  );
}
