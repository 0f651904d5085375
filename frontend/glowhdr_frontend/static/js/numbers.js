/** @param {number} value @param {number} low @param {number} high */
export const clamp = (value, low, high) => Math.min(Math.max(value, low), high);

/** "+1.5", "0.0" or "−2.0". @param {number} value */
export function signed(value, digits = 1) {
  const size = Math.abs(value).toFixed(digits);
  return Number(size) === 0 ? size : `${value > 0 ? "+" : "−"}${size}`;
}

/** @param {number} share 1 is 100%. */
export const percent = (share) => `${Math.round(share * 100)}%`;

/** @param {number} bytes */
export const megabytes = (bytes) => `${Number((bytes / 1e6).toPrecision(3))} MB`;
