// Keepers: computers that stay on, and answer for a store while its owner's is off. Both sides are told what that shows.
import { api } from "../lib/api.js";
import { button, checkbox, choice, copy, field, named, option, quiet, textInput } from "../lib/controls.js";
import { Dialog, beSure } from "../lib/dialogs.js";
import { h } from "../lib/dom.js";
import { age, count, facts, size } from "../lib/format.js";
import { tell, warn } from "../lib/notices.js";
import { plain } from "../lib/words.js";
import { follow, resultOf } from "../shell/activity.js";

const LIMITS = ["500MB", "1GB", "4GB", "20GB", "100GB"];

const said = (/** @type {string[]} */ notices) => notices.map((notice) => h("p", {}, plain(notice)));

/** @param {Kith.LeaseInfo[]} leases */
async function addKeeper(leases) {
  const own = (await api("GET /stores")).stores.filter((each) => each.kind === "local"),
    boxes = own.map(() => checkbox());
  const known = [...new Set(leases.map((each) => each.keeper.name))];
  const ticket = h("textarea.ticket", {
    rows: 4,
    required: true,
    autofocus: true,
    placeholder: "kith:…",
    spellcheck: "false",
  });
  const pasting = field(
    "The keeper’s ticket",
    ticket,
    "On the computer that stays on, choose “Keep a friend’s stores” to make one.",
  );
  const keeper = h(
    "select",
    {},
    option("", "A new keeper"),
    known.map((name) => option(name)),
  );
  keeper.addEventListener("change", () => (pasting.hidden = ticket.disabled = keeper.value !== ""));
  const fields = [
    known.length > 0 && field("Keeper", keeper),
    pasting,
    h(
      "fieldset.stack",
      {},
      h("legend", {}, "Stores for it to keep"),
      own.map((each, at) => choice(each.name, boxes[at])),
    ),
  ];
  const dialog = new Dialog(),
    choose = () => void dialog.step("Set up a keeper", fields, { label: "Review", submit: review });
  async function review() {
    const asked = {
      ticket: keeper.value || ticket.value,
      stores: own.filter((_, at) => boxes[at].checked).map((each) => each.name),
    };
    const { notices } = /** @type {Kith.KeeperAdded} */ (
      await resultOf(await api("POST /keepers", { ...asked, dry_run: true }))
    );
    dialog.step("Before you send them", said(notices), {
      label: "Send to the keeper",
      back: choose,
      submit: async () => follow(await api("POST /keepers", asked)),
    });
  }
  choose();
}

function inviteOrigin() {
  const name = textInput({ required: true, autofocus: true }),
    limit = h(
      "select",
      {},
      LIMITS.map((each) => option(each, each.replace(/\D+/, " $&"), each === "4GB")),
    );
  const dialog = new Dialog();
  async function submit() {
    const { ticket, to, notices } = await api("POST /keepers/invite", { name: name.value.trim(), limit: limit.value });
    dialog.step("Send this ticket", [
      h("p", {}, `${to} pastes it under “Set up a keeper”. It works once, and is not shown again.`),
      said(notices),
      field(`Keeper’s ticket for ${to}`, h("textarea.ticket", { readonly: true, rows: 4 }, ticket)),
      h(
        "p",
        {},
        button("Copy", () => copy(ticket, "the ticket"), { class: "primary", autofocus: true }),
      ),
    ]);
  }
  dialog.step(
    "Keep a friend’s stores",
    [
      h(
        "p",
        {},
        "This computer will hold a copy of them and answer their readers, so it should stay on. You will see who reads them, and what they ask.",
      ),
      h("div.fields", {}, field("Whose", name), field("At most", limit)),
    ],
    { label: "Create ticket", submit },
  );
}

/** @param {string} peer @param {string | null} store @param {string} title @param {string} message */
function stopButton(peer, store, title, message) {
  const stop = () =>
    beSure(`${title}?`, message, "Stop", async () => {
      const { pending, peer: name } = await api("DELETE /keepers/{peer}", { peer, store });
      if (pending) warn(`${name} is offline, and may go on answering until kith has told it.`);
      else tell("Stopped.");
    });
  return button("Stop…", stop, { class: "quiet danger", "aria-label": title });
}

/** @param {string} title @param {string} detail @param {import("../lib/dom.js").Child} control @param {string} [problem] */
const row = (title, detail, control, problem) =>
  h(
    "li.row",
    { "data-key": title },
    h(
      "div.grow",
      {},
      h("p.name", {}, named(title)),
      h("p.faint", {}, detail),
      problem && h("p.problem", {}, plain(problem)),
    ),
    control,
  );

/** @param {Kith.LeaseInfo} lease */
function leaseRow({ store, keeper, bytes, limit, heard_at, behind, pending, problem }) {
  const detail = facts(
    `${size(bytes)} of ${size(limit)}`,
    heard_at && `last reached ${age(heard_at)}`,
    behind ? "not up to date" : "up to date",
  );
  const stop = stopButton(
    keeper.id,
    store,
    `Stop ${keeper.name} keeping ${store}`,
    "Its copy is deleted. Friends can then search the store only while this computer is on.",
  );
  return row(
    `${keeper.name} keeps ${store}`,
    detail,
    stop,
    pending ? "It has not heard yet that someone has lost access." : problem,
  );
}

/** @param {Kith.KeptInfo} kept */
function keptRow({ store, origin, documents, readers, bytes, limit, heard_at }) {
  const detail = facts(
    documents !== null && count(documents, "document"),
    count(readers, "reader"),
    `${size(bytes)} of ${size(limit)}`,
    `last heard ${age(heard_at)}`,
  );
  return row(
    `You keep ${store}`,
    detail,
    stopButton(origin.id, store, `Stop keeping ${store}`, "The copy here is deleted."),
  );
}

/** @param {Kith.InvitedOrigin} invited */
const invitedRow = ({ name, limit, lapses_at }) =>
  row(
    `You offered ${name} ${size(limit)}`,
    lapses_at ? "The ticket has not been used yet" : "Nothing is kept yet",
    stopButton(name, null, `Stop offering ${name} room`, "They will need a new ticket."),
  );

/** @param {Kith.FriendsKeeper} friends */
const friendsRow = ({ store, keeper, refused }) =>
  row(
    `${keeper.name} keeps ${store}`,
    refused
      ? "It is never asked, so it sees none of your searches"
      : "It sees your searches there while the owner is offline",
    quiet(refused ? "Allow" : "Never ask it", () =>
      api("PATCH /keepers/{peer}", { peer: keeper.id, refused: !refused }),
    ),
  );

/** @param {Kith.KeeperList} list */
export function keepersSection({ keepers, kept, invited, friends }) {
  const rows = [...keepers.map(leaseRow), ...kept.map(keptRow), ...invited.map(invitedRow), ...friends.map(friendsRow)];
  return [
    h("h2.label", {}, "Keepers"),
    h(
      "section.card.keepers",
      { "aria-label": "Keepers" },
      rows.length
        ? h("ul", {}, rows)
        : h(
            "p.faint",
            {},
            "Friends can search your stores only while this computer is on. A keeper is a computer that stays on, and answers for them meanwhile.",
          ),
      h(
        "div.row",
        {},
        button("Set up a keeper…", () => addKeeper(keepers)),
        button("Keep a friend’s stores…", inviteOrigin),
      ),
    ),
  ];
}
