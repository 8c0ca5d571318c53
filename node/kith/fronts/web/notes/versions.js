// A note's earlier versions: listing them, comparing them and going back to one.
import { api } from "../lib/api.js";
import { button } from "../lib/controls.js";
import { h } from "../lib/dom.js";
import { age } from "../lib/format.js";
import { tell } from "../lib/notices.js";
import { go, link } from "../lib/place.js";

const MOST_LISTED = 100;

/** @param {Kith.History} history @param {number | null} shown */
export function versionList({ store, path, versions }, shown) {
  const newestFirst = versions.slice(-MOST_LISTED).reverse();
  return h(
    "ul",
    {},
    newestFirst.map(({ version, written_at }, at) =>
      h(
        "li.version",
        {},
        h(
          "a",
          {
            href: link("read", { store, path, version: at ? version : null }),
            "aria-current": version === shown && "true",
          },
          `Version ${version}`,
        ),
        h("span.faint", {}, age(written_at)),
      ),
    ),
  );
}

/** @param {string} diff */
function difference(diff) {
  const lines = diff
    .split("\n")
    .slice(2, -1)
    .filter((line) => line[0] !== "\\");
  const shown = lines.map((line) => {
    if (line[0] === "@") return h("span.faint", {}, "⋯");
    return h(line[0] === "+" ? "ins" : line[0] === "-" ? "del" : "span", {}, line);
  });
  return h("pre.diff", {}, shown.length ? shown.slice(1) : "The text has not changed.");
}

/** What stands above an earlier version. @param {Kith.Document} note @param {number} version */
export async function earlierVersion({ store, id, modified_at }, version) {
  const { diff } = await api("GET /document/diff", { store, path: id, old: version });
  const restore = async () => {
    const { path } = await api("POST /document/restore", { store, path: id, version });
    tell(`Version ${version} is the latest again. The others are kept.`);
    go(link("read", { store, path }));
  };
  return h(
    "div.notice.earlier",
    {},
    h(
      "div.row",
      {},
      h("p.grow", {}, `This is version ${version}, written ${age(modified_at)}.`),
      h("a", { href: link("read", { store, path: id }) }, "See the latest"),
      button("Restore this version", restore),
    ),
    h("details", {}, h("summary", {}, "What has changed since"), difference(diff)),
  );
}
