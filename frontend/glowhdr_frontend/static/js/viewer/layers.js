/** HDR values from the API's pixel calls, which describe the layout that is unpacked here. */

import { address, call } from "../api.js";

/** @import {Box, Candidate, Job, Layer, Patch} from "../types.js" */

const VERSION = 1;
const HEADER_BYTES = 12;
export const TOE = 1 / 32;
export const CODE_STEP = Math.LN2 / 100;

/** @param {ArrayBuffer} buffer @returns {Layer} */
function unpack(buffer) {
  const [version, width, height] = new Uint32Array(buffer, 0, 3);
  if (version !== VERSION) throw new Error("The server was updated. Reload the page.");
  const count = width * height * 3;
  const low = new Uint8Array(buffer, HEADER_BYTES, count);
  const high = new Uint8Array(buffer, HEADER_BYTES + count, count);
  const codes = new Int16Array(count);
  let sum = 0;
  let read = 0;
  for (const channel of [1, 0, 2]) {
    for (let pixel = 0; pixel < count; pixel += 3, read++) {
      const folded = low[read] | (high[read] << 8);
      sum += (folded >> 1) ^ -(folded & 1);
      // Green comes first, while its own place still holds zero.
      codes[pixel + channel] = sum + codes[pixel + 1];
    }
  }
  return { width, height, codes };
}

/**
 * @param {Job | Candidate} source A job for its photo, a candidate for what it changes.
 * @param {Box} region
 * @param {number} width
 * @param {AbortSignal} signal
 */
export async function fetchLayer(source, region, width, signal) {
  const path = "job" in source ? `${source.job.id}/candidates/${source.index}` : source.id;
  const query = { width, region: [region.x, region.y, region.width, region.height].join() };
  const response = await call(address(`/v1/jobs/${path}/pixels`, query), { signal });
  const inflated = response.body?.pipeThrough(new DecompressionStream("deflate"));
  const buffer = await new Response(inflated).arrayBuffer();
  signal.throwIfAborted();
  return unpack(buffer);
}

const LARGEST_CODE = 2200; // that of 65504, the largest half float
const VALUES = Float32Array.from(
  { length: 2 * LARGEST_CODE + 1 },
  (_, at) => TOE * Math.sinh((at - LARGEST_CODE) * CODE_STEP),
);

/**
 * One channel's linear value. The shader's `rebuild` is the same rule.
 * @param {Patch} patch
 * @param {number} at An index into the codes.
 * @param {number} amount The share of the rebuilt stops: 0 gives the photo.
 */
export function valueAt({ photo, change }, at, amount) {
  const code = photo.codes[at] + LARGEST_CODE;
  const before = VALUES[code];
  if (!amount || !change?.codes[at]) return before;
  const after = VALUES[code + change.codes[at]];
  return before > 0 && after > 0
    ? before * (after / before) ** amount
    : before + (after - before) * amount;
}

/** The brightest channel, since that is the one that clips. @type {typeof valueAt} */
export const brightestAt = (patch, at, amount) =>
  Math.max(
    valueAt(patch, at, amount),
    valueAt(patch, at + 1, amount),
    valueAt(patch, at + 2, amount),
  );

/** The index of the pixel at a share of the width and height. @param {Layer} layer @param {number} u @param {number} v */
export const indexAt = ({ width, height }, u, v) =>
  3 * (Math.floor(v * height) * width + Math.floor(u * width));

/**
 * Visits an even grid of places, as shares of the width and height.
 * @param {number} columns @param {number} rows @param {(u: number, v: number) => void} visit
 */
export function overGrid(columns, rows, visit) {
  for (let row = 0.5; row < rows; row++) {
    for (let column = 0.5; column < columns; column++) visit(column / columns, row / rows);
  }
}
