/** The candidates as thumbnails, all at one exposure, and the button that draws more. */

import { server } from "../api.js";
import { context2d, find, make, part } from "../dom.js";
import { cancel, drawMore } from "../jobs/actions.js";
import { candidatesOf, chosen, isActive, jobOf, jobsOf, onChange, update } from "../jobs/shelf.js";
import { isUntouched } from "../jobs/words.js";
import { complain, tell } from "../messages.js";
import { clamp, percent, signed } from "../numbers.js";
import { indexAt, valueAt } from "../viewer/layers.js";
import { saveMasks } from "../viewer/mask.js";
import { openingView } from "../viewer/opening.js";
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
/** @type {Map<string, {input: HTMLInputElement, canvas: HTMLCanvasElement, drawn: boolean}>} */
const tiles = new Map();
/** @type {number | undefined} */
let thumbnailEv;
/** The further draw that is under way. */
let drawing = "";

/** @param {HTMLCanvasElement} canvas @param {Patch} patch @param {number} ev */
function drawThumbnail(canvas, patch, ev) {
  const { photo } = patch;
  const factor = Math.min(WIDTH / photo.width, HEIGHT / photo.height);
  const [width, height] = [photo.width, photo.height].map((side) => Math.ceil(side * factor));
  const image = new ImageData(width, height);
  const sums = new Float32Array(width * height * 4);
  const exposure = 2 ** ev;
  for (const [dx, dy] of SUBSAMPLES) {
    for (let pixel = 0; pixel < width * height; pixel++) {
      const at = indexAt(
        photo,
        ((pixel % width) + dx) / width,
        (Math.floor(pixel / width) + dy) / height,
      );
      for (let channel = 0; channel < 3; channel++) {
        sums[4 * pixel + channel] += clamp(valueAt(patch, at + channel, 1) * exposure, 0, 1);
      }
    }
  }
  for (let at = 0; at < sums.length; at++) {
    image.data[at] = at % 4 === 3 ? 255 : SRGB[Math.round((sums[at] * LEVELS) / SUBSAMPLES.length)];
  }
  Object.assign(canvas, { width, height });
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
  const name = position === 0 && !isOnly ? "1 · Likeliest" : `${position + 1}`;
  const peak = signed(candidate.peak_stops);
  const title = `Candidate ${name}: up to ${peak} stops`;
  const input = make("input", {
    type: "radio",
    name: "candidate",
    ariaLabel: title,
    onchange: () => choose(position),
  });
  const canvas = make("canvas", { width: 1, height: 1 });
  part("candidates").append(
    make("label", { title }, input, canvas, make("span", {}, name), make("span", {}, `${peak} EV`)),
  );
  tiles.set(candidate.key, { input, canvas, drawn: false });
}

/** @param {Entry} entry */
function showMore(entry) {
  const job = jobOf(entry);
  const method = server.now.offer?.methods.find(({ name }) => name === job?.options.method);
  more.hidden = tiles.size === 0 || !method?.options.properties.seed;
  const further = jobsOf(entry).slice(1);
  const failure = further.find(({ id }) => id === drawing)?.error;
  if (failure) tell(`No more candidates were drawn. ${failure.detail}`);
  const active = further.find(isActive);
  drawing = active?.id ?? "";
  part("more-label").textContent = active
    ? `Drawing ${percent(active.progress)} Cancel`
    : "Draw more";
  more.classList.toggle("busy", Boolean(active));
}

function show() {
  const { entry } = view.now;
  const job = jobOf(entry);
  const all = job && !isUntouched(job) ? candidatesOf(entry) : [];
  if ([...tiles.keys()].some((key, position) => all[position]?.key !== key)) {
    tiles.clear();
    thumbnailEv = undefined;
    part("candidates").replaceChildren();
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
    if (!whole || !change || tile.drawn) continue;
    thumbnailEv ??= openingView({ ...whole, change }).thumbnailEv;
    drawThumbnail(tile.canvas, { ...whole, change }, thumbnailEv);
    tile.drawn = true;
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

view.watch(["entry"], show);
// After the frame, so that the picture itself doesn't wait for its thumbnail.
view.watch(["changes"], () => requestAnimationFrame(() => setTimeout(drawThumbnails)));
onChange((entry) => entry === view.now.entry && show());
