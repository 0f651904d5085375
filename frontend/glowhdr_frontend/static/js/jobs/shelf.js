/** The photos that this browser has sent, and what the server last said of their jobs. */

/** @import {Candidate, Entry, Job} from "../types.js" */

// One item a photo, so that two tabs never overwrite each other's list.
const PREFIX = "glowhdr.photo.v1.";
const MOST_KEPT = 1000;

/** Newest first. @type {Entry[]} */
export const entries = [];
/** @type {Map<string, Job>} */
export const jobs = new Map();
/** @type {((entry: Entry) => unknown)[]} */
const listeners = [];

/** @param {(entry: Entry) => unknown} listener Also called for an entry that was removed. */
export function onChange(listener) {
  listeners.push(listener);
}

/** @param {(storage: Storage) => void} use */
function withStorage(use) {
  try {
    use(localStorage);
  } catch {
    // Storage is blocked or full: the list then lasts until the tab closes.
  }
}

/** @param {Entry} entry @param {Partial<Entry>} changes */
export function update(entry, changes = {}) {
  Object.assign(entry, changes);
  const { key, name, batch, added, ids, choice, strength } = entry;
  if (entry.phase === "sent" && entries.includes(entry)) {
    const record = JSON.stringify({ key, name, batch, added, ids, choice, strength });
    withStorage((storage) => storage.setItem(PREFIX + key, record));
  } else {
    withStorage((storage) => storage.removeItem(PREFIX + key));
  }
  for (const listener of listeners) listener(entry);
}

/** @param {Partial<Entry>} fields */
export function add(fields) {
  /** @type {Entry} */
  const entry = {
    key: crypto.getRandomValues(new Uint32Array(4)).join("-"),
    name: "",
    batch: Math.random(),
    added: Math.max(Date.now(), (entries[0]?.added ?? 0) + 1),
    phase: "sent",
    file: null,
    options: {},
    sent: 0,
    trouble: "",
    ids: [],
    choice: "",
    strength: 1,
    ...fields,
  };
  entries.unshift(entry);
  update(entry);
  return entry;
}

/** @param {Entry} entry */
export function forget(entry) {
  if (entries.includes(entry)) entries.splice(entries.indexOf(entry), 1);
  update(entry);
}

export function forgetAll() {
  for (const entry of [...entries]) forget(entry);
}

export function restore() {
  withStorage((storage) => {
    const keys = Object.keys(storage).filter((key) => key.startsWith(PREFIX));
    const records = keys.map((key) => JSON.parse(storage[key])).sort((a, b) => a.added - b.added);
    for (const record of records) add(record);
  });
  for (const entry of entries.slice(MOST_KEPT)) forget(entry);
}

/** @param {string} id */
export const entryWith = (id) => entries.find((entry) => entry.ids.includes(id));

/** @param {Job} job */
export const isActive = (job) => job.status === "queued" || job.status === "running";

/** Takes in what the server says of a job. @param {Job} job */
export function learn(job) {
  const known = jobs.get(job.id);
  // Answers can cross on the way, and a job that has ended never starts again.
  if (known && !isActive(known) && isActive(job)) return;
  if (JSON.stringify(known) === JSON.stringify(job)) return;
  jobs.set(job.id, job);
  const entry = entryWith(job.id);
  if (entry) update(entry, { name: entry.name || job.input.name });
}

/** The server no longer has this job. @param {string} id */
export function lose(id) {
  jobs.delete(id);
  const entry = entryWith(id);
  if (!entry) return;
  const isFirst = entry.ids[0] === id;
  update(entry, isFirst ? { phase: "gone" } : { ids: entry.ids.filter((other) => other !== id) });
}

/** @param {Entry | null} entry */
export const jobOf = (entry) => jobs.get(entry?.ids[0] ?? "");

/** @param {Entry} entry */
export const jobsOf = (entry) => entry.ids.flatMap((id) => jobs.get(id) ?? []);

/** @param {Entry | null} entry @returns {Candidate[]} */
export function candidatesOf(entry) {
  const first = jobOf(entry);
  if (!entry || !first) return [];
  return jobsOf(entry).flatMap((job) =>
    job.candidates
      // Every draw begins with the same most likely scene.
      .slice(job === first ? 0 : 1)
      .map((candidate) => ({ ...candidate, job, key: `${job.id}.${candidate.index}` })),
  );
}

/** @param {Entry | null} entry @returns {Candidate | undefined} */
export function chosen(entry) {
  const all = candidatesOf(entry);
  return all.find((candidate) => candidate.key === entry?.choice) ?? all[0];
}
