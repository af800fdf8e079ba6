// The round trips between slaves, with a job's placement on them.

import { h } from "./dom.js";
import { count, duration } from "./format.js";
import { heatLegend, heatPicture, heatTable } from "./heat_map.js";
import { jobLink, sortJobs, watchJobs } from "./jobs.js";
import { loadLatencies } from "./latencies.js";
import { watch, watchReply } from "./live.js";
import { card, choices, command, empty, facts, muted, named, once } from "./parts.js";
import { linkWith, numberParameter, parameter } from "./place.js";

/** @typedef {import("./latencies.js").Latencies} Latencies */
/** @typedef {import("./types.js").Job} Job */

const REFRESH_MS = 3000;

/**
 * Sorting a quarter of a million pairs is too slow for each drawing.
 * @type {WeakMap<Latencies, Map<string, ReturnType<Latencies["summarise"]>>>}
 */
const summaries = new WeakMap();

/** @param {Latencies} latencies @param {number[]} slaves */
function summarise(latencies, slaves) {
  const known = summaries.get(latencies) ?? new Map();
  summaries.set(latencies, known);
  if (!known.has(String(slaves))) known.set(String(slaves), latencies.summarise(slaves));
  return /** @type {ReturnType<Latencies["summarise"]>} */ (known.get(String(slaves)));
}

/** @param {Latencies} latencies @param {Job} [job] */
function ranksBySlave(latencies, job) {
  const indexes = new Map(latencies.slaves.map((name, index) => [name, index]));
  /** @type {Map<number, number[]>} */
  const ranks = new Map();
  for (const { rank, slave } of job?.ranks ?? []) {
    const index = indexes.get(slave ?? "");
    if (index !== undefined && !ranks.get(index)?.push(rank)) ranks.set(index, [rank]);
  }
  return ranks;
}

/** @param {Latencies} latencies @param {number[]} placed */
function figures(latencies, placed) {
  const pool = summarise(latencies, latencies.order);
  const job = summarise(latencies, placed);
  const worst = (/** @type {typeof pool} */ summary) => {
    if (!summary) return null;
    const { us, from, to } = summary.worst;
    return [
      duration(us),
      muted(" ", named(latencies.slaves[from]), " – ", named(latencies.slaves[to])),
    ];
  };
  return facts([
    ["Median", pool && duration(pool.medianUs)],
    ["Longest in the pool", worst(pool)],
    ["Longest in the job", worst(job)],
  ]);
}

/**
 * @param {Latencies} latencies
 * @param {Job} job
 * @param {number} placed how many of its slaves are shown
 */
function placementKey(latencies, job, placed) {
  const absent = new Set(job.ranks.map(({ slave }) => slave)).size - placed;
  const isAlone = Boolean(parameter("alone"));
  const zoom = choices([
    ["whole pool", linkWith({ alone: null }), !isAlone],
    ["its slaves", linkWith({ alone: true }), isAlone],
  ]);
  return h(
    "div.legend",
    { key: "placement" },
    h("span", null, h("i.swatch.framed"), "the slaves of ", jobLink(job)),
    absent > 0 && h("span", null, `and ${count(absent)} not on the map`),
    placed > 0 && placed < latencies.order.length && zoom,
  );
}

/** @param {Latencies} latencies @param {Job | undefined} job @param {number} tableLimit */
function heatMap(latencies, job, tableLimit) {
  const { slaves, connected } = latencies;
  if (connected < 2) {
    return empty("Round trips need two slaves", "Add one with ", command("deskgrid invite slave"));
  }

  const ranks = ranksBySlave(latencies, job);
  const placed = latencies.order.filter((slave) => ranks.has(slave));
  const order = parameter("alone") && placed.length > 0 ? placed : latencies.order;
  const chart = { latencies, order, ranks };
  const sample = `An even sample: ${count(slaves.length)} of ${count(connected)} slaves.`;
  const aside = [
    heatLegend(),
    job && placementKey(latencies, job, placed.length),
    figures(latencies, placed),
    connected > slaves.length && h("p.muted", null, sample),
  ];
  const picture = order.length <= tableLimit ? heatTable(chart) : heatPicture(chart);
  return h("div.network", null, h("div", null, picture), h("div.aside", null, aside));
}

/** @param {string} title @param {Job | undefined} job @param {import("./dom.js").Child} tools */
export function networkCard(title, job, tools, { isLarge = false } = {}) {
  const answer = watch(
    "latencies",
    (/** @type {Latencies | undefined} */ previous) => loadLatencies(job?.id, previous),
    { everyMs: REFRESH_MS },
  );
  const tableLimit = innerWidth < 640 ? 7 : isLarge && innerWidth > 1100 ? 20 : 10;
  return card(
    title,
    tools,
    once(answer, (latencies) => heatMap(latencies, job, tableLimit)),
  );
}

/** @param {Job[]} jobs @param {Job | undefined} chosen */
function jobPicker(jobs, chosen) {
  const offered = chosen && !jobs.some(({ id }) => id === chosen.id) ? [chosen, ...jobs] : jobs;
  const options = offered.map(({ id, name, state }) =>
    h("option", { key: id, value: id }, `${id}: ${name.slice(0, 40)} (${state})`),
  );
  const onchange = (/** @type {any} */ event) =>
    location.assign(linkWith({ job: event.target.value }));
  const none = h("option", { value: "" }, offered.length > 0 ? "no job" : "no MPI job so far");
  return h(
    "label",
    null,
    "Placement of ",
    h("select", { value: chosen?.id ?? "", onchange }, none, options),
  );
}

export function networkPage() {
  const id = numberParameter("job");
  const job = id ? watchReply("status", { job: id }).value?.jobs[0] : undefined;
  const placed = sortJobs(watchJobs().value?.jobs ?? []).filter(({ ranks }) => ranks.length > 0);
  return [
    h("h1.unseen", null, "Network"),
    h(
      "div.spacious",
      null,
      networkCard("Round trips", job, jobPicker(placed, job), { isLarge: true }),
    ),
  ];
}
