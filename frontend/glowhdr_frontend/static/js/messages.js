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

function warning() {
  const { reachable, fault, unstaffed } = server.now;
  if (!reachable)
    return "The server is not answering. The page keeps trying, and carries on when it is back.";
  if (fault) return `${fault} The page keeps trying.`;
  return unstaffed
    ? "No worker is running on the server. Your photos wait, and start as soon as one is."
    : "";
}

server.watch(["reachable", "fault", "unstaffed"], () => {
  part("banner").textContent = warning();
  part("banner").hidden = !warning();
});
