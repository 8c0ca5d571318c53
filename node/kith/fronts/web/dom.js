// Elements are built only here, and strings only ever become text nodes.

function fill(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) element.addEventListener(name.slice(2), value);
    else if (value !== false && value != null) element.setAttribute(name, value === true ? "" : value);
  }
  return show(element, children);
}

export function show(element, ...children) {
  element.replaceChildren();
  for (const child of children.flat(Infinity)) if (child || child === 0) element.append(child);
  return element;
}

export function h(tagAndClasses, attributes = {}, ...children) {
  const [tag, ...classes] = tagAndClasses.split(".");
  const element = document.createElement(tag);
  element.classList.add(...classes);
  return fill(element, attributes, children);
}

export function svg(tag, attributes = {}, ...children) {
  return fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
}

export const field = (label, control) => h("label", {}, h("span", {}, label), control);
export const option = (value, label = value) => h("option", { value }, label);
export const command = (text) => h("pre.command", {}, text);
export const link = (view, parameters) => `#/${view}?${new URLSearchParams(parameters)}`;
export const count = (number, thing) => `${number.toLocaleString()} ${thing}${number === 1 ? "" : "s"}`;

let toastTimer;
export function toast(message) {
  const element = show(document.getElementById("toast"), message);
  clearTimeout(toastTimer);
  toastTimer = setTimeout(() => show(element), 6000);
}

// An event handler whose failure is shown, and whose button cannot be pressed twice meanwhile.
export function action(work) {
  return async (event) => {
    event.preventDefault();
    const button = event.submitter ?? event.currentTarget;
    if (button.ariaBusy === "true") return;
    button.ariaBusy = "true";
    try {
      await work(event);
    } catch (error) {
      toast(error.message);
    } finally {
      button.ariaBusy = "false";
    }
  };
}

export function copyButton(label, text) {
  const copy = async () => {
    await navigator.clipboard.writeText(text);
    toast("Copied.");
  };
  return h("button.quiet", { type: "button", onclick: action(copy) }, label);
}

export function age(moment) {
  const seconds = (Date.now() - Date.parse(moment)) / 1000;
  for (const [unit, length] of [["day", 86400], ["hour", 3600], ["minute", 60]]) {
    if (seconds >= length) return `${count(Math.floor(seconds / length), unit)} ago`;
  }
  return "just now";
}

export function ask(title, message, agree) {
  const buttons = h("form.row", { method: "dialog" }, h("button", { autofocus: true }, "Cancel"), h("button.primary", { value: "yes" }, agree));
  const dialog = h("dialog.card", { "aria-label": title }, h("h2", {}, title), h("p", {}, message), buttons);
  document.body.append(dialog);
  dialog.showModal();
  return new Promise((resolve) => dialog.addEventListener("close", () => (dialog.remove(), resolve(dialog.returnValue === "yes"))));
}
