/** Where the photo lies on the stage. */

import { clamp } from "../numbers.js";
import { view } from "./view.js";

/** @import {Box, Point} from "../types.js" */

const MOST_ZOOM = 4;

const frameSize = () => view.now.whole?.region ?? { width: 1, height: 1 };

function fitScale() {
  const { stage } = view.now;
  const { width, height } = frameSize();
  return Math.min(stage.width / width, stage.height / height, MOST_ZOOM);
}

/** CSS pixels for one pixel of the photo. */
export const scale = () => view.now.zoom ?? fitScale();

/** The whole photo on the stage, in CSS pixels; it may reach beyond it. @returns {Box} */
export function frameBox() {
  const { stage, center } = view.now;
  const size = frameSize();
  /** @type {(room: number, length: number, middle: number) => number} */
  const start = (room, length, middle) => {
    const free = room - length * scale();
    const exact = free >= 0 ? free / 2 : clamp(room / 2 - middle * scale(), free, 0);
    // On the screen's own grid, so that 100% is not blurred.
    return Math.round(exact * devicePixelRatio) / devicePixelRatio;
  };
  return {
    x: start(stage.width, size.width, center.x),
    y: start(stage.height, size.height, center.y),
    width: size.width * scale(),
    height: size.height * scale(),
  };
}

/** The part of the stage that the photo covers. @returns {Box} */
export function visibleBox() {
  const { stage } = view.now;
  const { x, y, width, height } = frameBox();
  return {
    x: Math.max(x, 0),
    y: Math.max(y, 0),
    width: Math.min(width, stage.width),
    height: Math.min(height, stage.height),
  };
}

/** Where the wiper is on the stage. */
export function wipeX() {
  const { x, width } = visibleBox();
  return x + width * view.now.wipe;
}

/** From the stage's pixels to the full-size photo's. @param {Point} point @returns {Point} */
export function toPhoto({ x, y }) {
  const box = frameBox();
  return { x: (x - box.x) / scale(), y: (y - box.y) / scale() };
}

/** @returns {Point} */
export const middle = () => ({ x: view.now.stage.width / 2, y: view.now.stage.height / 2 });

/** One pixel of the photo on one of the screen. */
export const fullScale = () => 1 / devicePixelRatio;

export function canPan() {
  const { width, height } = frameBox();
  return width > view.now.stage.width + 1 || height > view.now.stage.height + 1;
}

/** @param {number} wanted A scale. @param {Point} anchor The place on the stage that stays put. */
export function zoomTo(wanted, anchor = middle()) {
  const fit = fitScale();
  const zoom = clamp(wanted, Math.min(fit, fullScale()), Math.max(MOST_ZOOM, 2 * fit));
  const held = toPhoto(anchor);
  const center = {
    x: held.x + (middle().x - anchor.x) / zoom,
    y: held.y + (middle().y - anchor.y) / zoom,
  };
  view.set({ zoom: zoom === fit ? null : zoom, center });
}

/** @param {Point} [anchor] */
export function toggleZoom(anchor) {
  if (view.now.zoom === null) zoomTo(fullScale(), anchor);
  else view.set({ zoom: null });
}

/** @param {number} x @param {number} y How far the picture moves, in CSS pixels. */
export function pan(x, y) {
  view.set({ center: toPhoto({ x: middle().x - x, y: middle().y - y }) });
}
