// Says how a job ended. One that ran to its end may still have read nothing.
import { h } from "../lib/dom.js";
import { ApiError } from "../lib/errors.js";
import { baseName, count, inWords } from "../lib/format.js";
import { tell, warn } from "../lib/notices.js";
import { plain, whySkipped } from "../lib/words.js";

// Every folder has photos and programs. That they hold no text is no cause for alarm.
const ORDINARY = ["no-text", "unsupported"];

const seeStores = () => h("a", { href: "#/stores" }, "See Stores");

/** @param {Kith.IndexReport} result */
function reportIndexing({ added, updated, removed, skipped, notices }) {
  const changes = [
    added && `added ${count(added, "document")}`,
    updated && `updated ${count(updated, "document")}`,
    removed && `removed ${count(removed, "document")}`,
  ].filter((each) => typeof each === "string");
  const done = changes.length ? `kith ${inWords(changes)}. ` : "";
  const unread = skipped.filter((each) => !ORDINARY.includes(each.reason)),
    [only] = unread;
  const named = skipped.length - unread.length;
  if (notices.length) warn(done, notices.slice(0, 3).map(plain).join(" "), " ", seeStores());
  else if (unread.length === 1)
    warn(done, plain(`The text of ${baseName(only.path)} was not read: ${whySkipped(only)}`), " ", seeStores());
  else if (unread.length) warn(done, `The text of ${count(unread.length, "file")} was not read. `, seeStores());
  else
    tell(
      done || "Nothing new was found. ",
      named > 0 && `${count(named, "file")} with no text to read can be found by name.`,
    );
}

/** @param {Kith.SyncReport[]} copies */
function reportCopying(copies) {
  const failed = copies.filter((each) => each.error);
  for (const each of failed) warn(`Your copy of ${each.store} was not updated. ${plain(each.error ?? "")}`);
  const fresh = copies.filter((each) => !each.error).map((each) => each.store);
  if (fresh.length) tell(`Your copy of ${inWords(fresh)} is up to date.`);
}

/** @param {Kith.KeeperAdded} added */
function reportKeeping({ keeper, pushed }) {
  if (pushed.length) tell(`${keeper.name} now keeps ${inWords(pushed.map((each) => each.store))}.`);
}

/** @param {Kith.Job} job */
export function report({ kind, state, error, result, stores }) {
  if (error) warn(`Work on ${inWords(stores) || "your stores"} failed. ${new ApiError(error).message}`);
  else if (kind === "original") return;
  else if (state === "cancelled" && kind === "keeper_add")
    tell("Stopped sending for now. To end the keeping, see Friends.");
  else if (state === "cancelled")
    tell("Stopped. What was read so far can be searched, and the rest waits until you resume it. ", seeStores());
  else if (kind === "keeper_add") reportKeeping(/** @type {Kith.KeeperAdded} */ (result));
  else if (kind === "mirror") reportCopying([/** @type {Kith.SyncReport} */ (result)]);
  else if (kind === "sync") reportCopying(/** @type {Kith.Synced} */ (result).stores);
  else reportIndexing(/** @type {Kith.IndexReport} */ (result));
}
