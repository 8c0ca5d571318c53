// Tickets that have been made and not used: showing them, and taking one back.
import { api } from "../lib/api.js";
import { button, copy, field, quiet } from "../lib/controls.js";
import { Dialog, beSure } from "../lib/dialogs.js";
import { h, show, svg } from "../lib/dom.js";
import { tell, warn } from "../lib/notices.js";

/** @param {string[]} rows of 0 and 1 @param {string} name */
function qrCode(rows, name) {
  const dark = rows.flatMap((row, y) =>
    [...row.matchAll(/1+/g)].map((run) => `M${run.index} ${y}h${run[0].length}v1h-${run[0].length}z`),
  );
  return svg(
    "svg",
    {
      class: "qr",
      viewBox: `0 0 ${rows.length} ${rows.length}`,
      role: "img",
      "aria-label": `QR code of the ticket for ${name}`,
    },
    svg("path", { d: dark.join("") }),
  );
}

/** @param {string} name @param {string} ticket */
function ticketBox(name, ticket) {
  const picture = h("div", { hidden: true }),
    copied = h("span.faint", { role: "status" });
  async function showCode() {
    const { tickets } = await api("GET /tickets");
    const shown = await Promise.all(
      tickets.filter((each) => each.to === name).map(({ id }) => api("POST /tickets/show", { ticket: id, qr: true })),
    );
    const rows = (shown.find((each) => each.ticket === ticket) ?? (shown.length === 1 ? shown[0] : null))?.qr;
    if (!rows) throw new Error("That ticket has been used or taken back.");
    show(picture, qrCode(rows, name)).hidden = false;
    picture.scrollIntoView({ block: "nearest" });
  }
  return h(
    "div.stack",
    {},
    field(
      `Ticket for ${name}`,
      h("textarea.ticket", { readonly: true, rows: 4, onfocus: (event) => event.target.select() }, ticket),
    ),
    h(
      "div.row",
      {},
      button("Copy", () => copy(ticket, "the ticket").then(() => show(copied, "Copied")), {
        class: "primary",
        autofocus: true,
        "aria-label": `Copy the ticket for ${name}`,
      }),
      button("Show as a QR code", showCode),
      copied,
    ),
    picture,
  );
}

/** @param {Dialog} dialog @param {Record<string, string>} tickets by whom each is for */
export function showTickets(dialog, tickets) {
  const entries = Object.entries(tickets);
  dialog.step(entries.length > 1 ? "Send each their ticket" : "Send this ticket", [
    h(
      "p",
      {},
      "Send it privately: it lets in whoever uses it first. It works once, within 7 days of being made. Until then you can find it again under Friends.",
    ),
    entries.map(([name, ticket]) => ticketBox(name, ticket)),
  ]);
}

/** @param {string} id @param {string} name @param {string} store */
export function ticketActions(id, name, store) {
  const again = async () =>
    showTickets(new Dialog(), { [name]: (await api("POST /tickets/show", { ticket: id })).ticket ?? "" });
  const takeBack = () =>
    beSure(
      `Take back this ticket for ${name}?`,
      `It will no longer work. Any access that ${name} has already is not touched.`,
      "Take it back",
      async () => {
        const { pending } = await api("POST /tickets/void", { ticket: id });
        if (pending)
          warn(
            "The ticket may work a little longer, since a computer that honours it is offline. kith tells it as soon as it is back.",
          );
        else tell("That ticket no longer works.");
      },
    );
  return [
    quiet("Show", again, `Show the ticket of ${name} for ${store}`),
    button("Take back…", takeBack, {
      class: "quiet danger",
      "aria-label": `Take back the ticket of ${name} for ${store}`,
    }),
  ];
}
