// Where the user is. All of it is in the address, as in #/jobs/7?task=3, so it can be bookmarked.

import { queryText } from "./api.js";
import { redraw } from "./live.js";

function parts() {
  const [, path, query] = location.hash.match(/^#?\/?([^?]*)(.*)/s) ?? [];
  return { path, query: new URLSearchParams(query) };
}

/** As "jobs/7". */
export const currentPath = () => parts().path;

/** @param {string} name */
export const parameter = (name) => parts().query.get(name);

/**
 * Null unless it is a whole number.
 * @param {string} name
 */
export function numberParameter(name) {
  const text = parameter(name) ?? "";
  return /^\d{1,15}$/.test(text) ? Number(text) : null;
}

/** @param {string} path @param {import("./api.js").Query} query */
export const linkTo = (path, query = {}) => `#/${path}${queryText(query)}`;

/**
 * This page with some parameters changed.
 * @param {import("./api.js").Query} changes
 */
export function linkWith(changes) {
  const { path, query } = parts();
  return linkTo(path, { ...Object.fromEntries(query), ...changes });
}

/**
 * Goes there without a step in the history.
 * @param {string} link
 */
export function replacePlace(link) {
  history.replaceState(null, "", link);
  redraw();
}
