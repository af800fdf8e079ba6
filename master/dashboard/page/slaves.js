// The slaves: as a grid for a glance, as a table, and one in full.

import { h } from "./dom.js";
import { bandwidth, count, counted, ranges, seconds, size, sum } from "./format.js";
import { jobLink, watchJobs } from "./jobs.js";
import { watchReply } from "./live.js";
import {
  badge,
  bar,
  card,
  choices,
  command,
  empty,
  facts,
  muted,
  named,
  once,
  searchBox,
  sign,
  step,
  table,
} from "./parts.js";
import { linkTo, linkWith, numberParameter, parameter, replacePlace } from "./place.js";

/** @typedef {import("./types.js").Session} Session */
/** @typedef {import("./types.js").Slave} Slave */
/** @typedef {import("./types.js").SlaveState} SlaveState */

/** @type {Record<SlaveState, string>} */
const MEANINGS = { busy: "busy", idle: "idle", owned: "owned: its owner is at it", lost: "lost" };
const STATES = /** @type {SlaveState[]} */ (Object.keys(MEANINGS));
const NAMED_LIMIT = 16; // in a grid; more become squares
const ROWS = 100;

/** @param {Slave[]} slaves @returns {[SlaveState, number][]} */
export function countByState(slaves) {
  return STATES.map((state) => [state, slaves.filter((slave) => slave.state === state).length]);
}

/**
 * Of the slaves that take work.
 * @param {Slave[]} slaves
 */
export function slotsByState(slaves) {
  const working = slaves.filter(({ state }) => state === "busy" || state === "idle");
  const busy = sum(working, ({ used, slots }) => Math.min(used, slots));
  return { busy, idle: sum(working, ({ slots }) => slots) - busy };
}

/** @param {string} name */
export const slaveLink = (name) => h("a", { href: linkTo("slaves", { name }) }, named(name));

/** @param {Session} session */
export function noSlaves(session) {
  if (session.role !== "admin")
    return empty("No slave has joined", "The pool's admin can invite some.");
  return empty(
    "No slave has joined",
    "To add a desktop, get a token with ",
    command("deskgrid invite slave"),
  );
}

/** @param {Slave} slave */
function note({ owner_sign, benched_s }) {
  const bench = benched_s > 0 && `benched for ${seconds(benched_s)}: tasks fail only there`;
  return [owner_sign, bench].filter(Boolean).join("; ");
}

/** @param {Slave} slave */
const slotBar = ({ state, used, slots }) =>
  bar([[state === "owned" ? state : "busy", used]], slots);

/** @param {Slave} slave */
function plaque(slave) {
  const { name, state, used, slots } = slave;
  const href = linkTo("slaves", { name });
  return h(
    "a.plaque",
    { key: name, class: state, href, title: [name, note(slave)].join("\n").trim() },
    h("strong", null, named(name)),
    h("span", null, h("span.state", null, sign(state), state), muted(`${used}/${slots}`)),
    slotBar(slave),
  );
}

/**
 * The table is the way to these by keyboard.
 * @param {Slave} slave
 */
function square({ name, state, used, slots }) {
  return h("a.square", {
    key: name,
    class: state,
    href: linkTo("slaves", { name }),
    tabindex: -1,
    title: `${name}: ${state}, ${used} of ${counted(slots, "slot")} in use`,
    style: { "--used": `${Math.max((100 * used) / slots, 30)}%` },
  });
}

/** @param {Slave[]} slaves */
export function slaveGrid(slaves) {
  if (slaves.length <= NAMED_LIMIT) return h("div.plaques", null, slaves.map(plaque));

  const side = Math.round(Math.min(Math.max(340 / Math.sqrt(slaves.length), 11), 30));
  const keys = STATES.map((state) =>
    h("span", null, h("i.square", { class: state }), MEANINGS[state]),
  );
  return [
    h(
      "div.squares",
      { "aria-hidden": "true", style: { "--side": `${side}px` } },
      slaves.map(square),
    ),
    h("div.legend", null, keys),
  ];
}

/**
 * The viewer's own ranks there.
 * @param {Slave} slave
 */
function ranksOn(slave) {
  const jobs = watchJobs().value?.jobs.filter(({ state }) => state === "running") ?? [];
  const lines = jobs.flatMap((job) => {
    const ranks = job.ranks.filter((rank) => rank.slave === slave.name).map(({ rank }) => rank);
    return ranks.length > 0 ? [h("div", null, jobLink(job), `: ${ranges(ranks)}`)] : [];
  });
  return lines.length > 0 && lines;
}

