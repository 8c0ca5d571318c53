import { h } from "./dom.js";
import { age } from "./format.js";
import { link } from "./place.js";

/** @param {Kith.Provenance} from */
function served(from) {
  if (from.keeper)
    return `from its keeper ${from.keeper.name}${from.synced_at ? `, as of ${age(from.synced_at)}` : ""}`;
  return from.synced_at ? `your copy, updated ${age(from.synced_at)}` : "live";
}

/**
 * The chain from a friend's store, through each introducer, to the reader. One's own documents need none.
 * @param {Kith.Provenance | null} from @param {string} store
 */
export function provenance(from, store) {
  if (!from || from.served === "local") return null;
  const person = (/** @type {Kith.Person} */ { name, id }) =>
    h("a.person", { href: link("friends", { peer: name, store }), title: id }, name);
  return h(
    "p.provenance",
    {},
    [from.origin, ...from.via].map((each) => [person(each), h("span.arrow", {}, "→")]),
    h("span.person.you", {}, "you"),
    from.verified &&
      h("span.verified", { title: `Signed by ${from.origin.name}, and checked on this computer` }, "✓ verified"),
    h("span.faint", {}, served(from)),
  );
}
