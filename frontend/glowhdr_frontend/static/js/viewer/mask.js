/** The areas to keep as they were: painted here, stored on the server, and honoured by downloads. */

import { ask, call, isGone } from "../api.js";
import { context2d, make } from "../dom.js";
import { entries, jobsOf, learn, lose } from "../jobs/shelf.js";
import { complain } from "../messages.js";
import { clamp } from "../numbers.js";
import { view } from "./view.js";

/** @import {Entry, Job, Point} from "../types.js" */

const LONGEST_SIDE = 1536;
const UNDO_STEPS = 20;
/** The share of the brush's radius that is solid; the rest fades. */
const HARDNESS = 0.6;

/** 255 keeps. It covers the whole frame. */
export const mask = { width: 1, height: 1, values: new Uint8Array(1) };
/** @type {Uint8Array<ArrayBuffer>[]} */
let history = [];

/** For each entry, the mask that the server doesn't have yet. @type {Map<Entry, typeof mask>} */
const unsaved = new Map();
let saving = Promise.resolve();

const edited = () => view.set({ maskEdits: view.now.maskEdits + 1 });

/** The share of the rebuilt stops at a share of the frame's width and height. @param {number} u @param {number} v */
export function amountAt(u, v) {
  const kept = mask.values[Math.floor(v * mask.height) * mask.width + Math.floor(u * mask.width)];
  return view.now.strength * (1 - kept / 255);
}

/** @param {Job} job @param {AbortSignal} signal */
export async function loadMask(job, signal) {
  const factor = Math.min(1, LONGEST_SIDE / Math.max(job.input.width, job.input.height));
  const [width, height] = [job.input.width, job.input.height].map((side) =>
    Math.ceil(side * factor),
  );
  const { entry } = view.now;
  const pending = entry && unsaved.get(entry);
  const values = pending?.values.slice() ?? new Uint8Array(width * height);
  if (job.mask && !pending) {
    const response = await call(job.mask.url, { signal, cache: "no-cache" });
    const context = context2d(make("canvas", { width, height }), { willReadFrequently: true });
    context.drawImage(await createImageBitmap(await response.blob()), 0, 0, width, height);
    const { data } = context.getImageData(0, 0, width, height);
    for (let at = 0; at < values.length; at++) values[at] = data[4 * at];
  }
  signal.throwIfAborted();
  Object.assign(mask, { width, height, values });
  history = [];
  edited();
}

/** @param {typeof mask} source @returns {Promise<Blob | null>} */
function toPng({ width, height, values }) {
  const image = new ImageData(width, height);
  const pixels = new Uint32Array(image.data.buffer);
  for (let at = 0; at < values.length; at++) pixels[at] = 0xff000000 | (values[at] * 0x010101);
  const canvas = make("canvas", { width, height });
  context2d(canvas, { willReadFrequently: true }).putImageData(image, 0, 0);
  return new Promise((resolve) => canvas.toBlob(resolve));
}

/** Resolves when the server has every stroke. A save that failed before is tried again. */
export function saveMasks() {
  const save = async () => {
    for (const [entry, painted] of [...unsaved]) {
      const body = painted.values.some(Boolean) ? await toPng(painted) : null;
      for (const job of entries.includes(entry) ? jobsOf(entry) : []) {
        await ask(`/v1/jobs/${job.id}/mask`, { method: body ? "PUT" : "DELETE", body }).then(
          learn,
          (error) => {
            if (!isGone(error)) throw error;
            lose(job.id);
          },
        );
      }
      if (unsaved.get(entry) === painted) unsaved.delete(entry);
    }
  };
  saving = saving.then(save, save);
  return saving;
}

export const canUndo = () => history.length > 0;

export function beginStroke() {
  history = [...history.slice(1 - UNDO_STEPS), mask.values.slice()];
}

export function endStroke() {
  const { entry } = view.now;
  if (!entry) return;
  unsaved.set(entry, { ...mask, values: mask.values.slice() });
  edited();
  saveMasks().catch(complain("The brush stroke is not saved yet."));
}

/** Takes back the stroke that is under way. */
export function abandonStroke() {
  mask.values = history.pop() ?? mask.values;
  edited();
}

export function undo() {
  if (!canUndo()) return;
  abandonStroke();
  endStroke();
}

export function clear() {
  beginStroke();
  mask.values.fill(0);
  endStroke();
}

/**
 * Paints a soft line with round ends.
 * @param {Point} start @param {Point} end @param {number} size Its width. All in the photo's pixels.
 * @param {boolean} erase
 */
export function paint(start, end, size, erase) {
  const { width, height, values } = mask;
  const factor = width / (view.now.whole?.region.width ?? width);
  const radius = Math.max(1, (size * factor) / 2);
  const [x0, y0, x1, y1] = [start.x, start.y, end.x, end.y].map((value) => value * factor - 0.5);
  const [dx, dy] = [x1 - x0, y1 - y0];
  const left = Math.max(0, Math.floor(Math.min(x0, x1) - radius));
  const right = Math.min(width - 1, Math.max(x0, x1) + radius);
  const bottom = Math.min(height - 1, Math.max(y0, y1) + radius);
  for (let y = Math.max(0, Math.floor(Math.min(y0, y1) - radius)); y <= bottom; y++) {
    for (let x = left; x <= right; x++) {
      const along = clamp(((x - x0) * dx + (y - y0) * dy) / (dx * dx + dy * dy || 1), 0, 1);
      const distance = Math.sqrt((x - x0 - along * dx) ** 2 + (y - y0 - along * dy) ** 2);
      const inside = clamp((1 - distance / radius) / (1 - HARDNESS), 0, 1);
      const cover = Math.round(255 * inside * inside * (3 - 2 * inside));
      const at = y * width + x;
      values[at] = erase ? Math.min(values[at], 255 - cover) : Math.max(values[at], cover);
    }
  }
  edited();
}

window.addEventListener("beforeunload", (event) => unsaved.size && event.preventDefault());
