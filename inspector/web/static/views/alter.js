// The form that alters the message in hand. It gives values, and only those that were changed.

import { field, fill, h, note } from "../dom.js";
import { count, number } from "../format.js";
import { form } from "./fork.js";

const AT_FIRST = 6;
const CONTEXT = { near: "latitude, longitude", within_km: "km", at: "2025-01-06T19:30" };

/** Each editor has an element, and a `value` that is undefined while nothing has changed. */
function plain({ name, kind, value }) {
  const types = { truth: "checkbox", number: "number", text: "text" };
  const input = h("input", { type: types[kind], step: "any", value, checked: value === true, required: kind === "number" });
  const read = () => ({ truth: input.checked, number: input.valueAsNumber, text: input.value })[kind];
  return { element: field(name, input), value: () => (read() === value ? undefined : read()) };
}

function context({ name, value }) {
  const inputs = Object.entries(value).map(([part, held]) =>
    [part, h("input", { type: "text", value: held == null ? "" : String(held), placeholder: CONTEXT[part] })]);
  const edited = () => inputs.filter(([, input]) => input.value !== input.defaultValue);
  return {
    element: h("fieldset", null, h("legend", null, name), h("div", { class: "fields" }, inputs.map(([part, input]) => field(part, input)))),
    value: () => (edited().length
      ? { entries: Object.fromEntries(edited().map(([part, input]) => [part, input.value.trim() || null])) }
      : undefined),
  };
}

function weights({ name, value, count: total }) {
  const held = new Map(value), edits = new Map();
  const rows = h("div", { class: "entries" });
  const search = h("input", { type: "search", placeholder: "Find or add a name", "aria-label": `Find or add in ${name}`, oninput: draw });
  const clear = h("input", { type: "checkbox", onchange: draw });

  function row(key) {
    const old = clear.checked || !held.has(key) ? "" : String(Number(held.get(key).toPrecision(3)));
    const input = h("input", {
      type: "number", step: "any", placeholder: "none", "aria-label": `${name}: ${key}`,
      value: edits.has(key) ? edits.get(key) : old, oninput: keep,
    });
    const remove = h("button", { type: "button", class: "quiet", "aria-label": `Remove ${key} from ${name}`, onclick() {
      input.value = "";
      keep();
    } }, "✕");
    const element = h("div", { class: edits.has(key) && "edited" }, h("span", null, key), input, remove);
    function keep() {
      if (input.value === old) edits.delete(key);
      else edits.set(key, input.value === "" ? null : input.valueAsNumber);
      element.classList.toggle("edited", edits.has(key));
    }
    return element;
  }
  function draw() {
    const text = search.value.trim();
    const found = clear.checked ? [] : [...held.keys()].filter((key) => key.toLowerCase().includes(text.toLowerCase()));
    const shown = new Set([...edits.keys(), ...found.slice(0, AT_FIRST), text].filter(Boolean));
    const hidden = found.filter((key) => !shown.has(key)).length;
    fill(rows, [...shown].map(row), hidden > 0 && note(`And ${number(hidden)} more.`),
      held.size < total && !clear.checked && note(`The form knows the ${number(held.size)} heaviest. The others stay, unless you set them.`));
  }
  draw();
  return {
    element: h("fieldset", null,
      h("legend", null, `${name}: ${count(total, "weight")}`), rows,
      h("div", { class: "controls" }, search, total > 0 && h("label", null, clear, " Remove all"))),
    value: () => (edits.size || clear.checked ? { entries: Object.fromEntries(edits), clear: clear.checked } : undefined),
  };
}

/** `alter` gets the changed fields and a signal. */
export function alterForm(page, fields, alter, cancel) {
  const editors = fields.filter(({ kind }) => kind).map((one) => [one.name, ({ weights, context }[one.kind] ?? plain)(one)]);
  const others = fields.filter(({ kind }) => !kind).map(({ name }) => name);
  const rest = others.length > 0 && note(`Only the terminal debugger can alter ${others.join(", ")}.`);
  if (!editors.length) return rest || note("This message has no fields.");
  function work(signal) {
    const values = editors.map(([name, editor]) => [name, editor.value()]).filter(([, value]) => value !== undefined);
    if (!values.length) throw Object.assign(new Error("Change a field first."), { expected: true });
    return alter(Object.fromEntries(values), signal);
  }
  const elements = editors.map(([, editor]) => editor.element);
  return form(page, "Alter the message", work,
    [false, true].map((many) => h("div", { class: "fields" }, elements.filter((one) => one.matches("fieldset") === many))), rest,
    h("div", { class: "controls" },
      h("button", { class: "go" }, "Apply"), h("button", { type: "button", onclick: cancel }, "Cancel")));
}
