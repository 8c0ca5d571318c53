// The search screen. Typing searches this computer; friends see a query only when they are asked.
import { ownBranch } from "../friends/readers.js";
import { api, connection } from "../lib/api.js";
import { button, quiet } from "../lib/controls.js";
import { all, first, h, redraw, show } from "../lib/dom.js";
import { hasCode, messageOf } from "../lib/errors.js";
import { count } from "../lib/format.js";
import { icon } from "../lib/icons.js";
import { live } from "../lib/live.js";
import { amend, setTitle } from "../lib/place.js";
import { recentHits } from "../read/citing.js";
import { cautions, corrections, states, whyNone } from "./advice.js";
import { clearFilters, filterRow, filtersIn, isFiltered, offersFor } from "./filters.js";
import { hit } from "./hit.js";
import { welcome } from "./welcome.js";

const FIRST_HITS = 10,
  MORE_HITS = 20,
  MOST_HITS = 1000;
const IDLE_HINT = "Ask in plain words. What you type stays on this computer until you ask friends.";

/** Only what this screen shows, so that it is drawn again no more than it must be. */
async function surroundings() {
  const [{ stores }, { peers }, grants] = await Promise.all([
    api("GET /stores"),
    api("GET /peers"),
    api("GET /grants"),
  ]);
  return {
    stores: stores.map(({ name, kind, documents }) => ({ name, kind, documents })),
    peers: peers.map(({ id, name, muted, blocked, trust }) => ({ id, name, muted, blocked, trust })),
    joining: grants.joining,
    fetchable: grants.stores.filter((each) => ownBranch(each.readers)?.originals).map((each) => each.store),
  };
}

class SearchScreen {
  /** @type {Awaited<ReturnType<typeof surroundings>>} */
  #known = { stores: [], peers: [], joining: [], fetchable: [] };
  /** @type {import("./filters.js").Offers} */
  #offers = { store: [], type: [], tag: [], path: [] };
  /** @type {Promise<void>} ends when the latest search has been drawn */
  #settled = Promise.resolve();
  #offered = Promise.resolve();
  #turn = 0;
  #isTyping = false;
  #typedSince = false;

  /** @param {import("../lib/place.js").Visit} visit */
  constructor({ given, memory, signal }) {
    this.values = given;
    this.memory = memory;
    this.signal = signal;
    this.box = h("input", {
      id: "query",
      type: "search",
      value: given.get("q"),
      placeholder: "Search",
      "aria-label": "Search",
      dir: "auto",
      autofocus: true,
      autocomplete: "off",
      autocapitalize: "off",
      spellcheck: "false",
      oninput: () => this.#typed(),
    });
    this.ask = button("Ask friends", () => this.#askFriends(), {
      class: "primary",
      title: "Your friends will see this query. Shift+Enter",
    });
    this.filters = h("div.filters");
    this.greeting = h("div");
    this.summary = h("p.unseen", { "aria-live": "polite" });
    this.output = h("div.results");
    const onsubmit = (/** @type {Event} */ event) => event.preventDefault();
    this.form = h(
      "form",
      { role: "search", onsubmit },
      h("div.bar", {}, h("div.query", {}, icon("search"), this.box), this.ask),
      this.filters,
    );
    this.element = h(
      "div.searching",
      { onkeydown: (event) => this.#keyPressed(event) },
      this.greeting,
      this.form,
      this.summary,
      this.output,
    );
  }

  get title() {
    return this.values.get("q")?.trim() || "Search";
  }

  async open() {
    await live(this.greeting, this.signal, surroundings, (known) => this.#learn(known));
    // Back asks again those who have seen this query, but never someone who has joined since.
    if (!this.#friendsStores().every((name) => this.memory.asked?.includes(name))) delete this.memory.asked;
    await Promise.all([this.#search(), this.#offered]);
    connection.addEventListener("online", () => this.memory.asked || this.#search(), { signal: this.signal });
  }

  /** @param {Awaited<ReturnType<typeof surroundings>>} known */
  #learn(known) {
    const wasEmpty = this.form.hidden;
    this.#known = known;
    this.form.hidden = this.output.hidden = known.stores.length === 0;
    this.ask.hidden = this.#friendsStores().length === 0;
    this.#offered = this.#offer();
    if (wasEmpty && known.stores.length) this.box.focus();
    // New documents do not move a list that is being read, but they do fill an empty one.
    if (this.element.isConnected && !this.memory.asked && !first(this.output, ".hit")) this.#search();
    return known.stores.length ? h("h1.unseen", {}, "Search") : welcome(known.joining);
  }

  #friendsStores() {
    return this.#known.stores.filter((each) => each.kind !== "local").map((each) => each.name);
  }

  async #offer() {
    const chosen = this.values.getAll("store"),
      offers = await offersFor(
        this.#known.stores.map((each) => each.name),
        chosen,
      );
    if (
      String(chosen) !== String(this.values.getAll("store")) ||
      JSON.stringify(offers) === JSON.stringify(this.#offers)
    )
      return;
    this.#offers = offers;
    this.#drawFilters();
  }

  #drawFilters() {
    redraw(
      this.filters,
      filterRow(this.values, this.#offers, () => this.#filtersChanged()),
    );
  }

  #filtersChanged() {
    const focused = this.filters.contains(document.activeElement) || this.output.contains(document.activeElement);
    this.#drawFilters();
    if (focused && !this.filters.contains(document.activeElement)) this.box.focus();
    this.#startOver();
    this.#offer();
  }

  /** Each key searches at once, unless a search is under way: then only the latest text is searched, after it. */
  async #typed() {
    if (this.box.value.trim()) this.values.set("q", this.box.value);
    else this.values.delete("q");
    this.#typedSince = true;
    if (this.#isTyping) return;
    this.#isTyping = true;
    while (this.#typedSince) {
      this.#typedSince = false;
      await this.#startOver();
    }
    this.#isTyping = false;
  }

  #startOver() {
    delete this.memory.asked;
    delete this.memory.hits;
    const done = this.#search();
    if (!this.signal.aborted) {
      amend(`#/search${this.values.size ? `?${this.values}` : ""}`);
      setTitle(this.title);
    }
    return done;
  }

  async #askFriends() {
    if (!this.values.has("q") && !isFiltered(this.values)) return this.box.focus();
    while (this.#isTyping) await this.#settled;
    this.memory.asked = this.#friendsStores();
    await this.#search();
  }

  async #showMore() {
    const shown = all(this.output, ".hit").length;
    this.memory.hits = Math.min((this.memory.hits ?? FIRST_HITS) + MORE_HITS, MOST_HITS);
    await this.#search();
    all(this.output, ".hit h2 a")[shown]?.focus();
  }

