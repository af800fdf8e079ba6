// The table of round trips: reading it, and ordering it so that sites show as blocks.

import { askForBytes, parseJson } from "./api.js";
import { byName } from "./format.js";

const ESTIMATED = 2 ** 31;
const SITE_US = 2000; // a longer round trip leaves the site

export class Latencies {
  /**
   * @param {Uint8Array} bytes a line of JSON, and then the cells
   * @param {Latencies} [previous] whose order is kept if the slaves are the same and it was complete
   */
  constructor(bytes, previous) {
    const end = bytes.indexOf(10);
    const heading = parseJson(bytes.subarray(0, end));
    /** @type {string[]} */
    this.slaves = heading.slaves;
    /**
     * Of which those may be a sample.
     * @type {number}
     */
    this.connected = heading.connected;
    this.cells = new DataView(bytes.buffer, bytes.byteOffset + end + 1);
    this.isComplete = this.slaves.every((_, one) =>
      this.slaves.every((_, other) => one === other || this.us(one, other) > 0),
    );

    const isSame = previous?.isComplete && previous.slaves.join("\n") === this.slaves.join("\n");
    /**
     * Indexes into the slaves.
     * @type {number[]}
     */
    this.order = (isSame && previous.order) || this.orderBySite();
  }

  /** @param {number} from @param {number} to */
  cell(from, to) {
    return this.cells.getUint32(4 * (from * this.slaves.length + to), true);
  }

  /**
   * 0 if it is unknown.
   * @param {number} from
   * @param {number} to
   */
  us(from, to) {
    return this.cell(from, to) % ESTIMATED;
  }

  /** @param {number} from @param {number} to */
  isEstimated(from, to) {
    return this.cell(from, to) >= ESTIMATED;
  }

  /**
   * Either way, since a busy slave's own figures are too high.
   * @param {number} one
   * @param {number} other
   */
  areNear(one, other) {
    return [this.us(one, other), this.us(other, one)].some((us) => us > 0 && us <= SITE_US);
  }

  /** A site is all that short round trips join. Sites, and the slaves in each, go by name. */
  orderBySite() {
    const compare = (/** @type {number} */ one, /** @type {number} */ other) =>
      byName(this.slaves[one], this.slaves[other]);
    const rest = new Set([...this.slaves.keys()].sort(compare));
    const order = [];
    for (const first of rest) {
      const site = [first];
      rest.delete(first);
      for (const member of site) {
        for (const other of rest) {
          if (this.areNear(member, other) && rest.delete(other)) site.push(other);
        }
      }
      order.push(...site.sort(compare));
    }
    return order;
  }

  /**
   * The typical and the worst of the measured pairs among some slaves, or null.
   * @param {number[]} slaves
   */
  summarise(slaves) {
    const known = new Uint32Array(slaves.length ** 2);
    let count = 0;
    let worst = { us: 0, from: 0, to: 0 };
    for (const from of slaves) {
      for (const to of slaves) {
        const us = this.isEstimated(from, to) ? 0 : this.us(from, to);
        if (us > 0) known[count++] = us;
        if (us > worst.us) worst = { us, from, to };
      }
    }
    return count > 0 ? { medianUs: known.subarray(0, count).sort()[count >> 1], worst } : null;
  }
}

/** @param {number | undefined} job whose slaves a sample must have @param {Latencies} [previous] */
export async function loadLatencies(job, previous) {
  return new Latencies(await askForBytes("heat-map", { job }), previous);
}
