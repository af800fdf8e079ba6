// Where each rank's time has gone, and what the performance agents have decided.

import { h } from "./dom.js";
import { count, duration, percent, sentence, sum } from "./format.js";
import { hasEnded } from "./jobs.js";
import { watchReply } from "./live.js";
import { card, choices, empty, muted, named, once, step } from "./parts.js";
import { linkWith, numberParameter, parameter } from "./place.js";

/** @typedef {import("./types.js").Decision} Decision */
/** @typedef {import("./types.js").Point} Point */
/** @typedef {import("./types.js").Profile} Profile */
/** @typedef {import("./types.js").RankProfile} RankProfile */
/** @typedef {Decision & {id: string, atUs: number, slave?: string}} Mark */

const LANES = 32;
const VALUE_LIMIT = 28; // characters, until the decision is chosen
const LEVELS = { ma: "the job", pa: "a slave", lpa: "a rank" };
const ORIGIN = { compute_us: 0, wait_us: 0, iterations: 0 };

/** @param {Point} point */
const timeOf = (point) => point.compute_us + point.wait_us;

/** @param {Point} point */
const waitShare = (point) => point.wait_us / (timeOf(point) || 1);

/**
 * A decision's own clock starts with its agent and not with MPI_Init, so it is placed by its
 * iteration in its rank's history.
 * @param {Decision} decision @param {RankProfile} [rank]
 */
function timeOfDecision({ iteration, at_ms }, rank) {
  const history = rank?.history ?? [];
  const index = history.findIndex((point) => point.iterations >= iteration);
  if (index < 0) return rank ? timeOf(rank) : at_ms * 1000;

  const [before, after] = [history[index - 1] ?? ORIGIN, history[index]];
  const share = (iteration - before.iterations) / (after.iterations - before.iterations || 1);
  return timeOf(before) + share * (timeOf(after) - timeOf(before));
}

/** @param {Profile} profile @returns {Mark[]} */
function marksOf({ ranks, decisions }) {
  const byNumber = new Map(ranks.map((rank) => [rank.rank, rank]));
  return decisions.map((decision) => ({
    ...decision,
    id: `${decision.rank}.${decision.serial}`,
    atUs: timeOfDecision(decision, byNumber.get(decision.rank)),
    slave: byNumber.get(decision.rank)?.slave,
  }));
}

/**
 * The outline of the share of computing, in a square of 100.
 * @param {Point[]} history
 * @param {number} spanUs
 */
function computePath(history, spanUs) {
  const steps = history.map((point, index) => {
    const before = history[index - 1] ?? ORIGIN;
    const waited = (point.wait_us - before.wait_us) / (timeOf(point) - timeOf(before) || 1);
    return `V${(100 * waited).toFixed(1)}H${((100 * timeOf(point)) / spanUs).toFixed(2)}`;
  });
  return `M0 100${steps.join("")}V100Z`;
}

/**
 * The list of decisions is the way to these by keyboard.
 * @param {Mark} mark
 * @param {number} spanUs
 */
function pin(mark, spanUs) {
  const isChosen = mark.id === parameter("decision");
  const props = {
    key: mark.id,
    class: `${mark.level} ${isChosen ? "chosen" : ""}`,
    href: linkWith({ decision: mark.id }),
    onclick: () =>
      document.getElementById(`decision-${mark.id}`)?.scrollIntoView({ block: "nearest" }),
    tabindex: -1,
    title: `${mark.name}: ${mark.from} → ${mark.to}\n${mark.reason}`,
    style: { left: `${Math.min((100 * mark.atUs) / spanUs, 100)}%` },
  };
  return h("a.pin", props, h("i.mark", { class: mark.level }));
}

/** @param {RankProfile} rank @param {Mark[]} marks @param {number} spanUs */
function lane(rank, marks, spanUs) {
  const own = marks.filter((mark) =>
    mark.level === "lpa"
      ? mark.rank === rank.rank
      : mark.level === "pa" && mark.slave === rank.slave,
  );
  const title = `computed for ${duration(rank.compute_us)}, waited for ${duration(rank.wait_us)}`;
  const picture = {
    viewBox: "0 0 100 100",
    preserveAspectRatio: "none",
    role: "img",
    "aria-label": title,
  };
  return h(
    "div.lane",
    { key: rank.rank },
    h("span.label", null, h("strong", null, rank.rank), " ", named(rank.slave)),
    h(
      "div.track",
      { title },
      h("i.waiting", { style: { width: `${(100 * timeOf(rank)) / spanUs}%` } }),
      h("svg", picture, h("path", { d: computePath(rank.history, spanUs) })),
      own.map((mark) => pin(mark, spanUs)),
    ),
    h("span.share", null, percent(waitShare(rank))),
  );
}

/**
 * Four to eight round times.
 * @param {number} spanUs
 */
function axis(spanUs) {
  const unit = spanUs > 4 * 3600e6 ? 3600e6 : spanUs > 4 * 60e6 ? 60e6 : 1;
  const power = unit * 10 ** Math.floor(Math.log10(spanUs / unit / 4));
  const stride = power * ([1, 2, 5].find((factor) => spanUs / (power * factor) <= 8) ?? 10);
  const ticks = Array.from({ length: Math.ceil(spanUs / stride) }, (_, index) => {
    const text = index > 0 ? duration(index * stride).replace(/ 0 \w+$/, "") : "0";
    return h("span", { style: { left: `${(100 * index * stride) / spanUs}%` } }, text);
  });
  return h("div.lane.axis", { key: "axis" }, h("span"), h("div.track", null, ticks), h("span"));
}

