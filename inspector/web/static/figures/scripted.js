// A panel that a script drew with `sim.chart`: lines or bars for each column of a table.

import { number, zone } from "../format.js";
import { shortened, textWidth } from "../labels.js";
import { axis, chart, tip } from "./chart.js";
import { lineChart, TIME_LABELS, timeSteps, withMarks, zoneTitle } from "./time.js";

const [HEIGHT, FONT, AXIS_ROOM] = [220, 11, 70];

/** Labels break between words if each word fits under its bar, and otherwise stand at a slant. */
function labels(values, width) {
  const room = (width - AXIS_ROOM) / values.length - 4;
  const words = values.flatMap((label) => label.split(" "));
  const axisLabel = words.every((word) => textWidth(word, FONT) <= room)
    ? { interval: 0, hideOverlap: false, lineHeight: 13, width: room, overflow: "break" }
    : { interval: room > FONT ? 0 : "auto", hideOverlap: false, rotate: 40, formatter: shortened(values, 100, FONT) };
  return { type: "category", data: values, axisLabel: { fontSize: FONT, ...axisLabel } };
}

const AXES = {
  times: (values, width) => ({ type: "time", splitNumber: timeSteps(width), axisLabel: { formatter: TIME_LABELS } }),
  numbers: (values) => ({ type: "value", scale: true, minInterval: values.every(Number.isInteger) ? 1 : 0 }),
  labels,
};

/** Whether a script's chart has the run's own time line, on which the run's marks belong. */
export const isOnTheClock = ({ x }) => x.kind === "times" && (x.zone ?? zone()) === zone();

export function scripted({ title, y, bars, x, table }, marks = []) {
  const timed = x.kind === "times", itsZone = x.zone ?? zone();
  const local = (time) => `${new Date(time).toISOString().slice(0, 16).replace("T", " ")} ${itsZone}`;
  const told = (at) => (timed ? local(x.values[at]) : x.values[at]);
  const lines = table.map(([name, values]) =>
    [name, values.flatMap((value, at) => (value == null ? [] : [[x.kind === "labels" ? at : x.values[at], value, at]]))]);
  return chart(title, HEIGHT, (colours, width) => {
    const plain = lineChart(colours, lines, bars ? { type: "bar" } : { showSymbol: x.values.length < 20 }, width);
    const shared = timed ? withMarks(plain, colours, marks, [x.values[0], x.values.at(-1)], width) : plain;
    return {
      ...shared,
      legend: { ...shared.legend, ...(bars && { itemWidth: 10, itemHeight: 10 }) },
      tooltip: {
        trigger: "axis",
        formatter: (found) =>
          tip(told(found[0].value[2]), ...found.map((one) => `${lines.length > 1 ? `${one.seriesName}: ` : ""}${number(one.value[1])}`)),
      },
      xAxis: axis(colours, {
        name: x.name, nameLocation: "middle", nameGap: 24, splitLine: { show: false },
        ...AXES[x.kind](x.values, width), ...(timed && zoneTitle(colours, itsZone)),
      }),
      yAxis: axis(colours, { name: shortened([y], HEIGHT - 20, FONT)(y), nameLocation: "middle", nameTextStyle: { color: colours.muted, fontSize: 11 }, scale: !bars, splitNumber: 3 }),
    };
  });
}
