// Charts over a run's time. A point is [local time, value, true time].

import { cut, number, when, zone } from "../format.js";
import { axis, chart, tip } from "./chart.js";

const DASHES = ["solid", "dashed", "dotted", [8, 3, 2, 3]];
const LANES = {
  joins: ["green", "triangle"], ratings: ["gold", "circle"], queries: ["blue", "circle"],
  refreshes: ["purple", "rect"], failures: ["red", "diamond"],
};

const DAY = "{d} {MMM}";
export const TIME_LABELS = { year: DAY, month: DAY, day: DAY, millisecond: "{HH}:{mm}:{ss}" };

/** The title of an axis of time. */
export const zoneTitle = (colours, name = zone()) =>
  ({ name, nameLocation: "middle", nameGap: 24, nameTextStyle: { color: colours.muted, fontSize: 11 } });

function timeAxis(colours, { span, width }) {
  return axis(colours, {
    type: "time", min: span[0] - width, max: span[1] + width, splitLine: { show: false },
    axisLabel: { formatter: TIME_LABELS }, ...zoneTitle(colours),
  });
}

function markLines(colours, { marks, span }, labelled) {
  const notes = marks.filter((mark) => mark.kind === "note");
  let free = -Infinity; // a label is left out where it would run into the one before
  const data = (notes.length ? notes : marks.filter((mark) => mark.at[0] > span[0])).map(({ at }) => {
    const show = labelled && at[0] >= free;
    if (show) free = at[0] + (span[1] - span[0]) / 8;
    return { xAxis: at[0], label: { show, formatter: () => cut(at[1], 24) } };
  });
  return {
    silent: true, symbol: "none", data, lineStyle: { color: colours.muted, type: "dashed" },
    label: { position: "start", color: colours.ink, fontWeight: 600 },
  };
}

const nearest = (points, x) =>
  points.reduce((best, point) => (Math.abs(point[0] - x) < Math.abs(best[0] - x) ? point : best));

/** A lane for each kind of activity. `open` gets the true time and the lane. */
export function activity(data, open) {
  const lanes = Object.keys(LANES);
  return chart("Joins, ratings, queries, refreshes and failures over time", 206, (colours) => ({
    grid: { left: 80, right: 16, top: 24, bottom: 40 },
    xAxis: timeAxis(colours, data),
    yAxis: axis(colours, {
      type: "category", data: lanes, inverse: true, axisLine: { show: false },
      splitLine: { show: true, lineStyle: { color: colours.line } }, axisLabel: { color: colours.ink },
    }),
    tooltip: { formatter: ({ value, seriesName }) => tip(`${seriesName}: ${number(value[2])}`, `from ${when(value[3])}`) },
    series: lanes.map((name, lane) => {
      const points = data.activity[name];
      const most = Math.max(...points.map((point) => point[1]));
      return {
        name, type: "scatter", symbol: LANES[name][1], color: colours[LANES[name][0]],
        data: points.map(([x, n, time]) => [x, lane, n, time]),
        symbolSize: (value) => 4 + (points.length > 60 ? 6 : 10) * Math.sqrt(value[2] / most),
        markLine: lane ? undefined : markLines(colours, data, true),
      };
    }),
  }), (x, lane) => {
    const points = data.activity[lanes[lane]] ?? [];
    if (points.length) open(nearest(points, x)[2], lanes[lane]);
  });
}

/** The parts that all line charts share. `lines` are pairs of name and points, and differ in dashes as well as in colour. */
export function lineChart(colours, lines, look = {}) {
  const order = ["blue", "orange", "green", "purple", "gold", "red", "muted"];
  const several = lines.length > 1;
  return {
    grid: { left: 8, right: 16, top: several ? 34 : 14, bottom: 26 },
    legend: {
      show: several, type: "scroll", top: 0, left: 0, itemWidth: 18, itemHeight: 0, itemGap: 7,
      textStyle: { color: colours.ink, fontSize: 11, padding: [2, 0] },
    },
    tooltip: {
      trigger: "axis",
      formatter: (found) =>
        tip(when(found[0].value[2]), ...found.map((one) => `${one.seriesName}: ${number(one.value[1])}`)),
    },
    series: lines.map(([name, data], at) => ({
      name, data, type: "line", showSymbol: data.length < 2, color: colours[order[at % order.length]],
      lineStyle: { width: 2, type: DASHES[at % DASHES.length] }, ...look,
    })),
  };
}

export function series(data, { title, lines }, open) {
  const whole = Object.values(lines).flat().every((point) => point[1] > 1 || point[1] === 0);
  return chart(`${title} over time`, 194, (colours) => ({
    ...lineChart(colours, Object.entries(lines), { markLine: markLines(colours, data, false) }),
    xAxis: timeAxis(colours, data),
    yAxis: axis(colours, { scale: true, splitNumber: 3, minInterval: whole && !title.startsWith("Mean") ? 1 : 0 }),
  }), (x) => open(nearest(Object.values(lines).flat(), x)[2]));
}
