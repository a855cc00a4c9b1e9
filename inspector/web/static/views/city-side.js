// Beside the map: the chosen tourist or place with their conversations, or else whom one could choose.

import { address } from "../api.js";
import { card, fill, h, load, note } from "../dom.js";
import { count, cut, number, tick, when } from "../format.js";
import { troubles } from "./talk.js";

const MOST_PLACES = 5, MOST_HAPPENINGS = 6, LONGEST_NAME = 40;
const short = ({ name }) => cut(name, LONGEST_NAME);
const DOINGS = {
  arrive: () => "arrives",
  leave: () => "leaves",
  ask: ({ domain }) => `asks in ${domain}`,
  visit: ({ place, value }) => (value == null ? `visits ${short(place)}` : `gives ${short(place)} a\u00a0${number(value)}`),
};

/** A person or a place at the moment shown, in a line. */
export function describe(thing, { scene }) {
  if (thing.item != null) {
    if (thing.opens > scene.time) return `${thing.domain} · not in the record yet`;
    const facts = [`${thing.domain} ${thing.item}`, `${number(thing.crowd)} here in the last 3 hours`, `${count(thing.total, "visit")} so far`];
    return [...facts, ...(thing.position ? [] : ["no position"])].join(" · ");
  }
  if (!thing.here) return "Not present at this moment.";
  if (!thing.spot) return "Present, with no known position.";
  const where = thing.spot.item == null ? "Gave this position" : `Last at ${thing.spot.name}`;
  return `${where}, ${tick(thing.since)}.`;
}

/** The conversations up to a time, with buttons for the earlier and the later ones. */
function conversations(page, whose, until) {
  const element = h("div", { class: "panel" });
  const turn = (id, text, bound) => h("button", { id, class: "quiet", onclick: () => show(bound) }, text);
  const show = (bound) => load(element, async () => {
    const { rows, earlier } = await page.get("city-conversations", { ...whose, ...bound });
    const span = bound.until == null ? "" : ` up to ${when(bound.until)}`;
    return [
      note(rows.length ? `Conversations${span}, the latest first:` : `The log has no conversations${span}.`),
      h("div", { class: "rows" }, rows.map((row) =>
        h("a", { href: address("conversations", { id: row.conversation, user: whose.user }), class: row.outcome || null },
          h("span", { class: "topic" }, row.topic),
          h("small", null, `#${row.conversation} · ${tick(row.time)}`),
          troubles(row)))),
      h("div", { class: "controls" },
        earlier && turn("earlier", "Earlier", { before: rows.at(-1).conversation }),
        Object.keys(bound).length > 0 && turn("latest", "From the end of the run", {})),
    ];
  });
  show({ until });
  return element;
}

/** `choose` takes a person, a place or null. */
export function side(page, world, choose) {
  const element = h("div", { class: "chosen stack" });
  const link = (thing) => h("button", { class: "link", title: thing.name, onclick: () => choose(thing) }, short(thing));
  let shown, facts, listed;

  function offers() {
    const { scene } = world, places = scene.busiest(MOST_PLACES), latest = [];
    for (let at = scene.played - 1; at >= 0 && latest.length < MOST_HAPPENINGS; at--) {
      if (world.story.happenings[at].kind in DOINGS) latest.push(world.story.happenings[at]);
    }
    // The buttons stay as they are unless there is news, so that they keep the focus.
    const news = [scene.played, ...places.map((place) => `${place.number} ${place.crowd}`)].join();
    if (news === listed) return;
    listed = news;
    fill(element,
      card(scene.crowded.length ? "Largest crowds" : "Most visits so far", null,
        h("ol", { class: "busiest" }, places.map((place) => h("li", null, link(place), h("b", null, number(place.crowd || place.total))))),
        note(places.length ? "Click a place or a tourist, here or on the map, for their conversations." : "Nobody has been anywhere yet.")),
      latest.length > 0 && card("Just before", null,
        h("ol", { class: "doings" }, latest.map((one) =>
          h("li", null, h("time", null, tick(one.time)), h("span", null, link(one.person), ` ${DOINGS[one.kind](one)}`))))));
  }

  function update() {
    const { chosen, scene, story } = world, isNew = chosen !== shown;
    shown = chosen;
    if (isNew) listed = null;
    if (!chosen) return offers();
    if (isNew) {
      const whose = chosen.item == null ? { user: chosen.name } : { domain: chosen.domain, item: chosen.item };
      const close = h("button", { class: "quiet", "aria-label": "Close", title: "Close (Escape)", onclick: () => choose(null) }, "✕");
      facts = h("p", { class: "facts" });
      fill(element, card(chosen.name, close,
        facts, conversations(page, whose, scene.time)));
    }
    facts.textContent = story.covers(scene.time) ? describe(chosen, world) : "…";
  }
  return { element, update };
}
