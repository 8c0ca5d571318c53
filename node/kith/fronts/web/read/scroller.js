// A long run of parts or pages, of which more are fetched as the reader nears either end.
import { button } from "../lib/controls.js";
import { all, h } from "../lib/dom.js";

const AHEAD = "1200px 0px";

export class Scroller {
  #parts = h("div");
  #first = 0;
  #last = -1;
  #generation = 0;
  #loading = new Set();

  /** @param {number} total @param {(index: number) => Promise<HTMLElement>} load @param {AbortSignal} signal */
  constructor(total, load, signal) {
    this.total = total;
    this.load = load;
    this.earlier = button("Show what comes before", () => this.#extend(-1), { class: "more" });
    this.later = button("Read on", () => this.#extend(1), { class: "more" });
    this.element = h("div.scroller", {}, this.earlier, this.#parts, this.later);
    // If a fetch fails, the button stays, and pressing it says why.
    this.observer = new IntersectionObserver(
      (entries) => {
        for (const { target, isIntersecting } of entries)
          if (isIntersecting) this.#extend(target === this.later ? 1 : -1).catch(() => {});
      },
      { rootMargin: AHEAD },
    );
    signal.addEventListener("abort", () => this.observer.disconnect());
  }

  /** Start again from these. @param {number} first @param {HTMLElement[]} parts */
  reset(first, parts) {
    this.#generation++;
    this.#first = first;
    this.#last = first + parts.length - 1;
    this.#parts.replaceChildren(...parts);
    this.#watchEnds();
  }

  /** Which part is at the top of the window, and how far into it. */
  position() {
    const parts = all(this.#parts, ":scope > *");
    const at = Math.max(
      parts.findIndex((part) => part.getBoundingClientRect().bottom > 0),
      0,
    );
    return { part: this.#first + at, offset: -(parts[at]?.getBoundingClientRect().top ?? 0) };
  }

  /** Go back to a `position` in the first part that is shown. @param {number} offset */
  restore(offset) {
    scrollBy(0, this.#parts.getBoundingClientRect().top + offset);
  }

  #watchEnds() {
    this.earlier.hidden = this.#first <= 0;
    this.later.hidden = this.#last >= this.total - 1;
    this.observer.disconnect();
    for (const end of [this.earlier, this.later]) this.observer.observe(end);
  }

  /** @param {1 | -1} step */
  async #extend(step) {
    const index = step > 0 ? this.#last + 1 : this.#first - 1,
      generation = this.#generation,
      key = `${generation} ${index}`;
    if (index < 0 || index >= this.total || this.#loading.has(key)) return;
    this.#loading.add(key);
    const part = await this.load(index).finally(() => this.#loading.delete(key));
    if (generation !== this.#generation) return;
    const anchor = this.#parts.firstElementChild ?? this.#parts,
      top = anchor.getBoundingClientRect().top;
    if (step > 0) {
      this.#last = index;
      this.#parts.append(part);
    } else {
      this.#first = index;
      this.#parts.prepend(part);
    }
    this.#watchEnds();
    if (step < 0) scrollBy(0, anchor.getBoundingClientRect().top - top); // so that the text being read stays still
  }
}
