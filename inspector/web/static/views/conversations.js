// The searchable list of conversations, with the chosen one beside it.

import { address, changed, go, remember } from "../api.js";
import { userField } from "../controls.js";
import { choice, empty, h, load, note, panel, whenShown } from "../dom.js";
import { count, tick, when, zone } from "../format.js";
import { conversation } from "./conversation.js";

const KINDS = [
  ["", "All kinds"], ["Recommend", "Queries"], ["Rated", "Ratings"], ["Register", "Joins"],
  ["Tick", "Periodic"], ["failures", "Failures"],
];
const UNPAGED = { since: null, after: null, before: null };
let scrolled = 0;

function filters(page) {
  const { text, user, kind, since } = page.params;
  const set = (values) => go(changed({ ...values, after: null, before: null, id: null, step: null }));
  return h("div", { class: "filters", role: "search" },
    h("input", {
      id: "search", type: "search", value: text, placeholder: "Search, or #number",
      "aria-label": "Search messages", onchange: (event) => set({ text: event.target.value.trim() }),
    }),
    userField(page, user, (name) => set({ user: name })),
    h("label", null, h("span", { class: "unseen" }, "Kind"), choice("kind", KINDS, kind, (value) => set({ kind: value }))),
    Number(since) > 0
      ? note(`From ${when(Number(since))} · `, h("a", { href: changed(UNPAGED) }, "latest"))
      : note(`Times in ${zone()}`));
}

function list(page, { rows, earlier, later }, chosen) {
  if (!rows.length) {
    return page.run.messages
      ? empty("Nothing matches", h("a", { href: address("conversations") }, "Show all conversations"))
      : empty("No messages yet", "They appear here as the agents talk.");
  }
  const turn = (id, values, text) => h("a", { id, class: "more", href: changed({ ...UNPAGED, ...values, step: null }) }, text);
  const element = h("div", { class: "rows", onscroll: () => (scrolled = element.scrollTop) },
    earlier && turn("earlier", { before: rows[0].conversation, id: chosen }, "↑ Earlier"),
    rows.map((row) =>
      h("a", {
        id: `conversation-${row.conversation}`, href: changed({ id: row.conversation, step: null }),
        "aria-current": row.conversation === chosen && "true",
      },
      h("span", { class: "topic" }, row.topic),
      h("small", null, `#${row.conversation} · ${tick(row.time)} · ${count(row.messages, "message")}`,
        row.troubles > 0 && h("b", { class: "bad" }, ` ✕ ${row.troubles} went wrong`)))),
    later && turn("later", { after: rows.at(-1).conversation, id: chosen }, "↓ Later"));
  return whenShown(element, () => {
    element.scrollTop = scrolled;
    const current = element.querySelector("[aria-current]");
    if (current) current.scrollIntoView({ block: "nearest" });
    else element.scrollTop = page.params.after ? 0 : element.scrollHeight;
  });
}

/** The first from a time on or, among the latest, the one with most to look at. */
function likeliest(rows, params) {
  if (params.since || params.after) return rows[0];
  return rows.findLast((row) => row.kind === "Recommend") ?? rows.at(-1);
}

export async function show(page) {
  const { text, user, kind, since, after, before, id } = page.params;
  const ask = (more) => page.get("conversations", { text, user, kind, since, after, before, ...more });
  let found = await ask();
  const chosen = id ? Number(id) : likeliest(found.rows, page.params)?.conversation;
  if (!(since || after || before) && chosen < found.rows[0]?.conversation) {
    found = await ask({ after: Math.max(chosen - 5, 0) }); // a link to an old one
    remember({ after: Math.max(chosen - 5, 0) });
  } else if (!found.later) page.follow = () => load(rows, async () => list(page, await ask(), chosen));
  if (chosen == null) page.follow = page.again;
  const rows = h("div", { class: "panel" }, list(page, found, chosen));
  return h("div", { class: "conversations" },
    h("h1", { class: "unseen" }, "Conversations"),
    h("section", { class: "card list", "aria-label": "Conversations" }, filters(page), rows),
    chosen == null
      ? h("div", { class: "card" }, empty("No conversation to show", "Its diagram would stand here."))
      : panel(() => conversation(page, id ?? chosen)));
}
