import { api } from "./api.js";
import { action, copyButton, count, field, h, option, show, toast } from "./dom.js";
import { graph } from "./graph.js";

const card = (title, ...content) => h("section.card", {}, h("h2", {}, title), content);

function readerList(store, readers, revocable, redraw) {
  const item = (reader) => {
    const revoke = async () => {
      if (!confirm(`End ${reader.name}'s access to ${store}, and that of everyone they introduced?`)) return;
      const { cut_off: names, pending } = await api("POST", "/revoke", { store, peer: reader.name });
      toast(pending ? "Its origin is offline, and will be told when it is back." : `Revoked. Cut off: ${names.join(", ") || "nobody else"}.`);
      await redraw();
    };
    const rights = [{ invited: "invited", ended: "access has ended" }[reader.state], reader.mirror && "may mirror",
      reader.depth > 0 && `may pass it on ${count(reader.depth, "time")}`, reader.expires_at && `until ${reader.expires_at.slice(0, 10)}`];
    return h("li", {},
      h("div.row", {}, h("bdi.name", {}, reader.name), h("span.faint.grow", {}, rights.filter(Boolean).join(" · ")),
        revocable && h("button.quiet.danger", { onclick: action(revoke), "aria-label": `Revoke ${reader.name} from ${store}` }, "Revoke")),
      readerList(store, reader.readers, revocable || reader.name === "you", redraw));
  };
  return readers.length > 0 && h("ul.tree", {}, readers.map(item));
}

function peerRow(peer, chosen) {
  const change = (what) => action(async (event) => {
    await api("PATCH", `/peers/${peer.id}`, what(event.target));
    toast("Saved.");
  });
  const trust = { type: "number", min: 0, max: 10, step: "any", value: peer.trust, "aria-label": `Trust in ${peer.name}` };
  return h(`li.row${chosen ? ".chosen" : ""}`, {},
    h("div.grow", {}, h("bdi.name", {}, peer.name), peer.blocked && h("span.faint", {}, " blocked"), h("p.key", {}, peer.id)),
    h("label.inline", {}, "Trust", h("input", { ...trust, onchange: change((input) => ({ trust: input.valueAsNumber })) })),
    h("label.inline", {}, h("input", { type: "checkbox", checked: peer.muted, onchange: change((input) => ({ muted: input.checked })) }), "Mute"));
}

function exposure({ to, exposes: [store], depth, mirror, expires_at: expires, notices }) {
  const holds = store.documents === null ? "" : ` It holds ${count(store.documents, "document")} now, ${count(store.notes, "note")} among them.`;
  return [
    h("p", {}, h("strong", {}, to), " will be able to search and read everything in ", h("strong", {}, store.store), ", now and later.", holds),
    store.sources.length > 0 && h("p", {}, `Its sources: ${store.sources.join(", ")}`),
    h("p", {}, expires ? `Access ends on ${expires.slice(0, 10)}.` : "Access lasts until you revoke it.",
      mirror && " They may keep a copy, which you cannot take back.", depth > 0 && ` It may be passed on ${count(depth, "time")}.`),
    notices.map((notice) => h("p.faint", {}, notice)),
  ];
}

function shareForm(stores, redraw) {
  const output = h("div");
  const review = async () => {
    const values = Object.fromEntries(new FormData(form));
    const asked = { stores: [values.store], to: values.to, depth: Number(values.depth), expires: values.expires || null, mirror: "mirror" in values };
    const create = async () => {
      const { ticket } = await api("POST", "/share", asked);
      show(output, h("div.review", {}, h("p", {}, `Send this to ${asked.to}, privately. It works once, within 7 days.`),
        h("textarea", { readonly: true, rows: 4, "aria-label": "The new ticket" }, ticket), copyButton("Copy ticket", ticket)));
      await redraw();
    };
    const preview = await api("POST", "/share", { ...asked, dry_run: true });
    show(output, h("div.review", {}, exposure(preview), h("button.primary", { onclick: action(create) }, "Create ticket")));
    output.scrollIntoView({ block: "center" });
  };
  const form = h("form.fields", { onsubmit: action(review), oninput: () => show(output) },
    field("Store", h("select", { name: "store", required: true }, stores.map((each) => option(each.name)))),
    field("With", h("input", { name: "to", required: true, placeholder: "their name", autocomplete: "off" })),
    field("Passing on", h("select", { name: "depth" }, option(0, "Not allowed"), [1, 2, 3].map((depth) => option(depth, count(depth, "time"))))),
    field("For", h("select", { name: "expires" }, option("", "Until revoked"), option("7d", "A week"), option("30d", "A month"), option("1y", "A year"))),
    h("label.inline", {}, h("input", { type: "checkbox", name: "mirror" }), "May keep a mirror"),
    h("button", {}, "Review"));
  return card("Share a store", stores.length ? [form, output] : h("p.faint", {}, "Add a folder first, under Stores."));
}

function joinForm(redraw) {
  const ticket = h("textarea", { rows: 4, required: true, placeholder: "kith:…", spellcheck: "false", "aria-label": "A friend's ticket" });
  const join = async () => {
    const { stores } = await api("POST", "/join", { ticket: ticket.value });
    toast(stores.map((each) => `${each.store}: ${each.state}${each.detail && ` (${each.detail})`}.`).join(" "));
    ticket.value = "";
    await redraw();
  };
  return card("Join a friend's store", h("form", { onsubmit: action(join) }, ticket, h("button", {}, "Join")));
}

export async function networkView(given) {
  const picture = h("div"), lists = h("div.pair");
  async function redraw() {
    const [{ stores }, { peers }] = await Promise.all([api("GET", "/grants"), api("GET", "/peers")]);
    const tree = (each) => [h("h3", {}, h("bdi", {}, each.store)), readerList(each.store, each.readers, each.origin === "you", redraw)];
    show(picture, stores.length ? h("figure.card", {}, graph(stores, given.get("store"))) : h("p.hint", {}, "You share nothing yet, and nobody shares with you. Make a ticket, or paste a friend's."));
    show(lists, stores.length > 0 && card("Who can read what", stores.map(tree)),
      peers.length > 0 && card("Peers", h("ul.peers", {}, peers.map((peer) => peerRow(peer, peer.name === given.get("peer"))))));
  }
  const [me, { stores }] = await Promise.all([api("GET", "/id"), api("GET", "/stores"), redraw()]);
  return h("div.wide", {}, h("h1", {}, "Network"), h("p.key", {}, `You are ${me.name} · ${me.id}`), picture, lists,
    h("div.pair", {}, shareForm(stores, redraw), joinForm(redraw)));
}
