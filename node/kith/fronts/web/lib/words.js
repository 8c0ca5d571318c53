// kith's messages are written for every front. Here they lose the advice that only a terminal can follow.

const FOR_A_TERMINAL = /`kith\b|(^|[\s(])--?[a-z][\w-]*\b|\/v1\/|\bKITH_[A-Z]+/;

/** @param {string} message */
export function plain(message) {
  const sentences = message.trim().split(/(?<=[.?])\s+(?=[A-Z`])/);
  const kept = sentences.flatMap((sentence, at) => {
    if (!FOR_A_TERMINAL.test(sentence)) return [sentence];
    if (at > 0) return [];
    // The first sentence says what happened, so only its last clauses go.
    const clauses = sentence.split(/(?=[;,:] )/);
    const end = clauses.findIndex((clause) => FOR_A_TERMINAL.test(clause));
    return end > 0 ? [clauses.slice(0, end).join("")] : [];
  });
  const text = kept.map((sentence) => (/[.?!]$/.test(sentence) ? sentence : `${sentence}.`)).join(" ");
  return text || "That could not be done from this page.";
}

/** @type {Record<string, string>} */
const KINDS = {
  md: "Markdown",
  txt: "Text",
  html: "Web page",
  eml: "Mail",
  msg: "Mail",
  docx: "Word",
  doc: "Word",
  xlsx: "Excel",
  xls: "Excel",
  pptx: "PowerPoint",
  ppt: "PowerPoint",
  epub: "E-book",
  ics: "Calendar",
  vcf: "Contact",
  ipynb: "Notebook",
  py: "Python",
  js: "JavaScript",
};

/** A document's type, as people call it. @param {string} type */
export const kindOf = (type) => (Object.hasOwn(KINDS, type) ? KINDS[type] : type.toUpperCase());

/** Why a friend's store gave no answer. @type {Record<string, string>} */
export const SILENCES = {
  timeout: "did not answer in time",
  unreachable: "is offline",
  refused: "is no longer shared with you",
  invalid: "sent an answer that did not verify",
};

/** Why a file's text was not read. @type {Record<string, string>} */
export const SKIP_REASONS = {
  locked: "Locked",
  "no-text": "No text",
  corrupt: "Damaged",
  "too-large": "Too large",
  unsupported: "Unknown kind",
  unreadable: "Unreadable",
  timeout: "Too slow",
  crashed: "Damaged",
  credentials: "Passwords or keys",
  ignored: "Left out",
  waiting: "Waits for you",
};

/** What a parser says of a damaged file means nothing to its owner. @param {Kith.Skip} skip */
export const whySkipped = ({ reason, detail }) =>
  reason === "corrupt" || reason === "crashed"
    ? "it is damaged, or is not the kind of file that its name says"
    : detail || reason;
