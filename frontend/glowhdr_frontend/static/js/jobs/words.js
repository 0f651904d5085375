/** Every state of a photo, in plain words. */

import { server } from "../api.js";
import { percent } from "../numbers.js";
import { jobOf } from "./shelf.js";

/** @import {Action, Entry, Job} from "../types.js" */

/**
 * @typedef {object} Account
 * @property {"busy" | "ready" | "ended" | "bad"} tone
 * @property {string} title
 * @property {string} [detail]
 * @property {number} [progress]
 * @property {Action[]} actions
 */

/** @type {(title: string, progress: number, detail?: string) => Account} */
const busy = (title, progress, detail) => ({
  tone: "busy",
  title,
  progress,
  detail,
  actions: ["cancel"],
});

/** @type {(title: string, detail?: string) => Account} */
const failed = (title, detail) => ({ tone: "bad", title, detail, actions: ["retry", "dismiss"] });

/** @type {Account} */
const CANCELED = { tone: "ended", title: "Canceled", actions: ["retry", "dismiss"] };

/** @param {Job} job @returns {Account} */
function describeJob(job) {
  switch (job.status) {
    case "queued":
      return server.now.unstaffed ? busy("Waiting for a worker", 0) : busy("In the queue", 0);
    case "running":
      return busy(`Rebuilding ${percent(job.progress)}`, job.progress);
    case "failed":
      return failed("It failed", job.error?.detail);
    case "canceled":
      return CANCELED;
    case "succeeded":
      return isUntouched(job)
        ? {
            tone: "ready",
            title: "Nothing clipped",
            detail:
              "This photo has all its highlights, so there was nothing to rebuild. Downloads hold it unchanged.",
            actions: ["remove"],
          }
        : { tone: "ready", title: "Ready", actions: ["remove"] };
  }
}

/** A classic operator changes even a photo that has nothing clipped. @param {Job} job */
export const isUntouched = (job) => job.note !== null;

/** @param {Entry} entry @returns {Account} */
export function describe(entry) {
  const job = jobOf(entry);
  switch (entry.phase) {
    case "waiting":
      return busy(
        "Waiting to upload",
        0,
        entry.trouble && `${entry.trouble} The page tries again by itself.`,
      );
    case "uploading":
      return busy(`Uploading ${percent(entry.sent)}`, entry.sent);
    case "stopped":
      return CANCELED;
    case "unsent":
      return failed("Upload failed", entry.trouble);
    case "refused":
      return { tone: "bad", title: "File refused", detail: entry.trouble, actions: ["dismiss"] };
    case "gone":
      return {
        tone: "ended",
        title: "Expired or deleted",
        detail:
          "The server keeps results for a limited time, and no longer has this one. Add the photo again to get it back.",
        actions: ["dismiss"],
      };
    case "sent":
      return job ? describeJob(job) : { tone: "ended", title: "Loading…", actions: [] };
  }
}
