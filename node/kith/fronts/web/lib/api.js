// Calls the daemon. Its routes are typed from the server's own, by tests/page/check_types.py.
import { confirm } from "./dialogs.js";
import { ApiError, Declined, Offline, SignedOut } from "./errors.js";
import { renew, session } from "./session.js";

/** Hears "offline" and "signed-out". */
export const connection = new EventTarget();

/** A request that is refused after a restart of the daemon is repeated with a new bearer. @param {() => Promise<Response>} ask */
async function renewing(ask) {
  const bearer = session();
  const response = await ask();
  return response.status === 401 && (await renew(bearer)) ? ask() : response;
}

/**
 * A request that has succeeded, whatever it holds.
 * @param {string} route @param {Record<string, unknown>} parameters
 */
export async function send(route, parameters) {
  const [verb, pattern] = route.split(" ");
  const rest = { ...parameters };
  const path = pattern.replace(/\{(\w+)\}/g, (_, name) => {
    delete rest[name];
    return encodeURIComponent(String(parameters[name]));
  });
  const inQuery = verb === "GET" || verb === "DELETE";
  const pairs = Object.entries(rest).flatMap(([name, value]) =>
    inQuery && value != null ? [[name, String(value)]] : [],
  );
  const ask = () =>
    fetch(`/v1${path}${pairs.length ? `?${new URLSearchParams(pairs)}` : ""}`, {
      method: verb,
      headers: { Authorization: `Bearer ${session()}`, "Content-Type": "application/json" },
      body: inQuery ? undefined : JSON.stringify(rest),
    });
  const response = await renewing(ask).catch(() => {
    connection.dispatchEvent(new Event("offline"));
    throw new Offline();
  });
  if (response.status === 401) {
    connection.dispatchEvent(new Event("signed-out"));
    throw new SignedOut();
  }
  if (!response.ok) throw new ApiError((await response.json()).error);
  return response;
}

/**
 * A request that would let friends read more is repeated once the user has agreed.
 * @template {keyof Kith.Routes} R
 * @param {R} route @param {Kith.Routes[R]["request"]} [parameters]
 * @returns {Promise<Kith.Routes[R]["result"]>}
 */
export async function api(route, parameters) {
  try {
    return await (await send(route, parameters ?? {})).json();
  } catch (error) {
    if (!(error instanceof ApiError && error.consent)) throw error;
    if (!(await confirm("Friends will be able to read this", error.message, "Go ahead"))) throw new Declined();
    return (await send(route, { ...parameters, yes: true })).json();
  }
}