/** @param {Slave} slave */
function details(slave) {
  return facts([
    ["Name", named(slave.name)],
    ["State", badge(slave.state)],
    ["Note", note(slave)],
    ["Slots in use", `${slave.used} of ${slave.slots}`],
    ["Ranks", ranksOn(slave)],
    ["Works", slave.dedicated ? "always" : "while its owner is away"],
    ["Speed of a core", slave.speed && count(slave.speed)],
    ["Load of others", slave.speed && `${slave.load} %`],
    ["Memory", slave.memory && size(slave.memory)],
    ["Free disk", slave.disk && size(slave.disk)],
    ["Widest link", slave.kb_per_s && bandwidth(slave.kb_per_s)],
    ["Platform", slave.os && `${slave.os}/${slave.arch}`],
    ["Release", slave.release],
    ["Sandbox", slave.sandbox],
    ["Labels", slave.labels.join(", ")],
    ["Addresses", slave.addresses?.replaceAll(",", ", ")],
  ]);
}

/** @param {Slave[]} slaves */
function slaveTable(slaves) {
  const chosen = parameter("name");
  const link = (/** @type {Slave} */ { name }) =>
    h("a", { href: linkWith({ name }), onclick: () => scrollTo(0, 0) }, named(name));
  return table(slaves, ({ name }) => ({ key: name, class: name === chosen && "chosen" }), [
    { title: "Name", cell: link },
    { title: "State", cell: ({ state }) => badge(state) },
    { title: "Slots", cell: (s) => h("div.gauge", null, slotBar(s), `${s.used}/${s.slots}`) },
    { title: "Speed", style: "number minor", cell: (s) => s.speed > 0 && count(s.speed) },
    { title: "Others' load", style: "number minor", cell: (s) => s.speed > 0 && `${s.load} %` },
    { title: "Memory", style: "number minor", cell: (s) => s.memory > 0 && size(s.memory) },
    { title: "Free disk", style: "number minor", cell: (s) => s.disk > 0 && size(s.disk) },
    { title: "Release", style: "minor", cell: (s) => s.release },
    { title: "Labels", style: "minor", cell: (s) => named(s.labels.join(", ")) },
    { title: "Note", style: "minor", cell: (s) => named(note(s)) },
  ]);
}

/** @param {Slave[]} slaves */
function pagedTable(slaves) {
  if (slaves.length === 0) return empty("No slave matches");
  if (slaves.length <= ROWS) return slaveTable(slaves);

  const from = Math.min(numberParameter("from") ?? 0, slaves.length - 1);
  const end = Math.min(from + ROWS, slaves.length);
  const pager = h(
    "div.pager",
    null,
    muted(`${count(from + 1)}–${count(end)} of ${count(slaves.length)}`),
    step("Previous", from > 0 && linkWith({ from: Math.max(from - ROWS, 0) })),
    step("Next", end < slaves.length && linkWith({ from: end })),
  );
  return [slaveTable(slaves.slice(from, end)), pager];
}

/** @param {Slave[]} slaves */
function filteredCard(slaves) {
  const wanted = parameter("state");
  const text = parameter("find") ?? "";
  const found = slaves.filter((slave) =>
    [slave.name, slave.addresses, slave.release, note(slave), ...slave.labels].some((field) =>
      field?.toLowerCase().includes(text.toLowerCase()),
    ),
  );
  const shown = found.filter(({ state }) => !wanted || state === wanted);
  /** @type {(state: ?string, total: number) => [string, string, boolean]} */
  const option = (state, total) => [
    `${count(total)} ${state ?? "in all"}`,
    linkWith({ state, from: null }),
    state === wanted,
  ];
  const tools = [
    choices([option(null, found.length), ...countByState(found).map((pair) => option(...pair))]),
    searchBox("Name, label or address", text, (find) =>
      replacePlace(linkWith({ find, from: null })),
    ),
  ];
  const grid = h("div", { key: "grid" }, shown.length > NAMED_LIMIT && slaveGrid(shown));
  return card("Slaves", tools, grid, pagedTable(shown));
}

/** @param {Session} session */
export function slavesPage(session) {
  const name = parameter("name");
  const close = h("a", { href: linkWith({ name: null }) }, "Close");
  const content = once(watchReply("slaves"), ({ slaves }) => {
    const chosen = slaves.find((slave) => slave.name === name);
    return [
      name && card("Slave", close, chosen ? details(chosen) : empty("No slave has that name")),
      slaves.length > 0 ? filteredCard(slaves) : card("Slaves", null, noSlaves(session)),
    ];
  });
  return [h("h1.unseen", null, "Slaves"), content];
}
