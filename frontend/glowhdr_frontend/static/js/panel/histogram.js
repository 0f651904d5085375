/** How the light is spread over stops, before and after. */

import { context2d, find } from "../dom.js";
import { clamp, signed } from "../numbers.js";
import { oncePerFrame } from "../timing.js";
import { brightestAt, indexAt, overGrid } from "../viewer/layers.js";
import { amountAt } from "../viewer/mask.js";
import { view } from "../viewer/view.js";

const [LOW, HIGH] = [-9, 9];
const BINS_A_STOP = 5;
const BINS = (HIGH - LOW) * BINS_A_STOP;
const AXIS_HEIGHT = 20;

const canvas = find("histogram", HTMLCanvasElement);
const context = context2d(canvas, { willReadFrequently: true });

/** @type {{before: Float32Array, after: Float32Array} | null} */
let counts = null;

/** White itself, as rounded, falls just under zero. @param {number} value */
const binOf = (value) =>
  clamp(Math.floor((Math.log2(Math.max(value, 1e-9)) - 0.02 - LOW) * BINS_A_STOP), 0, BINS - 1);

function count() {
  const { whole } = view.now;
  const before = new Float32Array(BINS);
  const after = new Float32Array(BINS);
  let peak = 1e-9;
  if (whole) {
    overGrid(256, 170, (u, v) => {
      const at = indexAt(whole.photo, u, v);
      const value = brightestAt(whole, at, amountAt(u, v));
      before[binOf(brightestAt(whole, at, 0))]++;
      after[binOf(value)]++;
      peak = Math.max(peak, value);
    });
  }
  canvas.ariaLabel = whole
    ? `Histogram. The picture reaches about ${signed(Math.log2(peak))} stops from white.`
    : "Histogram";
  return { before, after };
}

const redraw = oncePerFrame(() => {
  const { clientWidth: width, clientHeight: height } = canvas;
  if (!width) return;
  counts ??= count();
  Object.assign(canvas, { width: width * devicePixelRatio, height: height * devicePixelRatio });
  context.scale(devicePixelRatio, devicePixelRatio);
  const floor = height - AXIS_HEIGHT;
  const xOf = (/** @type {number} */ stops) => ((stops - LOW) / (HIGH - LOW)) * width;
  // The pile of clipped pixels may run off the top, or it would flatten all else.
  const tallest = Math.max(1, counts.after.toSorted()[BINS - 2]);

  /** @param {Float32Array} bins @param {string} colour */
  const area = (bins, colour) => {
    context.beginPath();
    context.moveTo(0, floor);
    bins.forEach((n, bin) => {
      const y = floor - Math.min(1.08, Math.sqrt(n / tallest)) * (floor - 12);
      context.lineTo((bin / BINS) * width, y);
      context.lineTo(((bin + 1) / BINS) * width, y);
    });
    context.lineTo(width, floor);
    context.fillStyle = colour;
    context.fill();
  };
  if (view.now.whole?.change) area(counts.after, "#ffbf5e");
  area(counts.before, "#85858c");

  // What lies beyond the screen's white at this exposure is shaded.
  if (view.now.whole && view.now.mode === "picture") {
    const white = xOf(-view.now.ev);
    context.fillStyle = "#14141566";
    context.fillRect(white, 0, width, floor);
    context.fillStyle = "#ecececaa";
    context.fillRect(Math.round(white), 0, 1, floor);
  }

  context.fillStyle = "#a4a4ab";
  context.font = `11px ${getComputedStyle(canvas).fontFamily}`;
  context.textAlign = "center";
  for (let stops = LOW + 1; stops < HIGH; stops += 2)
    context.fillText(signed(stops, 0), xOf(stops), height - 6);
});

view.watch(["whole", "strength", "maskEdits"], () => {
  counts = null;
  redraw();
});
view.watch(["ev", "mode", "stage"], redraw);
