// The pieces that all views are made of.

import { h } from "./dom.js";
import { count, sentence } from "./format.js";

/** @typedef {import("./dom.js").Child} Child */
/** @typedef {import("./dom.js").Children} Children */

/** Each state has a shape as well as a colour. These are paths in a square of 16. */
const RING = "M8 2a6 6 0 1 0 0 12A6 6 0 0 0 8 2";
const SIGNS = {
  idle: RING,
  busy: "M5 3v10l8-5z",
  owned: "M8 2.5a2.5 2.5 0 1 0 0 5 2.5 2.5 0 0 0 0-5M3 14a5 4 0 0 1 10 0",
  lost: "M4 4l8 8M12 4l-8 8",
  queued: `${RING}M8 5v3l2 1.5`,
  running: "M5 3v10l8-5z",
  done: "M3 8.5l3.5 3.5L13 4.5",
  failed: "M4 4l8 8M12 4l-8 8",
  cancelled: `${RING}M4 12l8-8`,
  warning: "M8 2L1.5 13.5h13zM8 6.5v3M8 11.5v.1",
};

/** @param {keyof SIGNS} state */
export function sign(state) {
  const props = { class: state, viewBox: "0 0 16 16", "aria-hidden": "true" };
  return h("svg.sign", props, h("path", { d: SIGNS[state] }));
}

/** @param {keyof SIGNS} state */
export const badge = (state) => h("span.badge", { class: state }, sign(state), state);

/**
 * Users' text, which must not turn the writing around it.
 * @param {?string} text
 */
export const named = (text) => h("bdi", null, text);

/** @param {Children} children */
export const muted = (...children) => h("span.muted", null, children);

/** @param {string} text */
export const command = (text) => h("code.command", null, text);

/** @param {string} title @param {Child} tools @param {Children} body */
export function card(title, tools, ...body) {
  const header = h("header", null, h("h2", null, title), h("div.tools", null, tools));
  return h("section.card", { key: title, "aria-label": title }, header, h("div.body", null, body));
}

/**
 * Says why there is nothing, and what to do.
 * @param {string} title
 * @param {Children} advice
 */
export function empty(title, ...advice) {
  return h("div.empty", null, h("strong", null, title), h("p", null, advice));
}

/**
 * What `view` makes of the answer, once there is one.
 * @template T
 * @param {import("./live.js").Answer<T>} answer
 * @param {(value: T) => Child} view
 */
export function once({ value, refusal }, view) {
  if (refusal) return empty(sentence(refusal.message));
  return value === undefined ? h("div.empty.loading", null, "Loading…") : view(value);
}

/** @param {"warning" | "failed" | "queued"} kind @param {Children} text */
export function notice(kind, ...text) {
  return h("p.notice", { class: kind }, sign(kind), h("span", null, text));
}

/**
 * Shares of a whole, by state.
 * @param {[string, number][]} shares
 * @param {number} whole
 */
export function bar(shares, whole) {
  const present = shares.filter(([, value]) => value > 0);
  const label = present.map(([state, value]) => `${count(value)} ${state}`).join(", ") || "none";
  const segments = present.map(([state, value]) =>
    h("i.fill", { key: state, class: state, style: { width: `${(100 * value) / whole}%` } }),
  );
  return h("div.bar", { role: "img", title: label, "aria-label": label }, segments);
}

/**
 * The same in words.
 * @param {[keyof SIGNS, number][]} shares
 */
export function tally(shares) {
  const items = shares
    .filter(([, value]) => value > 0)
    .map(([state, value]) => h("span", { key: state }, sign(state), `${count(value)} ${state}`));
  return h("div.tally", null, items);
}

/**
 * One of several links is the current one.
 * @param {[Child, string, boolean][]} options
 */
export function choices(options) {
  const links = options.map(([label, href, isCurrent]) =>
    h("a", { href, "aria-current": isCurrent && "true" }, label),
  );
  return h("span.choices", null, links);
}

/**
 * A link that may lead nowhere now.
 * @param {string} label
 * @param {string | false} href
 */
export const step = (label, href) =>
  h("a.button", { href, "aria-disabled": !href && "true" }, label);

/**
 * A column's `style` is "number" to align it right, and "minor" to leave it out on a phone.
 * @template T
 * @param {T[]} items
 * @param {(item: T) => Record<string, any>} rowProps with a key
 * @param {{title: string, cell: (item: T) => Child, style?: string}[]} columns
 */
export function table(items, rowProps, columns) {
  const titles = columns.map(({ title, style }) => h("th", { class: style, scope: "col" }, title));
  const rows = items.map((item) =>
    h(
      "tr",
      rowProps(item),
      columns.map(({ cell, style }) => h("td", { class: style }, cell(item))),
    ),
  );
  const head = h("thead", null, h("tr", null, titles));
  return h("div.scroller", null, h("table.list", null, head, h("tbody", null, rows)));
}

/**
 * Leaves out those without a value.
 * @param {[string, Child][]} pairs
 */
export function facts(pairs) {
  const items = pairs
    .filter(([, value]) => value)
    .map(([name, value]) => h("div", { key: name }, h("dt", null, name), h("dd", null, value)));
  return h("dl.facts", null, items);
}

/** @param {string} label @param {string} value @param {(text: string) => void} change */
export function searchBox(label, value, change) {
  const oninput = (/** @type {any} */ event) => change(event.target.value);
  return h("input", { type: "search", placeholder: label, "aria-label": label, value, oninput });
}
