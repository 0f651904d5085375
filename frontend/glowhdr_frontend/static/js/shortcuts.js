/** Keys that work anywhere on the page. The help dialog lists them. */

import { dialog, onClick, part } from "./dom.js";
import { step } from "./navigation.js";
import { choose } from "./panel/candidates.js";
import { expose, nextMode } from "./panel/controls.js";
import { toggleZoom } from "./viewer/camera.js";
import { view } from "./viewer/view.js";

const help = dialog("help");
onClick("open-help", () => help.showModal());

/** A key that stands for a button does nothing while the button is off. @param {string} id */
const press = (id) => () => part(id).hidden || part(id).click();

/** @type {Record<string, () => unknown>} */
const KEYS = {
  "?": press("open-help"),
  "[": () => expose(view.now.ev - 0.5),
  "]": () => expose(view.now.ev + 0.5),
  0: press("exposure-zero"),
  h: press("exposure-auto"),
  v: nextMode,
  "+": press("zoom-in"),
  "=": press("zoom-in"),
  "-": press("zoom-out"),
  z: () => toggleZoom(),
  b: press("tool-keep"),
  e: press("tool-erase"),
  u: press("brush-undo"),
  escape: () => view.set({ tool: null }),
  j: () => step(1),
  k: () => step(-1),
  d: press("open-downloads"),
};

document.addEventListener("keydown", (event) => {
  if (document.querySelector("dialog[open]")) return;
  const key = event.key.toLowerCase();
  // Many keyboards need AltGr, which reports as Ctrl and Alt, or Option for the brackets.
  const modified = event.metaKey || event.ctrlKey !== event.altKey;
  let action = /^[1-9]$/.test(key) ? () => choose(Number(key) - 1) : KEYS[key];
  if (modified && key === "z" && !event.altKey) action = KEYS.u;
  else if (modified && !(event.altKey && "[]".includes(key))) return;
  if (!action) return;
  event.preventDefault();
  action();
});
