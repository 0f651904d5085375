/** What a user can do to a photo in the list. */

import { ask, call, isGone, rerun } from "../api.js";
import { dialog, part } from "../dom.js";
import { complain } from "../messages.js";
import { open } from "../navigation.js";
import { follow } from "./follow.js";
import { add, entries, forget, isActive, jobOf, jobsOf, learn, update } from "./shelf.js";
import { sendWaiting, stopUpload } from "./uploads.js";

/** @import {Action, Entry, Job, Options} from "../types.js" */

const confirmation = dialog("confirm");

/** @param {string} id */
const deleteJob = (id) =>
  call(`/v1/jobs/${id}`, { method: "DELETE" }).catch((error) => {
    if (!isGone(error)) throw error;
  });

/** @param {Entry} entry */
export async function cancel(entry) {
  stopUpload(entry);
  for (const job of jobsOf(entry).filter(isActive)) {
    await ask(`/v1/jobs/${job.id}/cancel`, { method: "POST" }).then(
      learn,
      complain("It was not canceled."),
    );
  }
}

/** @param {Entry} entry */
async function retry(entry) {
  const old = jobOf(entry);
  if (!old) {
    update(entry, { phase: "waiting", trouble: "" });
    return sendWaiting();
  }
  const job = await rerun(old.id, { method: old.options.method });
  learn(job);
  update(entry, { ids: [job.id] });
  follow();
  await deleteJob(old.id);
}

/** @param {string} what @returns {Promise<boolean>} */
function confirmed(what) {
  part("confirm-name").textContent = what;
  confirmation.returnValue = "";
  confirmation.showModal();
  return new Promise((resolve) => {
    confirmation.onclose = () => resolve(confirmation.returnValue === "yes");
  });
}

/** @param {Entry} entry */
async function discard(entry) {
  await Promise.all(entry.ids.slice(entry.phase === "gone" ? 1 : 0).map(deleteJob));
  forget(entry);
}

/** @param {Entry} entry */
async function remove(entry) {
  if (jobOf(entry)?.status !== "succeeded" || (await confirmed(entry.name))) await discard(entry);
}

export async function removeAll() {
  if (!(await confirmed(`all ${entries.length} photos in the list`))) return;
  open(null);
  const doomed = [...entries];
  doomed.forEach(stopUpload);
  for (const entry of doomed) await discard(entry);
}

/** Four more free draws, as a job of its own. @param {Entry} entry @param {Job} first */
export async function drawMore(entry, first) {
  const seed = (Math.max(...jobsOf(entry).map((job) => Number(job.options.seed))) + 1) % 2 ** 31;
  const job = await rerun(first.id, { seed, candidates: 5 });
  learn(job);
  update(entry, { ids: [...entry.ids, job.id] });
  follow();
}

/** The same upload with other options, as a new entry. @param {Job} source @param {Options} options */
export async function runAgain(source, options) {
  const job = await rerun(source.id, options);
  learn(job);
  const entry = add({ name: source.input.name, ids: [job.id] });
  follow();
  return entry;
}

/** @type {Record<Action, {label: string, icon: string, run: (entry: Entry) => Promise<void>}>} */
export const ACTIONS = {
  cancel: { label: "Cancel", icon: "close", run: cancel },
  retry: {
    label: "Try again",
    icon: "retry",
    run: (entry) => retry(entry).catch(complain("It was not tried again.")),
  },
  dismiss: {
    label: "Remove from the list",
    icon: "close",
    run: (entry) => ACTIONS.remove.run(entry),
  },
  remove: {
    label: "Delete",
    icon: "trash",
    run: (entry) => remove(entry).catch(complain("It was not deleted.")),
  },
};

/**
 * Makes a button do an action, and not do it twice for a double click.
 * @param {HTMLButtonElement} button @param {Action} name @param {Entry} entry
 */
export function bind(button, name, entry) {
  let busy = false;
  button.addEventListener("click", async (event) => {
    if (busy || event.detail > 1) return;
    busy = true;
    await ACTIONS[name].run(entry);
    busy = false;
  });
  return button;
}
