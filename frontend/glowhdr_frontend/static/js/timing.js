/** When things run. Nothing here repeats by itself, so an idle page does no work. */

/**
 * However often the result is called, `draw` runs once, before the next frame.
 * @param {() => void} draw
 */
export function oncePerFrame(draw) {
  let pending = false;
  return () => {
    if (pending) return;
    pending = true;
    requestAnimationFrame(() => {
      pending = false;
      draw();
    });
  };
}

/**
 * `action` runs when the result has not been called for a while.
 * @param {number} milliseconds
 * @param {() => unknown} action
 */
export function whenSettled(milliseconds, action) {
  let timer = 0;
  return () => {
    clearTimeout(timer);
    timer = setTimeout(action, milliseconds);
  };
}

/** @param {number} seconds @returns {Promise<void>} */
export const pause = (seconds) => new Promise((resolve) => setTimeout(resolve, seconds * 1000));
