// The neighbourhood at a step: counts from the log at once, and weights once the replay has them.

import { fill, h, note, replayed, table } from "../dom.js";
import { count, fine, number } from "../format.js";
import { shortened } from "../labels.js";

const HEADINGS = { overall: "similar#", trusted: "trust#", propagated: "via#", final: "weight#" };

function weights(shown) {
  if (!shown?.rows.length) return note("Nobody has a weight yet.");
  const value = (row, column) => row[shown.columns.indexOf(column) + 1];
  const isRemoved = (row) => value(row, "removed") != null;
  const cell = (row, column) => (column === "final" && isRemoved(row) ? h("b", { class: "bad" }, "✕ 0") : fine(value(row, column)));
  const short = shortened(shown.rows.map(([user]) => user), 104);
  const removed = shown.rows.filter(isRemoved).length, kept = shown.rows.length - removed;
  const part = (listed, all) => (listed < all ? ` (here the strongest ${listed})` : "");
  return [
    table(["user", ...Object.values(HEADINGS)], shown.rows.map((row) =>
      [h("span", { title: row[0] }, short(row[0])), ...Object.keys(HEADINGS).map((column) => cell(row, column))])),
    note(`${count(shown.kept, "neighbour")} in all${part(kept, shown.kept)}`,
      shown.removed > 0 && `; ✕\u00a0distrust removed ${number(shown.removed)}${part(removed, shown.removed)}`, "."),
  ];
}

/** `step` takes the number of a message. */
export function neighbourhood(page, talk) {
  const [counts, exact] = [h("div", { class: "counts", "aria-label": "Users named in the replies" }), h("div")];
  const most = Math.max(1, ...talk.heard.map((reply) => reply.count));
  let steps, present;
  function step(seq) {
    present = seq;
    fill(counts, talk.heard.filter((reply) => reply.seq <= seq).map((reply) => {
      const bar = h("i", { class: reply.bad && "bad" });
      bar.style.width = `${(100 * reply.count) / most}%`;
      const strongest = Object.entries(reply.top).map(([user, value]) => `${user} ${fine(value)}`).join(", ");
      const title = `${count(reply.count, "user")} ${reply.what}${strongest && `. The strongest: ${strongest}`}`;
      return [h("span", { title }, reply.what), h("span", { title }, bar), h("b", null, number(reply.count))];
    }));
    if (steps) fill(exact, weights(steps[seq]));
  }
  const later = replayed(async () => {
    steps = await page.get("replayed/neighbourhood", { conversation: talk.id });
    step(present);
    return exact;
  });
  return { element: [counts, later], step };
}
