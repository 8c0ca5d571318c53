// One friend: their row, and their settings. Nothing is changed until Save is pressed.
import { api } from "../lib/api.js";
import { button, checkbox, choice, danger, field, menu, named, option, textInput } from "../lib/controls.js";
import { Dialog, beSure } from "../lib/dialogs.js";
import { h } from "../lib/dom.js";
import { age, facts, inWords } from "../lib/format.js";
import { tell } from "../lib/notices.js";

const WEIGHTS = new Map([
  [0.25, "Much lower"],
  [0.5, "Lower"],
  [1, "Like my own"],
  [1.5, "Higher"],
  [2, "Much higher"],
]);

/** @param {Kith.PeerInfo} peer */
function edit(peer) {
  const name = textInput({ value: peer.name, required: true, autofocus: true }),
    muted = checkbox(peer.muted);
  const weights = [...new Set([...WEIGHTS.keys(), peer.trust])].sort((a, b) => a - b);
  const trust = h(
    "select",
    {},
    weights.map((weight) => option(weight, WEIGHTS.get(weight) ?? `${weight} times my own`, weight === peer.trust)),
  );
  const submit = async () => {
    const saved = await api("PATCH /peers/{peer}", {
      peer: peer.id,
      name: name.value.trim(),
      trust: Number(trust.value),
      muted: muted.checked,
    });
    tell(`Saved ${saved.name}.`);
  };
  new Dialog().step(
    `About ${peer.name}`,
    [
      field("Your name for them", name),
      field("Rank their hits", trust),
      choice("Mute", muted, "Leave their stores out of your searches. They are not told."),
      h("p.key", {}, "Their key: ", peer.id),
    ],
    { label: "Save", submit },
  );
}

/** @param {Kith.PeerInfo} peer */
function block({ id, name }) {
  beSure(
    `Block ${name}?`,
    "They lose access to all that you share, with whoever they passed it on to, and their stores are hidden from you.",
    "Block",
    () => api("PATCH /peers/{peer}", { peer: id, blocked: true }),
  );
}

/** @param {Kith.PeerInfo} peer */
function remove({ id, name, reads, shares }) {
  const losses = [
    reads.length > 0 && `They lose access to ${inWords(reads)}.`,
    shares.length > 0 && `You leave ${inWords(shares)}.`,
  ];
  beSure(`Remove ${name}?`, losses.filter(Boolean).join(" ") || "kith forgets who they are.", "Remove", async () => {
    const { pending } = await api("DELETE /peers/{peer}", { peer: id });
    tell(pending ? `${name} is offline, and stays listed until they have been told.` : `Removed ${name}.`);
  });
}

/** @param {Kith.PeerInfo} peer @param {boolean} chosen */
export function peerRow(peer, chosen) {
  const { id, name, shares, reads, trust, blocked } = peer;
  const presence = peer.reachable ? "Online" : peer.last_seen && `Last seen ${age(peer.last_seen)}`;
  const ties = facts(
    presence,
    shares.length > 0 && `shares ${inWords(shares.map((each) => each.slice(name.length + 1)))}`,
    reads.length > 0 && `reads ${inWords(reads)}`,
  );
  const badges = [
    blocked && "Blocked",
    peer.pending && "Not told yet",
    (peer.muted || !trust) && "Muted",
    trust && trust !== 1 && (trust > 1 ? "Ranked higher" : "Ranked lower"),
  ];
  return h(
    "li.row",
    { "data-key": id, class: chosen && "chosen" },
    h("span.avatar", { class: peer.reachable && "online", "aria-hidden": "true" }, [...name][0]?.toUpperCase()),
    h(
      "div.grow",
      {},
      h(
        "p.row",
        {},
        h("span.name", {}, named(name)),
        badges.map((badge) => badge && h("span.badge", {}, badge)),
      ),
      h("p.faint", {}, ties),
    ),
    menu(
      `More for ${name}`,
      button("Rename, rank or mute…", () => edit(peer)),
      blocked
        ? button("Unblock", () => api("PATCH /peers/{peer}", { peer: id, blocked: false }))
        : danger("Block…", () => block(peer)),
      danger("Remove…", () => remove(peer)),
    ),
  );
}
