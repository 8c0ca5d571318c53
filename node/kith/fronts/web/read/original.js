// The file that a document was read from.
import { api, send } from "../lib/api.js";
import { button } from "../lib/controls.js";
import { h } from "../lib/dom.js";
import { baseName } from "../lib/format.js";

/** As bytes of no type, so that the browser saves them and never shows or runs them. @param {BlobPart} content @param {string} name */
function download(content, name) {
  const href = URL.createObjectURL(new Blob([content], { type: "application/octet-stream" }));
  h("a", { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}

/** @param {Pick<Kith.Document, "store" | "path" | "uri" | "type" | "untrusted">} document */
export function originalActions({ store, path, uri, type, untrusted }) {
  const saveText = async () => {
    const { text } = await api("GET /document", { store, path });
    download(text, ["md", "txt", "json", "csv"].includes(type) ? baseName(path) : `${baseName(path)}.txt`);
  };
  if (!untrusted && uri.startsWith("file:")) {
    const save = async () => download(await (await send("GET /page/original", { store, path })).blob(), unescapeName(baseName(uri)));
    return [button("Save the original", save)];
  }
  return [
    /^https?:/.test(uri) && h("a", { href: uri, target: "_blank", rel: "noopener noreferrer" }, "Open the web page"),
    button("Save the text", saveText),
  ];
}

/** A name on disk need not be UTF-8, which `decodeURIComponent` refuses. @param {string} name */
const unescapeName = (name) => new URLSearchParams(`name=${name}`).get("name") ?? name;
