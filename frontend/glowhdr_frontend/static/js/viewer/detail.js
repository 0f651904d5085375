/** When the view comes to rest, fetches what is in sight as finely as the screen can show it. */

import { isGone } from "../api.js";
import { recheck } from "../jobs/follow.js";
import { candidatesOf, jobOf } from "../jobs/shelf.js";
import { complain } from "../messages.js";
import { whenSettled } from "../timing.js";
import { scale, toPhoto } from "./camera.js";
import { fetchLayer } from "./layers.js";
import { view } from "./view.js";

/** @import {Box, Layer, Patch} from "../types.js" */

// Regions snap outward to this many screen pixels, so that a small pan needs no new one.
const GRID = 128;
const LONGEST_SIDE = 4096;

let fetching = new AbortController();
/**
 * The latest region, with each candidate that was seen in it, so that flicking between them is sharp.
 * @type {(Patch & {changes: Map<string, Layer>}) | null}
 */
let latest = null;

/** @param {Box} frame @param {number} grid In the photo's pixels. @returns {Box} */
function regionInSight(frame, grid) {
  const { stage } = view.now;
  const from = toPhoto({ x: 0, y: 0 });
  const to = toPhoto({ x: stage.width, y: stage.height });
  const x = Math.max(0, Math.floor(from.x / grid) * grid);
  const y = Math.max(0, Math.floor(from.y / grid) * grid);
  return {
    x,
    y,
    width: Math.min(frame.width, Math.ceil(to.x / grid) * grid) - x,
    height: Math.min(frame.height, Math.ceil(to.y / grid) * grid) - y,
  };
}

/** @param {Patch} patch @param {Box} sight @param {number} fineness Its pixels for one of the photo. */
function serves({ region, photo }, sight, fineness) {
  const ratio = photo.width / region.width / fineness;
  return (
    ratio > (fineness === 1 ? 0.999 : 0.9) &&
    region.x <= sight.x &&
    region.y <= sight.y &&
    region.x + region.width >= sight.x + sight.width &&
    region.y + region.height >= sight.y + sight.height &&
    // Much finer than the screen, it would shimmer.
    (ratio < 1.6 || photo === view.now.whole?.photo)
  );
}

/** @param {AbortSignal} signal */
async function refine(signal) {
  const { entry, whole, detail, shown, stage } = view.now;
  const job = jobOf(entry);
  if (!whole || job?.status !== "succeeded" || !stage.width || !stage.height) return;
  const fineness = Math.min(1, scale() * devicePixelRatio);
  const sight = regionInSight(whole.region, 1);
  if (serves(whole, sight, fineness)) return view.set({ detail: null });
  if (detail && serves(detail, sight, fineness)) return;

  if (!latest || !serves(latest, sight, fineness)) {
    const region = regionInSight(whole.region, Math.round(GRID / fineness));
    const factor = Math.min(fineness, LONGEST_SIDE / Math.max(region.width, region.height));
    const photo = await fetchLayer(
      job,
      region,
      Math.max(1, Math.floor(region.width * factor)),
      signal,
    );
    latest = { region, photo, change: null, changes: new Map() };
  }
  const { region, photo, changes } = latest;
  const candidate = candidatesOf(entry).find(({ key }) => key === shown);
  if (candidate && !changes.has(shown))
    changes.set(shown, await fetchLayer(candidate, region, photo.width, signal));
  view.set({ detail: { region, photo, change: changes.get(shown) ?? null } });
}

const refineSoon = whenSettled(150, () =>
  refine(fetching.signal).catch((error) => {
    if (isGone(error)) recheck(view.now.entry?.ids ?? []);
    else complain("The full detail did not load.")(error);
  }),
);

view.watch(["entry"], () => {
  latest = null;
});
view.watch(["shown"], () => {
  const { detail, shown } = view.now;
  const change = detail?.photo === latest?.photo && latest?.changes.get(shown);
  view.set({ detail: detail && change ? { ...detail, change } : null });
});
view.watch(["whole", "zoom", "center", "stage"], () => {
  fetching.abort();
  fetching = new AbortController();
  refineSoon();
});
