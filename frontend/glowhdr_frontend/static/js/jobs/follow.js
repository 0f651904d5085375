/** Keeps the shelf's jobs up to date, with one long poll for all that have not ended. */

import { address, ask, methodOf, reason, server, wasAborted } from "../api.js";
import { pause } from "../timing.js";
import { entries, isActive, jobs, learn, lose } from "./shelf.js";

/** @import {Job} from "../types.js" */

const IDS_A_CALL = 100;
const PATIENCE_MS = 2500;

let polling = new AbortController();

const allIds = () => entries.flatMap((entry) => (entry.phase === "sent" ? entry.ids : []));

/** @param {string[]} ids @param {RequestInit} init */
async function fetchJobs(ids, init) {
  /** @type {{jobs: Job[]}} */
  const answer = await ask(address("/v1/jobs", { ids: ids.join(",") }), init);
  server.set({ fault: "" });
  const found = new Map(answer.jobs.map((job) => [job.id, job]));
  for (const id of ids) {
    const job = found.get(id);
    if (job) learn(job);
    else lose(id);
  }
}

/** @param {Job[]} waiting @param {AbortSignal} signal */
async function lacksWorker(waiting, signal) {
  const { workers } = await ask("/v1/status", { signal });
  return waiting.some((job) => workers[methodOf(job)?.slow ? "slow" : "quick"] === 0);
}

/** @param {AbortSignal} signal */
async function poll(signal) {
  let checked = performance.now();
  for (;;) {
    const unknown = allIds().filter((id) => !jobs.has(id));
    // Oldest first, as the server takes them.
    const active = allIds()
      .flatMap((id) => jobs.get(id) ?? [])
      .filter(isActive)
      .sort((a, b) => Date.parse(a.created_at) - Date.parse(b.created_at));
    const waiting = active.filter((job) => job.status === "queued");
    if (!waiting.length) server.set({ unstaffed: false });
    if (unknown.length) {
      await fetchJobs(unknown.slice(0, IDS_A_CALL), { signal });
    } else if (active.length) {
      const ids = active.slice(0, IDS_A_CALL).map((job) => job.id);
      await fetchJobs(ids, { signal, headers: { Prefer: "wait=1" } });
    } else {
      return server.set({ fault: "" });
    }
    if (waiting.length && performance.now() - checked > PATIENCE_MS) {
      checked = performance.now();
      server.set({ unstaffed: await lacksWorker(waiting, signal) });
    }
  }
}

/** Call it when there is a new job to follow. */
export async function follow() {
  polling.abort();
  polling = new AbortController();
  const { signal } = polling;
  while (!signal.aborted && server.now.offer && server.now.reachable && !server.now.wantsKey) {
    try {
      return await poll(signal);
    } catch (error) {
      if (wasAborted(error)) return;
      if (server.now.reachable && !server.now.wantsKey) server.set({ fault: reason(error) });
      await pause(2);
    }
  }
}

/** Asks again about jobs that had ended, which may since have expired. @param {string[]} ids */
export async function recheck(ids) {
  const known = ids.filter((id) => jobs.has(id));
  // If this fails, what is known stands, and the banner says that the server is away.
  while (known.length) await fetchJobs(known.splice(0, IDS_A_CALL), {}).catch(() => {});
}

server.watch(["offer"], follow);
