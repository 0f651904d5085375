/** Sends waiting photos to the server, a few at a time. */

import { ask, call, Problem, reason, server, upload, wasAborted } from "../api.js";
import { megabytes } from "../numbers.js";
import { pause } from "../timing.js";
import { follow } from "./follow.js";
import { entries, learn, update } from "./shelf.js";

/** @import {Entry} from "../types.js" */

// Browsers open six connections to a host; the rest are for the poll and the pictures.
const AT_ONCE = 2;

/** @type {Map<Entry, AbortController>} */
const running = new Map();

/** @param {Entry} entry @param {File} file @param {AbortSignal} signal */
async function send(entry, file, signal) {
  const limit = server.now.offer?.limits.max_bytes ?? Infinity;
  if (file.size > limit) {
    const sizes = `${megabytes(file.size)}, and this server takes up to ${megabytes(limit)}`;
    throw new Problem(`The file is ${sizes}.`, 413);
  }
  // Tried first, since an unreadable file would fail just like a server that is away.
  await file
    .slice(0, 1)
    .arrayBuffer()
    .catch(() => {
      throw new Problem("It can't be read: it is a folder, or was moved or changed.", 400);
    });
  signal.throwIfAborted();
  const progress = (/** @type {number} */ sent) => update(entry, { sent });
  let job = await upload(file, entry.options, { key: entry.key, signal, progress });
  if (signal.aborted) job = await ask(`/v1/jobs/${job.id}/cancel`, { method: "POST" });
  // Removed from the list meanwhile, so nobody could ever delete it.
  if (!entries.includes(entry)) {
    await call(`/v1/jobs/${job.id}`, { method: "DELETE" });
    return;
  }
  learn(job);
  update(entry, { phase: "sent", ids: [job.id], file: null });
  follow();
}

/** @param {Entry} entry @param {File} file */
async function attempt(entry, file) {
  const controller = new AbortController();
  running.set(entry, controller);
  update(entry, { phase: "uploading", sent: 0, trouble: "" });
  try {
    await send(entry, file, controller.signal);
  } catch (error) {
    const { status = 0, retryAfter = 0 } = error instanceof Problem ? error : {};
    if (wasAborted(error) || controller.signal.aborted) {
      update(entry, { phase: "stopped" });
    } else if (retryAfter || status === 401) {
      update(entry, { phase: "waiting", trouble: reason(error) });
      // It keeps its place meanwhile, so that the others don't run into the same limit.
      await pause(Math.min(retryAfter, 60));
    } else {
      const refused = status >= 400 && status < 500;
      update(entry, { phase: refused ? "refused" : "unsent", trouble: reason(error) });
    }
  }
  running.delete(entry);
  sendWaiting();
}

export function sendWaiting() {
  const { offer, reachable, wantsKey } = server.now;
  if (!offer || !reachable || wantsKey) return;
  for (const entry of entries) {
    if (running.size >= AT_ONCE) return;
    if (entry.phase === "waiting" && entry.file && !running.has(entry)) attempt(entry, entry.file);
  }
}

/** @param {Entry} entry */
export function stopUpload(entry) {
  running.get(entry)?.abort();
  if (entry.phase === "waiting") update(entry, { phase: "stopped" });
}

server.watch(["offer"], sendWaiting);

window.addEventListener("beforeunload", (event) => {
  if (entries.some(({ phase }) => phase === "waiting" || phase === "uploading"))
    event.preventDefault();
});
