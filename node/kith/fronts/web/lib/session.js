// The session is kept by origin, port included. A cookie would be sent to every other server on this machine too.
// Its bearer lasts for one run of the daemon, and a key that no script can read makes the next: see home/sessions.py.

const bytes = (/** @type {string} */ text) => new TextEncoder().encode(text);

export const session = () => localStorage.getItem("session") ?? "";

/**
 * Only IndexedDB can hold a key without revealing it.
 * @param {(keys: IDBObjectStore) => IDBRequest} use @returns {Promise<CryptoKey | undefined>}
 */
function withKeys(use) {
  return new Promise((resolve, reject) => {
    const opening = indexedDB.open("session");
    opening.onupgradeneeded = () => opening.result.createObjectStore("keys");
    opening.onerror = () => reject(opening.error);
    opening.onsuccess = () => {
      const transaction = opening.result.transaction("keys", "readwrite");
      const request = use(transaction.objectStore("keys"));
      transaction.oncomplete = () => resolve(request.result);
      transaction.onabort = () => reject(transaction.error);
      opening.result.close();
    };
  });
}

/** @param {string} secret */
async function keepKey(secret) {
  const key = await crypto.subtle.importKey("raw", bytes(secret), { name: "HMAC", hash: "SHA-256" }, false, ["sign"]);
  await withKeys((keys) => keys.put(key, "key"));
}

/** Trade the code in a link from `kith ui` for a session. @param {string} code */
export async function signIn(code) {
  const response = await fetch("/v1/session", { method: "POST", headers: { Authorization: `Bearer ${code}` } });
  if (!response.ok) return false;
  const { token, key } = await response.json();
  // Plain HTTP to another machine has no WebCrypto. The session then ends when the daemon stops.
  await keepKey(key).catch(() => {});
  localStorage.setItem("session", token);
  return true;
}

/** Make the bearer for this run of the daemon. Says whether that is another than the `refused` one. @param {string} refused */
export async function renew(refused) {
  const key = await withKeys((keys) => keys.get("key")).catch(() => undefined);
  if (!key || !session()) return false;
  const { challenge } = await (await fetch("/v1/session")).json();
  const mac = new Uint8Array(await crypto.subtle.sign("HMAC", key, bytes(challenge)));
  const hex = Array.from(mac, (byte) => byte.toString(16).padStart(2, "0")).join("");
  localStorage.setItem("session", `${session().split(".")[0]}.${hex}`);
  return session() !== refused;
}

/** Also forgets all that this browser kept, such as drafts and searches. */
export async function signOut() {
  await renew("");
  await fetch("/v1/session", { method: "DELETE", headers: { Authorization: `Bearer ${session()}` } });
  await withKeys((keys) => keys.clear()).catch(() => {});
  localStorage.clear();
  sessionStorage.clear();
}

/** Whether a change to the storage, made in another tab, signs in or out. @param {StorageEvent} event */
export const changesSession = ({ key, oldValue, newValue }) =>
  key === null || (key === "session" && oldValue?.split(".")[0] !== newValue?.split(".")[0]);

/** @param {string} address */
export const codeIn = (address) => address.trim().match(/#code=([\w-]+)$/)?.[1];
