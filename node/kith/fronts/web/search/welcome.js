// The search screen of a home that has nothing to search yet.
import { join } from "../friends/joining.js";
import { button } from "../lib/controls.js";
import { h } from "../lib/dom.js";
import { icon } from "../lib/icons.js";
import { go } from "../lib/place.js";
import { addSource } from "../stores/adding.js";

/** @param {import("../lib/icons.js").IconName} name @param {string} title @param {string} text @param {() => unknown} work */
const way = (name, title, text, work) =>
  button([icon(name), h("strong", {}, title), h("span.faint", {}, text)], work, { class: "way" });

/** @param {Kith.Joining[]} joining */
export function welcome(joining) {
  return h(
    "section.welcome",
    {},
    h("h1", {}, "Search your files, and your friends’"),
    h("p", {}, "Everything stays on this computer until you choose to share it."),
    joining.map(({ store, origin }) => h("p.notice", {}, `You will join ${store} as soon as ${origin} is online.`)),
    h(
      "div.ways",
      {},
      way("folder", "Add a folder", "Notes, PDFs, mail and more. kith reads them and never changes them.", () =>
        addSource(),
      ),
      way("ticket", "Join a friend’s store", "Paste the ticket that they sent you.", join),
      way("write", "Write a note", "It is kept here, with every version.", () => go("#/edit")),
    ),
  );
}
