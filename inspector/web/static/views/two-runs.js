// Two runs side by side: where they part, their lists, and their series.

import { address, fresh, here, newsOf, remember } from "../api.js";
import { tabs } from "../controls.js";
import { card, disclosure, empty, h, load, note, table } from "../dom.js";
import { lists } from "../figures/lists.js";
import { overlaidPanel, overlay } from "../figures/overlay.js";
import { scripted } from "../figures/scripted.js";
import { count, duration, number } from "../format.js";
import { inRun, letter, LETTERS } from "../runs.js";
import { saveButton } from "../save.js";

/** A part that reads both runs to their ends, which can take seconds. */
function compared(make, waiting) {
  const element = h("div", { class: "panel replayed" });
  load(element, make, waiting);
  return element;
}

function about(run, at) {
  const start = new Date(run.start).toLocaleString("en-GB", { timeZone: run.zone, dateStyle: "medium", timeStyle: "short" });
  return card([letter(at), " ", run.file], h("a", { href: inRun(at, address("overview")) }, "Open"),
    h("p", null, `${count(run.messages, "message")} in ${duration(run.end - run.start)}`, run.live ? ", still going" : run.unfinished && ", stopped before its end",
      " ", run.simulated && h("span", { class: "tag" }, "Simulated data")),
    note(run.name ? `Scenario ${run.name}, from` : "From", ` ${start} ${run.zone}`));
}

const differences = (what, { rows, count: total }) => total > 0 && h("div", { class: "differences" },
  table([what, ...LETTERS], rows), total > rows.length && note(`And ${number(total - rows.length)} more.`));

function parting(found) {
  const message = (row, at) => h("div", { class: "parted" }, letter(at), row
    ? h("div", null,
      h("p", { class: "route" }, `${row.sender} → ${row.receiver} · `,
        h("a", { href: inRun(at, address("conversations", { id: row.conversation, step: row.seq })) }, `conversation #${row.conversation}`)),
      h("p", null, row.sentence))
    : h("p", null, "The run has ended."));
  return [
    h("p", { class: "sentence" }, found.verdict),
    found.pruned > 0 && note(`The first ${count(found.pruned, "message")} were pruned or partly erased, and are not compared.`),
    h("div", { class: "halves" },
      found.messages.length > 0 && h("div", null, h("h3", null, "The first messages that differ"), found.messages.map(message), differences("content", found.fields)),
      h("div", null, h("h3", null, "The set-up that differs"),
        differences("set-up", found.settings) || note("None: the seeds, settings, parameters and imports are the same."))),
  ];
}

function pairShown(pair) {
  const conversations = [pair.a, pair.b];
  const query = (list, at) => note(letter(at), list
    ? [` By ${list.method}${list.wishes && `, ${list.wishes}`} · `,
      h("a", { href: inRun(at, address("recommendation", { conversation: conversations[at] })) }, `list #${conversations[at]}`)]
    : " This run has no such list.");
  return [
    h("h3", null, `For ${pair.user}: ${pair.domain}`), pair.lists.map(query),
    lists(pair.lists.map((list, at) => ({ title: LETTERS[at], list })).filter(({ list }) => list)),
    pair.voters.count > 0 && disclosure("The voters whose weight or kind differs", differences("voter", pair.voters)),
  ];
}

function listsCard(ask) {
  const [menu, chosen] = [h("div", { class: "panel replayed" }), h("div", { class: "panel" })];
  const draw = () => load(menu, made, "Pairing the lists…");
  function narrow(values) {
    remember({ skip: null, pair: null, ...values });
    draw();
  }
  async function made() {
    const { outcome, user, skip, pair } = here().params;
    const found = await ask("pairs", { outcome, user, skip }), total = found.counts[found.outcome];
    const outcomes = Object.entries(found.counts).filter(([name, n]) => n || name === found.outcome);
    if (!outcomes.some(([, n]) => n)) return empty(user ? `Nobody called “${user}” was given a list` : "Neither run has a list");
    const buttons = found.rows.map((row) => h("button", { onclick: () => pick(row.number, true) },
      `${row.user}: ${row.domain}`, h("small", null, [row.a && `#${row.a} in A`, row.b && `#${row.b} in B`].filter(Boolean).join(" · "))));
    function pick(number, clicked) {
      if (clicked) remember({ pair: number });
      buttons.forEach((button, at) => (button.ariaPressed = String(found.rows[at].number) === String(number)));
      load(chosen, async () => (number == null ? empty("No list is of this kind") : pairShown(await ask("pair", { number }))));
    }
    pick(pair ?? found.rows[0]?.number);
    const turn = (text, to) => to >= 0 && to < total && h("button", { class: "more", onclick: () => narrow({ skip: to }) }, text);
    return [
      tabs("Which lists", outcomes.map(([name, n]) => [name, `${number(n)} ${name}`]), found.outcome, (name) => narrow({ outcome: name })),
      h("div", { class: "paired" },
        h("div", { class: "pairs" }, turn("↑ Earlier", found.skip - found.page), buttons, turn("↓ Later", found.skip + found.page)), chosen),
      note("A user's first list in a sub-domain is set beside their first in the other run, and so on. The marks say what moved from A to B."),
    ];
  }
  draw();
  const search = h("input", {
    type: "search", value: here().params.user, placeholder: "Find a user", "aria-label": "User",
    onchange: () => narrow({ user: search.value.trim(), outcome: null }),
  });
  return card("Their lists", search, menu);
}

