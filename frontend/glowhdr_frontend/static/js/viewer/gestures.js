/** Mouse, touch and keys on the picture: wiping, panning, zooming and painting. */

import { part } from "../dom.js";
import { clamp } from "../numbers.js";
import { canPan, middle, pan, scale, toggleZoom, toPhoto, visibleBox, zoomTo } from "./camera.js";
import { abandonStroke, beginStroke, endStroke, paint } from "./mask.js";
import { isComparing, view } from "./view.js";

/** @import {Point} from "../types.js" */

const stage = part("stage");
const surface = part("surface");
const wiper = part("wiper");
const ring = part("brush-ring");

/** The pointers that are down. @type {Map<number, Point>} */
const pointers = new Map();
/** @type {"wipe" | "pan" | "paint" | null} */
let drag = null;

/** What a drag on the picture would do. */
function dragKind() {
  if (view.now.tool) return "paint";
  if (canPan()) return "pan";
  return isComparing() ? "wipe" : null;
}

/** @param {MouseEvent} event @returns {Point} */
function onStage(event) {
  const { left, top } = stage.getBoundingClientRect();
  return { x: event.clientX - left, y: event.clientY - top };
}

/** @param {Point} from @param {Point} to */
function stroke(from, to) {
  paint(toPhoto(from), toPhoto(to), view.now.brush / scale(), view.now.tool === "erase");
}

/** @param {Point} from @param {Point} to @param {Point} other The finger that did not move. */
function pinch(from, to, other) {
  const [before, after] = [from, to].map(({ x, y }) => Math.hypot(x - other.x, y - other.y));
  if (before > 0)
    zoomTo((scale() * after) / before, { x: (from.x + other.x) / 2, y: (from.y + other.y) / 2 });
  pan((to.x - from.x) / 2, (to.y - from.y) / 2);
}

/** @param {PointerEvent} event */
function press(event) {
  if (!view.now.whole || event.button === 2) return;
  const point = onStage(event);
  const target = /** @type {HTMLElement} */ (event.currentTarget);
  target.setPointerCapture(event.pointerId);
  pointers.set(event.pointerId, point);
  view.set({ pointer: point });
  // A second finger shows that the first was the start of a pinch.
  if (drag === "paint") abandonStroke();
  if (pointers.size > 1 || event.button === 1) drag = "pan";
  else drag = target === wiper ? "wipe" : dragKind();
  if (drag === "paint") {
    beginStroke();
    stroke(point, point);
  }
}

/** @param {PointerEvent} event */
function move(event) {
  const to = onStage(event);
  const from = pointers.get(event.pointerId);
  view.set({ pointer: to });
  if (!from) return;
  pointers.set(event.pointerId, to);
  const other = [...pointers.values()].find((point) => point !== to);
  if (other) pinch(from, to, other);
  else if (drag === "pan") pan(to.x - from.x, to.y - from.y);
  else if (drag === "paint") stroke(from, to);
  else if (drag === "wipe") {
    const { x, width } = visibleBox();
    view.set({ wipe: clamp((to.x - x) / width, 0, 1) });
  }
}

/** @param {PointerEvent} event */
function release(event) {
  if (!pointers.delete(event.pointerId)) return;
  if (drag === "paint") endStroke();
  if (!pointers.size) drag = null;
}

for (const target of [surface, wiper]) {
  target.addEventListener("pointerdown", press);
  target.addEventListener("pointermove", move);
  target.addEventListener("pointerup", release);
  target.addEventListener("pointercancel", release);
  target.addEventListener("pointerleave", () => view.set({ pointer: null }));
  target.addEventListener("dblclick", (event) => view.now.tool || toggleZoom(onStage(event)));
  target.addEventListener(
    "wheel",
    (event) => {
      event.preventDefault();
      // A trackpad's pinch arrives as a slow wheel with Ctrl held.
      const amount = clamp(event.deltaY * (event.ctrlKey ? 5 : 1), -120, 120);
      zoomTo(scale() * 2 ** (-amount / 300), onStage(event));
    },
    { passive: false },
  );
}

/** @type {Record<string, [number, number]>} */
const ARROWS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };

surface.addEventListener("keydown", (event) => {
  const arrow = ARROWS[event.key];
  if (!arrow || event.altKey || event.metaKey) return;
  event.preventDefault();
  const { tool, pointer, stage: size } = view.now;
  if (!tool && canPan()) {
    view.set({ pointer: middle() });
    return pan(-80 * arrow[0], -80 * arrow[1]);
  }
  const from = pointer ?? middle();
  const to = {
    x: clamp(from.x + 16 * arrow[0], 0, size.width),
    y: clamp(from.y + 16 * arrow[1], 0, size.height),
  };
  view.set({ pointer: to });
  if (!tool || !event.shiftKey) return;
  if (drag !== "paint") beginStroke();
  drag = "paint";
  stroke(from, to);
});

function endKeyStroke() {
  if (drag !== "paint" || pointers.size) return;
  drag = null;
  endStroke();
}
surface.addEventListener("keyup", (event) => event.shiftKey || endKeyStroke());
surface.addEventListener("blur", endKeyStroke);

wiper.addEventListener("keydown", (event) => {
  const arrow = ARROWS[event.key];
  const by = arrow ? (arrow[0] - arrow[1]) * 0.05 : { Home: -1, End: 1 }[event.key];
  if (!by) return;
  event.preventDefault();
  view.set({ wipe: clamp(view.now.wipe + by, 0, 1) });
});

view.watch(["tool", "pointer", "brush", "zoom", "whole", "mode"], () => {
  const { tool, pointer, brush } = view.now;
  surface.dataset.drag = dragKind() ?? "";
  ring.hidden = !tool || !pointer;
  if (!tool || !pointer) return;
  Object.assign(ring.style, { left: `${pointer.x}px`, top: `${pointer.y}px`, width: `${brush}px` });
});
