/** Finds the view in which the recovery is plain to see on an ordinary screen. */

import { clamp } from "../numbers.js";
import { brightestAt, indexAt, overGrid } from "./layers.js";

/** @import {Patch} from "../types.js" */

/** @param {number[]} values @param {number} share */
const quantile = (values, share) =>
  Float32Array.from(values).sort()[Math.floor(share * (values.length - 1))];

/**
 * @param {Patch} patch
 * @returns {{ev: number, thumbnailEv: number, wipe: number}} An exposure that brings most of the
 *   rebuilt light under white, a lower one at which candidates differ most, and a wiper that
 *   cuts through that light.
 */
export function openingView(patch) {
  /** @type {number[]} */
  const stops = [];
  /** @type {number[]} */
  const columns = [];
  overGrid(192, 128, (u, v) => {
    const value = brightestAt(patch, indexAt(patch.photo, u, v), 1);
    if (value < 1.05) return;
    stops.push(Math.log2(value));
    columns.push(u);
  });
  if (!stops.length) return { ev: -1, thumbnailEv: -1, wipe: 0.5 };
  return {
    // Any darker than this, and the rest of the picture is lost.
    ev: -Math.round(clamp(quantile(stops, 0.9), 1, 3) * 10) / 10,
    thumbnailEv: -clamp(quantile(stops, 0.97), 1, 4),
    wipe: clamp(quantile(columns, 0.4), 0.15, 0.85),
  };
}
