/** The list of photos. */

import { address, methodOf, server } from "../api.js";
import { icon, make, onClick, part } from "../dom.js";
import { complain } from "../messages.js";
import { addressOf, open } from "../navigation.js";
import { oncePerFrame } from "../timing.js";
import { view } from "../viewer/view.js";
import { ACTIONS, bind, removeAll } from "./actions.js";
import { entries, jobOf, onChange } from "./shelf.js";
import { describe } from "./words.js";

/** @import {Entry} from "../types.js" */

/** @param {Entry} entry */
function makeRow(entry) {
  const thumb = make("span", { className: "thumb" });
  const name = make("span", { className: "name" });
  const state = make("span");
  const progress = make("progress", { ariaHidden: "true" });
  const link = make("a", {}, thumb, name, state, progress);
  const actions = make("span", { className: "actions" });
  const item = make("li", {}, link, actions);
  link.addEventListener("click", (event) => {
    if (event.ctrlKey || event.metaKey || event.shiftKey) return;
    event.preventDefault();
    open(entry);
  });

  function show() {
    const account = describe(entry);
    const job = jobOf(entry);
    const method = methodOf(job);
    item.className = account.tone;
    link.href = addressOf(entry);
    link.title = entry.name;
    link.ariaCurrent = entry === view.now.entry ? "page" : null;
    name.textContent = entry.name || "Photo";
    state.className = `state ${account.tone}`;
    const marks = [method?.default === false && method.name, job?.options.panorama && "360°"];
    state.textContent = [account.title, ...marks].filter(Boolean).join(" · ");
    progress.hidden = account.progress === undefined;
    progress.value = account.progress ?? 0;

    // Made anew only when they differ, or each step of progress would take the focus away.
    const wanted = `${account.actions} ${entry.name}`;
    if (actions.dataset.shown !== wanted) {
      actions.dataset.shown = wanted;
      if (actions.contains(document.activeElement)) link.focus();
      actions.replaceChildren(
        ...account.actions.map((action) => {
          const { label, icon: symbol } = ACTIONS[action];
          const look = {
            className: "quiet icon",
            title: label,
            ariaLabel: `${label}: ${entry.name}`,
          };
          return bind(make("button", look, icon(symbol)), action, entry);
        }),
      );
    }

    // A thumbnail costs the server a decoded photo, so the open picture goes first.
    const preview = job?.candidates[0]?.urls.preview;
    if (preview && !thumb.firstChild && !view.now.loading) {
      const image = make("img", { alt: "", loading: "lazy", draggable: false });
      image.src = address(preview, { width: 160 });
      image.onerror = () => image.remove();
      thumb.append(image);
    }
  }
  return { item, show };
}

/** @type {Map<Entry, ReturnType<typeof makeRow>>} */
const rows = new Map();
/** @type {Set<Entry>} */
const stale = new Set();

const redraw = oncePerFrame(() => {
  for (const entry of stale) {
    const row = rows.get(entry) ?? makeRow(entry);
    if (entries.includes(entry)) {
      if (!rows.has(entry)) part("photos").prepend(row.item);
      rows.set(entry, row);
      row.show();
    } else {
      row.item.remove();
      rows.delete(entry);
    }
  }
  stale.clear();
  part("rail").hidden = entries.length === 0;
  part("delete-all").hidden = entries.length < 2;
  const ready = entries.filter((entry) => jobOf(entry)?.status === "succeeded");
  part("open-archive").hidden = ready.length < 2;
});

/** @param {Entry} entry */
function touch(entry) {
  stale.add(entry);
  redraw();
}

const touchAll = () => entries.forEach(touch);
onChange(touch);
view.watch(["entry", "loading"], touchAll);
server.watch(["unstaffed", "offer"], touchAll);
onClick("delete-all", () => removeAll().catch(complain("Not all were deleted.")));

// Only where the list scrolls by itself: on a phone, the picture would scroll out of sight.
view.watch(
  ["entry"],
  oncePerFrame(() => {
    const list = part("photos");
    if (list.scrollHeight > list.clientHeight)
      list.querySelector("[aria-current]")?.scrollIntoView({ block: "nearest" });
  }),
);
