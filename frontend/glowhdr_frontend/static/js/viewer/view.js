/** What is on the stage, and how it is looked at. */

import { Store } from "../store.js";

/** @import {Entry, Layer, Patch, Point} from "../types.js" */

/**
 * @typedef {object} View
 * @property {Entry | null} entry
 * @property {boolean} loading The open photo's first result is on its way.
 * @property {string} trouble Why the picture can't be shown.
 * @property {Patch | null} whole The whole frame, about as fine as the screen.
 * @property {Patch | null} detail What is in sight, when that needs finer pixels.
 * @property {Map<string, Layer>} changes The whole frame of each candidate, by its key.
 * @property {string} shown The key of the candidate on the stage.
 * @property {"picture" | "rebuilt" | "stops" | "hdr"} mode
 * @property {number} ev
 * @property {number} highlightEv The exposure that shows the rebuilt light best.
 * @property {number} strength
 * @property {number} wipe From 0 at the left of the visible picture to 1 at its right.
 * @property {number | null} zoom CSS pixels for one of the photo; null to fit.
 * @property {Point} center The photo's pixel at the middle of the stage, when zoomed.
 * @property {{width: number, height: number}} stage In CSS pixels.
 * @property {Point | null} pointer On the stage, in CSS pixels.
 * @property {"keep" | "erase" | null} tool
 * @property {number} brush Its diameter in CSS pixels.
 * @property {number} maskEdits Counts up as the mask changes.
 */

/** @satisfies {Partial<View>} */
const FRESH = {
  loading: false,
  trouble: "",
  whole: null,
  detail: null,
  changes: new Map(),
  shown: "",
  mode: "picture",
  ev: 0,
  highlightEv: 0,
  wipe: 0.5,
  zoom: null,
  center: { x: 0, y: 0 },
  pointer: null,
  tool: null,
};

export const view = new Store(
  /** @type {View} */ ({
    ...FRESH,
    entry: null,
    strength: 1,
    stage: { width: 0, height: 0 },
    brush: 64,
    maskEdits: 0,
  }),
);

/** @param {Entry | null} entry */
export function startView(entry) {
  view.set({ ...FRESH, entry, strength: entry?.strength ?? 1 });
}

/** The wiper makes way for the brush, and for the overlay of what was rebuilt. */
export function isComparing() {
  const { whole, tool, mode } = view.now;
  return Boolean(whole?.change) && !tool && mode !== "rebuilt";
}
