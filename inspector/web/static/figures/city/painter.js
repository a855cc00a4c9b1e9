// Draw one frame of the city on a canvas, and find what lies under a pixel.

import { number } from "../../format.js";
import { Glow } from "./glow.js";
import { Ground, hazeScale, magnification, roundDistance } from "./ground.js";
import { Labels } from "./labels.js";
import { LATELY } from "./scene.js";
import { upTo } from "./story.js";
import { SIGNS, disc, drawSign, palette, signOf, triangle } from "./symbols.js";

/** How long a move and a sign take on the screen, whatever the speed. */
const MOVE_SECONDS = 0.7, SIGN_SECONDS = 1.2;
/** While playing, the places' sizes are brought up to date so often. */
const GROUND_SECONDS = 2;
/** Beyond so many people, each is a plain speck, which is far quicker to draw. */
const MANY = 1200;
/** Of each of these, only so many are drawn. More would hide the map, and the counts have them all. */
const MOST_SIGNS = 80, MOST_TRAILS = 200, MOST_THREADS = 400, MOST_IN_TRAY = 8, MOST_STOPS = 30;
const REACH_PIXELS = 12, TRAY_STEP = 22;

const eased = (share) => 1 - (1 - share) ** 3;

export class Painter {
  #pen;
  #world;
  #colours;
  #ground;
  #glow;
  #larger = 1;
  #tray = new Map();
  #labels = new Labels();

  /** `world` has the `camera`, `story`, `scene` and `layout`, what is `chosen`, and whether it is `simulated`. */
  constructor(canvas, world) {
    this.#pen = canvas.getContext("2d", { alpha: false });
    this.#world = world;
    this.takeColours();
  }

  takeColours() {
    this.#colours = palette();
    this.#ground = new Ground(this.#colours);
    this.#glow = new Glow(this.#colours.glow);
  }

  /** `speed` is the run's milliseconds to a second. A still frame shows nobody on their way. */
  paint(speed, moving) {
    const pen = this.#pen, { camera, scene } = this.#world, ratio = pen.canvas.width / camera.width;
    pen.setTransform(ratio, 0, 0, ratio, 0, 0);
    pen.lineCap = pen.lineJoin = "round";
    this.#ground.draw(pen, this.#world, moving ? Math.floor(scene.time / (speed * GROUND_SECONDS)) : `${scene.time} ${scene.played}`);
    this.#larger = magnification(this.#ground.inView);
    this.#glow.draw(pen, camera, scene.crowded, (place) => place.crowd, 7 * this.#larger ** 0.7 * hazeScale(camera));
    this.#move(speed * MOVE_SECONDS, moving);
    this.#threads();
    this.#people();
    this.#drawTray();
    this.#signs(speed * SIGN_SECONDS);
    this.#drawChosen();
    this.#labels.draw(pen, this.#colours, this.#world, this.#larger, moving);
    this.#margins();
  }

  /** The person or place nearest to a pixel, if one is within reach. */
  at([left, top]) {
    const { camera, scene, story } = this.#world;
    const labelled = this.#labels.at([left, top]);
    if (labelled) return labelled;
    let found = null, least = REACH_PIXELS;
    function consider(thing, across, down, radius = 0) {
      const distance = Math.hypot(across - left, down - top) - radius;
      if (distance < least) [found, least] = [thing, distance];
    }
    for (const person of [...this.#tray.keys(), ...scene.placed]) consider(person, person.left, person.top, 2);
    for (const place of story.places) if (place.opens <= scene.time) consider(place, camera.left(place.x), camera.top(place.y));
    return found;
  }

  /** The pixel of a person at a spot. Those at a place stand around it, each in their own direction. */
  #pixel(person, spot) {
    const { camera } = this.#world, { right, down, radius } = person.stance;
    const away = spot.item == null ? 0 : (3 + 1.5 * radius * Math.sqrt(spot.standing)) * this.#larger;
    return [camera.left(spot.x) + away * right, camera.top(spot.y) + away * down];
  }

  /** Give everyone their pixel, and draw a trail behind those who have just moved. */
  #move(lasts, moving) {
    const pen = this.#pen, { scene, camera } = this.#world, trails = [];
    for (const person of scene.placed) {
      const end = this.#pixel(person, person.spot), share = (scene.time - person.since) / lasts;
      person.left = end[0];
      person.top = end[1];
      if (share >= 1 || !person.from || person.hasty) continue;
      const start = this.#pixel(person, person.from), right = end[0] - start[0], down = end[1] - start[1];
      // A bowed line, which nobody takes for a route.
      const along = (part) => [start[0] + part * right + part * (1 - part) * down * 0.5, start[1] + part * down - part * (1 - part) * right * 0.5];
      const head = moving ? eased(share) : 1;
      [person.left, person.top] = along(head);
      if (camera.sees(person.left, person.top)) trails.push({ along, head, tail: share ** 1.5, number: person.number });
    }
    const every = 2 ** Math.ceil(Math.log2(Math.max(1, trails.length / MOST_TRAILS)));
    pen.strokeStyle = this.#colours.ink;
    pen.lineWidth = 1;
    for (const { along, head, tail, number } of trails) {
      if (number % every) continue;
      pen.globalAlpha = (scene.placed.size > MANY ? 0.25 : 0.45) * (1 - tail);
      pen.beginPath();
      for (let part = 0; part <= 8; part++) pen.lineTo(...along(tail + ((head - tail) * part) / 8));
      pen.stroke();
    }
    pen.globalAlpha = 1;
  }

