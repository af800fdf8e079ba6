// Drawing round trips: a table with figures for a few slaves, and a picture for many.

import { h } from "./dom.js";
import { duration, ranges } from "./format.js";
import { redraw } from "./live.js";
import { muted, named } from "./parts.js";

/**
 * @typedef {object} Chart
 * @property {import("./latencies.js").Latencies} latencies
 * @property {number[]} order the slaves to show
 * @property {Map<number, number[]>} ranks of a job, by slave
 */

// The scale is fixed, so that an even network looks even. Lightness alone tells the value.
const LEAST_US = 20;
const MOST_US = 200000;
const LIGHT_RAMP = ["f2faf0", "fdf0c2", "fbc98a", "ee8266", "a82f5e"].map(rgb);
const DARK_RAMP = ["1a2338", "3b3166", "843c78", "d9695f", "fbd38a"].map(rgb);
const SHADES = 64;
const UPRIGHT_LIMIT = 5; // columns with room for their names
const FRAME_LIMIT = 24; // runs of a job's slaves
const MOVES = { ArrowUp: [-1, 0], ArrowDown: [1, 0], ArrowLeft: [0, -1], ArrowRight: [0, 1] };

/**
 * The cell under the pointer or the arrow keys.
 * @type {?{row: number, column: number}}
 */
let cursor = null;

/**
 * What each canvas shows.
 * @type {WeakMap<Element, {latencies: object, look: string}>}
 */
const painted = new WeakMap();

/** @param {string} hex */
function rgb(hex) {
  return [0, 2, 4].map((at) => parseInt(hex.slice(at, at + 2), 16));
}

const ramp = () => (matchMedia("(prefers-color-scheme: dark)").matches ? DARK_RAMP : LIGHT_RAMP);

/**
 * From 0 to 1.
 * @param {number} us
 */
function heatOf(us) {
  return Math.min(Math.max(Math.log(us / LEAST_US) / Math.log(MOST_US / LEAST_US), 0), 1);
}

/** @param {number[][]} stops @param {number} heat */
function colourOf(stops, heat) {
  const position = heat * (stops.length - 1);
  const index = Math.min(Math.floor(position), stops.length - 2);
  const share = position - index;
  return stops[index].map((from, part) =>
    Math.round(from + share * (stops[index + 1][part] - from)),
  );
}

/**
 * Black or white, whichever stands out more.
 * @param {number[]} colour
 */
function inkFor(colour) {
  const [red, green, blue] = colour.map((part) => (part / 255) ** 2.2);
  return 0.2126 * red + 0.7152 * green + 0.0722 * blue > 0.18 ? "#000" : "#fff";
}

export function heatLegend() {
  const background = `linear-gradient(90deg, ${ramp().map((colour) => `rgb(${colour})`)})`;
  const ticks = [100, 1000, 10000, 100000].map((us) =>
    h("span", { style: { left: `${100 * heatOf(us)}%` } }, duration(us)),
  );
  return h("div.heat-legend", { key: "legend" }, h("i", { style: { background } }), ticks);
}

/** @param {Chart} chart @param {number} from @param {number} to */
function describePair({ latencies }, from, to) {
  const us = latencies.us(from, to);
  const value =
    us > 0
      ? duration(us) + (latencies.isEstimated(from, to) ? ", estimated" : "")
      : "not measured yet";
  return from === to
    ? latencies.slaves[from]
    : `${latencies.slaves[from]} → ${latencies.slaves[to]}: ${value}`;
}

/** @param {Chart} chart @param {number} from @param {number} to */
function tableCell(chart, from, to) {
  const { latencies, ranks } = chart;
  const us = latencies.us(from, to);
  const title = describePair(chart, from, to);
  const isPlaced = ranks.has(from) && ranks.has(to);
  if (from === to && isPlaced) {
    const own = ranks.get(from) ?? [];
    const [noun, text] = [own.length > 1 ? "ranks" : "rank", ranges(own)];
    return h("td.ranks", { title: `${title}: ${noun} ${text}` }, h("small", null, noun), text);
  }
  if (us === 0) return h("td.blank", { title }, from !== to && "?");

  const colour = colourOf(ramp(), heatOf(us));
  const [value, unit] = duration(us).split(" ");
  const style = { background: `rgb(${colour})`, color: inkFor(colour) };
  const text = latencies.isEstimated(from, to) ? `≈${value}` : value;
  return h("td", { title, style, class: isPlaced && "placed" }, text, h("small", null, unit));
}

/** @param {Chart} chart */
export function heatTable(chart) {
  const { latencies, order, ranks } = chart;
  const heading = (/** @type {string} */ scope, /** @type {number} */ slave) => {
    const name = latencies.slaves[slave];
    return h("th", { scope, title: name, class: ranks.has(slave) && "placed" }, named(name));
  };
  const rows = order.map((from) =>
    h(
      "tr",
      null,
      heading("row", from),
      order.map((to) => tableCell(chart, from, to)),
    ),
  );
  const top = h(
    "tr",
    null,
    h("td.corner"),
    order.map((slave) => heading("col", slave)),
  );
  return h(
    "table.heat",
    { class: order.length > UPRIGHT_LIMIT && "crowded", style: { "--side": order.length } },
    h("thead", null, top),
    h("tbody", null, rows),
  );
}

