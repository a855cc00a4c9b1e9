// A run as the map needs it: people, places, marks and happenings, read a window at a time.

import { fresh } from "../../api.js";
import { project, stance } from "./layout.js";

/** How many of some things, in order of time, lie at or before a time. */
export function upTo(things, time) {
  let low = 0, high = things.length;
  while (low < high) {
    const middle = (low + high) >> 1;
    if (things[middle].time <= time) low = middle + 1;
    else high = middle;
  }
  return low;
}

const decoded = ({ values, codes }, row) => values[codes[row]];

export class Story {
  people = new Map();
  places = [];
  /** For each sub-domain, its places by id. */
  domains = new Map();
  /** How many rows of the catalogue have been read. */
  catalogued = 0;
  marks = [];
  /** Each has a `kind`: arrive, named, move, leave, ask, visit or past. */
  happenings = [];
  /** The queries in which something went wrong. */
  troubles = [];
  /** How many people have joined or were imported. An anonymous visitor is not one of them. */
  known = 0;
  about = { events: 0, messages: 0 };
  #signal;
  #setBacks = [];
  #ahead = null;
  /** Where the run ended when it was last read whole. */
  #wasReadUntil = -Infinity;
  #read = { events: 0, messages: 0 };

  constructor(signal) {
    this.#signal = signal;
  }

  get start() {
    return Math.min(this.about.start, ...this.#setBacks.map((mark) => mark.time));
  }

  get end() {
    return this.about.end;
  }

  get isRead() {
    return this.#read.events >= this.about.events;
  }

  get troublesAreRead() {
    return this.#read.messages >= this.about.messages;
  }

  /** Whether everything up to a time has been read. */
  covers(time) {
    return this.isRead || time <= this.#wasReadUntil || this.happenings.at(-1)?.time > time;
  }

  coversTroubles(time) {
    return this.troublesAreRead || time <= this.#wasReadUntil;
  }

  /** Learn how far the run has come. False if it is no longer the record that was read so far. */
  async look() {
    const before = this.about;
    const about = await fresh("city", { after: before.events }, this.#signal);
    const setBacks = about.marks.filter((mark) => mark.kind === "set_clock");
    const rewritten = String(about.edition) !== String(before.edition) || about.events < before.events;
    if (before.edition && (rewritten || setBacks.length)) return false;
    if (before.edition && this.isRead && this.troublesAreRead) this.#wasReadUntil = before.end;
    this.about = about;
    this.catalogued += about.catalogue.length;
    this.#setBacks.push(...setBacks);
    for (const mark of about.marks) this.marks.push({ ...mark, time: this.#steady(mark.time, "event", mark.event) });
    for (const [event, time, domain, item, name, north, east] of about.catalogue) {
      const place = this.#place(domain, item);
      const position = north == null || east == null ? null : project(north, east);
      place.moved ||= Boolean(place.position && (place.position.x !== position?.x || place.position.y !== position?.y));
      place.opens = Math.min(place.opens, this.#steady(time, "event", event));
      place.name = name || `${domain} ${item}`;
      place.position = position;
    }
    return true;
  }

  /** Read the next window: of happenings while there are any, and then of troubles. */
  async readOn() {
    if (this.isRead) {
      const { rows, reached } = await fresh("city-troubles", { after: this.#read.messages, upto: this.about.messages }, this.#signal);
      this.#addTroubles(rows);
      this.#read.messages = reached;
      return;
    }
    const ask = (after) => fresh("city-window", { after, upto: this.about.events }, this.#signal);
    const asked = this.#ahead ?? ask(this.#read.events);
    this.#ahead = null;
    const window = await asked;
    if (window.reached < this.about.events) {
      this.#ahead = ask(window.reached); // the server works on it while the page takes in this one
      this.#ahead.catch(() => {}); // whoever waits for it hears of a failure
    }
    this.#addHappenings(window);
    this.#read.events = window.reached;
  }

  /** What happened while the clock was ahead is put at the time to which it was set back. */
  #steady(time, counter, number) {
    for (const mark of this.#setBacks) if (number <= mark[counter]) time = Math.min(time, mark.time);
    return time;
  }

  #person(name) {
    let person = this.people.get(name);
    if (!person) {
      person = {
        name, number: this.people.size, stance: stance(this.people.size), known: false, away: false,
        here: false, spot: null, from: null, since: 0, visit: null, streak: 0, hasty: false, left: 0, top: 0,
      };
      this.people.set(name, person);
    }
    return person;
  }

  #place(domain, item) {
    if (!this.domains.has(domain)) this.domains.set(domain, new Map());
    const places = this.domains.get(domain);
    let place = places.get(item);
    if (!place) {
      place = {
        domain, item, name: `${domain} ${item}`, number: this.places.length, position: null, moved: false, opens: Infinity, imported: 0,
        x: 0, y: 0, total: 0, crowd: 0, standing: 0,
      };
      places.set(item, place);
      this.places.push(place);
    }
    return place;
  }

  #addHappenings(window) {
    let event = 0, clock = 0;
    for (let row = 0; row < window.event.length; row++) {
      event += window.event[row];
      clock += window.time[row];
      const time = this.#steady(clock, "event", event), value = window.value[row];
      const user = decoded(window.user, row), domain = decoded(window.domain, row), item = decoded(window.item, row);
      const person = user == null ? null : this.#person(user);
      const place = item == null ? null : this.#place(domain, item);
      const kind = this.#meaning(decoded(window.kind, row), person);
      if (!kind) continue;
      if (place) place.opens = Math.min(place.opens, time);
      if (kind === "past") place.imported += value;
      const position = Array.isArray(value) ? project(...value) : null;
      this.happenings.push({ time, kind, person, domain, place, position, value: position ? null : value });
    }
  }

  /** What a recorded kind means, given who is there. Null if it changes nothing. */
  #meaning(kind, person) {
    if (kind === "query") return "ask";
    if (kind === "rate" || kind === "visit") return "visit";
    if (kind === "past") return kind;
    const { known, away } = person;
    person.known = true;
    if (!known) this.known++;
    if (kind === "named") return known ? null : kind; // an import brings back nobody who has left
    person.away = kind === "leave";
    if (kind === "leave") return away ? null : kind;
    return known && !away ? "move" : "arrive";
  }

  #addTroubles(rows) {
    // The troubles of one query may lie in two windows.
    const had = new Map(this.troubles.map((trouble) => [trouble.conversation, trouble]));
    for (const [conversation, seq, time, user, domain, answered] of rows) {
      had.set(conversation, { conversation, time: this.#steady(time, "after", seq), person: this.#person(user), domain, answered });
    }
    this.troubles = [...had.values()].sort((a, b) => a.time - b.time);
  }
}
