// What the page says of the map, both on the screen and on a saved picture.

import { count, cut, duration, number } from "../../format.js";

const MOST_ALERTS = 3;

/** Triples of an id, a number and its noun. All but the first cover the last three hours. */
export function figures({ scene, story }) {
  const unanswered = scene.troubles.filter((trouble) => !trouble.answered).length;
  const all = [
    ["present", scene.present, "present"], ["arrived", scene.counts.arrive, "arrived"], ["left", scene.counts.leave, "left"],
    ["visits", scene.counts.visit, scene.counts.visit === 1 ? "visit" : "visits"], ["asked", scene.counts.ask, "asked"],
    ["unanswered", story.coversTroubles(scene.time) && story.about.logged ? unanswered : null, "unanswered"],
  ];
  const known = story.covers(scene.time);
  return all.map(([id, value, noun]) => [id, known && value != null ? number(value) : "…", noun]);
}

/** What is down. */
export function alerts({ scene }) {
  const texts = scene.outages.slice(0, MOST_ALERTS).map(({ text }) => cut(text, 80));
  const more = scene.outages.length - texts.length;
  return more ? [...texts, `and ${number(more)} more`] : texts;
}

/** The scenario's latest mark, and how long ago it was. */
export function latestMark({ scene: { note, time } }) {
  if (!note) return null;
  return `${cut(note.text, 80)} · ${time - note.time < 1000 ? "now" : `${duration(time - note.time)} ago`}`;
}

/** What a reader has to know so as not to be misled by this run's picture. */
export function caveats({ story, layout }) {
  const { about, places, marks, start, end } = story, moved = places.filter((place) => place.moved).length;
  return [
    !layout.geographic && layout.unplaced > 0 &&
      "This is not geography: no place has a position. Each sub-domain is a disc, with the places that have most imported ratings and visits in its middle.",
    layout.geographic && layout.unplaced > 0 &&
      `${count(layout.unplaced, "place")} with no position: see the dashed frame, which is not geography.`,
    layout.towns > 1 && `The places lie in ${layout.towns} towns, far apart.`,
    moved > 0 && `${count(moved, "place")} moved during the run. The map has the latest positions throughout.`,
    places.length > 0 && "Tourists stand beside the last place that they rated or visited" +
      `${layout.geographic ? ", or at the last position that they gave" : ""}. Their ways are not recorded.`,
    places.length > 0 && "A rating counts as a visit. A place grows with its visits so far.",
    places.some((place) => place.imported) && "Imported ratings and visits only add to that size. Imported users count as present.",
    start === end && places.length > 0 && "The clock never moved in this run, so all of it is one moment.",
    marks.some(({ kind }) => kind === "set_clock") && "The clock was set back. What happened while it was ahead is shown at that moment.",
    about.pruned && "This run was pruned. The map starts with the part that was kept.",
    about.erased && "Someone's data was erased. They are missing from every moment, and from its counts.",
    !about.logged && "This run keeps no messages, so it has no conversations, and failures do not show.",
  ].filter(Boolean);
}
