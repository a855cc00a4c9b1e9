// Controls that several views share.

import { fill, h } from "./dom.js";

/** An input for a user's name, and the list from which it completes. */
export function nameInput(page, id, attributes) {
  const names = h("datalist", { id: `${id}-names` });
  async function oninput(event) {
    const found = await page.get("users", { text: event.target.value }).catch(() => []);
    fill(names, found.map((name) => h("option", { value: name })));
  }
  return [h("input", { id, type: "search", list: names.id, autocomplete: "off", oninput, ...attributes }), names];
}

/** The field that narrows a view to one user. */
export const userField = (page, value, onchange) =>
  nameInput(page, "user", { value, placeholder: "Anyone", "aria-label": "User", onchange: (event) => onchange(event.target.value.trim()) });

/** Buttons of which one is pressed, from [value, label] pairs. */
export const tabs = (label, options, chosen, onpick) =>
  h("div", { class: "tabs", role: "group", "aria-label": label }, options.map(([value, text]) =>
    h("button", { type: "button", "aria-pressed": String(value === chosen), onclick: () => onpick(value) }, text)));

/** While a view is shown, call the function of each key that is pressed outside a field. */
export function onKeys(page, keys) {
  addEventListener("keydown", (event) => {
    const typing = event.target.matches("select, input:not([type=range])");
    if (typing || event.altKey || event.ctrlKey || event.metaKey || !keys[event.key]) return;
    event.preventDefault();
    keys[event.key]();
  }, { signal: page.signal });
}

/**
 * Buttons, a slider and keys that step through positions 0 to `last`.
 * `onstep` may return a promise, and playing waits for it. `beyond` gets the direction of a step past
 * either end. `keys` replace the usual ones.
 */
export function stepper(page, { last, start, onstep, beyond, keys: own }) {
  let at = start, timer = null;
  const slider = h("input", {
    id: "slider", type: "range", min: 0, max: last, value: at, "aria-label": "Step",
    oninput: () => jump(Number(slider.value)),
  });
  const button = (id, label, key, text, onclick) =>
    h("button", { id, "aria-label": label, title: `${label} (${key})`, onclick }, text);
  const player = h("button", { id: "play", class: "primary", title: "Play or pause (P)", onclick: toggle }, "Play");

  function move(to) {
    if (to < 0 || to > last) return beyond?.(to < 0 ? -1 : 1);
    slider.value = at = to;
    return onstep(at);
  }
  function pause() {
    clearTimeout(timer);
    timer = null;
    player.textContent = "Play";
  }
  function jump(to) {
    pause();
    move(to);
  }
  async function play(to) {
    const mine = timer;
    await move(to);
    if (timer !== mine) return;
    if (at === last) pause();
    else timer = setTimeout(() => play(at + 1), 1100);
  }
  function toggle() {
    if (timer) return pause();
    player.textContent = "Pause";
    timer = setTimeout(() => play(at === last ? 0 : at + 1));
  }

  const keys = {
    ArrowLeft: () => jump(at - 1), ArrowRight: () => jump(at + 1),
    Home: () => jump(0), End: () => jump(last), p: toggle, P: toggle, ...own,
  };
  onKeys(page, keys);
  page.signal.addEventListener("abort", pause);

  const element = h("div", { class: "stepper" },
    button("back", "Step back", "←", "←", keys.ArrowLeft), player,
    button("forward", "Step forward", "→", "→", keys.ArrowRight), slider);
  return { element, jump };
}
