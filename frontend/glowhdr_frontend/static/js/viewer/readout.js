/** The line under the picture: what the view means, the value under the pointer, and the zoom. */

import { find, make, onClick, part } from "../dom.js";
import { clamp, percent, signed } from "../numbers.js";
import { fullScale, scale, toPhoto, wipeX, zoomTo } from "./camera.js";
import { hdr } from "./hdr.js";
import { indexAt, valueAt } from "./layers.js";
import { amountAt } from "./mask.js";
import { BANDS, LOWEST_STOP } from "./shader.js";
import { isComparing, view } from "./view.js";

/** @import {Box, Point} from "../types.js" */

function caption() {
  const { whole, mode, ev, tool } = view.now;
  if (!whole?.change) return "";
  if (tool === "keep") return "Paint what should stay as it was. It shows blue.";
  if (tool === "erase") return "Paint over blue areas to rebuild them again.";
  if (mode === "rebuilt") return "Pink was rebuilt: the deeper, the more. Grey is untouched.";
  if (mode === "hdr")
    return hdr.now.shown
      ? "True HDR: the file for sharing, as this screen shows it."
      : "Preparing the HDR picture…";
  if (ev === 0) return "As shot. Lower the exposure to see what was rebuilt.";
  return `Both sides shown at ${signed(ev)} EV. Files are not ${ev < 0 ? "darkened" : "brightened"}.`;
}

/** @param {Point} point @param {Box} box @returns {[number, number] | null} Null outside the box. */
function shareOf({ x, y }, box) {
  const [u, v] = [(x - box.x) / box.width, (y - box.y) / box.height];
  return u >= 0 && u < 1 && v >= 0 && v < 1 ? [u, v] : null;
}

function probe() {
  const { whole, detail, pointer } = view.now;
  if (!whole || !pointer) return "";
  const point = toPhoto(pointer);
  const inFrame = shareOf(point, whole.region);
  if (!inFrame) return "";
  const inDetail = detail && shareOf(point, detail.region);
  const patch = inDetail ? detail : whole;
  const at = indexAt(patch.photo, ...(inDetail ?? inFrame));
  const amount = isComparing() && pointer.x < wipeX() ? 0 : amountAt(...inFrame);
  const values = [0, 1, 2].map((channel) => valueAt(patch, at + channel, amount));
  const brightest = Math.max(...values);
  const [red, green, blue] = values.map((value) =>
    value.toFixed(clamp(2 - Math.floor(Math.log10(Math.abs(value))), 0, 3)),
  );
  const stops = brightest > 0 ? `${signed(Math.log2(brightest))} stops` : "black";
  return `R ${red}  G ${green}  B ${blue}  ·  ${stops}`;
}

function showCaption() {
  const showsLegend = view.now.mode === "stops" && !view.now.tool;
  part("legend").hidden = !showsLegend;
  part("caption").hidden = showsLegend;
  part("caption").textContent = caption();
}

part("legend").append(
  ...BANDS.map((colour, band) => {
    const stop = LOWEST_STOP + band;
    const labelled = stop % 2 === 0 && band < BANDS.length - 1;
    const swatch = make("span", {}, make("b", {}, labelled ? signed(stop, 0) : ""));
    swatch.style.borderColor = colour;
    return swatch;
  }),
);

view.watch(["whole", "mode", "ev", "tool"], showCaption);
hdr.watch(["shown"], showCaption);
view.watch(
  ["whole", "detail", "pointer", "zoom", "center", "strength", "wipe", "maskEdits"],
  () => {
    part("probe").textContent = probe();
  },
);
view.watch(["entry", "whole", "zoom", "stage"], () => {
  const { whole } = view.now;
  find("zoom", HTMLFieldSetElement).hidden = !whole;
  part("zoom-level").textContent = percent(scale() / fullScale());
  part("zoom-fit").ariaPressed = String(view.now.zoom === null);
  part("zoom-full").ariaPressed = String(scale() === fullScale());
});

onClick("zoom-in", () => zoomTo(scale() * 1.5));
onClick("zoom-out", () => zoomTo(scale() / 1.5));
onClick("zoom-fit", () => view.set({ zoom: null }));
onClick("zoom-full", () => zoomTo(fullScale()));
