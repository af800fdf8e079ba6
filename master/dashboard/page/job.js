// One job: how far it is, what holds it up, and why tasks have failed.

import { h } from "./dom.js";
import { count, counted, duration, moment, seconds, sentence, sum } from "./format.js";
import { hasEnded, isMpi, progressBar, secondsRun, taskShares } from "./jobs.js";
import { watchReply } from "./live.js";
import { logCard, showLog, watchLastError } from "./log.js";
import { networkCard } from "./network.js";
import {
  badge,
  bar,
  card,
  command,
  facts,
  muted,
  named,
  notice,
  once,
  table,
  tally,
} from "./parts.js";
import { linkTo, linkWith, numberParameter, parameter } from "./place.js";
import { profileCards } from "./profile.js";
import { causeText, taskCard, watchTasks } from "./tasks.js";

/** @typedef {import("./types.js").Job} Job */
/** @typedef {import("./types.js").Session} Session */

const SETTLED_S = 5; // before that, a rate says little

/**
 * At the rate that it has had so far.
 * @param {Job} job
 * @param {?number} run in seconds
 */
function timeLeft(job, run) {
  const { done, failed, queued, running } = job.tasks;
  if (hasEnded(job) || isMpi(job) || !run || run < SETTLED_S || done + failed === 0) return null;
  return `about ${seconds(Math.max((run * (queued + running)) / (done + failed), 1))}`;
}

/** @param {Job & {waiting?: ?string}} job */
function explanations(job) {
  const why = job.waiting
    ? (watchReply("why", { job: job.id }).value?.reasons ?? [job.waiting])
    : [];
  const kind = job.state === "failed" ? "failed" : "warning";
  return [
    job.reason && job.failures.length === 0 && notice(kind, named(sentence(job.reason))),
    why.map((reason) => notice("queued", named(sentence(reason)))),
  ];
}

/** @param {Session} session @param {Job} job */
function summary(session, job) {
  const run = secondsRun(session, job);
  const heading = h("h1", null, muted(`Job ${job.id} `), named(job.name));
  return h(
    "section.card.summary",
    { key: "summary" },
    h("header", null, heading, badge(job.state)),
    h(
      "div.body",
      null,
      progressBar(job),
      tally(taskShares(job)),
      facts([
        ["User", named(job.user)],
        [isMpi(job) ? "Ranks" : "Tasks", count(job.tasks.total)],
        ["Submitted", job.submitted_at && moment(job.submitted_at)],
        [hasEnded(job) ? "Ran for" : "Running for", run !== null && seconds(run)],
        ["Time left", timeLeft(job, run)],
        ["Processor time", job.cpu_ms && duration(job.cpu_ms * 1000)],
        ["Attempt", job.attempt > 1 && job.attempt],
      ]),
      explanations(job),
    ),
  );
}

/** @param {Job} job */
function failureCard(job) {
  const causes = [...job.failures].sort((one, other) => other.count - one.count);
  const total = sum(causes, (cause) => cause.count);
  const describe = (/** @type {import("./types.js").Failure} */ { cause, first_task }) => [
    named(causeText(cause)),
    h("code.quote", null, watchLastError(job, first_task)),
  ];
  const example = (/** @type {number} */ task) =>
    h(
      "a",
      { href: linkWith({ task, stream: "errors", at: null }), onclick: showLog },
      `task ${task}`,
    );
  return card(
    "Failures by cause",
    [muted("Run them again with "), command(`deskgrid retry ${job.id}`)],
    table(causes, ({ cause }) => ({ key: cause }), [
      {
        title: "Tasks",
        style: "number",
        cell: (failure) => h("strong", null, count(failure.count)),
      },
      {
        title: "Share",
        style: "gauged minor",
        cell: (failure) => bar([["failed", failure.count]], total),
      },
      { title: "Cause", style: "prose", cell: describe },
      { title: "Log of the first", style: "number", cell: ({ first_task }) => example(first_task) },
    ]),
  );
}

/**
 * Unless the user has chosen, the errors of a task that has failed.
 * @param {Job} job
 */
function chooseLog(job) {
  const failed =
    job.failures[0]?.first_task ?? job.ranks.find(({ state }) => state === "failed")?.rank;
  const chosen = numberParameter("task");
  const first = watchTasks(job).value?.tasks[0]?.task;
  const stream =
    parameter("stream") ?? (chosen === null && failed !== undefined ? "errors" : "output");
  return { task: chosen ?? failed ?? first ?? null, isErrors: stream === "errors" };
}

/** @param {Job} job */
function mpiCards(job) {
  const { timeline, decisions } = profileCards(job);
  const slaves = new Set(job.ranks.map(({ slave }) => slave)).size;
  const larger = h("a", { href: linkTo("network", { job: job.id }) }, "Larger");
  const placement = networkCard("Placement", job, [
    muted(`on ${counted(slaves, "slave")}`),
    larger,
  ]);
  return [timeline, h("div.columns.wide-first", { key: "agents" }, decisions, placement)];
}

/** @param {Session} session @param {number} id */
export function jobPage(session, id) {
  return once(watchReply("status", { job: id }), ({ jobs: [job] }) => {
    const log = chooseLog(job);
    return [
      summary(session, job),
      job.failures.length > 0 && failureCard(job),
      isMpi(job) && mpiCards(job),
      h("div.columns", { key: "tasks" }, taskCard(job, log.task), logCard(job, log)),
    ];
  });
}
