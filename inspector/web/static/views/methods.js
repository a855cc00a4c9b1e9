// Each method's answer to the same query, at the same moment.

import { fill, h, note, replayed } from "../dom.js";
import { fixed } from "../format.js";

export function methods(page, list) {
  const ranks = new Map(list.items.map((pick, at) => [pick.item, at + 1]));
  const redraws = [];
  let chosen;

  async function column(name) {
    const found = await page.get("replayed/compare", { conversation: list.conversation, method: name });
    const element = h("div");
    const draw = () => fill(element,
      h("ol", null, found.items.map(({ item, name, prediction }) =>
        h("li", { class: item === chosen.item && "chosen" },
          h("span", { class: ranks.has(item) ? "rank" : "rank absent" }, ranks.get(item) ?? "–"),
          h("span", { title: name || item }, name || item), h("b", null, fixed(prediction))))),
      note(`${chosen.name || chosen.item}: `, h("b", null, fixed(found.predictions[chosen.item]))),
      found.replaced.length > 0 && note(`With the stock agents, not your ${found.replaced.join(", ")}.`));
    redraws.push(draw);
    return draw();
  }

  return {
    make: async () => [
      h("div", { class: "methods" }, (await page.get("replayed/methods")).map(({ name, about }) =>
        h("div", null,
          h("h3", null, name, name === list.method && h("span", { class: "tag" }, "used")),
          h("p", { class: "note about", title: about }, about),
          replayed(() => column(name))))),
      note("The same query at the same moment, with every agent answering. A circled number is the item's place on the list above."),
    ],
    highlight(pick) {
      chosen = pick;
      redraws.forEach((draw) => draw());
    },
  };
}
