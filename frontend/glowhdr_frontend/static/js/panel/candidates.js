/** The candidates as thumbnails, all at one exposure, and the button that draws more. */

import { methodOf } from "../api.js";
import { context2d, find, make, part } from "../dom.js";
import { cancel, drawMore } from "../jobs/actions.js";
import { candidatesOf, chosen, isActive, jobOf, jobsOf, onChange, update } from "../jobs/shelf.js";
import { isUntouched } from "../jobs/words.js";
import { complain, tell } from "../messages.js";
import { clamp, percent, signed } from "../numbers.js";
import { indexAt, valueAt } from "../viewer/layers.js";
import { saveMasks } from "../viewer/mask.js";
import { thumbnailView } from "../viewer/opening.js";
import { view } from "../viewer/view.js";

/** @import {Candidate, Entry, Patch} from "../types.js" */

const [WIDTH, HEIGHT] = [198, 132];
const SUBSAMPLES = [
  [0.25, 0.25],
  [0.75, 0.25],
  [0.25, 0.75],
  [0.75, 0.75],
];
const LEVELS = 4096;
const SRGB = Uint8ClampedArray.from({ length: LEVELS + 1 }, (_, level) => {
  const value = level / LEVELS;
  return 255 * (value <= 0.0031308 ? 12.92 * value : 1.055 * value ** (1 / 2.4) - 0.055);
});

const more = find("more", HTMLButtonElement);
/** @type {Map<string, {input: HTMLInputElement, canvas: HTMLCanvasElement}>} */
const tiles = new Map();
/** @type {ReturnType<typeof thumbnailView> | undefined} */
let framing;
/** The further draw that is under way. */
let drawing = "";

/** @param {HTMLCanvasElement} canvas @param {Patch} patch @param {ReturnType<typeof thumbnailView>} how */
function drawThumbnail(canvas, patch, { ev, crop }) {
  const image = new ImageData(WIDTH, HEIGHT);
  const exposure = 2 ** ev;
  const [across, down] = [crop.width / WIDTH, crop.height / HEIGHT];
  for (let pixel = 0; pixel < WIDTH * HEIGHT; pixel++) {
    const u = crop.x + (pixel % WIDTH) * across;
    const v = crop.y + Math.floor(pixel / WIDTH) * down;
    const places = SUBSAMPLES.map(([x, y]) => indexAt(patch.photo, u + x * across, v + y * down));
    for (let channel = 0; channel < 3; channel++) {
      let sum = 0;
      for (const at of places) sum += clamp(valueAt(patch, at + channel, 1) * exposure, 0, 1);
      image.data[4 * pixel + channel] = SRGB[Math.round((sum * LEVELS) / places.length)];
    }
    image.data[4 * pixel + 3] = 255;
  }
  Object.assign(canvas, { width: WIDTH, height: HEIGHT });
  context2d(canvas, { willReadFrequently: true }).putImageData(image, 0, 0);
}

/** @param {number} position In the strip, from 0. */
export function choose(position) {
  const { entry } = view.now;
  const candidate = candidatesOf(entry)[position];
  if (!entry || !candidate) return;
  update(entry, { choice: candidate.key });
  tiles.get(candidate.key)?.canvas.scrollIntoView({ block: "nearest", inline: "nearest" });
}

/** @param {Candidate} candidate @param {number} position @param {boolean} isOnly */
function addTile(candidate, position, isOnly) {
  const isLikeliest = position === 0 && !isOnly;
  const input = make("input", {
    type: "radio",
    name: "candidate",
    ariaLabel: `Candidate ${position + 1}${isLikeliest ? ", the most likely scene" : ""}`,
    title: "The figure is its brightest place, in stops over white",
    onchange: () => choose(position),
  });
  const canvas = make("canvas", { width: 1, height: 1 });
  const badge = make("b", {}, `${position + 1}${isLikeliest ? " · Likeliest" : ""}`);
  const peak = make("span", {}, `${signed(candidate.peak_stops)} stops`);
  part("candidates").append(make("label", {}, input, canvas, badge, peak));
  tiles.set(candidate.key, { input, canvas });
}

/** @param {Entry} entry */
function showMore(entry) {
  const method = methodOf(jobOf(entry));
  more.hidden = tiles.size === 0 || !method?.options.properties.seed;
  const further = jobsOf(entry).slice(1);
  const failure = further.find(({ id }) => id === drawing)?.error;
  if (failure) tell(`No more candidates were drawn. ${failure.detail}`);
  const active = further.find(isActive);
  if (drawing && !active) part("strip").scrollLeft = part("strip").scrollWidth;
  drawing = active?.id ?? "";
  part("more-label").textContent = active ? `Drawing ${percent(active.progress)}` : "Draw more";
  more.title = active ? "Cancel" : "Four more free draws";
  more.querySelector("use")?.setAttribute("href", active ? "#i-close" : "#i-add");
}

function show() {
  const { entry } = view.now;
  const job = jobOf(entry);
  const all = job && !isUntouched(job) ? candidatesOf(entry) : [];
  if ([...tiles.keys()].some((key, position) => all[position]?.key !== key)) {
    tiles.clear();
    framing = undefined;
    part("candidates").replaceChildren();
    part("strip").scrollLeft = 0;
  }
  all.forEach((candidate, position) => {
    if (!tiles.has(candidate.key)) addTile(candidate, position, all.length === 1);
  });
  for (const [key, { input }] of tiles) input.checked = key === chosen(entry)?.key;
  part("candidates").hidden = tiles.size === 0;
  if (entry) showMore(entry);
}

function drawThumbnails() {
  const { whole, changes } = view.now;
  for (const [key, tile] of tiles) {
    const change = changes.get(key);
    if (!whole || !change || tile.canvas.width === WIDTH) continue;
    framing ??= thumbnailView({ ...whole, change }, WIDTH / HEIGHT);
    drawThumbnail(tile.canvas, { ...whole, change }, framing);
  }
}

let asking = false;
more.addEventListener("click", async (event) => {
  const { entry } = view.now;
  const job = jobOf(entry);
  if (!entry || !job || asking || event.detail > 1) return;
  if (drawing) return cancel(entry);
  asking = true;
  // The new job takes over the mask that the server has.
  await saveMasks()
    .then(() => drawMore(entry, job))
    .catch(complain("No more candidates were drawn."));
  asking = false;
});

view.watch(["entry"], () => {
  drawing = "";
  show();
});
// After the frame, so that the picture itself doesn't wait for its thumbnail.
view.watch(["changes"], () => requestAnimationFrame(() => setTimeout(drawThumbnails)));
onChange((entry) => entry === view.now.entry && show());
