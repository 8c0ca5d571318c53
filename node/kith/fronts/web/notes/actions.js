// Moving, deleting and bringing back notes.
import { api } from "../lib/api.js";
import { button, danger, field, quiet, textInput } from "../lib/controls.js";
import { Dialog, beSure } from "../lib/dialogs.js";
import { baseName, count, folderOf } from "../lib/format.js";
import { tell } from "../lib/notices.js";
import { go, link } from "../lib/place.js";

/** @param {Kith.Document} note */
function move({ store, path }) {
  const folder = textInput({ value: folderOf(path) }),
    name = textInput({ value: baseName(path), required: true, autofocus: true });
  const submit = async () => {
    const moved = await api("POST /document/move", { store, path, to: pathFrom(folder.value, name.value) });
    tell(`Moved to ${moved.path}.`);
    location.replace(link("read", { store, path: moved.path }));
  };
  new Dialog().step(
    "Rename or move",
    [field("Name", name), field("Folder", folder, "A folder that is not there yet is made.")],
    { label: "Move", submit },
  );
}

/** A name with no ending of a note's is given Markdown's. @param {string} folder @param {string} name */
export function pathFrom(folder, name) {
  const steps = [...folder.split("/"), name.replaceAll("/", "-")].map((step) => step.trim()).filter(Boolean);
  return `/${steps.join("/")}${/\.(md|txt|json)$/i.test(name.trim()) ? "" : ".md"}`;
}

/** @param {string} store @param {string} id */
export async function bringBack(store, id) {
  const { path } = await api("POST /document/restore", { store, path: id });
  tell(`${baseName(path)} is back.`);
  go(link("read", { store, path }));
}

/** @param {Kith.Document} note */
async function remove({ store, path, id, title, version }) {
  await api("DELETE /document", { store, path, keep_versions: true, if_version: version });
  tell(
    `“${title}” is now among the deleted notes. `,
    quiet("Undo", () => bringBack(store, id)),
  );
  location.replace(link("browse", { store }));
}

/** @param {string} store @param {string} id @param {string} name */
export async function erase(store, id, name) {
  const { versions } = await api("DELETE /document", { store, path: id, dry_run: true });
  beSure(
    `Delete ${name} for good?`,
    `Its ${count(versions, "version")} cannot be brought back.`,
    "Delete for good",
    () => api("DELETE /document", { store, path: id }),
  );
}

/** @param {Kith.Document} note */
export const noteActions = (note) => [
  button("Rename or move…", () => move(note)),
  danger("Delete", () => remove(note)),
];
