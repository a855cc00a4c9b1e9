// Charts over a run's time. A point is [local time, value, true time].

import { count, number, when, zone } from "../format.js";
import { shortened, textWidth } from "../labels.js";
import { axis, chart, tip } from "./chart.js";

const DASHES = ["solid", "dashed", "dotted", [8, 3, 2, 3]];
/** Each lane's colour and symbol, and what it counts in the singular and the plural. */
const LANES = {
  joins: ["green", "triangle", "join"],
  departures: ["muted", "triangle", "departure"],
  ratings: ["gold", "circle", "rating or retraction", "ratings or retractions"],
  visits: ["green", "circle", "visit"],
  queries: ["blue", "circle", "query", "queries"],
  periodic: ["purple", "rect", "periodic conversation"],
  degraded: ["orange", "diamond", "degraded conversation"],
  failed: ["red", "diamond", "failed conversation"],
};
const ALWAYS = ["joins", "ratings", "queries", "periodic", "failed"];
const [SMALL_FONT, LINE, AXIS_ROOM, MOST_LEGEND_ROWS] = [11, 19, 70, 4];

const DAY = "{d} {MMM}";
export const TIME_LABELS = { year: DAY, month: DAY, day: DAY, millisecond: "{HH}:{mm}:{ss}" };

/** The title of an axis of time. */
export const zoneTitle = (colours, name = zone()) =>
  ({ name, nameLocation: "middle", nameGap: 24, nameTextStyle: { color: colours.muted, fontSize: 11 } });

/** How many steps an axis of time has room to name. */
export const timeSteps = (width) => Math.max(Math.floor(width / 120), 3);

function timeAxis(colours, { span, width: bucket }, width) {
  return axis(colours, {
    type: "time", min: span[0] - bucket, max: span[1] + bucket, splitLine: { show: false }, splitNumber: timeSteps(width),
    axisLabel: { formatter: TIME_LABELS }, ...zoneTitle(colours),
  });
}

/** The marks that get a line: the scenario's own or, if it made none, the imports and faults. */
export function drawnMarks({ marks, span }) {
  const notes = marks.filter((mark) => mark.kind === "note");
  return (notes.length ? notes : marks.filter((mark) => mark.at[0] > span[0])).map((mark) => mark.at);
}

/** A mark whose name would run into the one before it keeps only its line. */
function markLines(colours, marks, [first, last], width, position) {
  const room = width - AXIS_ROOM, short = shortened(marks.map((mark) => mark[1]), Math.min(room * 0.7, 300), SMALL_FONT, 600);
  let free = -Infinity;
  const data = marks.map(([time, text]) => {
    const x = (room * (time - first)) / (last - first || 1), length = textWidth(short(text), SMALL_FONT, 600);
    const left = Math.min(Math.max(x - length / 2, 0), room - length), show = left >= free;
    if (show) free = left + length + 16;
    return { xAxis: time, label: { show, offset: [left + length / 2 - x, 0], formatter: () => short(text) } };
  });
  return {
    silent: true, symbol: "none", data, lineStyle: { color: colours.muted, type: "dashed" },
    label: { position, distance: 3, color: colours.ink, fontWeight: 600, fontSize: SMALL_FONT },
  };
}

/** A line chart's option, with the marks that lie in a span of time. */
export function withMarks(option, colours, marks, span, width) {
  const inside = marks.filter(([time]) => time >= span[0] && time <= span[1]);
  if (!inside.length) return option;
  const markLine = markLines(colours, inside, span, width, "end");
  return {
    ...option,
    grid: { ...option.grid, top: option.grid.top + 10 },
    series: [...option.series, { type: "line", data: [], markLine }], // so that hiding a line keeps them
  };
}

const nearest = (points, x) =>
  points.reduce((best, point) => (Math.abs(point[0] - x) < Math.abs(best[0] - x) ? point : best));

/** A lane for each kind of activity. `open` gets the true time and the lane. */
export function activity(data, open) {
  const lanes = Object.keys(LANES).filter((name) => ALWAYS.includes(name) || data.activity[name].length);
  const buckets = (data.span[1] - data.span[0]) / data.width + 1;
  const largest = (width) => Math.min(Math.max(width / buckets, 7), 14);
  return chart(`Activity over time: ${lanes.join(", ")}`, 66 + 27 * lanes.length, (colours, width) => ({
    grid: { left: 4, right: 16, top: 24, bottom: 40 },
    xAxis: timeAxis(colours, data, width),
    yAxis: axis(colours, {
      type: "category", data: lanes, inverse: true, axisLine: { show: false },
      splitLine: { show: true, lineStyle: { color: colours.line } }, axisLabel: { color: colours.ink },
    }),
    tooltip: {
      formatter: ({ value, seriesName }) => tip(count(value[2], ...LANES[seriesName].slice(2)), `from ${when(value[3])}`),
    },
    series: lanes.map((name, lane) => {
      const points = data.activity[name];
      const most = Math.max(...points.map((point) => point[1]));
      return {
        name, type: "scatter", symbol: LANES[name][1], color: colours[LANES[name][0]],
        data: points.map(([x, n, time]) => [x, lane, n, time]),
        symbolRotate: name === "departures" ? 180 : 0,
        symbolSize: (value) => 3 + (largest(width) - 3) * Math.sqrt(value[2] / most),
        markLine: lane ? undefined : markLines(colours, drawnMarks(data), data.span, width - 30, "start"),
      };
    }),
  }), (x, lane) => {
    const points = data.activity[lanes[lane]] ?? [];
    if (points.length) open(nearest(points, x)[2], lanes[lane]);
  });
}

function legendRows(names, width) {
  let rows = 1, x = 0;
  for (const name of names) {
    const length = textWidth(name, SMALL_FONT) + 34;
    if (x && x + length > width - 4) [rows, x] = [rows + 1, 0];
    x += length;
  }
  return rows;
}

/** The parts that all line charts share. `lines` are pairs of name and points, and differ in dashes as well as in colour. */
export function lineChart(colours, lines, look = {}, width = 360) {
  const order = ["blue", "orange", "green", "purple", "gold", "red", "muted"];
  const names = lines.map(([name]) => name), rows = legendRows(names, width), scrolls = rows > MOST_LEGEND_ROWS;
  return {
    grid: { left: 8, right: 16, top: 14 + LINE * (scrolls ? 1 : rows), bottom: 26 },
    legend: {
      type: scrolls ? "scroll" : "plain", data: names, top: 0, left: 0, padding: 2, itemWidth: 18, itemHeight: 0, itemGap: 7,
      textStyle: { color: colours.ink, fontSize: SMALL_FONT, padding: [1, 2, 1, 0] },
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

export function series(data, { title, lines, averaged }, open) {
  const whole = Object.values(lines).flat().every((point) => Number.isInteger(point[1]));
  return chart(`${title} over time`, 220, (colours, width) => ({
    ...withMarks(lineChart(colours, Object.entries(lines), {}, width), colours, drawnMarks(data), data.span, width),
    xAxis: timeAxis(colours, data, width),
    yAxis: axis(colours, { scale: true, max: title === "Coverage" ? 1 : null, splitNumber: 3, minInterval: whole && !averaged ? 1 : 0 }),
  }), (x) => open(nearest(Object.values(lines).flat(), x)[2]));
}
