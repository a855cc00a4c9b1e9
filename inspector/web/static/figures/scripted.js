// A panel that a script drew with `sim.chart`: lines or bars for each column of a table.

import { cut, number, zone } from "../format.js";
import { axis, chart, tip } from "./chart.js";
import { lineChart, TIME_LABELS, zoneTitle } from "./time.js";

const AXES = {
  times: () => ({ type: "time", axisLabel: { formatter: TIME_LABELS } }),
  numbers: (values) => ({ type: "value", scale: true, minInterval: values.every(Number.isInteger) ? 1 : 0 }),
  labels: (values) => ({
    type: "category", data: values,
    axisLabel: values.length > 8
      ? { formatter: (label) => cut(label, 12) }
      : { formatter: (label) => cut(label, 30), interval: 0, fontSize: 11, lineHeight: 13, width: 290 / values.length, overflow: "break" },
  }),
};

export function scripted({ title, y, bars, x, table }) {
  const timed = x.kind === "times", itsZone = x.zone ?? zone();
  const local = (time) => `${new Date(time).toISOString().slice(0, 16).replace("T", " ")} ${itsZone}`;
  const told = (at) => (timed ? local(x.values[at]) : x.values[at]);
  const lines = table.map(([name, values]) =>
    [name, values.flatMap((value, at) => (value == null ? [] : [[x.kind === "labels" ? at : x.values[at], value, at]]))]);
  return chart(title, 220, (colours) => {
    const shared = lineChart(colours, lines, bars ? { type: "bar" } : { showSymbol: x.values.length < 20 });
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
        ...AXES[x.kind](x.values), ...(timed && zoneTitle(colours, itsZone)),
      }),
      yAxis: axis(colours, { name: cut(y, 34), nameLocation: "middle", nameTextStyle: { color: colours.muted, fontSize: 11 }, scale: !bars, splitNumber: 3 }),
    };
  });
}
