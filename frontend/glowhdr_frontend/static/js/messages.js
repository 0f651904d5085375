/** Messages that concern the whole page. */

import { reason, server, wasAborted } from "./api.js";
import { part } from "./dom.js";
import { whenSettled } from "./timing.js";

const toast = part("toast");
const hideSoon = whenSettled(7000, () => {
  toast.hidden = true;
});

/** @param {string} message */
export function tell(message) {
  toast.textContent = message;
  toast.hidden = false;
  hideSoon();
}

/** For `catch`: says what failed, and why. @param {string} what */
export const complain = (what) => (/** @type {unknown} */ error) => {
  if (!wasAborted(error)) tell(`${what} ${reason(error)}`);
};

server.watch(["reachable", "unstaffed"], () => {
  const { reachable, unstaffed } = server.now;
  const banner = part("banner");
  banner.hidden = reachable && !unstaffed;
  banner.textContent = reachable
    ? "No worker is running on the server. Your photos wait, and start as soon as one is."
    : "The server is not answering. The page keeps trying, and carries on when it is back.";
});
