// Joins a friend's store with their ticket.
import { api } from "../lib/api.js";
import { field, named, quiet } from "../lib/controls.js";
import { Dialog, beSure } from "../lib/dialogs.js";
import { h } from "../lib/dom.js";
import { date } from "../lib/format.js";
import { link } from "../lib/place.js";
import { plain } from "../lib/words.js";
import { ownName } from "./name.js";

/** @param {Kith.JoinedStore} joined */
function outcome({ store, state, origin }) {
  if (state === "joined")
    return h(
      "p",
      {},
      "You can now search ",
      h("strong", {}, named(store)),
      ". ",
      h("a", { href: link("browse", { store }) }, "Browse it"),
    );
  if (state === "pending")
    return h(
      "p",
      {},
      `${origin.name} is offline. kith keeps trying, and joins `,
      h("strong", {}, named(store)),
      " as soon as they are back.",
    );
  return h("p", {}, `The ticket for ${store} has been used, taken back or has run out. Ask for a new one.`);
}

export async function join() {
  const ticket = h("textarea.ticket", {
    rows: 5,
    required: true,
    autofocus: true,
    placeholder: "kith:…",
    spellcheck: "false",
  });
  const name = await ownName(),
    dialog = new Dialog();
  const submit = async () => {
    await name.save();
    const { stores, notices } = await api("POST /join", { ticket: ticket.value });
    dialog.step(stores.some((each) => each.state === "joined") ? "Joined" : "Waiting for your friend", [
      stores.map(outcome),
      notices.map((notice) => h("p.notice", {}, plain(notice), " You can refuse a keeper under Friends.")),
    ]);
  };
  dialog.step("Join a friend’s store", [field("Their ticket", ticket), name.element], { label: "Join", submit });
}

/** @param {Kith.Joining} joining */
export function waitingJoin({ store, origin, lapses_at }) {
  const giveUp = () =>
    beSure(
      `Stop waiting for ${store}?`,
      "You can paste the ticket again for as long as it lasts.",
      "Stop waiting",
      () => api("POST /leave", { store }),
    );
  return h(
    "section.card",
    { "data-key": store, "aria-label": store },
    h("div.row", {}, h("h3", {}, named(store)), h("span.badge.warm", {}, "Waiting to join")),
    h(
      "p.faint",
      {},
      `${origin} is offline. kith keeps trying until ${date(lapses_at)}. `,
      quiet("Stop waiting…", giveUp),
    ),
  );
}
