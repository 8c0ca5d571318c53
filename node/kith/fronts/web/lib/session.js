// The session is kept by origin, port included. A cookie would be sent to every other server on this machine too.

export const session = () => localStorage.getItem("session") ?? "";

/** Trade the code in a link from `kith ui` for a session. @param {string} code */
export async function signIn(code) {
  const response = await fetch("/v1/session", { method: "POST", headers: { Authorization: `Bearer ${code}` } });
  if (response.ok) localStorage.setItem("session", (await response.json()).token);
  return response.ok;
}

/** Also forgets all that this browser kept, such as drafts and searches. */
export async function signOut() {
  await fetch("/v1/session", { method: "DELETE", headers: { Authorization: `Bearer ${session()}` } });
  localStorage.clear();
  sessionStorage.clear();
}

/** @param {string} address */
export const codeIn = (address) => address.trim().match(/#code=([\w-]+)$/)?.[1];
