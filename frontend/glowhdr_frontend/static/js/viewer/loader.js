/** Fetches the open photo while its job runs, then the chosen candidate, then the others. */

import { isGone, reason, server } from "../api.js";
import { part } from "../dom.js";
import { recheck } from "../jobs/follow.js";
import { candidatesOf, chosen, isActive, jobOf, onChange } from "../jobs/shelf.js";
import { isUntouched } from "../jobs/words.js";
import { fetchLayer } from "./layers.js";
import { loadMask } from "./mask.js";
import { openingView } from "./opening.js";
import { view } from "./view.js";

/** @import {Entry, Job} from "../types.js" */

// The first picture is kept quick. A finer screen gets its pixels just after, as detail.
const MOST_PIXELS = 1e6;
// Windows of about the same size share one rendering.
const WIDTH_STEP = 160;

let loading = new AbortController();
let busy = false;

/** @param {Job} job */
function firstWidth({ input: { width, height } }) {
  const { clientWidth, clientHeight } = part("stage");
  const onScreen = Math.min(clientWidth, (clientHeight * width) / height) * devicePixelRatio;
  const stepped = Math.max(2, Math.ceil(onScreen / WIDTH_STEP)) * WIDTH_STEP;
  return Math.min(width, stepped, 4096, Math.ceil(Math.sqrt((MOST_PIXELS * width) / height)));
}

/** Puts the chosen candidate on the stage, if it has arrived. */
function showChosen() {
  const { entry, whole, changes, shown } = view.now;
  const key = chosen(entry)?.key ?? "";
  const change = changes.get(key);
  if (!whole || !change || key === shown) return;
  const patch = { ...whole, change };
  view.set({ whole: patch, shown: key });
  if (shown) return;
  const { ev, wipe } = openingView(patch);
  view.set({ ev, highlightEv: ev, wipe });
}

/**
 * @param {Entry} entry @param {AbortSignal} signal
 * @returns {Promise<boolean>} Whether there was something to fetch.
 */
async function fetchNext(entry, signal) {
  const job = jobOf(entry);
  const { whole, changes } = view.now;
  if (!job || !(isActive(job) || job.status === "succeeded")) return false;
  if (!whole) {
    const region = { x: 0, y: 0, width: job.input.width, height: job.input.height };
    part("stage").style.setProperty("--aspect", String(region.width / region.height));
    const [photo] = await Promise.all([
      fetchLayer(job, region, firstWidth(job), signal),
      loadMask(job, signal),
    ]);
    view.set({ whole: { region, photo, change: null } });
    return true;
  }
  const next = [chosen(entry), ...candidatesOf(entry)].find(
    (each) => each && !changes.has(each.key),
  );
  if (!next || isUntouched(job)) return false;
  const change = await fetchLayer(next, whole.region, whole.photo.width, signal);
  view.set({ changes: new Map(changes).set(next.key, change) });
  showChosen();
  // The next request would hold up this picture's first frame.
  await new Promise((resolve) => requestAnimationFrame(() => setTimeout(resolve)));
  return !signal.aborted;
}

export async function load() {
  const { entry } = view.now;
  const { signal } = loading;
  showChosen();
  if (!entry || busy) return;
  busy = true;
  view.set({ loading: true, trouble: "" });
  let trouble = "";
  try {
    while (await fetchNext(entry, signal));
  } catch (error) {
    if (isGone(error)) recheck(entry.ids);
    trouble = reason(error);
  }
  if (signal.aborted) return;
  busy = false;
  view.set({ loading: false, trouble });
}

view.watch(["entry"], () => {
  loading.abort();
  loading = new AbortController();
  busy = false;
  queueMicrotask(load);
});
onChange((entry) => {
  if (entry !== view.now.entry) return;
  if (entry.phase === "gone") view.set({ whole: null, detail: null, shown: "", tool: null });
  // While the job runs, a photo that failed to load is not asked for at each step of progress.
  else if (!view.now.trouble || chosen(entry)) load();
});
server.watch(["offer"], load);
