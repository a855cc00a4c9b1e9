// The searchable list of conversations, with the chosen one beside it.

import { address, changed, get, go, here, remember } from "../api.js";
import { userField } from "../controls.js";
import { choice, empty, h, load, note, refill, whenShown } from "../dom.js";
import { count, tick, when, zone } from "../format.js";
import { conversation } from "./conversation.js";
import { troubles } from "./talk.js";

const KINDS = [
  ["", "All kinds"], ["Recommend", "Queries"], ["Rated", "Ratings"], ["Visited", "Visits"], ["Register", "Joins"],
  ["Deregister", "Departures"], ["Tick", "Periodic"], ["failures", "Went wrong"], ["degraded", "Degraded"], ["failed", "Failed"],
];
const UNPAGED = { since: null, after: null, before: null };
const UNCHOSEN = { id: null, step: null };
const ROWS_BEFORE = 5, MOST_ROWS = 200, NEAR_THE_END = 8;

function filters(page, named) {
  const { text, user, kind, since } = page.params;
  const set = (values) => go(changed({ ...values, after: null, before: null, ...UNCHOSEN }));
  const kinds = KINDS.some(([value]) => value === (kind ?? "")) ? KINDS : [...KINDS, [kind, kind]];
  return h("div", { class: "filters", role: "search" },
    h("input", {
      id: "search", type: "search", value: text, placeholder: "Search, or #number",
      "aria-label": "Search messages", onchange: (event) => set({ text: event.target.value.trim() }),
    }),
    userField(page, user, (name) => set({ user: name })),
    h("label", null, h("span", { class: "unseen" }, "Kind"), choice("kind", kinds, kind, (value) => set({ kind: value }))),
    named && !user && note(h("button", { class: "link", onclick: () => set({ user: named }) }, `Only ${named}'s own`)),
    Number(since) > 0
      ? note(`From ${when(Number(since))} · `, h("a", { href: changed({ ...UNPAGED, ...UNCHOSEN }) }, "latest"))
      : note(`Times in ${zone()}`));
}

function nothing(page, { earlier }) {
  if (earlier) return empty("None from then on", h("a", { href: changed({ ...UNPAGED, ...UNCHOSEN }) }, "Show the last ones before"));
  return page.run.messages
    ? empty("Nothing matches", h("a", { href: address("conversations") }, "Show all conversations"))
    : empty("No messages yet", "They appear here as the agents talk.");
}

function entry(row, chosen, choose) {
  function onclick(event) {
    if (event.ctrlKey || event.metaKey || event.shiftKey) return; // for a new tab
    event.preventDefault();
    choose(row.conversation);
  }
  return h("a", {
    id: `conversation-${row.conversation}`, href: changed({ id: row.conversation, step: null }), class: row.outcome || null,
    title: row.topic, "aria-current": row.conversation === chosen && "true", onclick,
  },
  h("span", { class: "topic" }, row.topic),
  row.match && h("span", { class: "topic match" }, `↳ ${row.match}`),
  h("small", null, `#${row.conversation} · ${tick(row.time)} · ${count(row.messages, "message")}`),
  troubles(row));
}

export async function show(page) {
  const { text, user, kind, since, after, before, id } = page.params;
  const ask = (paging) => page.get("conversations", { text, user, kind, ...paging });
  let found = await ask({ since, after, before }), paged = Boolean(since || after || before);
  let chosen = id ? Number(id) : found.opens, leaving;
  const { named } = found;
  if (!paged && chosen != null && chosen < found.rows[0]?.conversation) { // an old one
    const around = { after: Math.max(chosen - ROWS_BEFORE, 0) };
    [found, paged] = [await ask(around), true];
    remember({ ...around, id: chosen });
  }
  const [rows, talk] = [h("div", { class: "rows" }), h("div", { class: "panel" })];

  function drawRows() {
    const turn = (name, values, words) =>
      h("a", { id: name, class: "more", href: changed({ ...UNPAGED, ...values, id: chosen, step: null }) }, words);
    refill(rows, !found.rows.length ? nothing(page, found) : [
      found.earlier && turn("earlier", { before: found.rows[0].conversation }, "↑ Earlier"),
      found.rows.map((row) => entry(row, chosen, choose)),
      found.later && turn("later", { after: found.rows.at(-1).conversation }, "↓ Later"),
    ]);
  }
  function drawTalk() {
    leaving?.abort();
    leaving = new AbortController();
    const signal = AbortSignal.any([page.signal, leaving.signal]);
    const own = { ...page, params: here().params, signal, get: (name, values) => get(name, values, signal) };
    const why = named ? `None of these is ${named}'s own. Choose one that mentions the name.` : "Its diagram would stand here.";
    const none = () => h("div", { class: "card" }, empty("No conversation to show", why));
    return load(talk, () => (chosen == null ? none() : conversation(own, own.params.id ?? chosen)));
  }
  /** Only the diagram changes, so the list stays as the reader has scrolled it. */
  function choose(number) {
    chosen = number;
    history.pushState(null, "", changed({ id: number, step: null }));
    drawRows();
    drawTalk().then(() => talk.querySelector(".card")?.scrollIntoView({ block: "nearest" })); // on a phone it lies below
  }

  const isAtTheEnd = () => rows.scrollHeight - rows.scrollTop - rows.clientHeight < NEAR_THE_END;
  /** The list moves only for a reader who is at its end. For any other, rows are added below. */
  async function follow() {
    if (!found.rows.length) return (await ask({ since, after, before })).rows.length ? page.again() : true;
    if (found.later) return false;
    const more = await ask({ after: found.rows.at(-1).conversation });
    const latest = !paged && (more.later || found.rows.length > MOST_ROWS) && isAtTheEnd() && (await ask());
    const tailing = !paged && isAtTheEnd();
    found = latest && tailing ? latest : { ...found, rows: [...found.rows, ...more.rows], later: more.later };
    drawRows();
    if (tailing) rows.scrollTop = rows.scrollHeight;
    return !found.later;
  }
  Object.assign(page, { follow, latest: { ...UNPAGED, ...UNCHOSEN } });

  drawRows();
  drawTalk();
  whenShown(rows, () => {
    const current = rows.querySelector("[aria-current]"), fromTheStart = here().params.after || since;
    rows.scrollTop = fromTheStart ? 0 : rows.scrollHeight;
    if (!current) return;
    const lowest = current.offsetTop + current.offsetHeight - rows.clientHeight;
    rows.scrollTop = Math.min(Math.max(rows.scrollTop, lowest), current.offsetTop);
  });
  return h("div", { class: "conversations" },
    h("h1", { class: "unseen" }, "Conversations"),
    h("section", { class: "card list", "aria-label": "Conversations" }, filters(page, named), rows),
    talk);
}
