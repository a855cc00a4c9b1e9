import { address, go } from "../api.js";
import { caption, card, empty, h, note, panel } from "../dom.js";
import { isOnTheClock, scripted } from "../figures/scripted.js";
import { activity, drawnMarks, series } from "../figures/time.js";
import { count, duration, exactly, number, tick, zone } from "../format.js";
import { saveButton } from "../save.js";

const KINDS = {
  joins: "Register", departures: "Deregister", ratings: "Rated", visits: "Visited", queries: "Recommend",
  periodic: "Tick", degraded: "degraded", failed: "failed",
};
const MOST_IN_A_CAPTION = 12;

const at = (since, lane) => address("conversations", { since, kind: KINDS[lane] });
const open = (since, lane) => go(at(since, lane));

function marks(data) {
  const moments = data.marks.map((mark) => [mark.at[2], mark.at[1]]);
  for (const lane of ["degraded", "failed"]) {
    const [first] = data.activity[lane];
    if (first) moments.push([first[2], `The first ${lane} conversation`, lane]);
  }
  return card("Marks", null,
    h("ol", { class: "marks", "data-scroll": "marks" }, moments.sort((a, b) => a[0] - b[0]).map(([time, text, lane]) =>
      h("li", null, h("time", null, tick(time)), h("a", { href: at(time, lane) }, text)))),
    moments.length > 0 && note(`Times in ${zone()}.`),
    !moments.length && note("No imports, faults or marks."),
    data.more_marks > 0 && note(`And ${number(data.more_marks)} more, which tourtrust log shows.`));
}

/** The page has its list of marks, but a saved figure has to name them itself. */
function marksCaption(drawn) {
  const told = drawn.slice(0, MOST_IN_A_CAPTION).map(([, text, time]) => `${text} (${tick(time)})`);
  if (drawn.length > told.length) told.push(`and ${number(drawn.length - told.length)} more`);
  return told.length > 0 && h("p", { class: "caption", hidden: true }, `Upright dashed lines: ${told.join("; ")}.`);
}

function body(data) {
  const drawn = drawnMarks(data), titles = [];
  function tile(title, ...figure) {
    const before = titles.filter((other) => other === title).length;
    titles.push(title);
    return card(title, saveButton(before ? `${title} ${before + 1}` : title), figure);
  }
  return [
    tile("What happened when", activity(data, open), marksCaption(drawn),
      caption(`A symbol's size shows how many there were in ${duration(data.width)}, imports aside.`),
      note("Click a symbol, or a time series, for the conversations from then on.")),
    h("div", { class: "tiles" },
      marks(data),
      data.charts.map((one) => (isOnTheClock(one) ? tile(one.title, scripted(one, drawn), marksCaption(drawn)) : tile(one.title, scripted(one)))),
      data.panels.map((one) => tile(one.title, series(data, one, open), marksCaption(drawn),
        one.averaged && caption(`A point is the mean of the samples in ${duration(data.width)}.`))),
      !data.panels.length && !data.charts.length && card("Time series", null,
        empty("This run has none", "Scenarios take samples as their clock moves on. Try: tourtrust run growing-city"))),
  ];
}

export async function show(page) {
  const { run } = page, left = run.users_ever - run.users;
  const figures = [
    [number(run.users), left ? "users present" : "users"], ...(left ? [[number(left), "have left"]] : []),
    [number(run.conversations), "conversations"], [number(run.messages), "messages"],
    [duration(run.end - run.start), "on the clock"],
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
