// Shows the screen that the address names, and puts the user back where they were.
import { friendsView } from "./friends/view.js";
import { connection } from "./lib/api.js";
import { all, first, identify, refocus, region, show } from "./lib/dom.js";
import { Offline, SignedOut } from "./lib/errors.js";
import { amend, setTitle } from "./lib/place.js";
import { changesSession, codeIn, session, signIn } from "./lib/session.js";
import { editView } from "./notes/editor.js";
import { followView } from "./read/links.js";
import { readView } from "./read/view.js";
import { searchView } from "./search/view.js";
import { watchActivity } from "./shell/activity.js";
import { failureScreen, signInScreen } from "./shell/failures.js";
import { drawHeader } from "./shell/header.js";
import { settingsView } from "./shell/settings.js";
import { browseView } from "./stores/browse.js";
import { newsView } from "./stores/news.js";
import { storesView } from "./stores/view.js";

/** @type {Map<string, (visit: import("./lib/place.js").Visit) => Promise<import("./lib/place.js").Screen>>} */
const VIEWS = new Map(
  Object.entries({
    search: searchView,
    read: readView,
    follow: followView,
    edit: editView,
    browse: browseView,
    new: newsView,
    stores: storesView,
    friends: friendsView,
    network: friendsView,
    settings: settingsView,
  }),
);

const main = region("main");
let leave = () => {},
  note = () => {};
/** @type {"shown" | "offline" | "signed-out"} */
let state = "shown";

/** Each entry of the history has its own memory, which outlasts a reload. */
function memoryKey() {
  if (!history.state?.entry) history.replaceState({ entry: Math.random() }, "");
  return `memory ${history.state.entry}`;
}

async function redeemLink() {
  const code = codeIn(location.hash);
  if (!code) return;
  amend(localStorage.getItem("interrupted") ?? "#/search");
  await signIn(code).catch(() => false);
}

async function navigate() {
  note();
  leave();
  const controller = new AbortController();
  leave = () => controller.abort();
  note = () => {};
  await redeemLink();
  const key = memoryKey(),
    memory = JSON.parse(sessionStorage.getItem(key) ?? "{}");
  const [, name = "search", query = ""] = location.hash.match(/^#\/(\w+)\??(.*)$/) ?? [];
  const view = VIEWS.get(name) ?? searchView;
  main.ariaBusy = "true";
  /** @type {import("./lib/place.js").Screen} */
  let screen;
  let failure;
  state = "signed-out"; // so that a refusal of this very visit starts no other
  try {
    if (!session()) throw new SignedOut();
    screen = await view({ given: new URLSearchParams(query), memory, signal: controller.signal });
  } catch (error) {
    failure = error;
    screen = error instanceof SignedOut ? signInScreen() : failureScreen(error);
  }
  if (controller.signal.aborted) return;
  state = failure instanceof SignedOut ? "signed-out" : failure instanceof Offline ? "offline" : "shown";
  if (state === "signed-out") localStorage.setItem("interrupted", location.hash);
  else localStorage.removeItem("interrupted");
  present(screen, memory);
  drawHeader(name, state !== "signed-out");
  if (failure) return;
  const { leaving } = screen;
  note = () => {
    leaving?.();
    sessionStorage.setItem(
      key,
      JSON.stringify({ ...memory, scroll: scrollY, focus: identify(document.activeElement) }),
    );
  };
}

/** @param {import("./lib/place.js").Screen} screen @param {import("./lib/place.js").Memory} memory */
function present(screen, memory) {
  setTitle(screen.title);
  show(main, screen.element).ariaBusy = null;
  scrollTo(0, memory.scroll ?? 0);
  if (!refocus(main, memory.focus)) (first(main, "[autofocus]") ?? main).focus({ preventScroll: true });
  screen.shown?.();
}

/** @param {KeyboardEvent} event */
function goToSearch(event) {
  if (
    event.key !== "/" ||
    event.ctrlKey ||
    event.metaKey ||
    first(document, ":is(input, textarea, select):focus, dialog")
  )
    return;
  event.preventDefault();
  const box = document.getElementById("query");
  if (box instanceof HTMLInputElement) box.select();
  else location.hash = "#/search";
}

history.scrollRestoration = "manual";
addEventListener("hashchange", () => {
  for (const dialog of all(document, "dialog")) /** @type {HTMLDialogElement} */ (dialog).close();
  navigate();
});
addEventListener("pagehide", () => note());
addEventListener("keydown", goToSearch);
addEventListener("storage", (event) => changesSession(event) && navigate());
connection.addEventListener("signed-out", () => state !== "signed-out" && navigate());
connection.addEventListener("online", () => state === "offline" && navigate());
await navigate();
watchActivity();
