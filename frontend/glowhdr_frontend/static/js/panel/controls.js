/** The view's mode and exposure, the strength, and the brush's buttons. */

import { find, onClick, part } from "../dom.js";
import { update } from "../jobs/shelf.js";
import { clamp, percent, signed } from "../numbers.js";
import { canUndo, clear, undo } from "../viewer/mask.js";
import { view } from "../viewer/view.js";

/** @import {View} from "../viewer/view.js" */

const controls = find("controls", HTMLFieldSetElement);
const exposure = find("exposure", HTMLInputElement);
const strength = find("strength", HTMLInputElement);
const brush = find("brush-size", HTMLInputElement);
const modes = [...part("modes").querySelectorAll("input")];

/** @param {number} ev */
export function expose(ev) {
  if (exposure.matches(":disabled")) return;
  view.set({ ev: clamp(Math.round(ev * 10) / 10, Number(exposure.min), Number(exposure.max)) });
}

export function nextMode() {
  const offered = modes.filter((input) => !input.parentElement?.hidden);
  offered[(offered.findIndex((input) => input.checked) + 1) % offered.length].click();
}

/** @param {number} value */
function keepStrength(value) {
  view.set({ strength: value });
  if (view.now.entry) update(view.now.entry, { strength: value });
}

/** @param {"keep" | "erase"} tool */
function toggleTool(tool) {
  // The HDR view is a finished file, which can't follow the brush.
  const mode = view.now.mode === "hdr" ? "picture" : view.now.mode;
  view.set({ tool: view.now.tool === tool ? null : tool, mode });
  if (view.now.tool) part("surface").focus({ preventScroll: true });
}

for (const input of modes) {
  const mode = /** @type {View["mode"]} */ (input.value);
  input.addEventListener("change", () =>
    view.set(mode === "hdr" ? { mode, tool: null } : { mode }),
  );
}
exposure.addEventListener("input", () => expose(exposure.valueAsNumber));
onClick("exposure-auto", () => expose(view.now.highlightEv));
onClick("exposure-zero", () => expose(0));
strength.addEventListener("input", () => view.set({ strength: strength.valueAsNumber }));
strength.addEventListener("change", () => keepStrength(strength.valueAsNumber));
onClick("strength-reset", () => keepStrength(1));
brush.addEventListener("input", () => view.set({ brush: brush.valueAsNumber }));
onClick("tool-keep", () => toggleTool("keep"));
onClick("tool-erase", () => toggleTool("erase"));
onClick("brush-undo", undo);
onClick("brush-clear", clear);

view.watch(["entry", "whole", "mode", "ev", "strength", "tool", "maskEdits"], () => {
  const { whole, mode, ev, tool } = view.now;
  controls.disabled = !whole?.change;
  for (const input of modes) input.checked = input.value === mode;

  const isFixed = mode !== "picture";
  for (const id of ["exposure", "exposure-auto", "exposure-zero"])
    part(id).toggleAttribute("disabled", isFixed);
  exposure.valueAsNumber = isFixed ? 0 : ev;
  exposure.ariaValueText = `${signed(exposure.valueAsNumber)} EV`;
  part("exposure-value").textContent = exposure.ariaValueText;

  strength.valueAsNumber = view.now.strength;
  strength.ariaValueText = percent(view.now.strength);
  part("strength-value").textContent = strength.ariaValueText;
  part("strength-reset").toggleAttribute("disabled", view.now.strength === 1);

  part("tool-keep").ariaPressed = String(tool === "keep");
  part("tool-erase").ariaPressed = String(tool === "erase");
  part("brush-settings").hidden = !tool;
  part("brush-undo").toggleAttribute("disabled", !canUndo());
});
