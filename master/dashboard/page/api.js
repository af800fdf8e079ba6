// Asking the master. The page's half of the session's secret is in localStorage, which belongs to
// this port alone; the other half is a cookie that scripts cannot read.

/** @typedef {Record<string, string | number | boolean | null | undefined>} Query */

const KEY_NAME = "deskgrid-key";
const PATIENCE_MS = 8000;

/** The master is away. */
export class Silence extends Error {}

/** The master has answered, with an error. */
export class Refusal extends Error {
  /** @param {number} status @param {string} text */
  constructor(status, text) {
    super(text);
    this.status = status;
  }
}

/** How many bytes the answers have had. */
export let receivedBytes = 0;

/**
 * Leaves out what is not set.
 * @param {Query} query
 */
export function queryText(query) {
  const parameters = new URLSearchParams();
  for (const [name, value] of Object.entries(query)) {
    if (value || value === 0) parameters.set(name, String(value));
  }
  return String(parameters) && `?${parameters}`;
}

/** @param {string} method @param {string} route @param {?string} secret */
async function exchange(method, route, secret) {
  const patience = new AbortController();
  const timer = setTimeout(() => patience.abort(), PATIENCE_MS);
  try {
    const headers = { Authorization: `Bearer ${encodeURIComponent(secret ?? "")}` };
    const response = await fetch(`api/v1/${route}`, { method, headers, signal: patience.signal });
    return { response, bytes: new Uint8Array(await response.arrayBuffer()) };
  } catch {
    throw new Silence("the master does not answer");
  } finally {
    clearTimeout(timer);
  }
}

/** @param {string} method @param {string} route @param {?string} secret */
async function send(method, route, secret = localStorage.getItem(KEY_NAME)) {
  const { response, bytes } = await exchange(method, route, secret);
  if (!response.ok) throw new Refusal(response.status, new TextDecoder().decode(bytes).trim());
  receivedBytes += bytes.length;
  return bytes;
}

/** @param {Uint8Array} bytes */
export const parseJson = (bytes) => JSON.parse(new TextDecoder().decode(bytes));

/** @param {string} route @param {Query} query */
export const askForBytes = (route, query) => send("GET", route + queryText(query));

/** @param {string} route @param {Query} query @returns {Promise<import("./types.js").Reply>} */
export const ask = (route, query = {}) => askForBytes(route, query).then(parseJson);

/** @returns {Promise<import("./types.js").Session>} */
export const askForSession = () => send("GET", "session").then(parseJson);

/** @param {string} secret of a login link */
export async function logIn(secret) {
  localStorage.setItem(KEY_NAME, parseJson(await send("POST", "session", secret)).key);
}

export async function logOut() {
  await send("DELETE", "session");
  localStorage.removeItem(KEY_NAME);
}
