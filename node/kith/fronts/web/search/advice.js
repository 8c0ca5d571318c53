// What is said around the hits: who answered, and why there may be none.
import { api } from "../lib/api.js";
import { named, quiet } from "../lib/controls.js";
import { h } from "../lib/dom.js";
import { inWords } from "../lib/format.js";
import { SILENCES, plain } from "../lib/words.js";

/** @typedef {Pick<Kith.PeerInfo, "id" | "name" | "muted" | "blocked" | "trust">} Peer */

/**
 * @typedef {object} Circumstances
 * @property {Peer[]} peers
 * @property {Pick<Kith.StoreInfo, "name" | "documents">[]} stores
 * @property {boolean} asked whether the query was sent to friends
 * @property {boolean} filtered
 * @property {boolean} worded whether there is a query at all
 * @property {() => unknown} askFriends
 * @property {() => unknown} clearFilters
 * @property {() => unknown} again
 */

const isFriends = (/** @type {Kith.StoreReport} */ report) => report.store.includes("/");

/** The peer whose store this is, if its hits are hidden. @param {Kith.StoreReport} report @param {Peer[]} peers */
const silenced = ({ store }, peers) =>
  peers.find((peer) => store.startsWith(`${peer.name}/`) && (peer.muted || peer.blocked || !peer.trust));

/** @param {Kith.StoreReport} report @param {Circumstances} circumstances */
function standing(report, { peers, asked }) {
  const peer = silenced(report, peers);
  if (peer) return peer.blocked ? "is blocked" : "is muted";
  if (report.state === "ok") return asked ? "answered" : "from your copy";
  return report.state === "not-asked" ? "not asked yet" : (SILENCES[report.state] ?? report.state);
}

/** A line for each of friends' stores. @param {Kith.SearchResult} result @param {Circumstances} circumstances */
export function states(result, circumstances) {
  const item = (/** @type {Kith.StoreReport} */ each) =>
    h("li", { class: each.state }, named(each.store), ` ${standing(each, circumstances)}`);
  const friends = result.stores.filter(isFriends);
  return friends.length > 0 && h("ul.states", { "aria-label": "Friends’ stores" }, friends.map(item));
}

/** @param {Kith.SearchResult} result @param {(typed: string[]) => unknown} insist */
export function corrections({ corrected }, insist) {
  const typed = Object.keys(corrected);
  return (
    typed.length > 0 &&
    h(
      "p.corrected",
      {},
      "Showing hits for ",
      h("strong", {}, Object.values(corrected).join(" ")),
      ". ",
      quiet(`Search for “${typed.join(" ")}” instead`, () => insist(typed)),
    )
  );
}

/** What the user should know of their own stores, and of the hits as a whole. @param {Kith.SearchResult} result */
export function cautions(result) {
  const own = result.stores
    .filter((each) => each.detail && !isFriends(each))
    .map((each) => plain(`${each.store}: ${each.detail}`));
  const weak =
    result.weak && result.citations.length > 0 ? ["Nothing matches well. These are only the nearest passages."] : [];
  // That a friend gave no answer is said beside the store's name already.
  const notices = result.notices.filter(
    (text) => !result.stores.some((each) => each.state in SILENCES && text.startsWith(`${each.store}:`)),
  );
  return [...new Set([...own, ...notices.map(plain), ...weak])].map((text) => h("p.notice", {}, text));
}

/** Every reason that there may be for no hits, each with its remedy. @param {Kith.SearchResult} result @param {Circumstances} circumstances */
export function whyNone(result, circumstances) {
  const { peers, stores, filtered, worded, askFriends, clearFilters, again } = circumstances;
  const friends = result.stores.filter(isFriends),
    heard = friends.filter((each) => !silenced(each, peers));
  const unasked = heard.filter((each) => each.state === "not-asked").map((each) => each.store);
  const silent = heard.filter((each) => each.state in SILENCES);
  const hidden = [...new Set(friends.flatMap((each) => silenced(each, peers) ?? []))];
  const unmute = (/** @type {Peer} */ peer) =>
    api("PATCH /peers/{peer}", { peer: peer.id, muted: false, trust: peer.trust || 1 }).then(again);
  const searched = result.stores.filter((each) => each.state === "ok").map((each) => each.store);
  const isEmpty = searched.length > 0 && stores.every((each) => !searched.includes(each.name) || each.documents === 0);
  const reasons = [
    unasked.length > 0 && [
      `${inWords(unasked)} ${unasked.length > 1 ? "have" : "has"} not been asked. `,
      quiet("Ask now", askFriends),
    ],
    ...silent.map((each) => [
      `${each.store} ${SILENCES[each.state]}, so it was not searched. `,
      each.state !== "refused" && quiet("Ask again", askFriends),
    ]),
    ...hidden.map((peer) =>
      peer.blocked
        ? [`You have blocked ${peer.name}.`]
        : [`You have muted ${peer.name}. `, quiet(`Unmute ${peer.name}`, () => unmute(peer))],
    ),
    filtered && ["Filters are on. ", quiet("Search without them", clearFilters)],
    isEmpty && ["There are no documents here yet. ", h("a", { href: "#/stores" }, "See Stores")],
  ].filter(Boolean);
  if (searched.length && worded && !isEmpty)
    reasons.push([reasons.length ? "What was searched does not have those words." : "Try other words, or fewer."]);
  return h(
    "section.none",
    {},
    h("h2", {}, "No hits"),
    h(
      "ul",
      {},
      reasons.map((reason) => h("li", {}, reason)),
    ),
  );
}
