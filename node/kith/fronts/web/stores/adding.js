// Adds a source to a store.
import { api } from "../lib/api.js";
import { checkbox, choice, field, option, textInput } from "../lib/controls.js";
import { Dialog } from "../lib/dialogs.js";
import { h } from "../lib/dom.js";
import { commaList } from "../lib/format.js";
import { follow } from "../shell/activity.js";
import { diskChooser } from "./disk.js";

/** @param {string} [into] */
export async function addSource(into = "default") {
  const [{ stores }, { chosen, element }] = await Promise.all([
    api("GET /stores"),
    diskChooser("Folder, file, web page or feed"),
  ]);
  const own = stores.filter((each) => each.kind === "local");
  const label = (/** @type {string} */ name) =>
    own.find((each) => each.name === name)?.shared ? `${name} (shared)` : name;
  const fresh = textInput({ disabled: true, required: true, placeholder: "recipes" }),
    naming = field("Name of the new store", fresh);
  naming.hidden = true;
  const store = h(
    "select",
    {},
    [...new Set([into, ...own.map((each) => each.name)])].map((name) => option(name, label(name))),
    option("", "A new store…"),
  );
  store.addEventListener("change", () => (naming.hidden = fresh.disabled = store.value !== ""));
  const left = textInput({ placeholder: "private/, *.log" }),
    scans = checkbox(true);
  const submit = async () => {
    const exclude = commaList(left.value),
      ocr = scans.checked ? null : false;
    await follow(
      await api("POST /sources", {
        targets: [chosen.value.trim()],
        store: store.value || fresh.value.trim(),
        exclude,
        ocr,
      }),
    );
  };
  new Dialog().step(
    "Add a folder",
    [
      element,
      h("div.fields", {}, field("Into the store", store), naming, field("Leave out", left)),
      choice("Read the text in scans and pictures", scans),
    ],
    { label: "Add", submit },
  );
}
