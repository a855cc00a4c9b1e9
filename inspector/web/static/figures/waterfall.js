// The terms of a prediction, each starting where the one before ends.

import { fixed, number, signed } from "../format.js";
import { shortened } from "../labels.js";
import { axis, chart, tip } from "./chart.js";

const MOST = 11;

function steps(why, adjustments) {
  const alone = why.terms.length <= MOST + 1 ? why.terms
    : why.terms.filter((term, at) => at < MOST || term.user == null);
  const rest = why.terms.filter((term) => !alone.includes(term));
  const short = shortened(alone.map((term) => term.user ?? term.kind), 125);
  const parts = alone.map((term) => ({
    name: term.user == null ? short(term.kind) : `${short(term.user)}${term.rating == null ? "" : ` ★${number(term.rating)}`} · ${term.kind}`,
    adds: term.contribution, source: term.source,
  }));
  if (rest.length) {
    const adds = rest.reduce((sum, term) => sum + term.contribution, 0);
    const after = alone.findLastIndex((term) => term.user != null) + 1; // clipping stays last
    parts.splice(after, 0, { name: `${rest.length} others`, adds, source: "The smaller terms, together." });
  }
  let total = why.base;
  const added = (part) => ({ ...part, from: total, to: (total += part.adds) });
  return [
    { name: "base", from: total, to: total, source: why.base_is },
    ...parts.map(added),
    { name: "prediction", from: why.prediction, to: why.prediction, source: why.verdict },
    ...adjustments.map(([name, adds]) => added({ name, adds, source: `For the aim ${why.aim}.` })),
    ...(adjustments.length ? [{ name: "score", from: why.score, to: why.score, source: "The list is ordered by this." }] : []),
  ];
}

const said = (row) => (row.adds == null ? fixed(row.to) : signed(row.adds));

/** With the `adjustments` of the item's pick, it goes on from the prediction to the score. */
export function waterfall(why, adjustments = []) {
  const rows = steps(why, adjustments), ends = rows.map((row) => row.to);
  const [low, high] = [Math.min(...ends), Math.max(...ends)], room = Math.max(high - low, 0.2) * 0.05;
  const label = `Contributions: ${rows.map((row) => `${row.name} ${said(row)}`).join(", ")}`;
  return chart(label, Math.max(rows.length * 22, 200) + 36, (colours, width) => ({
    grid: { left: 4, right: 48, top: 4, bottom: 26 },
    xAxis: axis(colours, {
      min: low - room, max: high + room, splitNumber: width < 450 ? 2 : 4, axisLine: { show: false },
      axisLabel: { showMinLabel: false, showMaxLabel: false },
      splitLine: { showMinLine: false, showMaxLine: false, lineStyle: { color: colours.line } },
    }),
    yAxis: axis(colours, {
      type: "category", inverse: true, data: rows.map((row) => row.name), axisLine: { show: false },
      axisLabel: { color: colours.ink, interval: 0, hideOverlap: false, fontSize: width < 450 ? 11 : 12 },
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