/** The totals so far. A period's count is reached at its end, so runs with periods of different lengths compare. */
function totals(points, width, { start, end }) {
  let total = 0;
  const periodEnd = (time) => Math.min((Math.floor((time - start) / width) + 1) * width, end - start);
  const rising = points.map(([, n, time]) => [Math.max(periodEnd(time), 0), (total += n)]);
  return [[0, 0], ...rising, [end - start, total]];
}

/** The lines of a script's panel by the time since the start, if that is what it draws. */
function linesOverTime({ bars, x, table }, run, { span: [start, end] }) {
  const isOfTheRun = x.kind === "times" && (x.zone ?? run.zone) === run.zone && x.values.every((time) => start <= time && time <= end);
  if (bars || !isOfTheRun) return null;
  return Object.fromEntries(table.map(([name, values]) =>
    [name, values.flatMap((value, at) => (value == null ? [] : [[x.values[at] - start, value]]))]));
}

/** The figures of both runs. Each has a `title`, what it draws of each run as `sides`, and `draw`. */
function figures(runs, overviews) {
  const length = Math.max(...runs.map(({ start, end }) => end - start));
  const distinct = (namesOf) => [...new Set(overviews.flatMap(namesOf))];
  const overTime = (title, sides, stepped) => ({ title, sides, draw: () => overlay(title, sides, length, stepped) });
  const keyOf = ({ title, x }) => JSON.stringify([title, x.kind]);

  const panels = distinct(({ charts }) => charts.map(keyOf)).flatMap((key) => {
    const [title] = JSON.parse(key), sides = overviews.map(({ charts }) => charts.find((one) => keyOf(one) === key));
    const lines = sides.map((side, at) => (side ? linesOverTime(side, runs[at], overviews[at]) : {}));
    if (lines.every(Boolean)) return overTime(title, lines);
    if (sides.every((side) => side?.table.length === 1)) return { title, sides, draw: () => overlaidPanel(sides) };
    // Here the colours already tell the columns apart, so each run gets a panel of its own.
    return sides.flatMap((side, at) => (side ? { title: `${LETTERS[at]}: ${title}`, sides, draw: () => scripted(side) } : []));
  });
  const series = distinct((one) => one.panels.map(({ title }) => title)).map((title) =>
    overTime(title, overviews.map((one, at) => {
      const lines = Object.entries(one.panels.find((panel) => panel.title === title)?.lines ?? {});
      return Object.fromEntries(lines.map(([name, points]) => [name, points.map(([, value, time]) => [time - runs[at].start, value])]));
    })));
  const activity = distinct((one) => Object.keys(one.activity).filter((lane) => one.activity[lane].length)).map((lane) =>
    overTime(`Running total: ${lane}`, overviews.map((one, at) => ({ [lane]: totals(one.activity[lane], one.width, runs[at]) })), true));
  return [...panels, ...series, ...activity];
}

/** What differs comes first. Where one line would hide the other, a tag says so. */
function tiles(runs, overviews) {
  const legend = runs.map((run, at) => `${LETTERS[at]} is ${run.file}${run.simulated ? ", with simulated data" : ""}.`).join(" ");
  const isSame = ({ sides: [a, b] }) => JSON.stringify(a) === JSON.stringify(b);
  return h("div", { class: "tiles" }, figures(runs, overviews).sort((a, b) => isSame(a) - isSame(b)).map((one) =>
    card([one.title, " ", isSame(one) && h("span", { class: "tag" }, "the same in both")], saveButton(`two runs ${one.title}`),
      one.draw(), h("p", { class: "caption", hidden: true }, legend))));
}

export async function show(page) {
  // No answer is kept, since `get` forgets its answers only for the news of one run.
  const ask = (name, values) => fresh(`two-runs/${name}`, values, page.signal);
  const runs = await ask("runs");
  let known = runs;
  page.look = async () => {
    const before = known;
    known = await ask("runs");
    const news = known.map((run, at) => newsOf(before[at], run));
    return news.includes("another run") ? "another run" : news.find(Boolean);
  };
  return h("div", { class: "stack two-runs" },
    h("h1", { class: "unseen" }, "Two runs"),
    h("div", { class: "halves" }, runs.map(about)),
    card("Where they part", null, compared(async () => parting(await ask("parting")), "Comparing the runs, message by message…")),
    listsCard(ask),
    compared(async () => tiles(runs, await ask("series")), "Reading the series…"));
}
