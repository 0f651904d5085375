/** Three spheres in a panorama's light, before and after. */

import { address } from "../api.js";
import { find, part } from "../dom.js";
import { chosen, onChange } from "../jobs/shelf.js";
import { whenSettled } from "../timing.js";
import { view } from "../viewer/view.js";
import { hasPanoramaShape } from "./panorama.js";

const [before, after] = ["before", "after"].map((id) => find(`spheres-${id}`, HTMLImageElement));

function litBy() {
  const candidate = view.now.shown ? chosen(view.now.entry) : undefined;
  return candidate && hasPanoramaShape(candidate.job) ? candidate : undefined;
}

/** @param {HTMLImageElement} picture @param {number} strength */
function load(picture, strength) {
  const candidate = litBy();
  if (!candidate) return;
  const { job, index } = candidate;
  // The mask is the job's own; naming it only keeps an older picture from being reused.
  const query = { strength, v: job.mask?.sha256 ?? "" };
  const source = address(`/v1/jobs/${job.id}/candidates/${index}/spheres`, query);
  if (picture.getAttribute("src") !== source) picture.src = source;
}

const loadSoon = whenSettled(200, () => {
  load(after, view.now.strength);
  load(before, 0);
});

function refresh() {
  part("spheres").hidden = !litBy();
  loadSoon();
}

view.watch(["entry"], () => {
  for (const picture of [before, after]) picture.removeAttribute("src");
});
view.watch(["entry", "shown", "strength"], refresh);
onChange((entry) => entry === view.now.entry && refresh());
