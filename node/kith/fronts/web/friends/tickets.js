import { button, copy, field } from "../lib/controls.js";
import { h } from "../lib/dom.js";

/** @param {import("../lib/dialogs.js").Dialog} dialog @param {Record<string, string>} tickets by whom each is for */
export function showTickets(dialog, tickets) {
  const one = (/** @type {[string, string]} */ [name, ticket]) => h("div.stack", {},
    field(`Ticket for ${name}`, h("textarea.ticket", { readonly: true, rows: 4, onfocus: (event) => event.target.select() }, ticket)),
    h("p", {}, button(`Copy ${name}’s ticket`, () => copy(ticket, "the ticket"), { class: "primary", autofocus: true })));
  const entries = Object.entries(tickets);
  dialog.step(entries.length > 1 ? "Send each their ticket" : "Send this ticket", [
    h("p", {}, "Send it privately: it lets in whoever uses it first. It works once, within 7 days."), entries.map(one),
  ]);
}
