// Be a tourist: the form becomes the debugger's `join`, `ask` and `rate`, at the end of the run.

import { remember } from "../api.js";
import { choice, field, fill, h, named, note } from "../dom.js";
import { pointer } from "../figures/pointer.js";
import { number } from "../format.js";
import { methodChoice } from "./changing.js";
import { damaged, form, isTourists, parsed } from "./fork.js";
import { rater } from "./rater.js";

/** The ratings come after the query, since the debugger puts each just before the conversation in hand. */
function changesOf({ user, domain, method, near, within_km, budget, ratings }, end) {
  const options = Object.fromEntries(Object.entries({ near, within_km, budget }).filter(([, value]) => value));
  return [
    { do: "join", step: end, user },
    { do: "ask", user, domain, method, options },
    ...ratings.map(({ domain, item, rating }) => ({ do: "rate", user, domain, item, rating })),
  ];
}

export async function touristForm({ page, fork, scene, onask }) {
  const end = isTourists(fork.changes) ? fork.changes[0].step : page.run.messages + 1;
  const step = fork.changes.length ? 0 : end;
  const choices = await fork.ask("choices", { step });
  if (!choices.domains.length) return note("This run has no places yet.");
  const [first] = choices.domains;
  const draft = { user: "tourist", in: first, domain: first, method: choices.method, ratings: [], ...parsed(page, "tourist", {}) };
  if (!Array.isArray(draft.ratings) || draft.ratings.includes(null)) throw damaged("tourist");
  const [rated, map] = [h("ul", { class: "chips", "aria-label": "Your ratings" }), h("div")];
  let drawnMap;

  function keep(values) {
    remember({ tourist: JSON.stringify(Object.assign(draft, values)) });
  }
  const text = (name, more) => h("input", {
    id: `tourist-${name}`, type: "text", value: draft[name], autocomplete: "off", ...more,
    oninput: (event) => keep({ [name]: event.target.value.trim() }),
  });
  const near = text("near", { placeholder: "Click the map", onchange: mark });
  const within = text("within_km", { inputmode: "decimal", placeholder: "Any", onchange: mark });

  function mark() {
    drawnMap?.mark(near.value.split(",").map(parseFloat), Number(within.value));
  }
  async function drawMap() {
    const { domain } = draft, { dots, more } = await fork.ask("dots", { step, domain });
    if (domain !== draft.domain) return;
    const pins = scene?.after?.domain === domain ? scene.positions ?? [] : [];
    drawnMap = dots.length ? pointer(dots, pins, (position) => {
      keep({ near: (near.value = position.map((degrees) => degrees.toFixed(4)).join(",")) });
      mark();
    }) : null;
    fill(map, drawnMap?.element ?? note(`The places in ${domain} have no positions, so there is no map.`),
      more && note(`The dots are the ${number(dots.length)} most rated places.`));
    near.parentElement.hidden = within.parentElement.hidden = !drawnMap && !near.value && !within.value;
    mark();
  }

  const isOf = (domain, place) => (one) => one.domain === domain && one.item === place.item;
  function rate(domain, place, rating) {
    const others = draft.ratings.filter((one) => !isOf(domain, place)(one));
    keep({ ratings: rating == null ? others : [...others, { domain, item: place.item, name: place.name, rating }] });
    drawRatings();
  }
  function drawRatings() {
    fill(rated, draft.ratings.map((one) => h("li", null, h("span", null, `${one.name || one.item}: `, h("b", null, one.rating)),
      h("button", { type: "button", class: "quiet", "aria-label": `Take back the rating of ${one.name || one.item}`, onclick: () => rate(one.domain, one, null) }, "✕"))));
    return places.draw();
  }
  const places = rater({
    choices, domain: draft.in, ondomain: (name) => keep({ in: name }), onrate: rate,
    find: (domain, text) => fork.ask("places", { step, domain, text }),
    own(domain, place) {
      const found = draft.ratings.find(isOf(domain, place));
      return found ? Number(found.rating) : null;
    },
  });
  const domain = choice("tourist-domain", named(choices.domains), draft.domain, (name) => {
    keep({ domain: name });
    drawMap().catch((error) => fill(map, note(error.message)));
  });
  async function ask(signal) {
    await fork.become(changesOf(draft, end), 0, signal);
    onask();
  }
  const element = form(page, "Be a tourist", ask,
    h("h3", null, "1. Rate a few places"), places.element, rated,
    h("h3", null, "2. Say where you are"), map,
    h("div", { class: "fields" }, field("Position", near), field("Within, km", within)),
    h("h3", null, "3. Ask"),
    h("div", { class: "fields four" },
      field("A list in", domain), field("Method", methodChoice("tourist-method", choices, draft.method, (method) => keep({ method }))),
      field("Your name", text("user", { required: true })), field("Budget", text("budget", { inputmode: "decimal", placeholder: "Any" }))),
    h("button", { id: "ask", class: "go" }, "Ask the agents"));
  await Promise.all([drawRatings(), drawMap()]);
  return element;
}
