// Buttons, menus, fields and other small pieces that every screen uses.
import { all, first, h, show } from "./dom.js";
import { Declined, messageOf } from "./errors.js";
import { icon } from "./icons.js";
import { changed } from "./live.js";
import { tell, warn } from "./notices.js";

/** @typedef {import("./dom.js").Child} Child */

/**
 * An event handler whose failure is shown, and whose button cannot be pressed twice meanwhile.
 * @param {() => unknown} work
 */
export function action(work) {
  return async (/** @type {SubmitEvent} */ event) => {
    event.preventDefault();
    const control = /** @type {HTMLElement} */ (event.submitter ?? event.currentTarget);
    if (control.ariaBusy === "true") return;
    const problem = control.closest("dialog")?.querySelector(".problem");
    if (problem) show(problem);
    control.ariaBusy = "true";
    try {
      await work();
    } catch (error) {
      if (error instanceof Declined) return;
      if (problem?.isConnected) show(problem, messageOf(error)).scrollIntoView({ block: "nearest" });
      else warn(messageOf(error));
    } finally {
      control.ariaBusy = null;
      changed();
    }
  };
}

/** @param {Child} label @param {() => unknown} work @param {import("./dom.js").Attributes} attributes */
export const button = (label, work, attributes = {}) =>
  h("button", { type: "button", onclick: action(work), ...attributes }, label);

/** A button that looks like a link. `name` is what a screen reader says. @param {Child} label @param {() => unknown} work @param {string} [name] */
export const quiet = (label, work, name) => button(label, work, { class: "quiet", "aria-label": name });

/** @param {string} label @param {() => unknown} work */
export const danger = (label, work) => button(label, work, { class: "danger" });

/** @param {string} label @param {Child} control @param {Child} [hint] */
export const field = (label, control, hint) =>
  h("div.field", {}, h("label", {}, h("span", {}, label), control), hint && h("p.faint", {}, hint));

/** @param {string} label @param {HTMLInputElement} box @param {string} [hint] */
export const choice = (label, box, hint) =>
  h("label.choice", {}, box, h("span", {}, label, hint && h("span.faint", {}, hint)));

export const checkbox = (checked = false) => h("input", { type: "checkbox", checked });

/** @param {import("./dom.js").Attributes} attributes */
export const textInput = (attributes = {}) =>
  h("input", { autocomplete: "off", autocapitalize: "off", spellcheck: "false", ...attributes });

/** @param {string | number} value @param {string} label */
export const option = (value, label = String(value), selected = false) => h("option", { value, selected }, label);

/** @param {string} label @param {number} done @param {number} total with none, it only shows that work goes on */
export const meter = (label, done, total) =>
  h("progress", { value: total ? done : null, max: total || null, "aria-label": label });

/** @param {string} title @param {Child[]} content */
export const empty = (title, ...content) => h("section.empty", {}, h("h1", {}, title), content);

/** @param {string} title @param {Child[]} actions */
export const heading = (title, ...actions) => h("div.heading", {}, h("h1", {}, title), h("div.row", {}, actions));

/** Someone else's words, which may run right to left. @param {string} text */
export const named = (text) => h("bdi", {}, text);

/** @param {string} text @param {string} what */
export async function copy(text, what) {
  if (!navigator.clipboard)
    throw new Error("This browser does not allow copying here. Select the text, and copy it yourself.");
  await navigator.clipboard.writeText(text);
  tell(`Copied ${what}.`);
}

/**
 * Buttons and links that unfold from one button. The arrow keys move among them.
 * @param {string} name @param {Child[]} items
 */
export function menu(name, ...items) {
  const summary = h("summary", { "aria-label": name, title: name }, icon("more"));
  const list = h("div", {}, items);
  const element = h("details.menu", {}, summary, list);
  const close = () => {
    element.open = false;
    summary.focus();
  };
  list.addEventListener("click", close, { capture: true });
  element.addEventListener("keydown", (event) => {
    const stops = [summary, ...all(list, "button, a")];
    const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    if (!element.open || (!step && event.key !== "Escape")) return;
    event.preventDefault();
    event.stopPropagation();
    if (step) stops.at((stops.findIndex((each) => each === event.target) + step) % stops.length)?.focus();
    else close();
  });
  return element;
}

for (const type of ["pointerdown", "focusin"]) {
  addEventListener(type, (event) => {
    const open = first(document, "details.menu[open]");
    if (open && !event.composedPath().includes(open)) open.removeAttribute("open");
  });
}
