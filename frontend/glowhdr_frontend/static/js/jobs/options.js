/** The form for the method and its options, built from what the server offers. */

import { server } from "../api.js";
import { dialog, find, make, onClick, part } from "../dom.js";
import { complain } from "../messages.js";
import { open } from "../navigation.js";
import { view } from "../viewer/view.js";
import { runAgain } from "./actions.js";
import { jobOf } from "./shelf.js";

/** @import {Options, Schema} from "../types.js" */

const sheet = dialog("options");
const form = find("options-form", HTMLFormElement);
const methods = find("method", HTMLSelectElement);

/** @param {Schema} schema */
function makeControl(schema) {
  // An option that may be left out is described as "this, or null".
  const { type, enum: choices, minimum, maximum } = { ...schema, ...schema.anyOf?.[0] };
  const value = String(schema.default ?? "");
  if (choices)
    return make(
      "select",
      {},
      ...choices.map((choice) => new Option(choice, choice, choice === value, choice === value)),
    );
  if (type === "boolean" && !value) {
    return make(
      "select",
      {},
      new Option("automatic", ""),
      new Option("yes", "true"),
      new Option("no", "false"),
    );
  }
  if (type === "boolean") return make("input", { type: "checkbox", checked: value === "true" });
  if (type === "string") return make("input", { type: "text", value });
  return make("input", {
    type: "number",
    step: type === "integer" ? "1" : "any",
    min: String(minimum ?? ""),
    max: String(maximum ?? ""),
    placeholder: value || "automatic",
    value,
  });
}

/** @param {[string, Schema]} option */
function makeField([name, schema]) {
  const id = `option-${name}`;
  const control = Object.assign(makeControl(schema), { id, name });
  control.setAttribute("aria-describedby", `${id}-help`);
  const label = make("label", { htmlFor: id }, schema.title ?? name);
  const help = make("p", { className: "small", id: `${id}-help` }, schema.description ?? "");
  return make("div", { className: "field" }, label, control, help);
}

function showFields() {
  const method = server.now.offer?.methods.find(({ name }) => name === methods.value);
  part("method-summary").textContent = method?.summary ?? "";
  const fields = Object.entries(method?.options.properties ?? {}).map(makeField);
  part("option-fields").replaceChildren(...fields);
}

function reset() {
  const offered = server.now.offer?.methods ?? [];
  methods.replaceChildren(
    ...offered.map((method) => new Option(method.name, method.name, false, method.default)),
  );
  showFields();
}

/** @returns {Options} A field that is empty or invalid is left to the server's default. */
export function currentOptions() {
  const controls = [...form.querySelectorAll("input"), ...form.querySelectorAll("select")];
  return Object.fromEntries(
    controls
      .filter((control) => control.value !== "" && control.validity.valid)
      .map((control) => [
        control.name,
        control.type === "checkbox" ? control.matches(":checked") : control.value,
      ]),
  );
}

methods.addEventListener("change", showFields);
server.watch(["offer"], () => methods.length || reset());
onClick("options-reset", reset);
onClick("open-options", () => {
  part("options-rerun").hidden = !jobOf(view.now.entry);
  sheet.showModal();
});
onClick("options-rerun", () => {
  const job = jobOf(view.now.entry);
  if (!job || !form.reportValidity()) return;
  sheet.close();
  runAgain(job, currentOptions()).then(open, complain("It was not run again."));
});
