// Asking the master. The page's half of the session's secret is in localStorage, which belongs to
// this port alone; the other half is a cookie that scripts cannot read.

/** @typedef {Record<string, string | number | boolean | null | undefined>} Query */

const KEY_NAME = "deskgrid-key";
const PATIENCE_MS = 8000;

/** The master has answered, with an error. Any other failure means that it is away. */
export class Refusal extends Error {
  /** @param {number} status @param {string} text */
  constructor(status, text) {
    super(text);
    this.status = status;
  }
}

/** How many bytes the answers have had. */
export let receivedBytes = 0;

/** Leaves out what is not set. @param {Query} query */
export function queryText(query) {
  const parameters = new URLSearchParams();
  for (const [name, value] of Object.entries(query)) {
    if (value || value === 0) parameters.set(name, String(value));
  }
  return String(parameters) && `?${parameters}`;
}

/** @param {string} method @param {string} route @param {?string} secret */
async function send(method, route, secret = localStorage.getItem(KEY_NAME)) {
  const response = await fetch(`api/v1/${route}`, {
    method,
    headers: { Authorization: `Bearer ${encodeURIComponent(secret ?? "")}` },
    signal: AbortSignal.timeout(PATIENCE_MS),
  });
  if (!response.ok) throw new Refusal(response.status, (await response.text()).trim());
  receivedBytes += Number(response.headers.get("Content-Length"));
  return response;
}

/** @param {string} route @param {Query} query @returns {Promise<import("./types.js").Reply>} */
export async function ask(route, query = {}) {
  return (await send("GET", route + queryText(query))).json();
}

/** @param {string} route @param {Query} query */
export async function askForBytes(route, query) {
  return new Uint8Array(await (await send("GET", route + queryText(query))).arrayBuffer());
}

/** @returns {Promise<import("./types.js").Session>} */
export async function askForSession() {
  return (await send("GET", "session")).json();
}

/** @param {string} secret of a login link */
export async function logIn(secret) {
  localStorage.setItem(KEY_NAME, (await (await send("POST", "session", secret)).json()).key);
}

export async function logOut() {
  await send("DELETE", "session");
  localStorage.removeItem(KEY_NAME);
}
