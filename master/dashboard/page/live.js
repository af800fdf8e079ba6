// Keeps what is on the screen up to date. A view calls watch() for what it shows, and is drawn
// again whenever an answer comes. What no view asks for any more is forgotten.

import { Refusal, Silence, ask, queryText, receivedBytes } from "./api.js";

/**
 * @template T
 * @typedef {{value?: T, refusal?: Refusal}} Answer neither is set until the first has come
 */

/**
 * @typedef {object} Pace
 * @property {number} [everyMs] the shortest pause between two loads
 * @property {string} [stamp] if given, it is loaded again only when this has changed
 */

/**
 * @typedef {Answer<any> & {
 *   load: (previous: any) => Promise<any>, pace: Pace, loadedStamp?: string, dueMs: number,
 *   isWanted: boolean,
 * }} Feed
 */

const TICK_MS = 250;
// The pause grows with the answer, so that a large pool or job costs the master no more than a
// small one.
const BYTES_PER_MS = 100;

/** @type {Map<string, Feed>} */
const feeds = new Map();
let draw = () => {};
let isDrawDue = false;

/**
 * When the master last answered, if it has failed to since; else null.
 * @type {?Date}
 */
export let awaySince = null;
let heardAt = new Date();

/** @param {Feed} feed */
async function refresh(feed) {
  const { everyMs = 1000, stamp } = feed.pace;
  const bytesBefore = receivedBytes;
  let pauseMs = 1000;

  feed.dueMs = Infinity;
  try {
    feed.value = await feed.load(feed.value);
    feed.refusal = undefined;
    feed.loadedStamp = stamp;
    pauseMs = Math.max(everyMs, (receivedBytes - bytesBefore) / BYTES_PER_MS);
    awaySince = null;
  } catch (error) {
    if (error instanceof Refusal) Object.assign(feed, { value: undefined, refusal: error });
    else if (!(error instanceof Silence)) reportError(error);
    awaySince = error instanceof Silence ? heardAt : null;
  }
  if (!awaySince) heardAt = new Date();
  feed.dueMs = performance.now() + pauseMs;
  redraw();
}

function refreshDue() {
  for (const feed of document.hidden ? [] : feeds.values()) {
    const isCurrent = feed.pace.stamp !== undefined && feed.pace.stamp === feed.loadedStamp;
    if (!isCurrent && feed.dueMs <= performance.now()) refresh(feed);
  }
}

/**
 * @template T
 * @param {string} key names what is loaded
 * @param {(previous?: T) => Promise<T>} load
 * @param {Pace} pace
 * @returns {Answer<T>}
 */
export function watch(key, load, pace = {}) {
  /** @type {Feed} */
  const feed = feeds.get(key) ?? { load, pace, dueMs: 0, isWanted: true };
  feeds.set(key, feed);
  return Object.assign(feed, { load, pace, isWanted: true });
}

/** @param {string} route @param {import("./api.js").Query} query @param {Pace} pace */
export function watchReply(route, query = {}, pace = {}) {
  return watch(route + queryText(query), () => ask(route, query), pace);
}

export function redraw() {
  if (isDrawDue) return;
  isDrawDue = true;
  requestAnimationFrame(() => {
    isDrawDue = false;
    for (const feed of feeds.values()) feed.isWanted = false;
    draw();
    for (const [key, feed] of feeds) if (!feed.isWanted) feeds.delete(key);
    refreshDue();
  });
}

/** For when the user has changed. */
export function forgetAll() {
  feeds.clear();
  redraw();
}

/** @param {() => void} drawPage */
export function keepDrawing(drawPage) {
  draw = drawPage;
  setInterval(refreshDue, TICK_MS);
  redraw();
}
