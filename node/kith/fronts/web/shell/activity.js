// The strip under the header: jobs under way on any screen, and whether the daemon is there at all.
import { api, connection } from "../lib/api.js";
import { meter, quiet } from "../lib/controls.js";
import { h, redraw, region } from "../lib/dom.js";
import { ApiError, Declined, Offline } from "../lib/errors.js";
import { inWords } from "../lib/format.js";
import { changed } from "../lib/live.js";
import { warn } from "../lib/notices.js";
import { session } from "../lib/session.js";
import { report } from "./outcomes.js";

const BUSY_MS = 400,
  IDLE_MS = 3000,
  OFFLINE_MS = 1000;

/** @type {Record<string, string>} */
const STAGES = {
  reading: "Reading",
  embedding: "Learning the meaning of",
  copying: "Copying",
  pushing: "Sending a keeper",
  checking: "Checking",
  fetching: "Fetching a file from",
  recognising: "Reading the scans in",
};

const unreported = new Set();
let timer = 0,
  offline = false,
  drawn = "";

/** The jobs whose end has still to be reported. They are kept across reloads. @returns {string[]} */
const awaited = () => JSON.parse(localStorage.getItem("jobs") ?? "[]");
const setAwaited = (/** @type {string[]} */ ids) => localStorage.setItem("jobs", JSON.stringify([...new Set(ids)]));
const isActive = (/** @type {Kith.Job} */ job) => job.state === "queued" || job.state === "running";

/** Show a job that has just been started, and say how it ends, on whichever screen. @param {Kith.Job} job */
export async function follow(job) {
  setAwaited([...awaited(), job.id]);
  if (job.stores.length) await api("POST /page/pause", { stores: job.stores, paused: false });
  lookAgainIn(0);
}

/** Wait for a job whose result the caller will show itself. @param {Kith.Job} job */
export async function resultOf(job) {
  unreported.add(job.id);
  lookAgainIn(BUSY_MS);
  while (isActive(job)) {
    await new Promise((resolve) => setTimeout(resolve, 100));
    job = await api("GET /jobs/{id}", { id: job.id });
  }
  if (job.error) throw new ApiError(job.error);
  if (job.state === "cancelled") throw new Declined();
  return job.result;
}

/** The daemon would go on with a cancelled job's work by itself, so its stores are paused too. @param {Kith.Job} job */
async function stop(job) {
  const stores = job.stores.length ? job.stores : (await api("GET /stores")).stores.map((each) => each.name);
  if (!["keeper_add", "original"].includes(job.kind)) await api("POST /page/pause", { stores });
  await api("DELETE /jobs/{id}", { id: job.id });
  lookAgainIn(0);
}

/** @param {Kith.Job} job */
function jobRow(job) {
  const stores = inWords(job.stores) || "your stores";
  const label = `${job.state === "queued" ? "Waiting to work on" : (STAGES[job.stage] ?? "Working on")} ${stores}`;
  return h(
    "div.job",
    { "data-key": job.id },
    h("span", {}, label),
    meter(label, job.done, job.total),
    job.total > 0 && h("span.faint", {}, `${job.done.toLocaleString()} of ${job.total.toLocaleString()}`),
    quiet("Stop", () => stop(job)),
  );
}

/** @param {Kith.Job[]} active */
function draw(active) {
  if (drawn === JSON.stringify([active, offline])) return;
  drawn = JSON.stringify([active, offline]);
  const away = h("p.job.away", { role: "alert" }, "kith is not running. This page carries on by itself once it is.");
  redraw(region("#activity"), offline ? away : active.map(jobRow));
}

/** @param {string[]} ids those that were awaited before `jobs` was asked for @param {Kith.Job[]} jobs */
async function reportEnded(ids, jobs) {
  const active = jobs.filter(isActive).map((job) => job.id),
    ended = ids.filter((id) => !active.includes(id));
  const mine = ended.filter((id) => awaited().includes(id) && !unreported.has(id)); // another window may have been quicker
  setAwaited([...awaited().filter((id) => !ended.includes(id)), ...active]);
  for (const id of mine) {
    if (jobs.some((job) => job.id === id)) report(await api("GET /jobs/{id}", { id }));
    else
      warn("kith was restarted in the middle of some work. It takes up reading folders again by itself; see Stores.");
  }
  if (ended.length) changed();
}

async function look() {
  let pause = IDLE_MS;
  try {
    // While the daemon is away, something else may hold its port, and is not sent the session.
    if (
      offline &&
      (
        await fetch("/v1/health")
          .then((reply) => reply.json())
          .catch(() => null)
      )?.status !== "ok"
    )
      throw new Offline();
    if (offline) {
      offline = false;
      connection.dispatchEvent(new Event("online"));
    }
    const ids = awaited();
    const { jobs } = session() && !document.hidden ? await api("GET /page/activity") : { jobs: null };
    draw(jobs?.filter(isActive) ?? []);
    if (jobs) await reportEnded(ids, jobs);
    if (awaited().length) pause = BUSY_MS;
  } catch (error) {
    if (error instanceof Offline) pause = OFFLINE_MS;
    draw([]);
  }
  lookAgainIn(pause);
}

/** @param {number} pause */
function lookAgainIn(pause) {
  clearTimeout(timer);
  timer = setTimeout(look, pause);
}

export function watchActivity() {
  connection.addEventListener("offline", () => {
    offline = true;
    draw([]);
  });
  document.addEventListener("visibilitychange", () => lookAgainIn(0));
  lookAgainIn(0);
}
