// The friends screen: who they are, and who can read what.
import { api } from "../lib/api.js";
import { button, heading } from "../lib/controls.js";
import { first, h } from "../lib/dom.js";
import { icon } from "../lib/icons.js";
import { changed, live } from "../lib/live.js";
import { graph } from "./graph.js";
import { join, waitingJoin } from "./joining.js";
import { keepersSection } from "./keepers.js";
import { peerRow } from "./peer.js";
import { readersCard } from "./readers.js";
import { share } from "./sharing.js";

async function load() {
  const [grants, { peers }, keepers] = await Promise.all([api("GET /grants"), api("GET /peers"), api("GET /keepers")]);
  return { grants, peers, keepers };
}

/** @param {Awaited<ReturnType<typeof load>>} state @param {URLSearchParams} given */
function draw({ grants: { stores, joining }, peers, keepers }, given) {
  return [
    stores.length + joining.length + peers.length === 0 &&
      h(
        "p.vacant",
        {},
        "You share nothing yet, and nobody shares with you. Share a store to get a ticket for a friend, or join with a ticket of theirs.",
      ),
    joining.map(waitingJoin),
    stores.length > 0 &&
      h("figure.card.graph", { tabindex: 0, "aria-label": "Who shares with whom" }, graph(stores, given.get("store"))),
    peers.length > 0 && [
      h("h2.label", {}, "People"),
      h(
        "ul.card.peers",
        {},
        peers.map((peer) => peerRow(peer, peer.name === given.get("peer"))),
      ),
    ],
    stores.length > 0 && [h("h2.label", {}, "Who can read what"), stores.map(readersCard)],
    keepersSection(keepers),
  ];
}

/** @param {import("../lib/place.js").Visit} visit */
export async function friendsView({ given, memory, signal }) {
  // These dial friends, to see who is online and what has become of tickets, so the screen does not wait for them.
  Promise.allSettled([api("GET /peers", { check: true }), api("GET /grants", { check: true })]).then(changed);
  const actions = [
    button([icon("ticket"), "Join"], join),
    button([icon("plus"), "Share a store"], () => share(), { class: "primary" }),
  ];
  const element = h(
    "div",
    {},
    heading("Friends", actions),
    await live(h("div"), signal, load, (state) => draw(state, given)),
  );
  return {
    title: "Friends",
    element,
    shown: () => void (memory.scroll ?? first(element, ".chosen")?.scrollIntoView({ block: "nearest" })),
  };
}
