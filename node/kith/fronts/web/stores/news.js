// What friends have added or changed. Looking does not mark it as seen, so Back finds the same list.
import { api } from "../lib/api.js";
import { action, button, heading, named, option, quiet, textInput } from "../lib/controls.js";
import { h, redraw } from "../lib/dom.js";
import { age, count, inWords } from "../lib/format.js";
import { amend, link } from "../lib/place.js";
import { provenance } from "../lib/provenance.js";
import { plain } from "../lib/words.js";

const MOST_LISTED = 100;
const PERIODS = { "": "Not yet seen", "7d": "Past week", "31d": "Past month" };

/** @param {Kith.NewDocument} document */
const item = ({ store, path, title, type, change, at, provenance: from }) =>
  h(
    "li.hit",
    { "data-key": `${store} ${path}` },
    h("h2", {}, h("a", { href: link("read", { store, path }), dir: "auto" }, title)),
    h("p.place", {}, h("span.kind", {}, type), named(store), " · ", named(path), ` · ${change} ${age(at)}`),
    provenance(from, store),
  );

/** @param {import("../lib/place.js").Visit} visit */
export async function newsView({ given, memory }) {
  const title = "What’s new",
    friends = (await api("GET /stores")).stores.filter((each) => each.kind !== "local");
  if (!friends.length) {
    return {
      title,
      element: h(
        "div",
        {},
        heading(title),
        h(
          "p.vacant",
          {},
          "What friends add to the stores that they share with you will be listed here. ",
          h("a", { href: "#/friends" }, "See Friends"),
        ),
      ),
    };
  }
  const live = friends.filter((each) => each.kind === "remote").map((each) => each.name),
    list = h("div");
  const about = textInput({
    type: "search",
    value: given.get("q"),
    placeholder: "Only about…",
    "aria-label": "Only about",
    title: "This is sent to nobody",
  });
  const since = h(
    "select",
    { "aria-label": "Since", onchange: action(look) },
    Object.entries(PERIODS).map(([value, label]) => option(value, label, value === given.get("since"))),
  );
  const fetchNews = (mark = false) =>
    api("POST /new", {
      query: about.value,
      since: since.value || null,
      peers: Boolean(memory.asked),
      limit: MOST_LISTED,
      mark,
    });

  async function look() {
    amend(link("new", { q: about.value.trim(), since: since.value }));
    draw(await fetchNews());
  }

  function askFriends() {
    memory.asked = friends.map((each) => each.name);
    return look();
  }

  async function markSeen() {
    await fetchNews(true);
    await look();
    since.focus();
  }

  /** @param {Kith.News} news */
  function draw({ documents, more, notices }) {
    const rest = Object.entries(more).map(([store, number]) =>
      h("p.foot", {}, h("a", { href: link("search", { store }) }, `${count(number, "more document")} in ${store}`)),
    );
    redraw(
      list,
      !memory.asked &&
        live.length > 0 &&
        h(
          "p.corrected",
          {},
          `${inWords(live)} ${live.length > 1 ? "have" : "has"} not been asked. `,
          quiet("Ask now", askFriends),
        ),
      notices.filter((each) => !each.startsWith("Without a mirror")).map((each) => h("p.notice", {}, plain(each))),
      documents.length ? h("ol.hits", {}, documents.map(item)) : h("p.none", {}, "Nothing new."),
      rest,
      documents.length > 0 &&
        !since.value &&
        !about.value.trim() &&
        button("Mark all as seen", markSeen, { class: "more" }),
    );
  }

  draw(await fetchNews());
  const form = h("form.row.narrowing", { onsubmit: action(look) }, since, about);
  return {
    title,
    element: h("div", {}, heading(title, button("Ask friends", askFriends, { class: "primary" })), form, list),
  };
}
