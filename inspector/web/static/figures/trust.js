// The trust view's two charts.

import { cut, fixed, tick } from "../format.js";
import { axis, chart, tip } from "./chart.js";
import { lineChart, zoneTitle } from "./time.js";

/** The size of each relation at some moments. `found` may have gaps. */
export function history(moments, found, present, onpick) {
  const line = (relation) => moments.flatMap(({ time }, at) =>
    found[at] ? [[at, found[at].relations?.[relation].count ?? 0, time]] : []);
  const lines = { direct: line("direct"), distrust: line("distrusted"), propagated: line("propagated"), "foes of friends": line("foes") };
  return chart("The number of trusted and distrusted users over time", 204, (colours) => ({
    ...lineChart(colours, Object.entries(lines), {
      markLine: { silent: true, symbol: "none", label: { show: false }, lineStyle: { color: colours.muted, type: "solid" }, data: [{ xAxis: present }] },
    }),
    xAxis: axis(colours, { type: "category", boundaryGap: false, data: moments.map(({ time }) => tick(time)), ...zoneTitle(colours) }),
    yAxis: axis(colours, { splitNumber: 3, minInterval: 1 }),
  }), onpick);
}

/** Rows of [target, source, correlation]. */
export function heatMap(rows) {
  const names = [...new Set(rows.map(([target]) => target))];
  const most = Math.max(0.01, ...rows.map((row) => Math.abs(row[2])));
  const side = (colours, more) => axis(colours, {
    type: "category", data: names, axisLine: { show: false }, ...more,
    axisLabel: { color: colours.ink, interval: 0, formatter: (name) => cut(name, 12) },
  });
  const label = `Correlations: ${rows.map(([target, source, value]) => `${target} and ${source} ${fixed(value) || "unknown"}`).join(", ")}`;
  return chart(label, 34 + Math.min(names.length * 32, 420), (colours) => ({
    grid: { left: 4, right: 4, top: 28, bottom: 4 },
    xAxis: side(colours, { position: "top" }),
    yAxis: side(colours, { inverse: true }),
    visualMap: { show: false, min: -1.5 * most, max: 1.5 * most, inRange: { color: [colours.orange, colours.card, colours.blue] } },
    tooltip: { formatter: ({ dataIndex: at }) => tip(fixed(rows[at][2], 3) || "unknown", `${rows[at][0]} and ${rows[at][1]}`) },
    series: [{
      type: "heatmap", itemStyle: { borderColor: colours.card, borderWidth: 3, borderRadius: 5 },
      data: rows.map(([target, source, value]) => ({
        value: [names.indexOf(source), names.indexOf(target), value ?? 0],
        label: { show: names.length < 10, formatter: () => fixed(value) || "–", color: colours.ink },
      })),
    }],
  }));
}
