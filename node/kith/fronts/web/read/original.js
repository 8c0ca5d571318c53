// The file that a document was read from.
import { api, send } from "../lib/api.js";
import { button } from "../lib/controls.js";
import { h } from "../lib/dom.js";
import { baseName } from "../lib/format.js";
import { resultOf } from "../shell/activity.js";

// A file opens on the daemon's screen, which is no use to a browser elsewhere.
const IS_SAME_MACHINE = ["127.0.0.1", "localhost", "[::1]"].includes(location.hostname);

/** As bytes of no type, so that the browser saves them and never shows or runs them. @param {BlobPart} content @param {string} name */
function download(content, name) {
  const href = URL.createObjectURL(new Blob([content], { type: "application/octet-stream" }));
  h("a", { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}

/** Have a friend's file brought here and verified, with its progress shown. @param {import("./elements.js").Where} where */
export const fetchOriginal = async ({ store, path }) =>
  /** @type {Kith.Original} */ (await resultOf(await api("POST /document/original", { store, path })));

/**
 * @param {Pick<Kith.Document, "store" | "path" | "uri" | "type" | "untrusted"> & { page?: Kith.Citation["page"] }} document
 * @param {boolean} mayFetch whether its owner, if a friend, lets the user have the file itself
 */
export function originalActions({ store, path, uri, type, untrusted, page }, mayFetch) {
  async function saveText() {
    const { text } = await api("GET /document", { store, path });
    download(text, ["md", "txt", "json", "csv"].includes(type) ? baseName(path) : `${baseName(path)}.txt`);
  }
  async function saveOriginal() {
    if (untrusted) await fetchOriginal({ store, path });
    const content = await (await send("GET /page/original", { store, path })).blob();
    download(content, untrusted ? baseName(path) : unescapeName(baseName(uri)));
  }
  const open = () => api("POST /page/open", { store, path, page: typeof page === "number" ? page : null });
  if (untrusted ? mayFetch : uri.startsWith("file:")) {
    return [
      !untrusted && IS_SAME_MACHINE && button("Open the original", open),
      button("Save the original", saveOriginal),
    ];
  }
  return [
    /^https?:/.test(uri) && h("a", { href: uri, target: "_blank", rel: "noopener noreferrer" }, "Open the web page"),
    button("Save the text", saveText),
  ];
}

/** A name on disk need not be UTF-8, which `decodeURIComponent` refuses. @param {string} name */
const unescapeName = (name) => new URLSearchParams(`name=${name}`).get("name") ?? name;
