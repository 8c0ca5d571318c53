// Real pages: a PDF's or a scan's, and the pictures that a note takes from its own store.
import { api } from "../lib/api.js";
import { all, h, svg } from "../lib/dom.js";

const MOST_PICTURES_IN_A_PART = 40;

/** @param {Kith.Picture} picture @param {string} alt */
const image = ({ jpeg, width, height }, alt) => h("img", { src: `data:image/jpeg;base64,${jpeg}`, width, height, alt });

/** @param {Kith.Picture} picture */
export function sheet(picture) {
  const boxes = (/** @type {Kith.Picture["passage"]} */ list, /** @type {string} */ kind) =>
    list.map(([left, top, right, bottom]) =>
      svg("rect", { class: kind, x: left, y: top, width: right - left, height: bottom - top }),
    );
  const label = `Page ${picture.page} of ${picture.pages}`;
  const marks = svg(
    "svg",
    { viewBox: "0 0 1 1", preserveAspectRatio: "none", "aria-hidden": "true" },
    boxes(picture.passage, "passage"),
    boxes(picture.matches, "match"),
  );
  return h(
    "figure.sheet",
    {},
    h("div", {}, image(picture, `${label}. Choose Text to have it read.`), marks),
    picture.pages > 1 && h("figcaption", {}, label),
  );
}

/**
 * One that cannot be found or drawn stays a link.
 * @param {HTMLElement} part @param {import("./elements.js").Where} where
 */
export async function showPictures(part, { store, path }) {
  for (const place of all(part, ".picture[data-link]").slice(0, MOST_PICTURES_IN_A_PART)) {
    const picture = await api("POST /page/follow", { store, origin: path, link: place.dataset.link ?? "" })
      .then((found) => api("POST /page/picture", { store, path: found.path ?? "" }))
      .catch(() => null);
    if (picture) place.replaceChildren(image(picture, place.textContent));
  }
}
