// Why one of a list's items is above the next.

import { h, table } from "../dom.js";
import { fixed, number, signed } from "../format.js";
import { nameOf, scoreOf } from "../picks.js";

function rows(list, pair, parts) {
  const row = (name, cell) => [name, ...pair.map(cell)];
  const score = row(h("b", null, list.ranked_by), (pick) => h("b", null, scoreOf(pick, list, 3)));
  if (list.chances) return [...parts.map(([name, ...factors]) => [name, ...factors.map((factor) => `× ${fixed(factor)}`)]), score];
  const prediction = row("prediction", (pick) => fixed(pick.prediction, 3));
  if (list.aim) return [prediction, ...parts.map(([name, ...stars]) => [name, ...stars.map((part) => signed(part, 3))]), score];
  const voters = row(list.ranked_by === "score" ? "raters" : "neighbours", (pick) => number(pick.neighbours));
  return list.ranked_by === "score" ? [score, voters, prediction] : [score, voters];
}

/** The title and body for an item and the next one. The last item goes with the one before it. */
export function order(list, pick) {
  const at = Math.min(list.items.indexOf(pick), list.items.length - 2);
  const pair = list.items.slice(at, at + 2), { rule, parts } = list.order[at];
  return [
    `Why ${nameOf(pair[0])} is above ${nameOf(pair[1])}`,
    [h("p", { class: "rule-in-words" }, rule), table(["", `No. ${at + 1}#`, `No. ${at + 2}#`], rows(list, pair, parts))],
  ];
}
