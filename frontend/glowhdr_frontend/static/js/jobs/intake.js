/** The ways in: picking, dropping, pasting and the samples. */

import { call, server } from "../api.js";
import { find, onClick, part } from "../dom.js";
import { complain, tell } from "../messages.js";
import { open } from "../navigation.js";
import { megabytes } from "../numbers.js";
import { currentOptions } from "./options.js";
import { add } from "./shelf.js";
import { sendWaiting } from "./uploads.js";

/** @param {Iterable<File>} files */
function take(files) {
  const options = currentOptions();
  const batch = Math.random();
  // Each goes to the top of the list, so the last is added first.
  const first = [...files]
    .reverse()
    .map((file) => add({ name: file.name, file, options, batch, phase: "waiting" }))
    .at(-1);
  if (!first) return;
  open(first);
  sendWaiting();
}

const picker = find("files", HTMLInputElement);
onClick("add", () => picker.click());
onClick("choose", () => picker.click());
picker.addEventListener("change", () => {
  take(picker.files ?? []);
  picker.value = "";
});

document.addEventListener("paste", (event) => take(event.clipboardData?.files ?? []));

const veil = part("veil");
document.addEventListener("dragover", (event) => {
  event.preventDefault();
  veil.hidden = !event.dataTransfer?.types.includes("Files");
});
document.addEventListener("dragleave", (event) => {
  if (!event.relatedTarget) veil.hidden = true;
});
document.addEventListener("drop", (event) => {
  event.preventDefault();
  veil.hidden = true;
  const files = event.dataTransfer?.files;
  if (files?.length) take(files);
  else tell("That was not a file. Save the picture first, or copy and paste it.");
});

for (const button of part("samples").querySelectorAll("button")) {
  const source = button.querySelector("img")?.src ?? "";
  const name = source.slice(source.lastIndexOf("/") + 1);
  button.addEventListener("click", (event) => {
    if (event.detail > 1) return;
    call(source)
      .then((response) => response.blob())
      .then((blob) => take([new File([blob], name)]), complain("The sample did not load."));
  });
}

server.watch(["offer"], () => {
  const limits = server.now.offer?.limits;
  if (!limits) return;
  const megapixels = Number((limits.max_pixels / 1e6).toPrecision(3));
  part("limits").textContent =
    `, up to ${megabytes(limits.max_bytes)} and ${megapixels} megapixels`;
});