  /** From the hasty to the places that they rated. Those of an attack meet at its target. */
  #threads() {
    const pen = this.#pen, { scene, camera } = this.#world;
    const visits = scene.recent.filter(({ kind, person }) => kind === "visit" && person.hasty && person.spot);
    pen.strokeStyle = this.#colours.red;
    pen.lineWidth = 1;
    for (const { person, place, time } of visits.slice(-MOST_THREADS)) {
      pen.globalAlpha = 0.6 - (0.55 * (scene.time - time)) / LATELY;
      pen.beginPath();
      pen.moveTo(person.left, person.top);
      pen.lineTo(camera.left(place.x), camera.top(place.y));
      pen.stroke();
    }
    pen.globalAlpha = 1;
  }

  #people() {
    const pen = this.#pen, { scene, camera } = this.#world;
    const seen = [...scene.placed].filter((person) => camera.sees(person.left, person.top, 4));
    const radius = Math.max(1.5, Math.min(3.6, 6.5 / seen.length ** 0.2));
    const [hasty, others] = [true, false].map((wanted) => seen.filter((person) => person.hasty === wanted));
    if (others.length > MANY) this.#specks(others, this.#colours.ink);
    else for (const person of others) this.#person(person, radius);
    if (hasty.length > MANY) this.#specks(hasty, this.#colours.red);
    else for (const person of hasty) this.#person(person, Math.max(radius, 2.6));
  }

  /** They are faint, so that the glow shows through a throng. */
  #specks(people, colour) {
    const pen = this.#pen;
    Object.assign(pen, { fillStyle: colour, globalAlpha: 0.6 });
    for (const { left, top } of people) pen.fillRect(Math.floor(left), Math.floor(top), 1, 1);
    pen.globalAlpha = 1;
  }

  #person({ hasty, left, top }, radius) {
    const pen = this.#pen, { red, ink, ground } = this.#colours;
    pen.beginPath();
    (hasty ? triangle : disc)(pen, left, top, radius);
    pen.strokeStyle = ground;
    pen.lineWidth = radius / 2;
    pen.stroke();
    pen.fillStyle = hasty ? red : ink;
    pen.fill();
  }

  /** Those who have lately done something, but whom the record puts nowhere, stand beside the map. */
  #drawTray() {
    const pen = this.#pen, { scene, camera } = this.#world, { card, line, muted, font } = this.#colours;
    const active = new Set();
    for (let at = scene.recent.length - 1; at >= 0 && active.size < MOST_IN_TRAY; at--) {
      const { kind, person } = scene.recent[at];
      if (person?.here && !person.spot && kind !== "named") active.add(person);
    }
    // Each keeps their seat for as long as they are in the tray.
    this.#tray = new Map([...this.#tray].filter(([person]) => active.has(person)));
    for (const person of active) {
      const taken = new Set(this.#tray.values());
      if (!this.#tray.has(person)) this.#tray.set(person, [...Array(MOST_IN_TRAY).keys()].find((seat) => !taken.has(seat)));
    }
    const unplaced = scene.present - scene.placed.size;
    if (!unplaced) return;
    const words = `${number(unplaced)} with no known position`;
    Object.assign(pen, { font: `11px ${font}`, textAlign: "left", fillStyle: card, strokeStyle: line, lineWidth: 1 });
    const width = Math.max(pen.measureText(words).width, active.size && MOST_IN_TRAY * TRAY_STEP) + 16, height = active.size ? 52 : 24;
    const left = camera.width - width - 10, top = camera.height - height - 10;
    pen.beginPath();
    pen.roundRect(left, top, width, height, 6);
    pen.fill();
    pen.stroke();
    pen.fillStyle = muted;
    pen.fillText(words, left + 8, top + height - 8);
    for (const [person, seat] of this.#tray) {
      Object.assign(person, { left: left + 8 + (seat + 0.5) * TRAY_STEP, top: top + 17 });
      this.#person(person, 3);
    }
  }

  #signs(lasts) {
    const pen = this.#pen, { scene, story, camera, layout } = this.#world;
    const latest = (things) => {
      const end = upTo(things, scene.time);
      return things.slice(Math.max(upTo(things, scene.time - lasts), end - 10 * MOST_SIGNS), end);
    };
    const happened = latest(story.happenings).filter(({ kind, person }) => kind in SIGNS && !(person.hasty && kind === "arrive")).slice(-MOST_SIGNS);
    const troubles = latest(story.troubles).slice(-MOST_SIGNS).map((trouble) => ({ ...trouble, kind: signOf(trouble) }));
    // A person has one sign: the latest, unless something went wrong, and then the worst.
    troubles.sort((a, b) => b.answered - a.answered);
    const signs = new Map([...happened, ...troubles].map((one) => [one.person, one]));
    const smaller = scene.placed.size > MANY ? 0.6 : 1;
    for (const { kind, person, position, time } of signs.values()) {
      let pixel = null;
      if (position && layout.geographic) pixel = [camera.left(position.x), camera.top(position.y)];
      else if (person.spot || this.#tray.has(person)) pixel = [person.left, person.top];
      else if (kind === "leave" && person.from) pixel = this.#pixel(person, person.from);
      if (!pixel) continue;
      const share = (scene.time - time) / lasts, sign = SIGNS[kind];
      pen.globalAlpha = 1 - share ** 2;
      drawSign(pen, this.#colours, sign, ...pixel, smaller * sign.size * (0.6 + 0.5 * eased(share)), 1.8 * smaller);
    }
    pen.globalAlpha = 1;
  }

  /** A ring around the chosen person or place, and a line through a person's latest stops. */
  #drawChosen() {
    const pen = this.#pen, { chosen, scene, story, camera } = this.#world;
    if (!chosen) return;
    const isPlace = chosen.item != null, stops = [];
    for (let at = scene.played - 1; !isPlace && at >= 0 && stops.length < MOST_STOPS; at--) {
      const { kind, person, place } = story.happenings[at];
      if (person === chosen && kind === "visit") stops.push([camera.left(place.x), camera.top(place.y)]);
    }
    Object.assign(pen, { strokeStyle: this.#colours.ink, lineWidth: 1.2 });
    pen.beginPath();
    for (const stop of stops) pen.lineTo(...stop);
    pen.setLineDash([2, 4]);
    pen.stroke();
    pen.setLineDash([]);
    pen.beginPath();
    for (const stop of stops) disc(pen, ...stop, 4);
    pen.stroke();
    const ring = { shape: disc, colour: "ink" };
    if (isPlace) drawSign(pen, this.#colours, ring, camera.left(chosen.x), camera.top(chosen.y), 12, 2);
    else if (chosen.spot || this.#tray.has(chosen)) drawSign(pen, this.#colours, ring, chosen.left, chosen.top, 9, 2);
  }

  /** The scale bar, and what no copy of the picture may lack. */
  #margins() {
    const pen = this.#pen, { camera, layout, scene, simulated } = this.#world, { ink, ground, red, font } = this.#colours;
    const write = (words, top) => {
      Object.assign(pen, { font: `600 11px ${font}`, textAlign: "left", fillStyle: ink, strokeStyle: ground, lineWidth: 3 });
      pen.strokeText(words, 12, top);
      pen.fillText(words, 12, top);
    };
    if (simulated) write("Simulated data", camera.height - 38);
    const { inset } = layout;
    const amidInset = inset && Math.abs(camera.x - inset.x) < inset.width / 2 && Math.abs(camera.y - inset.y) < inset.height / 2;
    if (layout.geographic && !amidInset) {
      const { km, pixels } = roundDistance(camera), bottom = camera.height - 12;
      write(`${km < 1 ? `${number(km * 1000)} m` : `${number(km)} km`} · N ↑`, bottom - 8);
      pen.beginPath();
      for (const [right, up] of [[0, 4], [0, 0], [pixels, 0], [pixels, 4]]) pen.lineTo(12 + right, bottom - up);
      Object.assign(pen, { strokeStyle: ink, lineWidth: 1.2 });
      pen.stroke();
    } else if (inset) {
      write("Not geography", camera.height - 20);
    }
    if (scene.outages.length) {
      Object.assign(pen, { strokeStyle: red, lineWidth: 6 });
      pen.beginPath();
      pen.roundRect(0, 0, camera.width, camera.height, 8);
      pen.stroke();
    }
  }
}
