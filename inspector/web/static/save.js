// Save a figure as an SVG file that stands alone: with its title, captions and source, and no style sheet.

import { h, svg } from "./dom.js";
import { wrapped } from "./labels.js";

const [MARGIN, LEAST_WIDTH, LONGEST_NAME] = [14, 320, 80];
const STYLES = [
  "fill", "fill-opacity", "stroke", "stroke-width", "stroke-dasharray", "stroke-opacity",
  "stroke-linejoin", "paint-order", "opacity", "font-family", "font-size", "font-weight", "text-anchor",
];

function withItsStyles(figure) {
  const copy = figure.cloneNode(true);
  const originals = figure.querySelectorAll("*");
  copy.querySelectorAll("*").forEach((element, at) => {
    const style = getComputedStyle(originals[at]);
    for (const name of STYLES) element.style.setProperty(name, style.getPropertyValue(name));
    if (element.matches(".pinned")) element.removeAttribute("transform");
    if (element.matches("a")) element.removeAttribute("href");
  });
  copy.removeAttribute("style");
  return copy;
}

function standalone(figure, card) {
  const box = figure.viewBox.baseVal, copy = withItsStyles(figure);
  const [width, height] = box?.width ? [box.width, box.height] : [figure.clientWidth, figure.clientHeight];
  const style = getComputedStyle(card), muted = style.getPropertyValue("--muted").trim();
  const room = Math.max(width, LEAST_WIDTH);
  let y = MARGIN;
  const paragraph = (text, size, weight, fill) => !text ? [] : wrapped(text, room, size, weight).map((line) =>
    svg("text", { x: MARGIN, y: (y += size * 1.4) - size * 0.4, "font-size": size, "font-weight": weight, fill }, line));

  const title = card.querySelector("h2")?.textContent;
  const head = [
    paragraph(title, 15, 700, style.color),
    paragraph(document.querySelector("main h1:not(.unseen)")?.textContent, 12, 400, muted),
  ];
  for (const [name, value] of Object.entries({ x: MARGIN, y: y + 6, width, height })) copy.setAttribute(name, value);
  y += height + 12;
  const foot = [
    ...[...card.querySelectorAll(".caption")].map((one) => one.textContent),
    document.querySelector("#status .file")?.textContent,
    document.getElementById("simulated")?.textContent,
  ].map((text) => paragraph(text, 11, 400, muted));
  const whole = { width: room + 2 * MARGIN, height: Math.ceil(y + MARGIN) };
  return svg("svg", { ...whole, viewBox: `0 0 ${whole.width} ${whole.height}`, "font-family": style.fontFamily },
    svg("title", null, title), svg("rect", { ...whole, fill: style.backgroundColor }), head, copy, foot);
}

/** Such as demo-users-present.svg. */
export function fileName(name, suffix) {
  const run = document.getElementById("status").dataset.file?.replace(/\.[^.]*$/, "") ?? "";
  const words = [run, name].map((text) => text.toLowerCase().match(/[\p{L}\p{M}\p{N}]+/gu)?.join("-").slice(0, LONGEST_NAME));
  return `${words.filter(Boolean).join("-")}.${suffix}`;
}

/** A button that saves the figure in its card. `name` is text, or a function that gives it at the click. */
export function saveButton(name) {
  function onclick(event) {
    const card = event.target.closest(".card"), figure = card.querySelector("svg");
    if (!figure) return;
    // XML has no way to write most control characters, and a name may hold them.
    const text = new XMLSerializer().serializeToString(standalone(figure, card)).replace(/[\0-\x08\v\f\x0e-\x1f]/g, "�");
    const href = URL.createObjectURL(new Blob([text], { type: "image/svg+xml" }));
    h("a", { href, download: fileName(typeof name === "function" ? name() : name, "svg") }).click();
    setTimeout(() => URL.revokeObjectURL(href), 10000);
  }
  return h("button", { class: "quiet save", onclick }, "Save SVG");
}
