/** One observer's trials. The server knows where they stand, so a reload loses nothing. */

import { find, onClick, part } from "../static/js/dom.js";

/** @typedef {{done: number, total: number, trial: number | null, prompt: string}} Standing */

// The pictures are hidden at least this long, so that a double click casts one vote.
const PAUSE_MS = 250;
/** @type {Record<string, string>} */
const KEYS = { ArrowLeft: "left", ArrowRight: "right" };

const buttons = ["left", "right"].map((side) => find(side, HTMLButtonElement));
let observer = new URLSearchParams(location.search).get("observer") ?? "";
let trial = 0;

/** @param {string} path */
const address = (path) => `/trials/${path}?${new URLSearchParams({ observer })}`;

/** @param {string} id */
function showOnly(id) {
  for (const screen of ["welcome", "trial", "end"]) part(screen).hidden = screen !== id;
}

/** @param {Standing} standing */
async function present(standing) {
  if (standing.trial === null) return showOnly("end");
  trial = standing.trial;
  const loading = ["left", "middle", "right"].map((place) => {
    const picture = /** @type {HTMLImageElement} */ (part(place).firstElementChild);
    picture.src = address(`${trial}/${place}.png`);
    return picture.decode();
  });
  await Promise.all([...loading, new Promise((done) => setTimeout(done, PAUSE_MS))]);
  if (part("prompt").textContent !== standing.prompt) {
    part("prompt").textContent = standing.prompt;
    part("prompt").animate({ color: ["var(--glow)", "var(--glow)", "var(--text)"] }, 4000);
  }
  part("count").textContent = `${standing.done + 1} of ${standing.total}`;
  find("progress", HTMLProgressElement).value = standing.done / standing.total;
  for (const button of buttons) button.disabled = false;
  showOnly("trial");
}

/** @param {string} path @param {RequestInit} [request] */
async function advance(path, request) {
  const focused = buttons.find((button) => button === document.activeElement);
  for (const button of buttons) button.disabled = true;
  part("trouble").hidden = true;
  let cause = "The study's server doesn't answer. The votes so far are kept.";
  try {
    const response = await fetch(address(path), request);
    const answer = await response.json();
    if (response.ok) return await present(answer).then(() => focused?.focus());
    cause = answer.detail;
  } catch {
    // The cause above stands.
  }
  part("cause").textContent = cause;
  part("trouble").hidden = false;
}

for (const button of buttons)
  onClick(button.id, () =>
    advance(`${trial}/vote`, {
      method: "PUT",
      headers: { "Content-Type": "application/json" },
      body: JSON.stringify({ side: button.id, simulated: navigator.webdriver }),
    }),
  );

addEventListener("keydown", (event) => {
  const isPlain = !(event.repeat || event.altKey || event.metaKey || event.ctrlKey);
  if (isPlain && event.key in KEYS) part(KEYS[event.key]).click();
});

part("welcome").addEventListener("submit", (event) => {
  event.preventDefault();
  observer = find("name", HTMLInputElement).value;
  history.replaceState(null, "", `?${new URLSearchParams({ observer })}`);
  advance("next");
});

onClick("again", () => advance("next"));
if (observer) advance("next");
