// Show the view that the address names, and follow a run that is still going.

import { address, forget, fresh, get, here } from "./api.js";
import { empty, fill, h, load } from "./dom.js";
import { count, useZone } from "./format.js";

const VIEWS = ["overview", "conversations", "recommendation", "trust", "what-if", "two-runs"];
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
  // A view sets `follow` if it can take in new messages without disturbing its reader.
  const own = (page = { params, signal, follow: null, get: (name, values) => get(name, values, signal) });
  await load(main, async () => {
    if (!VIEWS.includes(view)) return empty("There is no such view", "Choose one at the top.");
    const [module] = await Promise.all([import(`./views/${view}.js`), run ?? look()]);
    return module.show(Object.assign(own, { run, again: show }));
  });
}

async function look() {
  const before = run;
  run = await fresh("run");
  useZone(run.zone);
  const grown = before && ["messages", "events", "unfinished"].some((name) => before[name] !== run[name]);
  const words = [run.simulated, run.unfinished, run.messages].join();
  if (status.dataset.words !== words) {
    status.dataset.words = words;
    fill(status,
      run.unfinished && h("span", { class: "tag live" }, "Unfinished: following"),
      run.simulated && h("span", { class: "tag", id: "simulated" }, "Simulated data"),
      h("span", { class: "file" }, `${run.file} · ${count(run.messages, "message")}`));
  }
  return grown;
}

async function follow() {
  try {
    if (!document.hidden && (await look())) {
      forget();
      if (page.follow) await page.follow();
      else update.hidden = false;
    }
  } catch (error) {
    status.dataset.words = "";
    fill(status, h("span", { class: "tag bad", title: error.message }, "Out of touch with the run"));
  }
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
update.onclick = show;
addEventListener("hashchange", show);
paint();
show().then(() => setTimeout(follow, POLL_MS));
