// One task's output or errors. A log may have a gigabyte, so this is a window on it: at its end,
// which it follows, or at the offset in the address.

import { ask } from "./api.js";
import { h } from "./dom.js";
import { size } from "./format.js";
import { hasEnded, isMpi } from "./jobs.js";
import { redraw, watch } from "./live.js";
import { readable } from "./log_text.js";
import { card, choices, command, empty, muted, once, step } from "./parts.js";
import { linkWith, numberParameter } from "./place.js";

/** @typedef {import("./types.js").Job} Job */
/** @typedef {{job: number, task: number, is_stderr: boolean}} Source */

/**
 * @typedef {{
 *   attempt: number, total: number, start: number, bytes: Uint8Array, text: string,
 *   isBinary: boolean,
 * }} Excerpt
 */

const LAST_WORDS = 1024;
const WINDOW = 64 * 1024;
const GROWN_WINDOW = 4 * WINDOW; // which following may reach before it starts afresh

/**
 * What each element shows.
 * @type {WeakMap<Element, Excerpt>}
 */
const shown = new WeakMap();

const findText = () => document.querySelector("pre.log");

/** For a link that chooses a log, which may be far down the page. */
export function showLog() {
  document.querySelector("[aria-label=Log]")?.scrollIntoView({ block: "nearest" });
}

/** While the user has scrolled back or selected something, the text must not move. */
function isBeingRead() {
  const element = findText();
  const selection = getSelection();
  if (!element) return false;
  if (selection && !selection.isCollapsed && element.contains(selection.anchorNode)) return true;
  return element.scrollHeight - element.scrollTop - element.clientHeight > 8;
}

function resume() {
  getSelection()?.removeAllRanges();
  findText()?.scrollTo({ top: 1e9 });
}

/** @param {import("./types.js").Reply["logs"]} logs */
function bytesOf(logs) {
  const joined = logs.map(({ text }) => atob(text.base64)).join("");
  return Uint8Array.from(joined, (byte) => byte.charCodeAt(0));
}

/** @param {Source} source @param {number} attempt @param {number} offset @param {number} length */
async function loadBytes(source, attempt, offset, length) {
  if (length <= 0) return new Uint8Array();

  const { logs } = await ask("logs", { ...source, task_attempt: attempt, offset, limit: length });
  return bytesOf(logs.filter((log) => log.attempt === attempt)).subarray(0, length);
}

/**
 * @param {Source} source @param {?number} at @param {Excerpt} [previous]
 * @returns {Promise<Excerpt>}
 */
async function loadExcerpt(source, at, previous) {
  const [last] = (await ask("logs", { ...source, tail: 1 })).logs;
  const attempt = last?.attempt ?? 0;
  const total = last ? last.text.offset + 1 : 0;
  const old = previous?.attempt === attempt && previous.total <= total ? previous : undefined;
  const isKept = old && (at !== null || total - old.start <= GROWN_WINDOW || isBeingRead());
  const start = isKept ? old.start : (at ?? Math.max(total - WINDOW, 0));
  const kept = isKept ? old.bytes : new Uint8Array();
  const length = Math.min(total - start, at === null ? GROWN_WINDOW : WINDOW) - kept.length;
  if (isKept && length <= 0) return { ...old, total };

  const fresh = await loadBytes(source, attempt, start + kept.length, length);
  const bytes = new Uint8Array(kept.length + fresh.length);
  bytes.set(kept);
  bytes.set(fresh, kept.length);
  return { attempt, total, start, bytes, ...readable(bytes, start) };
}

/**
 * The last line of a task's standard error, which often says why it failed.
 * @param {Job} job
 * @param {number} task
 */
export function watchLastError(job, task) {
  const load = async () => {
    const { logs } = await ask("logs", { job: job.id, task, is_stderr: true, tail: LAST_WORDS });
    const { text, isBinary } = readable(bytesOf(logs), logs[0]?.text.offset ?? 0);
    return isBinary ? "" : text.trim().split("\n").at(-1);
  };
  return watch(`last error ${job.id} ${task}`, load, { stamp: job.state }).value;
}

/** @param {Excerpt} excerpt @param {string} key @param {boolean} follows */
function textPane(excerpt, key, follows) {
  const patched = (/** @type {Element} */ element) => {
    const isNew = !shown.has(element);
    if (follows && (isNew || (shown.get(element) !== excerpt && !wasBeingRead)))
      element.scrollTop = 1e9;
    shown.set(element, excerpt);
  };
  const wasBeingRead = isBeingRead();
  const props = {
    key,
    class: excerpt.isBinary && "binary",
    tabindex: 0,
    patched,
    onscroll: redraw,
  };
  return h("pre.log.pane", props, excerpt.text);
}

/** @param {Excerpt} excerpt @param {boolean} follows @param {boolean} mayGrow */
function footer({ start, bytes, total, isBinary }, follows, mayGrow) {
  const end = start + bytes.length;
  const isPart = start > 0 || end < total;
  const extent = isPart
    ? `${size(bytes.length)} from ${size(start)} on, of ${size(total)}`
    : size(total);
  const following = isBeingRead()
    ? h("button", { onclick: resume }, "Follow")
    : h("span.pulse", null, "Following");
  return h(
    "div.pager",
    null,
    muted(isBinary ? `Binary, ${extent}` : extent),
    follows && mayGrow && following,
    (isPart || !follows) && [
      step("Start", start > 0 && linkWith({ at: 0 })),
      step("Earlier", start > 0 && linkWith({ at: Math.max(start - WINDOW, 0) })),
      step("Later", end < total && linkWith({ at: end })),
      step("End", !follows && linkWith({ at: null })),
    ],
  );
}

/** @param {Job} job @param {Source} source */
function logBody(job, source) {
  const at = numberParameter("at");
  const key = `log ${Object.values(source)} ${at}`;
  const stamp = hasEnded(job) ? String(job.ended_at) : undefined;
  const load = (/** @type {Excerpt | undefined} */ previous) => loadExcerpt(source, at, previous);
  const words = `deskgrid logs ${job.id} --task ${source.task}${source.is_stderr ? " --stderr" : ""}`;

  return once(watch(key, load, { stamp }), (excerpt) => {
    if (excerpt.total === 0) {
      const stream = source.is_stderr ? "standard error" : "standard output";
      return empty(`Nothing on ${stream}${hasEnded(job) ? "" : " so far"}`);
    }
    return [
      textPane(excerpt, key, at === null),
      footer(excerpt, at === null, !hasEnded(job)),
      excerpt.total > WINDOW && h("p.muted", null, "For all of it: ", command(words)),
    ];
  });
}

/** @param {Job} job @param {{task: ?number, isErrors: boolean}} choice */
export function logCard(job, { task, isErrors }) {
  if (task === null) return card("Log", null, empty("No task is chosen"));

  const streams = choices([
    ["output", linkWith({ task, stream: "output", at: null }), !isErrors],
    ["errors", linkWith({ task, stream: "errors", at: null }), isErrors],
  ]);
  const tools = [muted(`${isMpi(job) ? "rank" : "task"} ${task}`), streams];
  return card("Log", tools, logBody(job, { job: job.id, task, is_stderr: isErrors }));
}
