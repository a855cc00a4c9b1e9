// The trust view's two charts.

import { fixed, tick } from "../format.js";
import { shortened, textWidth } from "../labels.js";
import { axis, chart, tip } from "./chart.js";
import { lineChart, zoneTitle } from "./time.js";

const LINES = { direct: "trusted", distrusted: "distrusted", propagated: "trusted through others", foes: "foes of friends" };
const ALWAYS_DRAWN = 2;

/** The number of users in each relation at some moments. `found` may have gaps. */
export function history(moments, found, present, onpick) {
  const line = (relation) => moments.flatMap(({ time }, at) =>
    found[at] ? [[at, found[at].counts?.[relation] ?? 0, time]] : []);
  const lines = Object.entries(LINES).map(([relation, name]) => [name, line(relation)])
    .filter(([, points], at) => at < ALWAYS_DRAWN || points.some((point) => point[1]));
  return chart("The number of trusted and distrusted users over time", 214, (colours, width) => ({
    ...lineChart(colours, lines, {
      markLine: { silent: true, symbol: "none", label: { show: false }, lineStyle: { color: colours.muted, type: "solid" }, data: [{ xAxis: present }] },
    }, width),
    xAxis: axis(colours, {
      type: "category", boundaryGap: false, data: moments.map(({ time }) => tick(time)), ...zoneTitle(colours),
      axisLabel: { fontSize: 11, alignMinLabel: "left", alignMaxLabel: "right" },
    }),
    yAxis: axis(colours, { splitNumber: 3, minInterval: 1 }),
  }), onpick);
}

/** Rows of [target, source, correlation]. */
export function heatMap(rows) {
  const names = [...new Set(rows.map(([target]) => target))];
  const most = Math.max(0.01, ...rows.map((row) => Math.abs(row[2])));
  const short = shortened(names, 110), longest = Math.max(...names.map((name) => textWidth(short(name))));
  const cell = (width) => (width - longest - 20) / names.length;
  const side = (colours, more, axisLabel) => axis(colours, {
    type: "category", data: names, axisLine: { show: false }, ...more,
    axisLabel: { color: colours.ink, interval: 0, hideOverlap: false, formatter: short, ...axisLabel },
  });
  const label = `Correlations: ${rows.map(([target, source, value]) => `${target} and ${source} ${fixed(value) || "unknown"}`).join(", ")}`;
  return chart(label, 50 + names.length * (names.length > 8 ? 20 : 30), (colours, width) => ({
    grid: { left: 4, right: 4, top: 28, bottom: 4 },
    xAxis: side(colours, { position: "top" }, { rotate: longest > cell(width) ? 35 : 0 }),
    yAxis: side(colours, { inverse: true }),
    visualMap: { show: false, min: -1.5 * most, max: 1.5 * most, inRange: { color: [colours.orange, colours.card, colours.blue] } },
    tooltip: { formatter: ({ dataIndex: at }) => tip(fixed(rows[at][2], 3) || "unknown", `${rows[at][0]} and ${rows[at][1]}`) },
    series: [{
      type: "heatmap", itemStyle: { borderColor: colours.card, borderWidth: 3, borderRadius: 5 },
      data: rows.map(([target, source, value]) => ({
        value: [names.indexOf(source), names.indexOf(target), value ?? 0],
        label: { show: cell(width) > 36, formatter: () => fixed(value) || "–", color: colours.ink },
      })),
    }],
  }));
}
