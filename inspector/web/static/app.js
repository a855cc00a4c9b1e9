// Show the view that the address names, and follow a run that is still going.

import { address, changed, forget, fresh, get, here, newsOf } from "./api.js";
import { empty, fill, h, load } from "./dom.js";
import { count, useZone } from "./format.js";
import { offerRuns } from "./runs.js";

const VIEWS = ["overview", "city", "conversations", "recommendation", "trust", "what-if", "two-runs"];
const POLL_MS = 2000;
const [main, status, update, theme] = ["main", "#status", "#update", "#theme"].map((name) =>
  document.querySelector(name));

let run, page, leaving, shown;

async function show() {
  const { view, params } = here();
  leaving?.abort();
  leaving = new AbortController();
  const { signal } = leaving;
  if (view !== shown) fill(main);
  shown = view;
  update.hidden = true;
  for (const link of document.querySelectorAll("nav a")) {
    link.ariaCurrent = link.hash === address(view) ? "page" : null;
    if (link.ariaCurrent) document.title = `${link.textContent} · tourtrust`;
  }
  // A view sets `follow` if it can take in new messages without disturbing its reader. That returns
  // false when it no longer can. `latest` has the changes of address that lead to the run's end.
  // A view that shows more than this run sets `look`, which tells of the rest as `look` below does.
  const own = (page = { params, signal, follow: null, latest: {}, get: (name, values) => get(name, values, signal) });
  await load(main, async () => {
    if (!VIEWS.includes(view)) return empty("There is no such view", "Choose one at the top.");
    const [module, news] = await Promise.all([import(`./views/${view}.js`), look()]);
    if (news === "another run") startAfresh();
    signal.throwIfAborted();
    return module.show(Object.assign(own, { run, again: show }));
  });
}

/** The numbers and names in the address were those of the run before. */
function startAfresh() {
  history.replaceState(null, "", address(here().view));
  shown = null;
  show();
}

function showStatus() {
  const words = [run.identity, run.simulated, run.unfinished, run.live, run.messages].join();
  if (status.dataset.words === words) return;
  Object.assign(status.dataset, { words, file: run.file });
  fill(status,
    run.live && h("span", { class: "tag live" }, "Live: following"),
    run.unfinished && !run.live &&
      h("span", { class: "tag bad", title: "tourtrust run --resume can finish it" }, "Stopped before its end"),
    run.simulated && h("span", { class: "tag", id: "simulated" }, "Simulated data"),
    h("span", { class: "file", title: run.file }, `${run.file} · ${count(run.messages, "message")}`));
}

/** Ask how the run stands. Returns "another run", "more" or nothing. */
async function look() {
  const now = await fresh("run"), before = run;
  run = now;
  useZone(run.zone);
  showStatus();
  const news = newsOf(before, run);
  if (news) forget();
  return news;
}

async function catchUp() {
  try {
    await offerRuns(); // the server may have been started again, on other files
    const news = (await look()) ?? (await page.look?.()), followed = page;
    if (news === "another run") startAfresh();
    else if (news && (!page.follow || (await page.follow()) === false) && page === followed) update.hidden = false;
  } catch (error) {
    if (error.name === "AbortError") return; // the reader has moved on
    status.dataset.words = "";
    fill(status, h("span", { class: "tag bad", title: error.message }, "Out of touch with the run"));
  }
}

async function follow() {
  if (!document.hidden) await catchUp();
  setTimeout(follow, POLL_MS);
}

const dark = matchMedia("(prefers-color-scheme: dark)");

function paint() {
  document.documentElement.dataset.theme = localStorage.theme ?? (dark.matches ? "dark" : "light");
  dispatchEvent(new Event("theme"));
}

theme.onclick = () => {
  localStorage.theme = document.documentElement.dataset.theme === "dark" ? "light" : "dark";
  paint();
};
dark.onchange = paint;
update.onclick = () => {
  history.pushState(null, "", changed(page.latest));
  show();
};
// The header wraps in a narrow window, and a view may fill the height that it leaves.
new ResizeObserver(([{ target }]) => main.style.setProperty("--header", `${target.offsetHeight}px`))
  .observe(document.querySelector("header"));
addEventListener("hashchange", show);
paint();
offerRuns().catch(() => {}); // the view says why
show().then(() => setTimeout(follow, POLL_MS));
