// What can be done to a store or a source. Whatever loses something says what, and asks first.
import { api } from "../lib/api.js";
import { checkbox, choice, field, textInput } from "../lib/controls.js";
import { Dialog, beSure } from "../lib/dialogs.js";
import { commaList, count, inWords } from "../lib/format.js";
import { tell, warn } from "../lib/notices.js";
import { plain } from "../lib/words.js";
import { follow } from "../shell/activity.js";
import { diskChooser } from "./disk.js";

/** @param {Kith.StoreInfo} store */
export async function update({ name, kind }) {
  if (kind === "local") await follow(await api("POST /jobs", { stores: [name] }));
  else await follow(await api(kind === "mirror" ? "POST /sync" : "POST /mirror", { store: name }));
}

/** @param {Kith.StoreInfo} store */
export const approve = async ({ name }) => follow(await api("POST /stores/{store}/approve", { store: name }));

/** @param {Kith.SourceInfo} source */
export async function moveSource({ store, name }) {
  const { chosen, element } = await diskChooser("Its new place");
  const submit = async () => follow(await api("POST /sources/move", { store, name, place: chosen.value.trim() }));
  new Dialog().step(`Where is ${name} now?`, element, { label: "It is here", submit });
}

/** @param {Kith.SourceInfo} source */
export function changeRules({ store, name, kind, location, include, exclude, ocr }) {
  const rules = [
    ...include.map((pattern) => ({ pattern, label: `Read only ${pattern}` })),
    ...exclude.map((pattern) => ({ pattern, label: `Leave out ${pattern}` })),
  ];
  const boxes = rules.map(() => checkbox(true)),
    more = textInput({ placeholder: "private/, *.log", autofocus: true }),
    scans = checkbox(ocr);
  async function submit() {
    // What narrows comes first, so that nothing is shared between the two requests that the user did not mean to be.
    const added = commaList(more.value),
      patterns = rules.filter((_, at) => !boxes[at].checked).map((each) => each.pattern);
    if (added.length || scans.checked !== ocr)
      await follow(await api("POST /sources", { targets: [location], store, exclude: added, ocr: scans.checked }));
    if (patterns.length) await follow(await api("POST /sources/drop-rules", { store, name, patterns }));
  }
  new Dialog().step(
    `What is read in ${name}`,
    [
      rules.map(({ label }, at) => choice(label, boxes[at])),
      kind === "folder" && field("Also leave out", more),
      choice("Read the text in scans and pictures", scans),
    ],
    { label: "Save", submit },
  );
}

/** @param {Kith.SourceInfo} source */
export function removeSource({ store, name, documents, replaceable }) {
  const loss = replaceable
    ? "The files themselves are not touched."
    : "kith may hold the only copy of their text, which will be lost.";
  beSure(
    `Remove ${name} from ${store}?`,
    `Its ${count(documents, "document")} will no longer be searched. ${loss}`,
    "Remove",
    async () => {
      await api("DELETE /sources", { store, name });
      tell(`Removed ${name}.`);
    },
  );
}

/** @param {Kith.StoreInfo} store */
export function removeStore({ name, notes, shared }) {
  const losses = [
    notes && `Its ${count(notes, "note")} will be deleted for good.`,
    shared && "Your friends will lose access to it.",
    "Files in its folders are not touched.",
  ];
  beSure(`Delete the store ${name}?`, losses.filter(Boolean).join(" "), "Delete", async () => {
    const { problem } = await api("DELETE /stores/{store}", { store: name });
    if (problem) warn(`Deleted ${name}. ${plain(problem)}`);
    else tell(`Deleted ${name}.`);
  });
}

/** @param {Kith.StoreInfo} store */
export function removeCopy({ name }) {
  beSure(
    `Delete your copy of ${name}?`,
    "You can still search it whenever your friend is online.",
    "Delete the copy",
    async () => {
      await api("DELETE /mirror", { store: name });
      tell(`Deleted your copy of ${name}.`);
    },
  );
}

/** @param {string} store */
export function leave(store) {
  const message =
    "Any copy of it here is deleted, and whoever you passed it on to loses it too. To come back, you need a new ticket.";
  beSure(`Leave ${store}?`, message, "Leave", async () => {
    const { cut_off: names, pending } = await api("POST /leave", { store });
    tell(
      `You have left ${store}.`,
      names.length > 0 &&
        (pending ? ` ${inWords(names)} will lose it once its owner is online.` : ` ${inWords(names)} lost it too.`),
    );
  });
}
