// Keeps a screen up to date with what the daemon, friends and other windows do.
import { redraw } from "./dom.js";

const REFRESH_MS = 2000;
const changes = new EventTarget();

/** Have every live part of the screen look again now. */
export const changed = () => void changes.dispatchEvent(new Event("changed"));

/**
 * Draw `element` from `load` now, and again whenever that gives something else, until `signal` ends.
 * @template T
 * @param {HTMLElement} element @param {AbortSignal} signal @param {() => Promise<T>} load
 * @param {(state: T) => import("./dom.js").Child} draw
 */
export async function live(element, signal, load, draw) {
  let drawn = "",
    turn = 0,
    loading = 0;
  async function refresh() {
    const mine = ++turn;
    loading++;
    const state = await load().finally(() => loading--);
    if (mine !== turn || drawn === JSON.stringify(state)) return;
    drawn = JSON.stringify(state);
    redraw(element, draw(state));
  }
  // A failure leaves the last state in view. The shell says when the daemon is away.
  const quietly = () => void refresh().catch(() => {});
  await refresh();
  if (signal.aborted) return element;
  const timer = setInterval(() => document.hidden || loading || quietly(), REFRESH_MS);
  signal.addEventListener("abort", () => clearInterval(timer));
  changes.addEventListener("changed", quietly, { signal });
  return element;
}
