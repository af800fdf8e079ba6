// A job's tasks or ranks, a page at a time.

import { ask } from "./api.js";
import { h } from "./dom.js";
import { duration, sentence } from "./format.js";
import { hasEnded, isMpi } from "./jobs.js";
import { watch } from "./live.js";
import { showLog } from "./log.js";
import { badge, card, choices, empty, muted, named, once, step, table } from "./parts.js";
import { linkWith, numberParameter, parameter } from "./place.js";
import { slaveLink } from "./slaves.js";

/** @typedef {import("./types.js").Job} Job */
/** @typedef {import("./types.js").Task} Task */
/** @typedef {{tasks: Task[], next: ?number}} Page */

const ROWS = 50;

/**
 * The master looks through only so many tasks for one request, so rare failures may take several.
 * @param {Job} job @param {number} from @param {boolean} failed
 * @returns {Promise<Page>}
 */
async function loadPage(job, from, failed) {
  const wanted = failed ? Math.min(ROWS, job.tasks.failed) : ROWS;
  /** @type {Page} */
  const page = { tasks: [], next: from };
  while (page.next !== null && page.tasks.length < wanted) {
    const limit = wanted - page.tasks.length;
    const reply = await ask("tasks", { job: job.id, from: page.next, limit, failed });
    page.tasks.push(...reply.tasks);
    page.next = reply.more ? reply.next.task : null;
  }
  return failed && page.tasks.length >= job.tasks.failed ? { ...page, next: null } : page;
}

/**
 * The master's causes continue "the task ...".
 * @param {string} cause
 */
export const causeText = (cause) => sentence(cause.replace(/^was /, ""));

/**
 * That is the default for a job that has failed in some tasks.
 * @param {Job} job
 */
function showsOnlyFailed(job) {
  const shown = parameter("show");
  return shown ? shown === "failed" : job.state === "failed" && job.failures.length > 0;
}

/** @param {Job} job */
export function watchTasks(job) {
  const from = numberParameter("from") ?? 0;
  const failed = showsOnlyFailed(job);
  const stamp =
    failed || hasEnded(job) ? `${job.state} ${job.ended_at} ${job.tasks.failed}` : undefined;
  const pace = { stamp, everyMs: failed ? 1000 + job.tasks.total / 100 : 1000 };
  return watch(`tasks ${job.id} ${from} ${failed}`, () => loadPage(job, from, failed), pace);
}

/** @param {Task[]} tasks @param {string} title @param {?number} chosen */
function taskTable(tasks, title, chosen) {
  const link = (/** @type {Task} */ { task, state }) => {
    const href = linkWith({ task, stream: state === "failed" ? "errors" : null, at: null });
    return h("a.target", { href, onclick: showLog, "aria-label": `Log of ${title} ${task}` }, task);
  };
  const outcome = (/** @type {Task} */ { state, attempt, reason }) => [
    badge(state),
    attempt > 1 && muted(` attempt ${attempt}`),
    reason && h("div.muted", null, named(causeText(reason))),
  ];
  return table(tasks, ({ task }) => ({ key: task, class: task === chosen && "chosen" }), [
    { title, style: "number", cell: link },
    { title: "State", style: "prose", cell: outcome },
    { title: "Slave", style: "name", cell: ({ slave }) => slave && slaveLink(slave) },
    { title: "Time", style: "number", cell: ({ run_ms }) => run_ms > 0 && duration(run_ms * 1000) },
  ]);
}

/** @param {Page} page */
function pager({ next }) {
  const from = numberParameter("from");
  if (next === null && !from) return null;

  const onchange = (/** @type {any} */ event) =>
    location.assign(linkWith({ from: event.target.value }));
  return h(
    "div.pager",
    null,
    h("label", null, "From ", h("input", { type: "number", min: 0, value: from ?? "", onchange })),
    step("First", Boolean(from) && linkWith({ from: null })),
    step("Next", next !== null && linkWith({ from: next })),
  );
}

/** @param {Job} job @param {?number} chosen the task whose log is shown */
export function taskCard(job, chosen) {
  const noun = isMpi(job) ? "Rank" : "Task";
  const isFailed = showsOnlyFailed(job);
  const filter = choices([
    ["all", linkWith({ show: "all", from: null }), !isFailed],
    ["failed", linkWith({ show: "failed", from: null }), isFailed],
  ]);
  const none = numberParameter("from")
    ? "None from there on"
    : isFailed
      ? "None has run and failed"
      : "None has started";
  const content = once(watchTasks(job), (page) => [
    h("div.pane", null, page.tasks.length > 0 ? taskTable(page.tasks, noun, chosen) : empty(none)),
    pager(page),
  ]);
  return card(`${noun}s`, filter, content);
}
