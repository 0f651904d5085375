/** Says what the open photo is, and what is happening to it. */

import { server } from "../api.js";
import { find, make, part } from "../dom.js";
import { ACTIONS, bind } from "../jobs/actions.js";
import { jobOf, onChange } from "../jobs/shelf.js";
import { describe } from "../jobs/words.js";
import { percent } from "../numbers.js";
import { load } from "./loader.js";
import { canDraw } from "./stage.js";
import { view } from "./view.js";

/** @import {Entry, Job} from "../types.js" */
/** @import {Account} from "../jobs/words.js" */

const notice = part("notice");
const progress = find("notice-progress", HTMLProgressElement);
const actions = part("notice-actions");

/** @param {Job} job */
function facts({ input: { width, height, clipped_share: share } }) {
  const size = `${width} × ${height}`;
  if (!share) return size;
  return `${size} · ${share < 0.01 ? "under 1%" : percent(share)} clipped`;
}

/** @param {Job | undefined} job */
function expiry(job) {
  if (!job?.expires_at) return "";
  const when = new Date(job.expires_at).toLocaleString([], {
    dateStyle: "medium",
    timeStyle: "short",
  });
  return `On the server until ${when}.`;
}

/** What to say over the stage; null when the picture says it all. @param {Entry} entry @returns {Account | null} */
function accountOf(entry) {
  const account = describe(entry);
  const { trouble, shown } = view.now;
  if (account.tone !== "ready") return account;
  /** @type {(title: string, detail?: string) => Account} */
  const plain = (title, detail) => ({ tone: "ended", title, detail, actions: [] });
  if (!canDraw)
    return plain(
      "This browser can't show the result",
      "It has no WebGL 2. Downloads work all the same.",
    );
  if (trouble) return { ...plain("The picture did not load", trouble), tone: "bad" };
  if (account.detail) return { ...account, actions: [] };
  return shown ? null : { ...plain("Opening…"), progress: 1 };
}

/** @param {Entry} entry @param {Account} account */
function showActions(entry, account) {
  const canReload = account.tone === "bad" && !account.actions.length;
  const wanted = `${entry.key} ${account.actions} ${canReload}`;
  if (actions.dataset.shown === wanted) return;
  actions.dataset.shown = wanted;
  const buttons = account.actions.map((name) =>
    bind(make("button", {}, ACTIONS[name].label), name, entry),
  );
  if (canReload) buttons.push(make("button", { onclick: load }, "Load it again"));
  const hadFocus = actions.contains(document.activeElement);
  actions.replaceChildren(...buttons);
  if (hadFocus) (buttons[0] ?? part("surface")).focus();
}

function show() {
  const { entry } = view.now;
  const job = jobOf(entry);
  document.title = entry?.name ? `${entry.name} · GlowHDR` : "GlowHDR";
  part("title").hidden = !entry;
  part("open-downloads").hidden = job?.status !== "succeeded";
  if (!entry) return;
  part("title-name").textContent = entry.name || "Photo";
  part("title-facts").textContent = job ? facts(job) : "";
  part("expiry").textContent = expiry(job);

  // Screen readers hear each new state, but not each percent.
  const { title, detail } = describe(entry);
  const spoken = `${entry.name}: ${title.replace(/ \d+%$/, "")}. ${detail ?? ""}`;
  if (part("announcer").textContent !== spoken) part("announcer").textContent = spoken;

  const account = accountOf(entry);
  notice.hidden = !account;
  if (!account) return;
  notice.classList.toggle("aside", account.tone === "ready");
  part("notice-title").textContent = account.title;
  part("notice-detail").textContent = account.detail ?? "";
  progress.hidden = account.progress === undefined;
  progress.value = account.progress ?? 0;
  showActions(entry, account);
}

view.watch(["entry", "shown", "trouble"], show);
server.watch(["unstaffed"], show);
onChange((entry) => entry === view.now.entry && show());
