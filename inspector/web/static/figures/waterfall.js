// The terms of a prediction, each starting where the one before ends.

import { cut, fixed, number, signed } from "../format.js";
import { axis, chart, tip } from "./chart.js";

const MOST = 11;

function steps(why) {
  const alone = why.terms.length <= MOST + 1 ? why.terms
    : why.terms.filter((term, at) => at < MOST || term.user == null);
  const rest = why.terms.filter((term) => !alone.includes(term));
  const parts = alone.map((term) => ({
    name: term.user == null ? cut(term.kind, 28) : `${cut(term.user, 12)}${term.rating == null ? "" : ` ★${number(term.rating)}`} · ${term.kind}`,
    adds: term.contribution, source: term.source,
  }));
  if (rest.length) {
    const adds = rest.reduce((sum, term) => sum + term.contribution, 0);
    const after = alone.findLastIndex((term) => term.user != null) + 1; // clipping stays last
    parts.splice(after, 0, { name: `${rest.length} others`, adds, source: "The table below lists them." });
  }
  let total = why.base;
  return [
    { name: "base", from: total, to: total, source: why.base_is },
    ...parts.map((part) => ({ ...part, from: total, to: (total += part.adds) })),
    { name: "prediction", from: why.prediction, to: why.prediction, source: why.verdict },
  ];
}

const said = (row) => (row.adds == null ? fixed(row.to) : signed(row.adds));

export function waterfall(why) {
  const rows = steps(why), ends = rows.map((row) => row.to);
  const [low, high] = [Math.min(...ends), Math.max(...ends)], room = Math.max(high - low, 0.2) * 0.05;
  const label = `Contributions: ${rows.map((row) => `${row.name} ${said(row)}`).join(", ")}`;
  return chart(label, Math.max(rows.length * 22, 200) + 36, (colours) => ({
    grid: { left: 4, right: 48, top: 4, bottom: 26 },
    xAxis: axis(colours, {
      min: low - room, max: high + room, splitNumber: 4, axisLine: { show: false },
      axisLabel: { showMinLabel: false, showMaxLabel: false },
      splitLine: { showMinLine: false, showMaxLine: false, lineStyle: { color: colours.line } },
    }),
    yAxis: axis(colours, {
      type: "category", inverse: true, data: rows.map((row) => row.name), axisLine: { show: false },
      axisLabel: { color: colours.ink, interval: 0 },
    }),
    tooltip: { formatter: ({ dataIndex: at }) => tip(`${rows[at].name}: ${said(rows[at])}`, rows[at].source) },
    series: [{
      type: "custom", data: rows.map((row, at) => [row.to, at]),
      renderItem({ dataIndex: at }, api) {
        const row = rows[at], [from, y] = api.coord([row.from, at]), [to, next] = api.coord([row.to, at + 1]);
        const shape = { x: Math.min(from, to), y: y - 8, width: Math.max(Math.abs(to - from), 1.5), height: 16, r: 2 };
        return { type: "group", children: [
          { type: "line", ignore: at === rows.length - 1, shape: { x1: to, y1: y, x2: to, y2: next }, style: { stroke: colours.muted } },
          row.adds == null
            ? { type: "circle", shape: { cx: to, cy: y, r: 6 }, style: { fill: colours.ink } }
            : { type: "rect", shape, style: { fill: row.adds >= 0 ? colours.blue : colours.orange } },
          { type: "text", style: {
            text: said(row), x: Math.max(from, to) + 9, y, verticalAlign: "middle", fill: colours.ink,
            fontSize: 12, fontFamily: colours.font, fontWeight: row.adds == null ? 700 : 400,
          } },
        ] };
      },
    }],
  }));
}
