/** Downloads, named by what they are for. */

import { address, call, isGone, reason } from "../api.js";
import { dialog, find, make, onClick, part } from "../dom.js";
import { recheck } from "../jobs/follow.js";
import { candidatesOf, chosen, entries } from "../jobs/shelf.js";
import { percent } from "../numbers.js";
import { saveMasks } from "../viewer/mask.js";
import { view } from "../viewer/view.js";

const USES = [
  {
    format: "jpg",
    use: "For sharing",
    kind: "HDR JPEG",
    about: "Glows on HDR phones and screens; elsewhere it is your photo as it was.",
  },
  {
    format: "tif",
    use: "For Lightroom and Photoshop",
    kind: "Float TIFF",
    about: "All of the rebuilt light, to edit. Pull the highlights down to see it.",
  },
  {
    format: "exr",
    use: "For 3D and compositing",
    kind: "OpenEXR",
    about: "Linear half floats, Rec.709, for Blender, Nuke or Resolve.",
  },
  {
    format: "preview",
    use: "An ordinary picture",
    kind: "JPEG",
    about: "The rebuilt highlights brought into range, for any screen or for print.",
  },
  {
    format: "avif",
    use: "For HDR screens and the web",
    kind: "AVIF",
    about: "A small file in PQ and Rec.2020. It needs a viewer that knows HDR.",
  },
  {
    format: "hdr",
    use: "For older 3D tools",
    kind: "Radiance .hdr",
    about: "Linear light, with less precision than OpenEXR.",
  },
];

const MOST_IN_A_ZIP = 1000;

const sheet = dialog("downloads");
const [single, batch, everything] = ["one", "batch", "all"].map((scope) =>
  find(`scope-${scope}`, HTMLInputElement),
);
const state = part("downloads-state");

/** @param {boolean} ofBatch Only those that were added together with the open photo. */
const finished = (ofBatch) =>
  entries.filter((entry) => chosen(entry) && (!ofBatch || entry.batch === view.now.entry?.batch));

function summary() {
  if (!single.checked)
    return "One zip of the finished photos, each with its own candidate, strength and kept areas.";
  const { entry, strength } = view.now;
  const candidate = chosen(entry);
  const position = candidatesOf(entry).findIndex(({ key }) => key === candidate?.key) + 1;
  const kept = candidate?.job.mask ? ", with the areas that you kept" : "";
  return `Candidate ${position} at ${percent(strength)} strength${kept}.`;
}

function showSummary() {
  part("downloads-summary").textContent = summary();
}

/** @param {string} format @returns {Promise<string>} Where the file is. */
async function prepare(format) {
  const choices = {
    lossy: format === "exr" && find("lossy", HTMLInputElement).checked,
    location: find("location", HTMLInputElement).checked,
  };
  const { entry, strength } = view.now;
  await saveMasks();
  if (!single.checked) {
    // One expired job would spoil the whole archive.
    await recheck(finished(batch.checked).flatMap((each) => each.ids));
    const ids = finished(batch.checked).map((each) => `${chosen(each)?.key}@${each.strength}`);
    if (!ids.length) throw new Error("The server no longer has these results.");
    if (ids.length > MOST_IN_A_ZIP) throw new Error(`A zip holds up to ${MOST_IN_A_ZIP} photos.`);
    return address("/v1/archive", { ids: ids.join(), format, ...choices });
  }
  const url = chosen(entry)?.urls[format];
  if (!url) throw new Error("The server no longer has this result.");
  const file = address(
    url,
    format === "preview"
      ? { strength, location: choices.location, download: true }
      : { strength, ...choices },
  );
  // Asking for one byte has the file made while the page can still say so, or say why it failed.
  await call(file, { headers: { Range: "bytes=0-0" }, cache: "no-store" });
  return file;
}

/** @param {typeof USES[number]} use @param {HTMLButtonElement} button */
async function download({ format, kind }, button) {
  if (button.ariaBusy) return;
  button.ariaBusy = "true";
  state.classList.remove("bad");
  state.textContent = `Preparing the ${single.checked ? kind : "zip"}…`;
  try {
    make("a", { href: await prepare(format), download: "" }).click();
    state.textContent = "Your download has started.";
  } catch (error) {
    if (isGone(error)) recheck(view.now.entry?.ids ?? []);
    state.classList.add("bad");
    state.textContent = `Nothing was downloaded. ${reason(error)}`;
  }
  button.ariaBusy = null;
}

/** @param {boolean} all */
function openSheet(all) {
  const [inBatch, count] = [true, false].map((ofBatch) => finished(ofBatch).length);
  (all ? everything : single).checked = true;
  part("scopes").hidden = count < 2 || !chosen(view.now.entry);
  batch.parentElement?.toggleAttribute("hidden", inBatch < 2 || inBatch === count);
  part("scope-batch-label").textContent = `This batch of ${inBatch}`;
  part("scope-all-label").textContent = `All ${count}`;
  state.textContent = "";
  showSummary();
  sheet.showModal();
  part("uses").querySelector("button")?.focus();
}

part("uses").append(
  ...USES.map((use) => {
    const button = make(
      "button",
      { onclick: () => download(use, button) },
      make("strong", {}, use.use),
      make("span", { className: "kind" }, use.kind),
      make("span", { className: "small" }, use.about),
    );
    return button;
  }),
);
part("scopes").addEventListener("change", showSummary);
onClick("open-downloads", () => openSheet(false));
onClick("open-archive", () => openSheet(true));
