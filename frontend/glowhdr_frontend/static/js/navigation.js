/** Which photo is open, kept in step with the address and the browser's history. */

import { part } from "./dom.js";
import { follow, recheck } from "./jobs/follow.js";
import { add, entries, entryWith, onChange } from "./jobs/shelf.js";
import { startView, view } from "./viewer/view.js";

/** @import {Entry} from "./types.js" */

/** @param {Entry | null} entry */
export const addressOf = (entry) => (entry?.ids[0] ? `/jobs/${entry.ids[0]}` : "/");

/** @param {Entry | null} entry */
function show(entry) {
  part("home").hidden = entry !== null;
  part("editor").hidden = entry === null;
  if (entry === view.now.entry) return;
  startView(entry);
  scrollTo(0, 0);
  recheck(entry?.ids ?? []);
}

/** @param {Entry | null} entry Null for the first screen. */
export function open(entry) {
  if (entry !== view.now.entry) history.pushState(entry?.key, "", addressOf(entry));
  show(entry);
}

/** @param {number} by 1 for the next photo in the list, -1 for the one before. */
export function step(by) {
  const { entry } = view.now;
  const next = entries[(entry ? entries.indexOf(entry) : -1) + by];
  if (next) open(next);
}

export function openAddress() {
  const id = /^\/jobs\/(\w+)$/.exec(location.pathname)?.[1];
  if (!id) return show(entries.find((entry) => entry.key === history.state) ?? null);
  show(entryWith(id) ?? add({ ids: [id] }));
  follow();
}

onChange((entry) => {
  if (entry !== view.now.entry) return;
  const shown = entries.includes(entry) ? entry : (entries[0] ?? null);
  if (shown !== entry || addressOf(shown) !== location.pathname) {
    history.replaceState(shown?.key, "", addressOf(shown));
    show(shown);
  }
});

window.addEventListener("popstate", openAddress);
document.addEventListener("visibilitychange", () => {
  if (!document.hidden) recheck(view.now.entry?.ids ?? []);
});
part("home-link").addEventListener("click", (event) => {
  event.preventDefault();
  open(null);
});
