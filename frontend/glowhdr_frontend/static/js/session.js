/** Signing in, and getting back in touch with a server that went away. */

import { ask, call, Problem, reason, server } from "./api.js";
import { dialog, find, onClick, part } from "./dom.js";
import { forgetAll } from "./jobs/shelf.js";
import { complain } from "./messages.js";
import { pause } from "./timing.js";

const keyDialog = dialog("key");
const keyField = find("key-value", HTMLInputElement);

/** Learns whether a key is needed and what is offered, trying until the server answers. */
export async function connect() {
  for (;;) {
    try {
      const session = await ask("/v1/session");
      const wantsKey = session.key_required && !session.signed_in;
      const offer = wantsKey ? null : await ask("/v1/methods");
      part("sign-out").hidden = !(session.key_required && session.signed_in);
      server.set({ reachable: true, fault: "", wantsKey, offer });
      return;
    } catch (error) {
      server.set({ fault: reason(error) });
      await pause(2);
    }
  }
}

server.watch(["reachable"], () => server.now.reachable || pause(1).then(connect));
server.watch(["wantsKey"], () => (server.now.wantsKey ? keyDialog.showModal() : keyDialog.close()));
keyDialog.addEventListener("close", () => server.now.wantsKey && keyDialog.showModal());

// The key is traded for a cookie that scripts can't read, and is kept nowhere.
part("key-form").addEventListener("submit", async (event) => {
  event.preventDefault();
  part("key-error").textContent = "";
  try {
    const headers = { Authorization: `Bearer ${encodeURI(keyField.value.trim())}` };
    await call("/v1/session", { method: "POST", headers });
    keyField.value = "";
    await connect();
  } catch (error) {
    const wrong = error instanceof Problem && error.status === 401;
    part("key-error").textContent = wrong ? "The server doesn't know that key." : reason(error);
  }
});

onClick("sign-out", () =>
  call("/v1/session", { method: "DELETE" }).then(() => {
    forgetAll();
    location.assign("/");
  }, complain("You are still signed in.")),
);
