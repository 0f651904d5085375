/** Draws the view, and only when it has changed. */

import { find, part, place } from "../dom.js";
import { percent } from "../numbers.js";
import { oncePerFrame } from "../timing.js";
import { frameBox, visibleBox, wipeX } from "./camera.js";
import { mask } from "./mask.js";
import { Renderer } from "./renderer.js";
import { MODES } from "./shader.js";
import { isComparing, view } from "./view.js";

const canvas = find("picture", HTMLCanvasElement);
const wiper = part("wiper");
const gl = canvas.getContext("webgl2", { antialias: false, depth: false });
export const canDraw = gl !== null;

let renderer = gl && new Renderer(gl);
let maskDrawn = -1;

function drawPicture() {
  const { whole, detail, stage, mode, ev, strength, tool, maskEdits } = view.now;
  const width = Math.round(stage.width * devicePixelRatio);
  const height = Math.round(stage.height * devicePixelRatio);
  if (!renderer || !width || !height) return;
  if (canvas.width !== width || canvas.height !== height) Object.assign(canvas, { width, height });
  if (maskDrawn !== maskEdits) renderer.setMask(mask);
  maskDrawn = maskEdits;

  const box = frameBox();
  const [across, down] = [devicePixelRatio / width, devicePixelRatio / height];
  renderer.draw(
    [whole, detail].filter((patch) => patch !== null),
    { x: box.x * across, y: box.y * down, width: box.width * across, height: box.height * down },
    MODES[mode],
    {
      exposure: mode === "hdr" ? 1 : 2 ** ev,
      strength,
      wipe: isComparing() ? wipeX() * devicePixelRatio : 0,
      maskTint: tool || mode === "rebuilt" ? 0.3 : 0,
    },
  );
}

const redraw = oncePerFrame(() => {
  drawPicture();
  place(part("frame"), visibleBox());
  const { wipe } = view.now;
  wiper.hidden = !isComparing();
  wiper.style.left = `${wipe * 100}%`;
  wiper.ariaValueNow = String(Math.round(wipe * 100));
  wiper.ariaValueText = `${percent(wipe)} before, ${percent(1 - wipe)} after`;
});

view.watch(
  [
    "whole",
    "detail",
    "stage",
    "zoom",
    "center",
    "mode",
    "ev",
    "strength",
    "wipe",
    "tool",
    "maskEdits",
  ],
  redraw,
);

function measure() {
  const { width, height } = part("stage").getBoundingClientRect();
  view.set({ stage: { width, height } });
}
new ResizeObserver(measure).observe(part("stage"));

/** A window that moves to another screen keeps its size, but not its pixels. */
function watchDensity() {
  matchMedia(`(resolution: ${devicePixelRatio}dppx)`).addEventListener(
    "change",
    () => {
      measure();
      watchDensity();
    },
    { once: true },
  );
}
watchDensity();

// Phones take the context away from a tab in the background.
canvas.addEventListener("webglcontextlost", (event) => event.preventDefault());
canvas.addEventListener("webglcontextrestored", () => {
  renderer = gl && new Renderer(gl);
  maskDrawn = -1;
  redraw();
});
