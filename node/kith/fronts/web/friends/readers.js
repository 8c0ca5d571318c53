// Who can read a store, and through whom.
import { api } from "../lib/api.js";
import { button, named } from "../lib/controls.js";
import { beSure } from "../lib/dialogs.js";
import { h } from "../lib/dom.js";
import { date, facts, inWords, times } from "../lib/format.js";
import { tell, warn } from "../lib/notices.js";
import { ticketActions } from "./tickets.js";

/** The user's own place in the tree of a friend's store. @param {Kith.Reader[]} readers @returns {Kith.Reader | undefined} */
export const ownBranch = (readers) =>
  readers.map((each) => (each.name === "you" ? each : ownBranch(each.readers))).find(Boolean);

/** Everyone in a tree. @param {Kith.Reader[]} readers @returns {string[]} */
const namesIn = (readers) => [...new Set(readers.flatMap((each) => [each.name, ...namesIn(each.readers)]))];

/** @param {string} store @param {Kith.Reader} reader */
function revoke(store, { name, readers }) {
  const others = readers.length ? ` So will ${inWords(namesIn(readers))}, who had it through them.` : "";
  beSure(
    `End ${name}’s access to ${store}?`,
    `${name} will no longer be able to search or read it.${others}`,
    "End access",
    async () => {
      const { cut_off: names, pending } = await api("POST /revoke", { store, peer: name });
      if (pending)
        warn(
          `${name} may still be able to read ${store}, since a computer that serves it is offline. kith tells it as soon as it is back.`,
        );
      else tell(`${inWords(names.length ? names : [name])} can no longer read ${store}.`);
    },
  );
}

/** @param {string} store @param {Kith.Reader[]} readers @param {boolean} revocable @returns {import("../lib/dom.js").Child} */
function tree(store, readers, revocable) {
  const item = (/** @type {Kith.Reader} */ reader) => {
    const { name, state, mirror, originals, depth, expires_at: expires, ticket } = reader;
    const rights = facts(
      mirror && "may keep a copy",
      originals && "may fetch the files",
      depth > 0 && `may pass it on ${times(depth)}`,
      expires && `until ${date(expires)}`,
    );
    return h(
      "li",
      {},
      h(
        "div.row",
        {},
        h("span.name", {}, named(name)),
        state !== "granted" &&
          h("span.badge.warm", {}, state === "invited" ? "Ticket not used yet" : "Access has ended"),
        h("span.faint.grow", {}, rights),
        revocable &&
          (state === "invited" && ticket
            ? ticketActions(ticket, name, store)
            : button("End access…", () => revoke(store, reader), {
                class: "quiet danger",
                "aria-label": `End access of ${name} to ${store}`,
              })),
      ),
      tree(store, reader.readers, revocable || name === "you"),
    );
  };
  return readers.length > 0 && h("ul.tree", {}, readers.map(item));
}

/** @param {Kith.StoreGrants} grants */
export const readersCard = ({ store, origin, readers, part_of }) =>
  h(
    "section.card",
    { "data-key": store, "aria-label": store },
    h("h3", {}, named(store), part_of && h("span.faint", {}, ` · only ${part_of}`)),
    tree(store, readers, origin === "you"),
  );
