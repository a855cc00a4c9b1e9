// Elements are built from text nodes and attributes, never from markup, so names stay text.

function build(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes ?? {})) {
    if (name.startsWith("on")) element.addEventListener(name.slice(2), value);
    else if (value != null && value !== false) element.setAttribute(name, value);
  }
  return fill(element, children);
}

/** Replace an element's children. Lists are flattened, and false and null are skipped. */
export function fill(element, ...children) {
  element.replaceChildren(...children.flat(Infinity).filter((c) => c != null && c !== false));
  return element;
}

export const h = (tag, attributes, ...children) =>
  build(document.createElement(tag), attributes, children);

export const svg = (tag, attributes, ...children) =>
  build(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

export const note = (...text) => h("p", { class: "note" }, text);

/** A note that also goes under the card's figure when that is saved. */
export const caption = (...text) => h("p", { class: "note caption" }, text);

export const empty = (title, ...text) =>
  h("div", { class: "state" }, h("strong", null, title), h("p", null, text));

export const card = (title, tools, ...body) =>
  h("section", { class: "card" },
    h("div", { class: "bar" }, h("h2", null, title), tools),
    body);

export const field = (label, control) => h("label", { class: "field" }, h("span", null, label), control);

/** A drop-down of [value, label] pairs. */
export const choice = (id, options, chosen, onchange) =>
  h("select", { id, onchange: (event) => onchange(event.target.value) },
    options.map(([value, label]) =>
      h("option", { value, selected: String(value) === String(chosen ?? "") }, label)));

/** The options of a drop-down whose values are their own labels. */
export const named = (names) => names.map((name) => [name, name]);

/** A heading that ends in # is that of a column of numbers. */
export function table(headings, rows) {
  const style = headings.map((heading) => ({ class: heading.endsWith("#") && "number" }));
  return h("table", null,
    h("thead", null, h("tr", null, headings.map((text, at) => h("th", style[at], text.replace(/#$/, ""))))),
    h("tbody", null, rows.map((row) => h("tr", null, row.map((cell, at) => h("td", style[at], cell))))));
}

const AT_A_TIME = 100;

/** Add a long list to an element a part at a time. Returns the button that adds the next part. */
export function inParts(element, items, make) {
  let shown = 0;
  const more = h("button", { class: "show-more", onclick: add });
  function add() {
    element.append(...items.slice(shown, shown + AT_A_TIME).map((item, at) => make(item, shown + at)));
    shown += AT_A_TIME;
    more.hidden = shown >= items.length;
    more.textContent = more.hidden ? "" : `Show more (${(items.length - shown).toLocaleString("en")} left)`;
  }
  add();
  return more;
}

/** A table of any length. `cells` gives an item's row. */
export function longTable(headings, items, cells) {
  const whole = table(headings, []);
  return [whole, inParts(whole.tBodies[0], items, (item) => table(headings, [cells(item)]).tBodies[0].rows[0])];
}

const opened = new Set();

/** A part that folds away. Once opened, it stays open wherever the same summary is drawn again. */
export function disclosure(summary, ...body) {
  // `toggle` comes too late, if a key draws the next step at once.
  const onclick = () => opened[element.open ? "delete" : "add"](summary);
  const element = h("details", { open: opened.has(summary) }, h("summary", { onclick }, summary), body);
  return element;
}

const LONGEST_REASON = 400;

/** An error in words. A long one, such as two messages that differ, is folded after its first line. */
export function reason({ message }) {
  const [first, ...rest] = message.split("\n");
  if (message.length <= LONGEST_REASON || !rest.length) return h("p", null, message);
  return [h("p", null, first), disclosure("Details", h("pre", null, rest.join("\n")))];
}

/** As `fill`, but the focus stays, and so does the scrolling of each part with a `data-scroll` name. */
export function refill(element, ...children) {
  const scrollers = () => [...element.querySelectorAll("[data-scroll]")];
  const scrolled = new Map(scrollers().map((part) => [part.dataset.scroll, part.scrollTop]));
  const focused = document.activeElement?.id;
  fill(element, children);
  for (const part of scrollers()) part.scrollTop = scrolled.get(part.dataset.scroll) ?? 0;
  if (focused) document.getElementById(focused)?.focus({ preventScroll: true });
  return element;
}

/** Fill an element with what `make` resolves to, with a state for the wait and one for an error. */
export async function load(element, make, waiting = "Loading…") {
  const turn = (element.turn = Symbol());
  element.setAttribute("aria-busy", "true");
  if (!element.firstChild) fill(element, h("div", { class: "state loading" }, waiting));
  let content;
  try {
    content = await make();
  } catch (error) {
    if (error.name === "AbortError") return;
    if (!error.expected) console.error(error);
    content = h("div", { class: "state error", role: "alert" },
      h("strong", null, "This cannot be shown"),
      reason(error),
      h("button", { onclick: () => dispatchEvent(new Event("hashchange")) }, "Try again"));
  }
  if (element.turn !== turn) return;
  refill(element, content).removeAttribute("aria-busy");
}

export function panel(make) {
  const element = h("div", { class: "panel" });
  load(element, make);
  return element;
}

/** A part that the agents have to work out again, which can take seconds in a long run. */
export function replayed(make, element = h("div", { class: "panel replayed" })) {
  load(element, make, "Replaying the run to this moment…");
  return element;
}

/** Call a function once an element is laid out. */
export function whenShown(element, action) {
  const observer = new ResizeObserver(() => {
    if (!element.clientWidth) return;
    observer.disconnect();
    action();
  });
  observer.observe(element);
  return element;
}

/** Call `draw` with an element's width, whenever that changes. So a figure's text is never scaled. */
export function atItsWidth(element, draw) {
  let width = 0;
  const redraw = () => {
    if (element.clientWidth && element.clientWidth !== width) draw((width = element.clientWidth));
  };
  // An observer must not resize its own element. So only the first drawing is done at once.
  const observer = new ResizeObserver(() => requestAnimationFrame(redraw));
  return whenShown(element, () => {
    redraw();
    requestAnimationFrame(() => observer.observe(element));
  });
}