/** @param {HTMLCanvasElement} canvas @param {Chart} chart */
function paint(canvas, { latencies, order, ranks }) {
  const stops = ramp();
  const look = `${stops[0]} ${order} ${[...ranks.keys()]}`;
  if (painted.get(canvas)?.latencies === latencies && painted.get(canvas)?.look === look) return;
  painted.set(canvas, { latencies, look });

  const shades = Array.from({ length: SHADES + 1 }, (_, shade) => colourOf(stops, shade / SHADES));
  const image = new ImageData(order.length, order.length);
  let at = 0;
  for (const from of order) {
    for (const to of order) {
      const us = latencies.us(from, to);
      image.data.set(shades[Math.round(SHADES * heatOf(us))], at);
      image.data[at + 3] = us > 0 ? 255 : 0;
      at += 4;
    }
  }
  canvas.width = canvas.height = order.length;
  canvas.getContext("2d")?.putImageData(image, 0, 0);
}

/**
 * Where the job's slaves are, as runs of neighbours.
 * @param {Chart} chart
 */
function placedRuns({ order, ranks }) {
  /** @type {{first: number, length: number}[]} */
  const runs = [];
  order.forEach((slave, index) => {
    if (!ranks.has(slave)) return;
    if (ranks.has(order[index - 1])) runs[runs.length - 1].length++;
    else runs.push({ first: index, length: 1 });
  });
  return runs;
}

/**
 * Frames the pairs of the job's slaves, and ticks them off on two edges.
 * @param {Chart} chart
 */
function placementOverlay(chart) {
  const side = chart.order.length;
  const runs = placedRuns(chart);
  const edge = side / 50;
  const ticks = runs.map(
    ({ first, length }) =>
      `M${first} ${-edge}h${length}v${edge / 2}h${-length}zM${-edge} ${first}v${length}h${edge / 2}v${-length}z`,
  );
  // Many frames would only hide the colours, so then just the diagonal has them.
  const frames = runs.flatMap((row) =>
    (runs.length > FRAME_LIMIT ? [row] : runs).map(
      ({ first, length }) => `M${first} ${row.first}h${length}v${row.length}h${-length}z`,
    ),
  );
  return h(
    "svg",
    { viewBox: `0 0 ${side} ${side}` },
    h("path.ticks", { d: ticks.join("") }),
    h("path.halo", { d: frames.join("") }),
    h("path.frames", { d: frames.join("") }),
  );
}

/** @param {number} side */
function cursorHandlers(side) {
  const moveTo = (/** @type {number[]} */ ...place) => {
    const [row, column] = place.map((value) => Math.min(Math.max(Math.floor(value), 0), side - 1));
    cursor = { row, column };
    redraw();
  };
  const leave = () => {
    cursor = null;
    redraw();
  };
  const point = (/** @type {any} */ event) => {
    const { top, left, width } = event.currentTarget.getBoundingClientRect();
    moveTo((side * (event.clientY - top)) / width, (side * (event.clientX - left)) / width);
  };
  const onkeydown = (/** @type {KeyboardEvent} */ event) => {
    const move = MOVES[/** @type {keyof MOVES} */ (event.key)];
    const stride = event.shiftKey ? 10 : 1;
    if (!move) return;
    event.preventDefault();
    moveTo((cursor?.row ?? 0) + stride * move[0], (cursor?.column ?? 0) + stride * move[1]);
  };
  return { onpointermove: point, onclick: point, onmouseleave: leave, onblur: leave, onkeydown };
}

/**
 * As many as there is room for.
 * @param {Chart} chart
 */
function rowNames({ latencies, order, ranks }) {
  const stride = Math.ceil(order.length / (innerWidth < 640 ? 14 : 24));
  const names = order.map((slave, row) => {
    const style = { top: `${(100 * (row + 0.5)) / order.length}%` };
    return (
      row % stride === 0 &&
      h("span", { style, class: ranks.has(slave) && "placed" }, named(latencies.slaves[slave]))
    );
  });
  return h("div.row-names", { "aria-hidden": "true" }, names);
}

/** @param {Chart} chart */
export function heatPicture(chart) {
  const { order, ranks } = chart;
  const side = order.length;
  const at = cursor && Math.max(cursor.row, cursor.column) < side ? cursor : null;
  const middle = (/** @type {number} */ index) => `${(100 * (index + 0.5)) / side}%`;
  const own = at && ranks.get(order[at.row]);
  const reading = at
    ? [
        named(describePair(chart, order[at.row], order[at.column])),
        own && ` · ranks ${ranges(own)}`,
      ]
    : muted("Point at a pair, or use the arrow keys.");
  return [
    h(
      "div.heat-picture",
      {
        tabindex: 0,
        role: "application",
        "aria-label": "Round trips between pairs",
        ...cursorHandlers(side),
      },
      h("canvas", { patched: (/** @type {HTMLCanvasElement} */ canvas) => paint(canvas, chart) }),
      placementOverlay(chart),
      rowNames(chart),
      at && h("i.crosshair", { style: { "--x": middle(at.column), "--y": middle(at.row) } }),
    ),
    h("p.reading", { "aria-live": "polite" }, reading),
  ];
}
