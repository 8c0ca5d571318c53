// Addresses within the page, and what a screen is.

/**
 * What a screen notes about itself, to look the same when Back returns to it. It never holds results.
 * @typedef {{ scroll?: number, focus?: string, asked?: string[], hits?: number, part?: number, offset?: number }} Memory
 * @typedef {{ given: URLSearchParams, memory: Memory, signal: AbortSignal }} Visit the signal ends when it is left
 * @typedef {{ title: string, element: HTMLElement, shown?: () => void, leaving?: () => void }} Screen
 *   `shown` scrolls to the right place, if that is not simply where the user was
 * @typedef {Record<string, string | number | string[] | null | undefined>} Parameters
 */

/** @param {string} view @param {Parameters} parameters */
export function link(view, parameters = {}) {
  const pairs = Object.entries(parameters).flatMap(([name, value]) =>
    [value ?? []].flat().map((each) => [name, String(each)]),
  );
  const query = String(new URLSearchParams(pairs.filter(([, value]) => value)));
  return `#/${view}${query && `?${query}`}`;
}

/** @param {string} address */
export const go = (address) => location.assign(address);

/** Draw the screen afresh. */
export const reload = () => void dispatchEvent(new Event("hashchange"));

/** Change the address without a new visit. @param {string} address */
export const amend = (address) => history.replaceState(history.state, "", address);

/** @param {string} title */
export function setTitle(title) {
  document.title = `${title} – kith`;
}
