import { api } from "./api.js";
import { action, age, count, field, h, show, toast } from "./dom.js";

const REFRESH_MS = 1000;
const KINDS = { local: "yours", mirror: "mirror", remote: "a friend's, searched live" };

const size = (bytes) => (bytes < 1e6 ? `${Math.ceil(bytes / 1e3)}\u00a0kB` : `${(bytes / 1e6).toFixed(1)}\u00a0MB`);
const meter = (label, done, total, after) =>
  h("div.row.meter", {}, h("span.faint", {}, label), h("progress.grow", { value: total ? done : null, max: total || null, "aria-label": label }), after);

function skippedList(skipped, total, open) {
  const item = ({ path, reason, detail }) => h("li", {}, h("span.reason", {}, reason), h("div", {}, h("bdi", {}, path), h("p.faint", {}, detail)));
  return h("details", { open }, h("summary", {}, `${count(total, "file")} skipped`), h("ul.skipped", {}, skipped.map(item)));
}

function storeCard(store, sources, skipped, start, wasOpen) {
  const [label, path, asked] = {
    local: ["Index now", "/jobs", { stores: [store.name] }],
    mirror: ["Sync now", "/sync", { store: store.name }],
    remote: [store.can_mirror && "Mirror", "/mirror", { store: store.name }],
  }[store.kind];
  const facts = store.documents === null ? [] : [count(store.documents, "document"), store.notes && count(store.notes, "note"),
    count(store.chunks, "passage"), size(store.bytes), store.synced_at && `synced ${age(store.synced_at)}`];
  return h("section.card", { "data-store": store.name },
    h("div.row", {}, h("h2", {}, h("bdi", {}, store.name)), h("span.faint.grow", {}, KINDS[store.kind], store.shared && ", shared"),
      label && h("button.quiet", { onclick: start(path, () => asked) }, label)),
    facts.length > 0 && h("p", {}, facts.filter(Boolean).join(" · ")),
    store.problem && h("p.notice", {}, store.problem),
    store.embedded !== null && store.embedded < 1 && store.model !== "none" && meter("Embedded", store.embedded, 1, `${Math.floor(store.embedded * 100)}%`),
    sources.map((source) => h("p.place", {}, h("bdi", {}, `/${source.name}`), " ← ", h("bdi", {}, source.location))),
    skipped && skippedList(skipped.skipped, store.skipped, wasOpen));
}

export async function storesView() {
  const list = h("div"), running = h("div"), started = new Set();
  let drawn;

  const start = (path, asked) => action(async () => {
    started.add((await api("POST", path, asked())).id);
    await refresh();
  });

  async function refresh() {
    const [status, { jobs }] = await Promise.all([api("GET", "/status"), api("GET", "/jobs")]);
    const active = jobs.filter((job) => ["queued", "running"].includes(job.state));
    for (const job of jobs.filter((each) => !active.includes(each) && started.delete(each.id))) toast(job.error?.message ?? (job.state === "done" ? "Done." : "Cancelled."));
    const cancel = (job) => h("button.quiet", { onclick: action(() => api("DELETE", `/jobs/${job.id}`)) }, "Cancel");
    show(running, active.map((job) => h("div.card", {}, meter(job.stage || "waiting", job.done, job.total, cancel(job)))));
    // Drawn again only on a change, so that focus and open lists stay where they are.
    if (drawn === (drawn = JSON.stringify([status.stores, status.skipped]))) return;
    const { sources } = await api("GET", "/sources").catch(() => ({ sources: [] }));
    const open = [...list.querySelectorAll("details[open]")].map((each) => each.parentElement.dataset.store);
    const card = (store) => storeCard(store, sources.filter((each) => each.store === store.name),
      status.skipped.find((each) => each.store === store.name), start, open.includes(store.name));
    show(list, status.stores.length ? status.stores.map(card) : h("p.hint", {}, "There are no stores yet. Add a folder to begin."));
  }

  const target = h("input", { required: true, placeholder: "~/Documents, or https://…", spellcheck: "false" });
  const store = h("input", { required: true, value: "default" });
  const form = h("form.fields.adding", { onsubmit: start("/sources", () => ({ targets: [target.value.trim()], store: store.value.trim() })) },
    field("Folder, file, page or feed", target), field("Store", store), h("button", {}, "Add"));
  await refresh();
  const timer = setInterval(() => (list.isConnected ? refresh().catch(() => {}) : clearInterval(timer)), REFRESH_MS);
  return h("div", {}, h("h1", {}, "Stores"), running, list, h("section.card", {}, h("h2", {}, "Add a source"), form));
}
