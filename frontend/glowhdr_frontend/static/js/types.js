/**
 * What the API sends, as far as the page reads it.
 *
 * @typedef {Record<string, string | number | boolean | null>} Options
 *
 * @typedef {object} Job
 * @property {string} id
 * @property {"queued" | "running" | "succeeded" | "failed" | "canceled"} status
 * @property {number} progress
 * @property {Options} options
 * @property {{name: string, width: number, height: number, clipped_share: number | null}} input
 * @property {{index: number, peak_stops: number, urls: Record<string, string>}[]} candidates
 * @property {{url: string, sha256: string} | null} mask
 * @property {string | null} note Set if the result is the photo as it was.
 * @property {{detail: string} | null} error
 * @property {string} created_at
 * @property {string | null} expires_at
 *
 * @typedef {object} Schema One option, in JSON Schema.
 * @property {string} [type]
 * @property {string} [title]
 * @property {string} [description]
 * @property {string | number | boolean | null} [default]
 * @property {string[]} [enum]
 * @property {number} [minimum]
 * @property {number} [maximum]
 * @property {Schema[]} [anyOf]
 *
 * @typedef {object} Method
 * @property {string} name
 * @property {string} summary
 * @property {boolean} default
 * @property {boolean} slow
 * @property {{properties: Record<string, Schema>}} options
 *
 * @typedef {{methods: Method[], limits: {max_bytes: number, max_pixels: number}}} Offer
 */

/**
 * The page's own.
 *
 * @typedef {{x: number, y: number}} Point
 * @typedef {Point & {width: number, height: number}} Box
 *
 * @typedef {"cancel" | "retry" | "dismiss" | "remove"} Action
 *
 * @typedef {object} Entry One photo in the list.
 * @property {string} key
 * @property {string} name
 * @property {number} batch The same for photos that were added together.
 * @property {number} added When, in milliseconds; it orders the list.
 * @property {"waiting" | "uploading" | "stopped" | "refused" | "unsent" | "sent" | "gone"} phase
 * @property {File | null} file Held until the server has it.
 * @property {Options} options To send with the file.
 * @property {number} sent The share of the file that is uploaded.
 * @property {string} trouble Why the upload failed, or waits.
 * @property {string[]} ids Its job, then one more for each further draw.
 * @property {string} choice The chosen candidate's key; empty for the first.
 * @property {number} strength
 *
 * @typedef {object} Candidate
 * @property {string} key "JOB.INDEX", as the archive call names it.
 * @property {Job} job
 * @property {number} index
 * @property {number} peak_stops
 * @property {Record<string, string>} urls
 *
 * @typedef {object} Layer Codes of the photo, or of what a candidate changes.
 * @property {number} width
 * @property {number} height
 * @property {Int16Array} codes Red, green and blue of each pixel, row by row.
 *
 * @typedef {object} Patch A part of the frame at one resolution.
 * @property {Box} region In full-size pixels.
 * @property {Layer} photo
 * @property {Layer | null} change
 */

export {};