/** @param {boolean} hasMarks */
function legend(hasMarks) {
  const levels = Object.entries(LEVELS).map(([level, whom]) =>
    h("span", null, h("i.mark", { class: level }), `decision for ${whom}`),
  );
  return h(
    "div.legend",
    null,
    h("span", null, h("i.swatch.computing"), "compute"),
    h("span", null, h("i.swatch.waiting"), "wait"),
    hasMarks && levels,
  );
}

/** @param {number} from @param {number} total */
function lanePager(from, total) {
  const isByWait = Boolean(parameter("slowest"));
  return h(
    "div.pager",
    null,
    muted(`${from + 1}–${Math.min(from + LANES, total)} of ${count(total)} ranks`),
    choices([
      ["by rank", linkWith({ slowest: null, lane: null }), !isByWait],
      ["least waiting first", linkWith({ slowest: true, lane: null }), isByWait],
    ]),
    step("Previous", from > 0 && linkWith({ lane: Math.max(from - LANES, 0) })),
    step("Next", from + LANES < total && linkWith({ lane: from + LANES })),
  );
}

/** @param {Profile} profile @param {Mark[]} marks */
function timeline(profile, marks) {
  const ranks = [...profile.ranks];
  if (parameter("slowest")) ranks.sort((one, other) => waitShare(one) - waitShare(other));

  const from = Math.min(numberParameter("lane") ?? 0, ranks.length - 1);
  const visible = ranks.slice(from, from + LANES);
  const spanUs = Math.max(...ranks.map(timeOf), 1000);
  const height = Math.round(Math.min(Math.max(260 / visible.length, 17), 56));
  const forAll = marks.filter(({ level }) => level === "ma").map((mark) => pin(mark, spanUs));
  const heading = [
    h("span.label", null, "Rank"),
    h("div.track", null, forAll),
    h("span.share", null, "Waits"),
  ];
  return [
    h(
      "div.timeline",
      { style: { "--lane": `${height}px`, "--lanes": visible.length } },
      h("div.lane.heading", { key: "heading" }, heading),
      visible.map((rank) => lane(rank, marks, spanUs)),
      axis(spanUs),
    ),
    legend(marks.length > 0),
    ranks.length > LANES && lanePager(from, ranks.length),
  ];
}

/** @param {Profile} profile */
function verdict({ ranks, slowest_slave }) {
  if (ranks.length === 0) return null;
  const share = sum(ranks, (rank) => rank.wait_us) / (sum(ranks, timeOf) || 1);
  const hasRivals = ranks.some(({ slave }) => slave !== slowest_slave);
  return muted(
    `${percent(share)} of the time is waiting`,
    hasRivals && [" · slowest: ", named(slowest_slave)],
  );
}

/** @param {Mark} mark */
function effect({ before_ns, after_ns }) {
  if (!before_ns || !after_ns) return null;
  const title = `from ${duration(before_ns / 1000)} to ${duration(after_ns / 1000)} for an iteration`;
  const isGain = after_ns <= before_ns;
  const text = `${isGain ? "−" : "+"}${percent(Math.abs(after_ns / before_ns - 1))} time`;
  return h("span.state", { class: isGain ? "done" : "warning", title }, text);
}

/** @param {Mark} mark */
function decisionRow(mark) {
  const { id, level, name, from, to, reason, iteration } = mark;
  const whom = { ma: "the job", pa: named(mark.slave ?? "a slave"), lpa: `rank ${mark.rank}` }[
    level
  ];
  const isChosen = id === parameter("decision");
  const value = (/** @type {string} */ text) =>
    named(isChosen || text.length <= VALUE_LIMIT ? text : `${text.slice(0, VALUE_LIMIT - 1)}…`);
  return h(
    "a.decision",
    {
      key: id,
      id: `decision-${id}`,
      class: isChosen && "chosen",
      href: linkWith({ decision: isChosen ? null : id }),
    },
    h("i.mark", { class: level }),
    h(
      "div",
      null,
      h("div", null, h("strong", null, named(name)), " ", value(from), " → ", value(to)),
      h(
        "div.muted",
        null,
        `At ${duration(mark.atUs)}, iteration ${count(iteration)}, for `,
        whom,
        ". ",
        named(sentence(reason)),
      ),
    ),
    effect(mark),
  );
}

/** @param {import("./types.js").Job} job */
export function profileCards(job) {
  const stamp = hasEnded(job) ? String(job.ended_at) : undefined;
  const answer = watchReply("tune", { job: job.id }, { stamp });
  const profile = answer.value?.profiles[0] ?? { ranks: [], decisions: [], slowest_slave: null };
  const marks = marksOf(profile);
  const noRanks = empty("No rank has reported", "Ranks report every two seconds from MPI_Init on.");
  const noMarks = empty(
    "No decisions",
    "Agents tune a program that declares its tunables with deskgrid/agent.h.",
  );
  return {
    timeline: card(
      "Compute and wait",
      verdict(profile),
      once(answer, () => (profile.ranks.length > 0 ? timeline(profile, marks) : noRanks)),
    ),
    decisions: card(
      "The agents' decisions",
      marks.length > 0 && muted("newest first"),
      once(answer, () =>
        marks.length > 0 ? h("div.pane", null, marks.map(decisionRow).reverse()) : noMarks,
      ),
    ),
  };
}
