// With two runs open, the header switches between them. The first is served at /, the second at /b/.

import { address, fresh, here } from "./api.js";
import { fill, h } from "./dom.js";

export const LETTERS = ["A", "B"];
const present = location.pathname.startsWith("/b/") ? 1 : 0;

/** The address of a view in one of the runs. */
export const inRun = (at, view) => `${["/", "/b/"][at]}${view}`;

export const letter = (at) => h("span", { class: `letter run-${at}` }, LETTERS[at]);

function open(at) {
  const { view, params } = here();
  // A what-if names messages by their numbers, which in the other run are those of other messages.
  location.href = inRun(at, address(view, view === "what-if" ? {} : params));
}

const element = h("div", { id: "runs", class: "tabs", role: "group", "aria-label": "The run that is shown", hidden: true });

let offered;

/** Show the switch and the view of two runs, if the server has two. */
export async function offerRuns() {
  const names = await fresh("/api/two-runs/names");
  if (String(names) === offered) return;
  if (present >= names.length) return location.replace(inRun(0, address(here().view)));
  if (names.length > 1 && !location.hash && !present) location.replace(address("two-runs"));
  offered = String(names);
  element.hidden = document.querySelector("nav a[href='#/two-runs']").hidden = names.length < 2;
  fill(element, names.map((name, at) =>
    h("button", { "aria-pressed": String(at === present), title: name, "aria-label": `${LETTERS[at]}: ${name}`, onclick: () => at === present || open(at) }, letter(at), h("span", null, name))));
}

document.querySelector("#status").before(element);
