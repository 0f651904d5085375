/** Offers to treat a 2:1 picture as a panorama, since few files say that they are one. */

import { methodOf } from "../api.js";
import { part } from "../dom.js";
import { runAgain } from "../jobs/actions.js";
import { jobOf } from "../jobs/shelf.js";
import { complain } from "../messages.js";
import { open } from "../navigation.js";
import { view } from "../viewer/view.js";

/** @param {import("../types.js").Job} job */
export const hasPanoramaShape = ({ input }) => Math.abs(input.width / input.height - 2) < 0.01;

view.watch(["entry", "shown"], () => {
  const job = view.now.shown ? jobOf(view.now.entry) : undefined;
  const hasTheShape = job && hasPanoramaShape(job);
  const canBeOne = methodOf(job)?.options.properties.panorama;
  part("panorama").hidden = !hasTheShape || !canBeOne || job.options.panorama === true;
});

part("as-panorama").addEventListener("click", (event) => {
  const job = jobOf(view.now.entry);
  if (job && event.detail < 2)
    runAgain(job, { panorama: true }).then(open, complain("It was not run again."));
});
