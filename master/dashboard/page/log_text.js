// Any bytes as text that is safe and useful to look at.

const BYTES_PER_ROW = 16;
const ESCAPE_SEQUENCE = /\x1b(\[[0-?]*[ -/]*[@-~]|\][^\x07\x1b\n]*(\x07|\x1b\\))/g;
const CONTROL = /[\x00-\x08\x0b-\x1f]/g;
const INVISIBLE = /[\x7f-\x9f\u202a-\u202e\u2066-\u2069]/g;

/**
 * A progress bar rewrites its line, and only the last version counts.
 * @param {string} line
 */
function lastVersion(line) {
  return line.split("\r").filter(Boolean).at(-1) ?? "";
}

/** @param {Uint8Array} bytes @param {number} offset */
function hexDump(bytes, offset) {
  const rows = [];
  for (let at = 0; at < bytes.length; at += BYTES_PER_ROW) {
    const row = [...bytes.subarray(at, at + BYTES_PER_ROW)];
    const hex = row.map((byte) => byte.toString(16).padStart(2, "0")).join(" ");
    const text = String.fromCharCode(...row).replace(/[^ -~]/g, ".");
    const address = (offset + at).toString(16).padStart(8, "0");
    rows.push(`${address}  ${hex.padEnd(3 * BYTES_PER_ROW)} ${text}\n`);
  }
  return rows.join("");
}

/** @param {Uint8Array} bytes @param {number} offset where they start in their log */
export function readable(bytes, offset) {
  // A part of a log may begin and end within a character.
  const first = offset > 0 ? bytes.subarray(0, 4).findIndex((byte) => byte >> 6 !== 2) : 0;
  const decoded = new TextDecoder().decode(bytes.subarray(Math.max(first, 0)), { stream: true });
  const oddities = decoded.match(/[\x00-\x06\ufffd]/g)?.length ?? 0;
  if (oddities > decoded.length / 5) return { isBinary: true, text: hexDump(bytes, offset) };

  const text = decoded
    .replace(ESCAPE_SEQUENCE, "")
    .split("\n")
    .map(lastVersion)
    .join("\n")
    .replace(CONTROL, (control) => String.fromCharCode(0x2400 + control.charCodeAt(0)))
    .replace(INVISIBLE, "\ufffd");
  return { isBinary: false, text };
}
