import { address, go } from "../api.js";
import { card, empty, h, note, panel } from "../dom.js";
import { scripted } from "../figures/scripted.js";
import { activity, series } from "../figures/time.js";
import { count, duration, exactly, number, tick, zone } from "../format.js";
import { saveButton } from "../save.js";

const KINDS = { joins: "Register", ratings: "Rated", queries: "Recommend", refreshes: "Tick", failures: "failures" };

const at = (since, lane) => address("conversations", { since, kind: KINDS[lane] });
const open = (since, lane) => go(at(since, lane));

function marks(data) {
  const failure = data.activity.failures[0];
  const moments = data.marks.map((mark) => [mark.at[2], mark.at[1]]);
  if (failure) moments.push([failure[2], "The first failure", "failures"]);
  return card("Marks", null,
    h("ol", { class: "marks" }, moments.sort((a, b) => a[0] - b[0]).map(([time, text, lane]) =>
      h("li", null, h("time", null, tick(time)), h("a", { href: at(time, lane) }, text)))),
    moments.length > 0 && note(`Times in ${zone()}.`),
    !moments.length && note("No imports, faults or marks."),
    data.more_marks > 0 && note(`And ${number(data.more_marks)} more, which tourtrust log shows.`));
}

const body = (data) => [
  card("What happened when", saveButton("activity"),
    activity(data, open),
    note(`Each symbol counts ${duration(data.width)}. Click one, or a time series, for the conversations from then on.`)),
  h("div", { class: "tiles" },
    marks(data),
    data.charts.map((one) => card(one.title, saveButton("chart"), scripted(one))),
    data.panels.map((one) => card(one.title, saveButton("series"), series(data, one, open))),
    !data.panels.length && !data.charts.length && card("Time series", null,
      empty("This run has none", "Scenarios take samples as their clock moves on. Try: tourtrust run growing-city"))),
];

export async function show(page) {
  const { run } = page;
  const figures = [
    [number(run.users), "users"], [number(run.conversations), "conversations"],
    [number(run.messages), "messages"], [duration(run.end - run.start), "on the clock"],
  ];
  const pruned = run.pruned ? `. The first ${count(run.pruned, "message")} were pruned.` : "";
  const charts = async () => body(await page.get("overview"));
  page.follow = page.again;
  return h("div", { class: "stack" },
    h("div", { class: "heading" },
      h("div", null,
        h("h1", null, run.question || run.name || run.file),
        note(`${run.name ? `Scenario ${run.name}, from` : "From"} ${exactly(run.start)}${pruned}`)),
      h("dl", { class: "figures" }, figures.map(([value, name]) => h("div", null, h("dt", null, name), h("dd", null, value))))),
    // While following, the old charts stay until the new ones are ready.
    document.querySelector(".tiles") ? await charts() : panel(charts));
}
