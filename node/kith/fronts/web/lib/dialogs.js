import { action } from "./controls.js";
import { first, h, identify, refocus, region, show } from "./dom.js";

/** @typedef {import("./dom.js").Child} Child */

/** A modal dialog of one or more steps. It lies outside the screen, so nothing that is typed in it is redrawn. */
export class Dialog {
  #element = h("dialog");

  constructor() {
    const opener = identify(document.activeElement);
    /** @type {Promise<void>} */
    this.closed = new Promise((resolve) => {
      this.#element.addEventListener("close", () => {
        this.#element.remove();
        if (document.activeElement === document.body && !refocus(document, opener))
          (first(document, "main [autofocus]") ?? region("main")).focus({ preventScroll: true });
        resolve();
      });
    });
  }

  /**
   * Show a step. It closes once `submit` has succeeded, unless that has shown another step.
   * @param {string} title @param {Child} content
   * @param {{ label?: string, submit?: () => unknown, dangerous?: boolean, back?: () => void }} [buttons] with no label, there is only Done
   */
  step(title, content, { label, submit, dangerous, back } = {}) {
    const leave = h(
      "button",
      { type: "button", onclick: back ?? (() => this.close()) },
      back ? "Back" : label ? "Cancel" : "Done",
    );
    const onsubmit = action(async () => {
      await submit?.();
      if (form.isConnected) this.close();
    });
    const form = h(
      "form",
      { onsubmit },
      h("h2", {}, title),
      h("div.content", {}, content, h("p.problem", { role: "alert" })),
      h("div.buttons", {}, leave, label && h("button.primary", { class: dangerous && "danger" }, label)),
    );
    show(this.#element, form).ariaLabel = title;
    if (!this.#element.open) {
      document.body.append(this.#element);
      this.#element.showModal();
    }
    (first(form, "[autofocus]") ?? leave).focus();
    return this;
  }

  close() {
    this.#element.close();
  }
}

/** @param {string} title @param {Child} message @param {string} label */
export async function confirm(title, message, label, dangerous = false) {
  let agreed = false;
  await new Dialog().step(title, h("p", {}, message), { label, dangerous, submit: () => (agreed = true) }).closed;
  return agreed;
}

/** Ask before something that cannot be undone. @param {string} title @param {Child} message @param {string} label @param {() => unknown} submit */
export function beSure(title, message, label, submit) {
  new Dialog().step(title, h("p", {}, message), { label, submit, dangerous: true });
}
