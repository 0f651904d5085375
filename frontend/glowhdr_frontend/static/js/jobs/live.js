/** Each step of the open photo's job as it happens. The poll tells of the others once a second. */

import { view } from "../viewer/view.js";
import { isActive, jobsOf, learn, onChange } from "./shelf.js";

/** @type {{id: string, events: EventSource} | null} */
let stream = null;

function listen() {
  const { entry } = view.now;
  const id = entry && jobsOf(entry).find(isActive)?.id;
  if (id === stream?.id) return;
  stream?.events.close();
  stream = null;
  if (!id) return;
  const events = new EventSource(`/v1/jobs/${id}/events`);
  events.onmessage = ({ data }) => learn(JSON.parse(data));
  // The poll finds out why, and still sees the job to its end.
  events.onerror = () => events.close();
  stream = { id, events };
}

view.watch(["entry"], listen);
onChange((entry) => entry === view.now.entry && listen());
