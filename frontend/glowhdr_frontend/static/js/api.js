/** Calls to the public API. Every failure becomes a Problem whose message is fit to show. */

import { Store } from "./store.js";

/** @import {Job, Offer, Options} from "./types.js" */

/** What the page has learnt of the server. */
export const server = new Store({
  reachable: true,
  wantsKey: false,
  /** Jobs wait, and no worker for them is running. */
  unstaffed: false,
  /** Why the server, though it answers, is of no use just now. */
  fault: "",
  offer: /** @type {Offer | null} */ (null),
});

/** @param {Job | undefined} job */
export const methodOf = (job) =>
  server.now.offer?.methods.find(({ name }) => name === job?.options.method);

export class Problem extends Error {
  /**
   * @param {string} message
   * @param {number} status 0 if the server did not answer.
   * @param {number} retryAfter Seconds; 0 if the server named none.
   */
  constructor(message, status, retryAfter = 0) {
    super(message);
    this.status = status;
    this.retryAfter = retryAfter;
  }
}

/** @param {unknown} error */
export const wasAborted = (error) => error instanceof DOMException && error.name === "AbortError";

/** The job expired or was deleted. @param {unknown} error */
export const isGone = (error) => error instanceof Problem && [404, 410].includes(error.status);

/** @param {unknown} error */
export const reason = (error) => (error instanceof Error ? error.message : String(error));

function noAnswer() {
  server.set({ reachable: false });
  return new Problem("The server did not answer.", 0);
}

/** @param {number} status @param {{detail?: string} | null} body @param {string | null} retryAfter */
function refusal(status, body, retryAfter) {
  // Without a problem in the body, these come from a proxy whose gateway is away.
  if (!body?.detail && [502, 503, 504].includes(status)) return noAnswer();
  if (status === 401) server.set({ wantsKey: true });
  const fallback =
    status === 413
      ? "The file is larger than the server takes."
      : `The server answered with error ${status}.`;
  return new Problem(body?.detail ?? fallback, status, Number(retryAfter) || 0);
}

/** @param {string} path @param {RequestInit} [init] */
export async function call(path, init) {
  const response = await fetch(path, init).catch((error) => {
    throw wasAborted(error) ? error : noAnswer();
  });
  if (response.ok) return response;
  const body = await response.json().catch(() => null);
  throw refusal(response.status, body, response.headers.get("Retry-After"));
}

/** @param {string} path @param {RequestInit} [init] */
export const ask = async (path, init) => (await call(path, init)).json();

/** @param {string} path @param {Record<string, string | number | boolean>} query */
export function address(path, query) {
  const pairs = Object.entries(query).map(([name, value]) => [name, String(value)]);
  return `${path}?${new URLSearchParams(pairs)}`;
}

/** @param {Options} options */
function form(options) {
  const data = new FormData();
  for (const [name, value] of Object.entries(options)) data.set(name, String(value));
  return data;
}

/**
 * A new job on the upload of another.
 * @param {string} id
 * @param {Options} options Those that differ.
 * @returns {Promise<Job>}
 */
export const rerun = (id, options) =>
  ask(`/v1/jobs/${id}/rerun`, { method: "POST", body: form(options) });

/**
 * Uses XMLHttpRequest, since fetch reports no upload progress.
 * @param {File} file
 * @param {Options} options
 * @param {{key: string, signal: AbortSignal, progress: (share: number) => void}} how
 * @returns {Promise<Job>}
 */
export function upload(file, options, { key, signal, progress }) {
  return new Promise((resolve, reject) => {
    const request = new XMLHttpRequest();
    request.open("POST", "/v1/jobs");
    request.responseType = "json";
    request.setRequestHeader("Idempotency-Key", key);
    request.upload.onprogress = (event) => progress(event.loaded / event.total);
    request.onerror = () => reject(noAnswer());
    request.onabort = () => reject(signal.reason);
    request.onload = () => {
      const { status, response } = request;
      if (status === 202) resolve(response);
      else reject(refusal(status, response, request.getResponseHeader("Retry-After")));
    };
    signal.onabort = () => request.abort();
    // With the last byte sent a job may exist, and only the answer tells which one to cancel.
    request.upload.onload = () => {
      signal.onabort = null;
    };
    const body = form(options);
    body.set("file", file);
    request.send(body);
  });
}
