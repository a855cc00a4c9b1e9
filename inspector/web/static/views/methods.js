// Each method's answer to the same query, at the same moment.

import { remember } from "../api.js";
import { fill, h, inParts, note, replayed } from "../dom.js";
import { fixed } from "../format.js";
import { nameOf, scoreOf } from "../picks.js";

const AT_FIRST = 5;

export function methods(page, list) {
  const ranks = new Map(list.items.map((pick, at) => [pick.item, at + 1]));
  const redraws = [];
  let chosen;

  async function column(name) {
    const found = await page.get("replayed/compare", { conversation: list.conversation, method: name });
    const [rows, predicted] = [h("ol"), note()];
    const more = inParts(rows, found.items, (pick) =>
      h("li", { class: pick.item === chosen.item && "chosen" },
        h("span", { class: ranks.has(pick.item) ? "rank" : "rank absent" }, ranks.get(pick.item) ?? "–"),
        h("span", null, nameOf(pick)), h("b", null, scoreOf(pick, found))));
    function draw() {
      [...rows.children].forEach((row, at) => row.classList.toggle("chosen", found.items[at].item === chosen.item));
      fill(predicted, found.has_predictions && [`Its prediction for ${nameOf(chosen)}: `, h("b", null, fixed(found.predictions[chosen.item]))]);
    }
    redraws.push(draw);
    draw();
    return [h("small", { class: "number" }, found.ranked_by), rows, more, predicted];
  }

  async function make() {
    const all = await page.get("replayed/methods");
    const usual = [...all.slice(0, AT_FIRST).map(({ name }) => name), list.method, page.run.method];
    const wanted = new Set(page.params.methods?.split(",") ?? usual);
    const grid = h("div", { class: "methods" }), columns = new Map();
    const made = ({ name, about }) =>
      h("div", null,
        h("h3", null, name, name === list.method && h("span", { class: "tag" }, "used")),
        h("p", { class: "note about", title: about }, about),
        replayed(() => column(name)));
    const draw = () => fill(grid, all.filter(({ name }) => wanted.has(name)).map((method) =>
      columns.get(method) ?? columns.set(method, made(method)).get(method)));
    function toggle(name, on) {
      wanted[on ? "add" : "delete"](name);
      remember({ methods: [...wanted].join() });
      draw();
    }
    return [
      draw(),
      note("The same query at the same moment, with every agent answering. A circled number is the item's place on the list above."),
      h("div", { class: "controls switches", role: "group", "aria-label": "Methods to compare" }, all.map(({ name, about }) =>
        h("label", { title: about },
          h("input", { type: "checkbox", checked: wanted.has(name), onchange: (event) => toggle(name, event.target.checked) }),
          name))),
    ];
  }

  return {
    make,
    highlight(pick) {
      chosen = pick;
      redraws.forEach((draw) => draw());
    },
  };
}
