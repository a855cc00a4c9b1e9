// The neighbourhood at a step: counts from the log at once, and weights once the replay has them.

import { fill, h, note, replayed, table } from "../dom.js";
import { count, cut, fine, number } from "../format.js";

const HEADINGS = { overall: "similar#", trusted: "trust#", propagated: "via#", final: "weight#" };

/** What the replies to the leading agent have said so far: [what, digest, whether it is bad]. */
function heard(talk, upto) {
  const leader = `overall@${talk.domain}`;
  return talk.messages.slice(0, upto + 1).flatMap(({ kind, sender, receiver, status, content }) => {
    if (receiver !== leader || status !== "delivered") return [];
    const parts = {
      Similar: [[`similarity in ${sender.slice(sender.indexOf("@") + 1)}`, content.similarity]],
      Trusted: [["trusted", content.direct], ["trusted through others", content.propagated]],
      Distrusted: [["distrusted", content.direct, true], ["foes of friends", content.propagated, true]],
    };
    return (parts[kind] ?? []).filter(([, digest]) => digest?.top);
  });
}

function weights(shown) {
  if (!shown?.rows.length) return note("Nobody has a weight yet.");
  const value = (row, column) => row[shown.columns.indexOf(column) + 1];
  const cell = (row, column) =>
    column === "final" && value(row, "removed") != null ? h("b", { class: "bad" }, "✕ 0") : fine(value(row, column));
  return [
    table(["user", ...Object.values(HEADINGS)], shown.rows.map((row) =>
      [h("span", { title: row[0] }, cut(row[0], 16)), ...Object.keys(HEADINGS).map((column) => cell(row, column))])),
    note(`${count(shown.kept, "neighbour")} in all`, shown.removed > 0 && `; ✕ distrust removed ${number(shown.removed)}`, "."),
  ];
}

export function neighbourhood(page, talk) {
  const [counts, exact] = [h("div", { class: "counts" }), h("div")];
  const most = Math.max(1, ...heard(talk, talk.messages.length).map(([, digest]) => digest.count));
  let steps, present;
  function step(at) {
    present = at;
    fill(counts, heard(talk, at).map(([what, digest, bad]) => {
      const bar = h("i", { class: bad && "bad" });
      bar.style.width = `${(100 * digest.count) / most}%`;
      const title = Object.entries(digest.top).map(([user, value]) => `${user} ${fine(value)}`).join(", ");
      return [h("span", { title }, what), h("span", { title }, bar), h("b", null, number(digest.count))];
    }));
    if (steps) fill(exact, weights(steps[talk.messages[at].seq]));
  }
  const later = replayed(async () => {
    steps = await page.get("replayed/neighbourhood", { conversation: talk.id });
    step(present);
    return exact;
  });
  return { element: [counts, later], step };
}