  #search() {
    const turn = ++this.#turn,
      peers = Boolean(this.memory.asked),
      query = this.values.get("q") ?? "";
    const request = {
      ...filtersIn(this.values),
      query: query || null,
      peers,
      limit: this.memory.hits ?? FIRST_HITS,
      excerpts: true,
      proofs: true,
    };
    this.element.dataset.work = peers ? "asking" : "searching";
    if (peers) show(this.summary, "Asking friends…");
    const drawn = api("POST /search", request).then(
      (result) => () => this.#results(result),
      (error) => () => this.#failure(error),
    );
    this.#settled = drawn.then((draw) => {
      if (turn !== this.#turn) return;
      redraw(this.output, draw());
      this.output.dataset.query = query;
      delete this.element.dataset.work;
    });
    return this.#settled;
  }

  /** A word in quotes is never corrected. @param {string[]} typed */
  #insist(typed) {
    this.box.value = this.box.value.replace(/[\p{L}\p{M}\p{N}]+/gu, (word) =>
      typed.some((each) => each.toLowerCase() === word.toLowerCase()) ? `"${word}"` : word,
    );
    this.box.focus();
    return this.#typed();
  }

  #clearFilters() {
    clearFilters(this.values);
    this.#filtersChanged();
  }

  /** @param {unknown} error */
  #failure(error) {
    show(this.summary, messageOf(error));
    const isFilters = isFiltered(this.values) && (hasCode(error, "not-found") || hasCode(error, "bad-input"));
    return h(
      "p.notice",
      {},
      messageOf(error),
      " ",
      isFilters
        ? quiet("Search without filters", () => this.#clearFilters())
        : quiet("Try again", () => this.#search()),
    );
  }

  /** @param {Kith.SearchResult} result */
  #results(result) {
    const { citations } = result,
      worded = this.values.has("q"),
      isIdle = !worded && !isFiltered(this.values);
    const circumstances = {
      ...this.#known,
      asked: Boolean(this.memory.asked),
      filtered: isFiltered(this.values),
      worded,
      askFriends: () => this.#askFriends(),
      clearFilters: () => this.#clearFilters(),
      again: () => this.#search(),
    };
    const list = (/** @type {Kith.Citation[]} */ some) =>
      some.length > 0 &&
      h(
        "ol.hits",
        {},
        some.map((each) => hit(each, worded && each.score.fused !== 0, this.#known.fetchable)),
      );
    const apart = citations.filter((each) => each.set_apart);
    recentHits.splice(0, Infinity, ...citations);
    show(this.summary, `${count(citations.length, "hit")}${result.more ? ", and more" : ""}`);
    return [
      isIdle ? citations.length > 0 && h("h2.label", {}, "Newest") : states(result, circumstances),
      corrections(result, (typed) => this.#insist(typed)),
      cautions(result),
      list(citations.filter((each) => !each.set_apart)),
      apart.length > 0 && [h("h2.label.apart", {}, "Less likely"), list(apart)],
      citations.length === 0 && (isIdle ? h("p.none", {}, IDLE_HINT) : whyNone(result, circumstances)),
      result.more && citations.length < MOST_HITS && button("Show more", () => this.#showMore(), { class: "more" }),
    ];
  }

  /** @param {KeyboardEvent} event */
  async #keyPressed(event) {
    const stops = () => [this.box, ...all(this.output, ".hit h2 a, .more")];
    if (event.isComposing || !stops().some((each) => each === event.target)) return;
    if (event.key === "Enter" && event.target === this.box && event.shiftKey && !this.ask.hidden)
      return this.ask.click();
    const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    if (!step) return;
    event.preventDefault();
    while (this.#isTyping) await this.#settled; // the hits to move among are those of what was typed last
    stops()[stops().findIndex((each) => each === document.activeElement) + step]?.focus();
  }
}

/** @param {import("../lib/place.js").Visit} visit */
export async function searchView(visit) {
  const screen = new SearchScreen(visit);
  await screen.open();
  return {
    title: screen.title,
    element: screen.element,
    shown: () => screen.box.setSelectionRange(screen.box.value.length, screen.box.value.length),
  };
}
