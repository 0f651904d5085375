/**
 * The true HDR view. A WebGL canvas stops at white, so the after side is the result's own HDR
 * file, which the browser shows as brightly as the screen allows.
 */

import { address } from "../api.js";
import { make, part, place } from "../dom.js";
import { chosen, onChange } from "../jobs/shelf.js";
import { tell } from "../messages.js";
import { Store } from "../store.js";
import { oncePerFrame, whenSettled } from "../timing.js";
import { frameBox, wipeX } from "./camera.js";
import { view } from "./view.js";

const holder = part("hdr");
const screen = matchMedia("(dynamic-range: high)");

/** The address of the file that is shown; empty while the right one is on its way. */
export const hdr = new Store({ shown: "" });

function wanted() {
  const { entry, mode, strength } = view.now;
  const candidate = chosen(entry);
  if (mode !== "hdr" || !candidate) return "";
  // The mask is the job's own; naming it only keeps an older picture from being reused.
  return address(candidate.urls.jpg, { strength, v: candidate.job.mask?.sha256 ?? "" });
}

const arrange = oncePerFrame(() => {
  const image = holder.querySelector("img");
  holder.hidden = !image;
  if (!image) return;
  place(image, frameBox());
  holder.style.clipPath = `inset(0 0 0 ${wipeX()}px)`;
});

const loadSoon = whenSettled(200, () => {
  const src = wanted();
  if (!src || src === hdr.now.shown) return;
  const image = make("img", { alt: "The result in HDR", draggable: false, src });
  image.onload = () => {
    if (src !== wanted()) return;
    holder.replaceChildren(image);
    hdr.set({ shown: src });
    arrange();
  };
  image.onerror = () => {
    if (src !== wanted()) return;
    tell("The HDR picture did not load.");
    view.set({ mode: "picture" });
  };
});

function refresh() {
  if (wanted() === hdr.now.shown && view.now.mode === "hdr") return;
  if (view.now.mode !== "hdr") holder.replaceChildren();
  else loadSoon();
  hdr.set({ shown: "" });
  arrange();
}

function offerMode() {
  part("hdr-mode").hidden = !screen.matches;
  if (!screen.matches && view.now.mode === "hdr") view.set({ mode: "picture" });
}

view.watch(["mode", "strength", "entry"], refresh);
view.watch(["stage", "zoom", "center", "wipe"], arrange);
onChange((entry) => entry === view.now.entry && view.now.mode === "hdr" && refresh());
screen.addEventListener("change", offerMode);
offerMode();
