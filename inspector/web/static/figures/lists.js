// Two lists for one query, side by side, with what moved from the first to the second.

import { fill, h, note } from "../dom.js";
import { capital, count, number, signed } from "../format.js";
import { facts, nameOf, scoreOf } from "../picks.js";

const LONGEST = 100;
const SAME = 1e-9;

const ranksOf = (list) => new Map(list?.items.map((pick, at) => [pick.item, at]));

/** How much a pick's figure has changed, where both lists have it and count in the same way. */
function gain(pick, first, second) {
  const old = first.items.find(({ item }) => item === pick.item);
  return old && first.ranked_by === second.ranked_by ? pick.score - old.score : 0;
}

function summary(first, second) {
  const [before, after] = [first, second].map(ranksOf);
  const kept = second.items.filter(({ item }) => before.has(item));
  const moves = [
    [after.size - kept.length, "new"], [before.size - kept.length, "gone"],
    [kept.filter(({ item }) => before.get(item) !== after.get(item)).length, "moved"],
  ].filter(([n]) => n);
  if (moves.length) return `${moves.map(([n, what]) => `${number(n)} ${what}`).join(", ")}.`;
  const changed = kept.filter((pick) => Math.abs(gain(pick, first, second)) > SAME).length;
  return changed ? `The same order, with ${count(changed, "figure")} changed.` : "Nothing moved.";
}

function movement(from, to) {
  if (from == null) return h("span", { class: "move new" }, "new");
  if (to == null) return h("span", { class: "move gone" }, "gone");
  const way = to < from ? "up" : "down", by = Math.abs(from - to);
  return by > 0 && h("span", { class: `move ${way}`, title: `${way} from place ${from + 1}` }, `${way === "up" ? "▲" : "▼"} ${by}`);
}

/**
 * `columns` are one or two of {title, list, otherwise}, where `otherwise` stands for a list that is null.
 * With `details`, a click on an item opens `details.of(item)` under it, and calls `details.onpick`.
 * `details.item` is open at first.
 */
export function lists(columns, details) {
  const [first, second] = columns.map(({ list }) => list);
  const [before, after] = [first, second].map(ranksOf), compared = first && second;
  const cells = [];
  const light = (item) => cells.forEach(([cell, own]) => cell.classList.toggle("lit", own === item));
  const opened = h("tr", { class: "opened" });

  function open(button, item) {
    for (const [cell] of cells) cell.ariaExpanded = String(cell === button);
    if (button) button.closest("tr").after(fill(opened, h("td", { colspan: columns.length + 1 }, details.of(item))));
    else opened.remove();
  }
  function toggle(button, item) {
    const closing = button.ariaExpanded === "true";
    open(closing ? null : button, item);
    details.onpick(closing ? null : item);
  }

  function cell(list, at) {
    const pick = list?.items[at];
    if (!pick) return null;
    const isLater = list === columns.at(-1).list, change = compared && isLater ? gain(pick, first, second) : 0;
    const isMarked = compared && (isLater || !after.has(pick.item));
    const element = h(details ? "button" : "div", {
      class: "listed", title: pick.item, onpointerenter: () => light(pick.item), onpointerleave: () => light(null),
      ...(details && { onclick: () => toggle(element, pick.item) }),
    },
    h("span", { class: "name" }, nameOf(pick)),
    h("span", { class: "figure" },
      h("b", { title: capital(list.ranked_by) }, scoreOf(pick, list)),
      Math.abs(change) >= 0.0005 && h("span", { class: "gain" }, signed(change)),
      isMarked && movement(before.get(pick.item), after.get(pick.item))),
    (isLater || !details) && h("small", null, facts(pick, list)));
    cells.push([element, pick.item]);
    return element;
  }

  const heading = ({ title, list }) => h("th", { scope: "col" }, title, list && h("span", { class: "by" }, ` · by ${list.ranked_by}`));
  const length = Math.max(before.size, after.size);
  const row = (_, at) => h("tr", null, h("th", { scope: "row" }, at + 1), columns.map(({ list }) => h("td", null, cell(list, at))));
  const rows = h("tbody", null, Array.from({ length: Math.min(length, LONGEST) }, row));
  if (details) open(cells.findLast(([, item]) => item === details.item)?.[0], details.item);
  return [
    compared && h("p", { class: "moves" }, summary(first, second)),
    columns.map(({ title, list, otherwise }) =>
      (list ? list.notes : [otherwise]).map((text) => note(columns.length > 1 && h("b", null, `${title}: `), text))),
    length > 0 && h("div", { class: "list-rows", tabindex: 0 }, h("table", { class: "lists" },
      h("thead", null, h("tr", null, h("td"), columns.map(heading))), rows)),
    length > LONGEST && note(`These are the first ${LONGEST} of ${number(length)}.`),
  ];
}
