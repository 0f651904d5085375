/** Finds the view in which the recovery is plain to see on an ordinary screen. */

import { clamp } from "../numbers.js";
import { brightestAt, indexAt, overGrid } from "./layers.js";

/** @import {Box, Patch} from "../types.js" */

/** @typedef {{u: number, v: number, stops: number}} Sample */

/** Places that lie above white. @param {Patch} patch */
function highlights(patch) {
  /** @type {Sample[]} */
  const samples = [];
  overGrid(128, 96, (u, v) => {
    const value = brightestAt(patch, indexAt(patch.photo, u, v), 1);
    if (value > 1.05) samples.push({ u, v, stops: Math.log2(value) });
  });
  return samples;
}

/**
 * The value under which a share of the rebuilt light lies. Brighter places count for more.
 * @param {Sample[]} samples @param {keyof Sample} name @param {number} share
 */
function quantile(samples, name, share) {
  let left = share * samples.reduce((sum, { stops }) => sum + stops, 0);
  for (const sample of samples.toSorted((a, b) => a[name] - b[name])) {
    left -= sample.stops;
    if (left <= 0) return sample[name];
  }
  return 0.5;
}

/**
 * An exposure that brings most of the rebuilt light under white, and a wiper that cuts through it.
 * @param {Patch} patch
 */
export function openingView(patch) {
  const samples = highlights(patch);
  // Any darker than this, and the rest of the picture is lost.
  const stops = clamp(quantile(samples, "stops", 0.72), 1, 2.5);
  return { ev: -Math.round(stops * 10) / 10, wipe: clamp(quantile(samples, "u", 0.38), 0.2, 0.75) };
}

/**
 * Candidates differ only in the rebuilt light, so their thumbnails close in on it and expose for it.
 * @param {Patch} patch
 * @param {number} aspect The thumbnail's width over its height.
 * @returns {{ev: number, crop: Box}} The crop is in shares of the frame.
 */
export function thumbnailView(patch, aspect) {
  const samples = highlights(patch);
  const [left, right, top, bottom] = /** @type {const} */ (["u", "v"]).flatMap((name) =>
    [0.1, 0.9].map((share) => quantile(samples, name, share)),
  );
  const tallness = patch.photo.width / patch.photo.height / aspect;
  const wanted = Math.max(1.25 * (right - left), (1.25 * (bottom - top)) / tallness, 0.4);
  const width = Math.min(wanted, 1, 1 / tallness);
  const height = width * tallness;
  const x = clamp((left + right - width) / 2, 0, 1 - width);
  const y = clamp((top + bottom - height) / 2, 0, 1 - height);
  return { ev: -clamp(quantile(samples, "stops", 0.9) + 0.3, 1, 4), crop: { x, y, width, height } };
}
