// An ECharts chart that follows the page's theme and its own size.

import { empty, h } from "../dom.js";

// It is large. So it loads while the view asks for its data, and not before.
const library = import("../vendor/echarts.min.js");

function palette() {
  const style = getComputedStyle(document.body);
  const names = ["ink", "muted", "line", "card", "blue", "orange", "green", "purple", "red", "gold"];
  const colours = names.map((name) => [name, style.getPropertyValue(`--${name}`).trim()]);
  return { ...Object.fromEntries(colours), font: style.fontFamily };
}

/** Lines of a tooltip, as an element: ECharts would take a string for markup. */
export const tip = (title, ...lines) =>
  h("div", { class: "tip" }, h("strong", null, title), lines.map((line) => h("div", null, line)));

export const axis = (colours, more) => ({
  axisLine: { lineStyle: { color: colours.line } },
  axisTick: { show: false },
  splitLine: { lineStyle: { color: colours.line } },
  nameTextStyle: { color: colours.muted },
  ...more,
  axisLabel: { color: colours.muted, hideOverlap: true, ...more.axisLabel },
});

/** `option` makes the chart's option from the colours and the width; `onclick` gets the x and y that were hit. */
export function chart(label, height, option, onclick) {
  const element = h("div", { class: "chart", role: "img", "aria-label": label, "aria-busy": "true" });
  element.style.height = `${height}px`;
  let drawn;
  function draw() {
    const colours = palette();
    const own = option(colours, element.clientWidth);
    drawn.setOption({
      animation: false, useUTC: true, textStyle: { fontFamily: colours.font }, ...own,
      tooltip: {
        backgroundColor: colours.card, borderColor: colours.line, textStyle: { color: colours.ink },
        confine: true, ...own.tooltip,
      },
    }, true);
  }
  function begin(init) {
    drawn = init(element, null, { renderer: "svg" });
    draw();
    addEventListener("theme", draw);
    const inside = (event) => onclick && drawn.containPixel("grid", [event.offsetX, event.offsetY]);
    drawn.getZr().on("mousemove", (event) => inside(event) && drawn.getZr().setCursorStyle("pointer"));
    drawn.getZr().on("click", (event) => {
      if (inside(event)) onclick(...drawn.convertFromPixel("grid", [event.offsetX, event.offsetY]));
    });
  }
  library.then(({ init }) => {
    const observer = new ResizeObserver(() => {
      if (drawn && !element.isConnected) {
        observer.disconnect();
        removeEventListener("theme", draw);
        drawn.dispose();
      } else if (drawn && element.clientWidth) {
        drawn.resize();
        draw();
      } else if (element.clientWidth) begin(init);
    });
    observer.observe(element);
    requestAnimationFrame(() => element.removeAttribute("aria-busy")); // the frame that draws it
  }, () => element.replaceWith(empty("The chart could not be loaded", "Reload the page.")));
  return element;
}
