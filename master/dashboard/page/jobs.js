// Lists of jobs.

import { h } from "./dom.js";
import { count, counted, moment, seconds } from "./format.js";
import { watchReply } from "./live.js";
import {
  badge,
  bar,
  card,
  choices,
  command,
  empty,
  muted,
  named,
  once,
  searchBox,
  step,
  table,
} from "./parts.js";
import { linkTo, linkWith, parameter, replacePlace } from "./place.js";

/** @typedef {import("./types.js").Job} Job */
/** @typedef {import("./types.js").JobState} JobState */
/** @typedef {import("./types.js").Session} Session */

const FEW = 100;
const MANY = 1000;

/** @type {JobState[]} */
const PROGRESS_ORDER = ["done", "failed", "cancelled", "running", "queued"];

/** @param {Job} job */
export const hasEnded = ({ state }) => state !== "queued" && state !== "running";

/** @param {Job} job */
export const isMpi = (job) => job.attempt > 0;

export const watchJobs = (limit = FEW) => watchReply("jobs", { limit });

/** @param {Job} job */
export function jobLink({ id, name }) {
  return h("a", { href: linkTo(`jobs/${id}`), title: name }, named(name || `job ${id}`));
}

/**
 * Those that run, those that wait, and then the newest that have ended.
 * @param {Job[]} jobs
 */
export function sortJobs(jobs) {
  const inState = (/** @type {JobState} */ state) => jobs.filter((job) => job.state === state);
  return [...inState("running"), ...inState("queued"), ...jobs.filter(hasEnded).reverse()];
}

/** @param {Job} job @returns {[JobState, number][]} */
export const taskShares = ({ tasks }) => PROGRESS_ORDER.map((state) => [state, tasks[state]]);

/** @param {Job} job */
export function progressBar(job) {
  return bar(
    taskShares(job).filter(([state]) => state !== "queued"),
    job.tasks.total,
  );
}

/**
 * Null if it has not started.
 * @param {Session} session
 * @param {Job} job
 */
export function secondsRun(session, job) {
  const until = hasEnded(job) ? job.ended_at : session.now_at;
  return job.started_at > 0 ? Math.max(until - job.started_at, 0) : null;
}

export function noJobs() {
  return empty("No jobs yet", "Try ", command("deskgrid submit --array 1-10 echo task {task}"));
}

/** @param {Job} job */
function progress(job) {
  const { done, failed, total } = job.tasks;
  const text = isMpi(job) ? counted(total, "rank") : `${count(done)} of ${count(total)}`;
  const failures = failed > 0 && h("span.state.failed", null, `${count(failed)} failed`);
  return h("div.progress", null, progressBar(job), h("span", null, muted(text), failures));
}

/** @param {Session} session @param {Job[]} jobs */
export function jobTable(session, jobs, { isBrief = false } = {}) {
  const time = (/** @type {Job} */ job) => {
    const run = secondsRun(session, job);
    return run !== null && seconds(run);
  };
  /** @type {{title: string, cell: (job: Job) => import("./dom.js").Child, style?: string}[]} */
  const columns = [
    { title: "Job", style: "number minor", cell: (job) => muted(job.id) },
    { title: "Name", style: "name", cell: jobLink },
    { title: "User", style: "name minor", cell: (job) => named(job.user) },
    { title: "State", cell: (job) => badge(job.state) },
    { title: "Progress", style: "broad", cell: progress },
    { title: "Time", style: "number minor", cell: time },
    { title: "Submitted", style: "number minor", cell: (job) => moment(job.submitted_at) },
  ];
  const unwanted = [session.role !== "admin" && "User", isBrief && "Submitted"];
  const shown = columns.filter(({ title }) => !unwanted.includes(title));
  return table(jobs, ({ id }) => ({ key: id }), shown);
}

/** @param {Job} job @param {?string} state @param {string} text */
function matches(job, state, text) {
  const isInState = !state || (state === "active" ? !hasEnded(job) : job.state === state);
  return (
    isInState && `${job.id} ${job.name} ${job.user}`.toLowerCase().includes(text.toLowerCase())
  );
}

/** @param {number} limit */
function olderJobs(limit) {
  const hint =
    limit === FEW
      ? step(`Look through ${count(MANY)}`, linkWith({ older: true }))
      : command("deskgrid jobs");
  return h(
    "div.pager",
    null,
    muted(`Of ended jobs, only the last ${count(limit)} are here.`),
    hint,
  );
}

/** @param {Session} session */
export function jobsPage(session) {
  const wanted = parameter("state");
  const text = parameter("find") ?? "";
  const limit = parameter("older") ? MANY : FEW;
  const states = [null, "active", "done", "failed", "cancelled"];
  const tools = [
    choices(states.map((state) => [state ?? "all", linkWith({ state }), state === wanted])),
    searchBox("Number, name or user", text, (find) => replacePlace(linkWith({ find }))),
  ];
  const content = once(watchJobs(limit), ({ jobs }) => {
    const shown = sortJobs(jobs).filter((job) => matches(job, wanted, text));
    if (jobs.length === 0) return noJobs();
    return [
      shown.length > 0 ? jobTable(session, shown) : empty("No job matches"),
      jobs.length >= limit && olderJobs(limit),
    ];
  });
  const title = session.role === "admin" ? "Everyone's jobs" : "Your jobs";
  return [h("h1.unseen", null, "Jobs"), card(title, tools, content)];
}
