// The city at one moment: who is where, how crowded the places are, and what is down.

import { upTo } from "./story.js";

/** How long a visit counts towards a crowd, as in the simulated city. */
export const LATELY = 3 * 3600 * 1000;
/** Nobody can be at so many places at once. */
export const HASTY_PLACES = 3;

const lately = (things, time) => things.slice(upTo(things, time - LATELY), upTo(things, time));

/** It keeps its state on the story's people and places. A person's `spot` is a place or a position. */
export class Scene {
  time = 0;
  /** The happenings and the troubles of the last three hours. */
  recent = [];
  troubles = [];
  crowded = [];
  /** Those whom the record puts somewhere. */
  placed = new Set();
  #story;
  #present = 0;
  #geographic = true;

  constructor(story) {
    this.#story = story;
    this.rewind(true);
  }

  /** Start again. Unless the map is `geographic`, it has no room for the positions that people give. */
  rewind(geographic = this.#geographic) {
    this.#geographic = geographic;
    this.played = this.#present = 0;
    this.placed.clear();
    for (const person of this.#story.people.values()) {
      person.here = person.hasty = false;
      person.spot = person.from = person.visit = null;
    }
    for (const place of this.#story.places) place.total = place.standing = 0;
  }

  get present() {
    const { about, known, isRead } = this.#story;
    // Someone whom only an erased user had named is still a user, though no row tells of them.
    return this.#present + (about.erased && isRead ? about.users - known : 0);
  }

  seek(time) {
    const { happenings, troubles, marks } = this.#story;
    const due = upTo(happenings, time);
    if (due < this.played) this.rewind();
    while (this.played < due) this.#play(happenings[this.played++]);
    this.time = time;
    this.recent = lately(happenings, time);
    this.troubles = lately(troubles, time);
    this.#count();
    this.#readMarks(marks.slice(0, upTo(marks, time)));
  }

  #play(happening) {
    const { kind, person, place, position, time } = happening;
    if (kind === "past") {
      place.total += happening.value;
    } else if (kind === "leave") {
      if (person.here) this.#present--;
      person.here = false;
      this.#put(person, null, time);
    } else if (kind === "visit") {
      place.total++;
      if (person.visit?.time !== time) person.streak = 1;
      else if (person.visit.place !== place) person.streak++;
      person.hasty ||= person.streak >= HASTY_PLACES;
      person.visit = happening;
      if (person.here) this.#put(person, place, time);
    } else {
      if (kind === "arrive" || kind === "named") {
        this.#present++;
        person.here = true;
      }
      const stays = position && position.x === person.spot?.x && position.y === person.spot?.y;
      if (position && this.#geographic && person.here && !stays) this.#put(person, position, time);
    }
  }

  #put(person, spot, time) {
    if (person.spot?.item != null) person.spot.standing--;
    if (spot?.item != null) spot.standing++;
    if (!spot) this.placed.delete(person);
    else if (!person.spot) this.placed.add(person);
    person.from = person.spot;
    person.spot = spot;
    person.since = time;
  }

  /** A crowd counts each person once. */
  #count() {
    for (const place of this.crowded) place.crowd = 0;
    const counts = { arrive: 0, named: 0, move: 0, leave: 0, ask: 0, visit: 0, past: 0 };
    const pairs = new Set(), places = this.#story.places.length;
    this.crowded = [];
    for (const { kind, person, place } of this.recent) {
      counts[kind]++;
      if (kind !== "visit") continue;
      const before = pairs.size;
      if (pairs.add(person.number * places + place.number).size === before) continue;
      if (!place.crowd++) this.crowded.push(place);
    }
    this.counts = counts;
  }

  #readMarks(marks) {
    /** The suspensions and the rules against messages that are in force. */
    this.outages = [];
    this.note = null;
    for (const mark of marks) {
      if (mark.kind === "note") this.note = mark;
      else if (mark.kind === "mend") this.outages = this.outages.filter(({ kind }) => kind !== "fault");
      else if (mark.name != null) this.outages = this.outages.filter(({ name }) => name !== mark.name);
      if (mark.lasts) this.outages.push(mark);
    }
  }

  isDown(domain) {
    return this.outages.some(({ name }) => name === domain);
  }

  /** The most crowded places or, with no crowds, those with most ratings and visits. */
  busiest(most, favour = () => 1) {
    const size = (place) => (this.crowded.length ? place.crowd : place.total) * favour(place);
    const best = [];
    for (const place of this.crowded.length ? this.crowded : this.#story.places) {
      if (size(place) <= (best.length < most ? 0 : size(best.at(-1)))) continue;
      best.push(place);
      best.sort((a, b) => size(b) - size(a)).splice(most);
    }
    return best;
  }
}
