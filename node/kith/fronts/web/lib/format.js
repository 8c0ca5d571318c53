// Numbers, sizes and times as people say them.

const UNITS = /** @type {const} */ ([
  ["day", 86400],
  ["hour", 3600],
  ["minute", 60],
]);

/** @param {number} number @param {string} thing */
export const count = (number, thing) => `${number.toLocaleString()} ${thing}${number === 1 ? "" : "s"}`;

/** @param {number} number */
export const times = (number) => ["once", "twice"][number - 1] ?? `${number} times`;

/** @param {string[]} names */
export const inWords = (names) => new Intl.ListFormat("en-GB").format(names);

/** @param {string} text */
export const commaList = (text) =>
  text
    .split(",")
    .map((each) => each.trim())
    .filter(Boolean);

/** Facts on one line, without those that are missing. @param {unknown[]} items */
export const facts = (...items) => items.filter(Boolean).join(" · ");

/** @param {string} path */
export const baseName = (path) => path.slice(path.lastIndexOf("/") + 1);

/** @param {string} path */
export const folderOf = (path) => path.slice(0, path.lastIndexOf("/")) || "/";

/** @param {number} bytes */
export function size(bytes) {
  if (bytes < 1e6) return `${Math.ceil(bytes / 1e3)}\u00a0kB`;
  return bytes < 1e9 ? `${(bytes / 1e6).toFixed(1)}\u00a0MB` : `${(bytes / 1e9).toFixed(1)}\u00a0GB`;
}

/** @param {string} moment */
export const date = (moment) => new Date(moment).toLocaleDateString(undefined, { dateStyle: "medium" });

/** How long ago; after a month, the date. @param {string} moment */
export function age(moment) {
  const seconds = (Date.now() - Date.parse(moment)) / 1000;
  if (seconds > 30 * 86400) return date(moment);
  for (const [unit, length] of UNITS) {
    if (seconds >= length) return `${count(Math.floor(seconds / length), unit)} ago`;
  }
  return "just now";
}
