// Two runs' series in one chart. Time counts from each run's start, since dates and zones may differ.

import { duration, number } from "../format.js";
import { LETTERS } from "../runs.js";
import { axis, chart, tip } from "./chart.js";
import { scripted } from "./scripted.js";
import { lineChart, zoneTitle } from "./time.js";

const UNITS = [[864e5, "days"], [36e5, "hours"], [6e4, "minutes"], [1e3, "seconds"]];
const COLOURS = ["blue", "orange", "green", "purple", "gold", "red", "muted"];

/** A series' value at a time: its latest by then, and none outside it. */
const valueAt = (points, x) => (x > points.at(-1)?.[0] ? undefined : points.findLast((point) => point[0] <= x)?.[1]);

/** `sides` has each run's lines by name. A point is [milliseconds since the start, value]. */
export function overlay(title, sides, length, stepped) {
  const [size, unit] = UNITS.find(([size]) => length >= 3 * size) ?? UNITS.at(-1);
  const names = [...new Set(sides.flatMap(Object.keys))], alone = names.length === 1;
  const lines = names.flatMap((name, hue) => sides.flatMap((side, run) =>
    (Object.hasOwn(side, name) ? [{ label: alone ? LETTERS[run] : `${LETTERS[run]} ${name}`, points: side[name], run, hue }] : [])));
  const whole = lines.every(({ points }) => points.every((point) => Number.isInteger(point[1])));
  return chart(`${title} over time, in both runs`, 220, (colours, width) => {
    const shared = lineChart(colours, lines.map(({ label, points }) => [label, points.map(([x, y]) => [x / size, y, x])]), {}, width);
    return {
      ...shared,
      grid: { ...shared.grid, top: Math.max(shared.grid.top, 34) },
      legend: { ...shared.legend, show: true },
      series: shared.series.map((one, at) => {
        const { run, hue } = lines[at];
        return {
          ...one, color: colours[COLOURS[(alone ? run : hue) % COLOURS.length]], step: stepped && "end",
          lineStyle: { width: 2, type: run ? "dashed" : "solid" },
        };
      }),
      tooltip: {
        trigger: "axis",
        formatter([{ value: [, , x] }]) {
          const known = lines.map(({ label, points }) => [label, valueAt(points, x)]).filter(([, y]) => y != null);
          return tip(`After ${duration(x)}`, ...known.map(([label, y]) => `${label}: ${number(y)}`));
        },
      },
      xAxis: axis(colours, {
        min: 0, max: length / size || 1, splitLine: { show: false }, axisLabel: { showMaxLabel: false },
        ...zoneTitle(colours, `${unit} since each run's start`),
      }),
      yAxis: axis(colours, { scale: !stepped, splitNumber: 3, minInterval: whole ? 1 : 0 }),
    };
  });
}

/** The panels that the runs' scripts drew under one title, as one. */
export function overlaidPanel(sides) {
  const [first] = sides;
  const values = [...new Set(sides.flatMap(({ x }) => x.values))];
  if (first.x.kind !== "labels") values.sort((a, b) => a - b);
  const table = sides.flatMap((side, run) => {
    const places = new Map(side.x.values.map((value, at) => [value, at]));
    return side.table.map(([name, column]) => [`${LETTERS[run]} ${name}`, values.map((value) => column[places.get(value)] ?? null)]);
  });
  return scripted({ ...first, x: { ...first.x, values }, table });
}
