import { SignedOut, signIn } from "./api.js";
import { command, h, show } from "./dom.js";
import { networkView } from "./network.js";
import { readView } from "./read.js";
import { searchView } from "./search.js";
import { storesView } from "./stores.js";

const views = new Map([["search", searchView], ["read", readView], ["network", networkView], ["stores", storesView]]);
const main = document.querySelector("main");
let visits = 0;

function failure(error) {
  return error instanceof SignedOut
    ? h("section.empty", {}, h("h1", {}, "Sign in"), h("p", {}, "Run this for a fresh link:"), command("kith ui"))
    : h("section.empty", {}, h("h1", {}, "That did not work"), h("p", {}, error.message));
}

async function navigate() {
  await signIn();
  const visit = ++visits;
  const [, name = "search", query = ""] = location.hash.match(/^#\/(\w+)\??(.*)$/) ?? [];
  const page = await (views.get(name) ?? searchView)(new URLSearchParams(query)).catch(failure);
  if (visit !== visits) return;
  for (const tab of document.querySelectorAll("nav a")) {
    tab.ariaCurrent = tab.hash === `#/${name === "read" ? "search" : name}` ? "page" : null;
  }
  show(main, page);
  scrollTo(0, 0);
  (main.querySelector("[autofocus]") ?? main).focus({ preventScroll: true });
  main.querySelector(".passage, .chosen")?.scrollIntoView({ block: "center" });
}

addEventListener("hashchange", navigate);
addEventListener("keydown", (event) => {
  if (event.key !== "/" || event.target.matches("input, textarea, select")) return;
  event.preventDefault();
  const box = document.getElementById("query");
  if (box) box.select();
  else location.hash = "#/search";
});
navigate();
