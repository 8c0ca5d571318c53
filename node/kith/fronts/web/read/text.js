// A document's text, formatted.
import { api } from "../lib/api.js";
import { all, first, h } from "../lib/dom.js";
import { build } from "./elements.js";
import { markPassage } from "./marks.js";
import { showPictures } from "./pictures.js";
import { Scroller } from "./scroller.js";

export class TextPane {
  /** @type {HTMLElement | undefined} what to bring into view */
  target;

  /** @param {Kith.Reading} reading @param {number | undefined} version an earlier one of a note @param {AbortSignal} signal */
  constructor({ document: { store, path, content_hash, title, untrusted }, parts }, version, signal) {
    this.opened = { store, path, content_hash, version };
    this.title = title;
    this.untrusted = untrusted;
    this.scroller = new Scroller(
      parts,
      async (index) => this.#part(await api("POST /page/part", { ...this.opened, index })),
      signal,
    );
    this.element = h("div.document", {}, this.scroller.element);
  }

  /** @param {Kith.Rendered[]} shown @param {import("./marks.js").Passage} [passage] */
  show(shown, passage) {
    this.scroller.reset(
      shown[0].index,
      shown.map((each) => this.#part(each)),
    );
    this.target = passage && markPassage(this.element, passage);
    if (this.scroller.total === 1 && !first(this.element, "[data-last]:not(.passage)"))
      first(this.element, ".part")?.classList.add("whole");
  }

  /** Go to the heading that begins at a byte. @param {number} start */
  async goTo(start) {
    const { shown, passage } = await api("POST /page/seek", { ...this.opened, start });
    this.show(shown);
    this.target = all(this.element, "[data-last]").find(({ dataset }) => Number(dataset.last) >= passage.start);
  }

  /** Go to the next place that has these words, and say where it ends. @param {string} words @param {number} start */
  async find(words, start) {
    const { shown, passage, span } = await api("POST /page/seek", { ...this.opened, start, words });
    this.show(shown, { lines: passage, words: [words], anywhere: true });
    return span.end;
  }

  /** @param {Kith.Rendered} rendered */
  #part({ index, elements }) {
    const part = h(
      "div.part",
      {},
      elements.map((each) => build(each, this.opened)),
    );
    const opening = index === 0 && first(part, ":scope > h1:first-child");
    if (opening && opening.textContent === this.title) opening.remove(); // the page has shown the title already
    if (!this.untrusted) showPictures(part, this.opened);
    return part;
  }
}
