// Marks a passage and its matching words in a rendered document.
import { all, h } from "../lib/dom.js";

/**
 * @typedef {object} Passage
 * @property {Kith.Range} lines
 * @property {string[]} words those that matched
 * @property {number} [line] the line that matched best
 * @property {string} [near] how the text goes on from the first match, which tells it from others on a long line
 * @property {boolean} [anywhere] the words may be parts of longer ones
 */

const UNSPACED = /[\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}\p{sc=Thai}\p{sc=Hangul}\p{Extended_Pictographic}]/u;

/** @param {Passage} passage */
function patternFor({ words, anywhere }) {
  const spelled = words
    .toSorted((a, b) => b.length - a.length)
    .map((word) => {
      const literal = word.replace(/[\\^$.*+?()[\]{}|/]/g, "\\$&");
      return anywhere || UNSPACED.test(word) ? literal : `(?<![\\p{L}\\p{N}])${literal}(?![\\p{L}\\p{N}])`;
    });
  return new RegExp(`(${spelled.join("|")})`, "iu");
}

/** Each piece of text, with the line of the document that it is on. @param {HTMLElement} root */
function textsIn(root) {
  const walker = document.createTreeWalker(root, NodeFilter.SHOW_ELEMENT | NodeFilter.SHOW_TEXT),
    texts = [];
  for (let line = 0, node; (node = walker.nextNode());) {
    if (node instanceof Text) texts.push({ node, line });
    else if (node instanceof HTMLElement && node.dataset.line) line = Number(node.dataset.line);
  }
  return texts;
}

/**
 * Returns the element to bring into view.
 * @param {HTMLElement} root @param {Passage} passage
 */
export function markPassage(root, passage) {
  const { lines, words, line: best = lines.start, near = "" } = passage;
  const blocks = all(root, "[data-last]").filter(
    ({ dataset }) => Number(dataset.line) <= lines.end && Number(dataset.last) >= lines.start,
  );
  for (const block of blocks) block.classList.add("passage");
  const marks = [],
    pattern = patternFor(passage);
  for (const { node, line } of words.length ? textsIn(root) : []) {
    const pieces = line >= lines.start && line <= lines.end ? node.data.split(pattern) : [];
    if (pieces.length < 2) continue;
    const nodes = pieces.map((piece, at) => (at % 2 ? h("mark", {}, piece) : piece));
    for (const [at, mark] of nodes.entries()) {
      if (typeof mark !== "string" && line >= best)
        marks.push({
          mark,
          exact: pieces
            .slice(at, at + 20)
            .join("")
            .startsWith(near),
        });
    }
    node.replaceWith(...nodes);
  }
  const mark = (marks.find((each) => each.exact) ?? marks[0])?.mark;
  mark?.closest("[data-last]")?.classList.add("best");
  return mark ?? blocks.find(({ dataset }) => Number(dataset.last) >= best) ?? blocks[0];
}
