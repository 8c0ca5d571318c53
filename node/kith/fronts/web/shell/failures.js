// What is shown in place of a screen that cannot be.
import { action, button, empty, field, textInput } from "../lib/controls.js";
import { h } from "../lib/dom.js";
import { Offline, hasCode, messageOf } from "../lib/errors.js";
import { reload } from "../lib/place.js";
import { codeIn, signIn } from "../lib/session.js";

/** @param {unknown} error */
export function failureScreen(error) {
  if (error instanceof Offline) {
    const title = "Waiting for kith";
    return { title, element: empty(title, h("p", {}, "This page carries on by itself once kith is running again.")) };
  }
  const title = hasCode(error, "not-found") ? "That is not there" : "That did not work";
  const ways = h(
    "div.row",
    {},
    history.length > 1 && button("Go back", () => history.back()),
    button("Try again", reload),
  );
  return { title, element: empty(title, h("p", {}, messageOf(error)), ways) };
}

export function signInScreen() {
  const address = textInput({ required: true, placeholder: `${location.origin}/#code=…` });
  const onsubmit = action(async () => {
    if (!(await signIn(codeIn(address.value) ?? "")))
      throw new Error("That link has been used, or is too old. Get a new one.");
    reload();
  });
  const element = empty(
    "Sign in",
    h(
      "p",
      {},
      "This browser is not signed in. On the computer where kith runs, this opens a link that signs it in for good:",
    ),
    h("pre.command", {}, "kith ui"),
    h("form.inline", { onsubmit }, field("Or paste that link here", address), h("button", {}, "Sign in")),
  );
  return { title: "Sign in", element };
}
