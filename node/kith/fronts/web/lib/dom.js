// Elements are built only here, and strings only ever become text nodes.

/** @typedef {Node | string | number | false | null | undefined | Children} Child */
/** @typedef {Child[]} Children */
/** @typedef {Record<string, string | number | boolean | null | undefined | ((event: any) => unknown)>} Attributes */

const FOCUSABLE = "a[href], button, input, select, textarea, summary";

/**
 * @template {Element} E
 * @param {E} element @param {Attributes} attributes @param {Children} children
 */
function fill(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") element.addEventListener(name.replace(/^on/, ""), value);
    else if (value !== false && value != null) element.setAttribute(name, value === true ? "" : String(value));
  }
  return show(element, children);
}

/**
 * Replace what an element holds.
 * @template {Element} E
 * @param {E} element @param {Children} children
 */
export function show(element, ...children) {
  element.replaceChildren();
  /** @param {Child} child */
  const add = (child) => {
    if (Array.isArray(child)) child.forEach(add);
    else if (child) element.append(typeof child === "number" ? String(child) : child);
  };
  add(children);
  return element;
}

/**
 * @template {keyof HTMLElementTagNameMap} K
 * @param {K | `${K}.${string}`} tagAndClasses @param {Attributes} attributes @param {Children} children
 * @returns {HTMLElementTagNameMap[K]}
 */
export function h(tagAndClasses, attributes = {}, ...children) {
  const [tag, ...classes] = tagAndClasses.split(".");
  const element = fill(document.createElement(/** @type {K} */ (tag)), attributes, children);
  if (classes.length) element.classList.add(...classes);
  return element;
}

/** @param {string} tag @param {Attributes} attributes @param {Children} children */
export function svg(tag, attributes = {}, ...children) {
  return fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
}

/** @param {ParentNode} parent @param {string} selector */
export const all = (parent, selector) => /** @type {HTMLElement[]} */ ([...parent.querySelectorAll(selector)]);

/** @param {ParentNode} parent @param {string} selector */
export const first = (parent, selector) => /** @type {HTMLElement | null} */ (parent.querySelector(selector));

/** One of the places that index.html has. @param {string} selector */
export const region = (selector) => /** @type {HTMLElement} */ (document.querySelector(selector));

/** What a control is, in a way that outlasts its being drawn again. One whose text changes has a `data-name`. @param {Element | null} control */
export function identify(control) {
  if (!control?.matches(FOCUSABLE)) return "";
  const owner = control.closest("[data-key]")?.getAttribute("data-key");
  return [
    owner,
    control.tagName,
    control.getAttribute("data-name") ?? control.getAttribute("aria-label") ?? control.textContent,
  ].join("|");
}

/** @param {ParentNode} parent @param {string | undefined} identity */
export function refocus(parent, identity) {
  const control = identity ? all(parent, FOCUSABLE).find((each) => identify(each) === identity) : undefined;
  control?.focus({ preventScroll: true });
  return Boolean(control);
}

/**
 * Like `show`, keeping the focus and whatever was unfolded.
 * @param {HTMLElement} element @param {Children} children
 */
export function redraw(element, ...children) {
  const focused = element.contains(document.activeElement) ? identify(document.activeElement) : "";
  const unfolded = all(element, "details[open] > summary").map(identify);
  show(element, children);
  for (const summary of all(element, "summary")) {
    if (unfolded.includes(identify(summary))) summary.parentElement?.setAttribute("open", "");
  }
  refocus(element, focused);
}
