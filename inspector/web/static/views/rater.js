// Places to rate: a search, and a row of ratings for each place.

import { choice, field, h, load, named, note } from "../dom.js";
import { count, number } from "../format.js";

const MOST_BUTTONS = 10;
const TYPING_MS = 250;
let text = ""; // outlasts the view, which each change draws again

/** Pressing the present rating again takes it back. Ratings go out as text, and null is none. */
function ratings([lo, hi], name, own, onrate) {
  if (!Number.isInteger(lo) || !Number.isInteger(hi) || hi - lo >= MOST_BUTTONS) {
    return h("input", {
      type: "number", min: lo, max: hi, step: "any", value: own, placeholder: `${lo} to ${hi}`,
      "aria-label": `Rating of ${name}`, onchange: (event) => onrate(event.target.value || null),
    });
  }
  const all = Array.from({ length: hi - lo + 1 }, (_, at) => lo + at);
  return h("span", { class: "stars", role: "group", "aria-label": `Rating of ${name}` }, all.map((rating) =>
    h("button", {
      type: "button", "aria-pressed": String(rating === own), title: rating === own ? "Take it back" : `Give ${name} a ${rating}`,
      onclick: () => onrate(rating === own ? null : String(rating)),
    }, rating)));
}

/**
 * `find(domain, text)` resolves to the server's places, `own(domain, place)` is the rating to show,
 * and `onrate(domain, place, rating)` takes a new one. The result's `draw` shows them afresh.
 */
export function rater({ choices, domain, find, own, onrate, ondomain }) {
  const rows = h("div", { class: "panel replayed to-rate" });
  let typing;

  async function made() {
    const found = await find(domain, text);
    if (!found.places.length) return note(text ? `No place in ${domain} is called “${text}”.` : "There are no places here.");
    return [
      found.places.map((place) => {
        const name = place.name || place.item, rating = own(domain, place);
        const between = rating != null && !Number.isInteger(rating) && ` · rated ${number(rating)}`;
        return h("div", { class: "place" },
          h("span", { title: place.item }, name, h("small", null, count(place.ratings, "rating"), between)),
          ratings(choices.scale, name, rating, (given) => onrate(domain, place, given)));
      }),
      found.more && note("Search to find others."),
    ];
  }
  const draw = () => load(rows, made);
  const search = h("input", {
    id: "place", type: "search", value: text, placeholder: "Name or id", autocomplete: "off",
    onkeydown: (event) => event.key === "Enter" && event.preventDefault(),
    oninput() {
      text = search.value.trim();
      clearTimeout(typing);
      typing = setTimeout(draw, TYPING_MS);
    },
  });
  const domains = choice("rated-domain", named(choices.domains), domain, (name) => {
    domain = name;
    search.value = text = "";
    ondomain(name);
    draw();
  });
  return { element: [h("div", { class: "fields" }, field("Places in", domains), field("Search", search)), rows], draw };
}
