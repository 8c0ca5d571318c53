// The user's name, what friends were asked, and signing out.
import { ownName } from "../friends/name.js";
import { api } from "../lib/api.js";
import { action, button, heading, named } from "../lib/controls.js";
import { beSure } from "../lib/dialogs.js";
import { h } from "../lib/dom.js";
import { age, facts, inWords } from "../lib/format.js";
import { live } from "../lib/live.js";
import { tell } from "../lib/notices.js";
import { reload } from "../lib/place.js";
import { signOut } from "../lib/session.js";
import { plain } from "../lib/words.js";

const KEYS = [
  ["/", "Search"],
  ["↓ ↑", "Move among hits"],
  ["Shift+Enter", "Ask friends"],
  ["Ctrl+S", "Save a note"],
  ["Esc", "Close a menu or dialog"],
];

/** @param {Kith.Asked[]} queries */
function sentList(queries) {
  const item = (/** @type {Kith.Asked} */ { at, stores, query, path, filters }) => {
    const narrowed = Object.entries(filters).map(([name, value]) => `${name}: ${[value].flat(2).join(", ")}`);
    return h(
      "li",
      {},
      named(facts(query && `“${query}”`, path, ...narrowed) || "A listing"),
      h("p.faint", {}, `to ${inWords(stores)}, ${age(at)}`),
    );
  };
  return queries.length
    ? h("ul.sent", {}, queries.map(item))
    : h("p.faint", {}, "Nothing. What you type stays on this computer until you ask friends.");
}

/** @param {Kith.LoginService | null} service none where this system has no way that kith knows */
function startingAtLogin(service) {
  const install = async () =>
    tell("kith will start whenever you log in. ", (await api("POST /service")).notices.map(plain).join(" "));
  const remove = () =>
    beSure(
      "Stop starting kith at login?",
      "If it was started that way, it stops now, and this page with it.",
      "Stop",
      () => api("DELETE /service"),
    );
  return (
    service && [
      h("h2.label", {}, "This computer"),
      h(
        "section.card.row",
        {},
        h(
          "p.grow",
          {},
          service.installed
            ? "kith starts when you log in."
            : "kith does not start by itself, so this page and your friends need it to be started.",
        ),
        service.installed ? button("Turn off…", remove) : button("Start at login", install),
      ),
    ]
  );
}

/** @param {import("../lib/place.js").Visit} visit */
export async function settingsView({ signal }) {
  const service = await live(h("div"), signal, () => api("GET /service").catch(() => null), startingAtLogin);
  const [name, { id, version, home }, { queries }] = await Promise.all([
    ownName(),
    api("GET /status"),
    api("GET /log", { limit: 20 }),
  ]);
  const onsubmit = action(() => name.save().then(() => tell("Saved your name.")));
  const leave = () =>
    beSure(
      "Sign this browser out?",
      "Drafts that you have not saved are forgotten. To sign in again, you need a new link from kith.",
      "Sign out",
      () => signOut().then(reload),
    );
  const element = h(
    "div",
    {},
    heading("Settings", button("Sign out…", leave)),
    h("h2.label", {}, "You"),
    h(
      "section.card",
      {},
      h("form.inline", { onsubmit }, name.element, h("button", {}, "Save")),
      h("p.key", {}, `Your key: ${id}`),
    ),
    service,
    h("h2.label", {}, "What you have asked of friends"),
    h("section.card", {}, sentList(queries)),
    h("h2.label", {}, "Keys"),
    h(
      "dl.card",
      {},
      KEYS.map(([key, use]) => [h("dt", {}, h("kbd", {}, key)), h("dd", {}, use)]),
    ),
    h("p.foot.faint", {}, `kith ${version}, with its data in ${home}`),
  );
  return { title: "Settings", element };
}
