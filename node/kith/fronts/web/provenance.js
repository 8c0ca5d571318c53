import { age, h, link } from "./dom.js";

// The chain from a store's origin, through each introducer, to the reader.
export function provenance(from, store) {
  const mark = h("span.verified", { title: `In the signed manifest ${from.manifest}` }, "✓ verified");
  if (from.served === "local") return h("p.provenance", {}, h("span.person.you", {}, "you"), from.verified && mark);
  const person = ({ name, id }) => h("a.person", { href: link("network", { peer: name, store }), title: id }, name);
  return h(
    "p.provenance",
    {},
    [from.origin, ...from.via].map((each) => [person(each), h("span.arrow", {}, "→")]),
    h("span.person.you", {}, "you"),
    from.verified && mark,
    h("span.faint", {}, from.synced_at ? `mirror, synced ${age(from.synced_at)}` : "live"),
  );
}
