// The session is kept by origin, port included. A cookie would be sent to every other server on this machine too.

import { ask } from "./dom.js";

export class SignedOut extends Error {}

export async function api(verb, path, parameters = {}, token = localStorage.getItem("session")) {
  const inQuery = verb === "GET" || verb === "DELETE";
  const response = await fetch(`/v1${path}${inQuery ? `?${new URLSearchParams(parameters)}` : ""}`, {
    method: verb,
    headers: { Authorization: `Bearer ${token}`, "Content-Type": "application/json" },
    body: inQuery ? undefined : JSON.stringify(parameters),
  }).catch(() => {
    throw new Error("The daemon does not answer. Start it with `kith ui`.");
  });
  const result = await response.json();
  if (result.error?.consent && !response.ok) {
    if (await ask("Friends will be able to read this", result.error.message, "Go ahead")) return api(verb, path, { ...parameters, yes: true });
    throw new Error("Nothing was changed.");
  }
  if (!response.ok) throw new (response.status === 401 ? SignedOut : Error)(result.error.message);
  return result;
}

export async function signIn() {
  const code = location.hash.match(/^#code=([\w-]+)$/)?.[1];
  if (!code) return;
  history.replaceState(null, "", "#/search");
  const session = await api("POST", "/session", {}, code).catch(() => null);
  if (session) localStorage.setItem("session", session.token);
}
