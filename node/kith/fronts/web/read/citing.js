// A citation for people, and the proof for whoever wants to check it.
import { button, copy } from "../lib/controls.js";

/** The hits that are on the screen or were last, so that a document that is opened from one can offer its proof. @type {Kith.Citation[]} */
export const recentHits = [];

/** @param {string} type the document's @param {Kith.Citation["page"]} page @param {number} line */
export function placeIn(type, page, line) {
  if (typeof page !== "number") return page ?? `line ${line}`;
  return `${type === "ipynb" ? "cell" : /^(pp|odp)/.test(type) ? "slide" : "page"} ${page}`;
}

/**
 * It names the document as friends know it, and never by its path on this machine.
 * @param {string} text
 * @param {Pick<Kith.Document, "title" | "store" | "path" | "metadata">} source @param {string} place
 */
export function quotation(text, { title, store, path, metadata }, place) {
  const credit = [[metadata.creator ?? []].flat().join(", "), title, place].filter(Boolean).join(", ");
  const quoted = text.replace(/\s+/g, " ").trim();
  return `${quoted && `“${quoted}”\n— `}${credit} (${store}:${path})`;
}

/** @param {Kith.Citation} citation */
export function proofButton({ title, path, snippet, proof }) {
  return button("Copy with proof", () =>
    copy(
      JSON.stringify({ title, path, snippet, proof }, null, 2),
      "the passage with its proof. Anyone with kith can check it",
    ),
  );
}
