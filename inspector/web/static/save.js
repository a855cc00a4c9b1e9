// Save a figure as an SVG file that needs no style sheet.

import { h, svg } from "./dom.js";

const STYLES = [
  "fill", "fill-opacity", "stroke", "stroke-width", "stroke-dasharray", "stroke-opacity",
  "stroke-linejoin", "paint-order", "opacity", "font-family", "font-size", "font-weight", "text-anchor",
];

function standalone(figure) {
  const copy = figure.cloneNode(true);
  const originals = figure.querySelectorAll("*");
  copy.querySelectorAll("*").forEach((element, at) => {
    const style = getComputedStyle(originals[at]);
    for (const name of STYLES) element.style.setProperty(name, style.getPropertyValue(name));
    if (element.matches(".pinned")) element.removeAttribute("transform");
    if (element.matches("a")) element.removeAttribute("href");
  });
  const box = figure.viewBox.baseVal;
  const [width, height] = box?.width ? [box.width, box.height] : [figure.clientWidth, figure.clientHeight];
  const page = getComputedStyle(document.querySelector(".card"));
  const label = document.getElementById("simulated")?.textContent;
  const whole = height + (label ? 20 : 0);
  copy.removeAttribute("style");
  copy.setAttribute("width", width);
  copy.setAttribute("height", height);
  return svg("svg", { width, height: whole, viewBox: `0 0 ${width} ${whole}` },
    svg("rect", { width, height: whole, fill: page.backgroundColor }),
    copy,
    label && svg("text", {
      x: width - 8, y: whole - 7, "text-anchor": "end", "font-size": 11,
      "font-family": page.fontFamily, fill: page.color,
    }, label));
}

/** A button that saves the figure in its card. */
export function saveButton(name) {
  function onclick(event) {
    const figure = event.target.closest(".card").querySelector("svg");
    if (!figure) return;
    // XML has no way to write most control characters, and a name may hold them.
    const text = new XMLSerializer().serializeToString(standalone(figure)).replace(/[\0-\x08\v\f\x0e-\x1f]/g, "�");
    const href = URL.createObjectURL(new Blob([text], { type: "image/svg+xml" }));
    h("a", { href, download: `${name}.svg` }).click();
    setTimeout(() => URL.revokeObjectURL(href), 10000);
  }
  return h("button", { class: "quiet save", onclick }, "Save SVG");
}
