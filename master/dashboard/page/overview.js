// The whole pool on one screen.

import { h } from "./dom.js";
import { count, counted, percent, sum } from "./format.js";
import { hasEnded, jobTable, noJobs, sortJobs, watchJobs } from "./jobs.js";
import { watchReply } from "./live.js";
import { networkCard } from "./network.js";
import { bar, card, muted, named, notice, once, tally } from "./parts.js";
import { linkTo } from "./place.js";
import { countByState, noSlaves, slaveGrid, slotsByState } from "./slaves.js";

/** @typedef {import("./dom.js").Child} Child */
/** @typedef {import("./types.js").Job} Job */
/** @typedef {import("./types.js").Slave} Slave */

const JOBS_SHOWN = 8;
const SLAVES_NAMED = 3;

/** @param {string} href @param {string} title @param {Child} figure @param {Child} details */
function tile(href, title, figure, details) {
  return h("a.card.tile", { href }, h("h2", null, title), h("div.figure", null, figure), details);
}

/** @param {Slave[]} slaves */
function poolTiles(slaves) {
  const connected = slaves.filter(({ state }) => state !== "lost").length;
  const slots = slotsByState(slaves);
  const usable = slots.busy + slots.idle;
  const share = usable > 0 ? ` · ${percent(slots.busy / usable)}` : "";
  return [
    tile(
      linkTo("slaves"),
      "Slaves connected",
      [count(connected), muted(` of ${count(slaves.length)}`)],
      tally(countByState(slaves)),
    ),
    tile(
      linkTo("slaves"),
      "Slots in use",
      [count(slots.busy), muted(` of ${count(usable)}${share}`)],
      bar([["busy", slots.busy]], usable),
    ),
  ];
}

/** @param {Job[]} jobs @param {boolean} isAdmin */
function jobTiles(jobs, isAdmin) {
  const active = jobs.filter((job) => !hasEnded(job));
  const running = active.filter(({ state }) => state === "running").length;
  const tasks = (/** @type {import("./types.js").JobState} */ state) =>
    sum(active, (job) => job.tasks[state]);
  return [
    tile(
      linkTo("jobs", { state: "active" }),
      isAdmin ? "Jobs running" : "Your jobs running",
      count(running),
      active.length > running ? tally([["queued", active.length - running]]) : muted("None queued"),
    ),
    tile(
      linkTo("jobs", { state: "active" }),
      isAdmin ? "Tasks running" : "Your tasks running",
      count(tasks("running")),
      tally([
        ["done", tasks("done")],
        ["failed", tasks("failed")],
        ["queued", tasks("queued")],
      ]),
    ),
  ];
}

/** @param {Slave[]} slaves @param {string} trouble @param {import("./api.js").Query} query */
function slaveNotice(slaves, trouble, query) {
  if (slaves.length === 0) return null;
  const names = slaves
    .slice(0, SLAVES_NAMED)
    .map(({ name }, at) => [at ? ", " : ": ", named(name)]);
  const text = `${counted(slaves.length, "slave")} ${slaves.length === 1 ? "is" : "are"} ${trouble}`;
  const rest = slaves.length > SLAVES_NAMED && ", …";
  return notice("warning", h("a", { href: linkTo("slaves", query) }, text), names, rest);
}

/** @param {Slave[]} slaves */
function troubles(slaves) {
  const lost = slaves.filter(({ state }) => state === "lost");
  const benched = slaves.filter(({ benched_s }) => benched_s > 0);
  return [
    slaveNotice(lost, "lost", { state: "lost" }),
    slaveNotice(benched, "benched, as tasks fail only there", { find: "benched" }),
  ];
}

/** @param {import("./types.js").Session} session */
export function overviewPage(session) {
  const pool = watchReply("slaves");
  const queue = watchJobs();
  const slaves = pool.value?.slaves ?? [];
  const jobs = sortJobs(queue.value?.jobs ?? []);
  const isAdmin = session.role === "admin";
  const placed = jobs.find(({ state, ranks }) => state === "running" && ranks.length > 0);
  const more = (/** @type {string} */ path) => h("a", { href: linkTo(path) }, `All ${path}`);

  const slavesCard = card(
    "Slaves",
    more("slaves"),
    once(pool, () =>
      slaves.length > 0 ? [slaveGrid(slaves), troubles(slaves)] : noSlaves(session),
    ),
  );
  const jobsCard = card(
    isAdmin ? "Jobs" : "Your jobs",
    more("jobs"),
    once(queue, () =>
      jobs.length > 0 ? jobTable(session, jobs.slice(0, JOBS_SHOWN), { isBrief: true }) : noJobs(),
    ),
  );
  return [
    h("h1.unseen", null, "Overview"),
    h("div.tiles", null, pool.value && queue.value && [poolTiles(slaves), jobTiles(jobs, isAdmin)]),
    h(
      "div.columns.wide-first",
      null,
      h("div.stack", null, slavesCard, jobsCard),
      networkCard(
        "Round trips",
        placed,
        h("a", { href: linkTo("network", { job: placed?.id }) }, "Larger"),
      ),
    ),
  ];
}
