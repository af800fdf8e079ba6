// Numbers, sizes and times as people read them.

/** @param {number} value */
export const count = (value) => value.toLocaleString("en");

/** @param {number} value @param {string} noun */
export const counted = (value, noun) => `${count(value)} ${noun}${value === 1 ? "" : "s"}`;

/** @param {number} fraction */
export const percent = (fraction) => `${Math.round(100 * fraction)} %`;

/** @param {number} value */
const short = (value) => String(value < 10 ? Number(value.toPrecision(2)) : Math.round(value));

/** @param {number} bytes */
export function size(bytes) {
  const power = Math.min(Math.floor(Math.log2(Math.max(bytes, 1)) / 10), 5);
  return `${short(bytes / 1024 ** power)} ${["B", "KiB", "MiB", "GiB", "TiB", "PiB"][power]}`;
}

/** @param {number} kbPerS */
export function bandwidth(kbPerS) {
  const mbits = kbPerS / 125;
  return mbits < 1000 ? `${short(mbits)} Mbit/s` : `${short(mbits / 1000)} Gbit/s`;
}

/** @param {number} us */
export function duration(us) {
  const seconds = Math.round(us / 1e6);
  if (us < 999.5) return `${short(us)} µs`;
  if (us < 999500) return `${short(us / 1e3)} ms`;
  if (seconds < 60) return `${short(us / 1e6)} s`;
  if (seconds < 3600) return `${Math.floor(seconds / 60)} min ${seconds % 60} s`;

  const hours = Math.floor(seconds / 3600);
  if (hours < 48) return `${count(hours)} h ${Math.floor(seconds / 60) % 60} min`;
  return `${count(Math.floor(hours / 24))} d ${hours % 24} h`;
}

/**
 * For a time that is known only to the second.
 * @param {number} value
 */
export const seconds = (value) => (value < 1 ? "< 1 s" : duration(Math.round(value) * 1e6));

/** @param {number} at seconds since 1970 */
export function moment(at) {
  const date = new Date(at * 1000);
  const isToday = date.toDateString() === new Date().toDateString();
  return date.toLocaleString([], { dateStyle: isToday ? undefined : "medium", timeStyle: "short" });
}

/**
 * As "0–3, 8".
 * @param {number[]} numbers in ascending order
 */
export function ranges(numbers) {
  const firsts = numbers.filter((value, index) => numbers[index - 1] !== value - 1);
  const lasts = numbers.filter((value, index) => numbers[index + 1] !== value + 1);
  return firsts
    .map((first, at) => (first === lasts[at] ? first : `${first}–${lasts[at]}`))
    .join(", ");
}

/** Puts "lab-2" before "lab-10". */
export const byName = new Intl.Collator("en", { numeric: true }).compare;

/**
 * The master's texts start in lower case.
 * @param {string} text
 */
export const sentence = (text) => text.charAt(0).toUpperCase() + text.slice(1);

/** @template T @param {T[]} items @param {(item: T) => number} valueOf */
export const sum = (items, valueOf) => items.reduce((total, item) => total + valueOf(item), 0);
