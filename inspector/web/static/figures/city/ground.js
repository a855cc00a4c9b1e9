// What lies under the people: a grid, the places, and the frame of those that have no position.

import { count, cut } from "../../format.js";
import { Glow } from "./glow.js";
import { kmPerUnit } from "./layout.js";
import { domainColours } from "./symbols.js";

const BAR_PIXELS = 110;
/** In the map's own layout, a dot takes no more than this share of the way to the next. */
const PACKED = 0.75;
/** The most that a place measures from its middle to its edge, in pixels, before it is magnified. */
const LARGEST = 2.4;

/** A round distance for the scale bar and the grid, and its length in pixels. */
export function roundDistance(camera) {
  const perKm = camera.scale / kmPerUnit(camera.y), most = BAR_PIXELS / perKm;
  const power = 10 ** Math.floor(Math.log10(most));
  const km = power * ([5, 2].find((step) => step * power <= most) ?? 1);
  return { km, pixels: km * perKm };
}

/** How much larger things are drawn than on a map of a whole large city, where few are in view. */
export const magnification = (inView) => Math.max(1, Math.min(3, (2500 / (inView || 1)) ** 0.3));

/** On a small map a haze is tighter, or it would drown the places. */
export const hazeScale = ({ width, height }) => Math.max(0.55, Math.min(1, Math.min(width, height) / 680));

/** It changes seldom and takes long to draw, so it is kept as an image. */
export class Ground {
  #canvas = new OffscreenCanvas(1, 1);
  #colours;
  #built;
  #down;
  #drawn = [];
  /** How many places are in view. */
  inView = 0;

  constructor(colours) {
    this.#colours = colours;
    this.#built = new Glow(colours.built);
    this.#down = new Glow(colours.down);
  }

  /** It is drawn anew if the view, the outages or `version` have changed. */
  draw(pen, { camera, story, scene, layout }, version) {
    const { width, height } = pen.canvas;
    const state = [version, layout, camera.x, camera.y, camera.span, width, height, scene.outages.map(({ name }) => name).join()];
    if (state.some((part, at) => part !== this.#drawn[at])) {
      this.#drawn = state;
      const own = Object.assign(this.#canvas, { width, height }).getContext("2d", { alpha: false });
      own.setTransform(pen.getTransform());
      own.fillStyle = this.#colours.ground;
      own.fillRect(0, 0, camera.width, camera.height);
      if (layout.geographic) this.#grid(own, camera);
      if (layout.inset) this.#inset(own, camera, layout);
      this.#places(own, camera, story, scene, layout);
    }
    pen.drawImage(this.#canvas, 0, 0, camera.width, camera.height);
  }

  #grid(pen, camera) {
    const { pixels } = roundDistance(camera), step = pixels / camera.scale;
    // From the nearest round coordinate, so that the lines move with the map.
    const first = (middle) => Math.round(middle / step) * step;
    pen.fillStyle = this.#colours.grid;
    for (let left = camera.left(first(camera.x)) % pixels; left < camera.width; left += pixels) pen.fillRect(Math.round(left), 0, 1, camera.height);
    for (let top = camera.top(first(camera.y)) % pixels; top < camera.height; top += pixels) pen.fillRect(0, Math.round(top), camera.width, 1);
  }

  #inset(pen, camera, { inset, geographic }) {
    const { ground, muted, font } = this.#colours, { scale } = camera;
    Object.assign(pen, { font: `600 12px ${font}`, textAlign: "center", strokeStyle: muted });
    if (geographic) {
      const frame = [camera.left(inset.x - inset.width / 2), camera.top(inset.y - inset.height / 2), inset.width * scale, inset.height * scale];
      pen.fillStyle = ground;
      pen.fillRect(...frame);
      pen.setLineDash([4, 4]);
      pen.strokeRect(...frame);
      pen.setLineDash([]);
      pen.fillStyle = muted;
      pen.fillText("No position:", camera.left(inset.x), frame[1] - 21);
      pen.fillText("not geography", camera.left(inset.x), frame[1] - 7);
      return;
    }
    pen.fillStyle = muted;
    for (const { domain, members, x, y, radius } of inset.discs) {
      const words = `${cut(domain, 20)}, ${count(members.length, "place")}`;
      const fits = pen.measureText(words).width < 2.2 * radius * scale;
      pen.fillText(fits ? words : cut(domain, 20), camera.left(x), camera.top(y + radius) + 16);
    }
  }

  #places(pen, camera, story, scene, layout) {
    const seen = story.places.filter((place) => place.opens <= scene.time && camera.sees(camera.left(place.x), camera.top(place.y), 30));
    const larger = magnification(seen.length), tones = domainColours(this.#colours, story);
    const packed = Math.max(0.5, PACKED * (layout.inset?.spacing ?? 0) * camera.scale);
    this.inView = seen.length;
    const hazes = Map.groupBy(seen.filter((place) => place.position), (place) => (scene.isDown(place.domain) ? this.#down : this.#built));
    for (const haze of [this.#built, this.#down]) {
      if (hazes.has(haze)) haze.draw(pen, camera, hazes.get(haze), () => larger, 9 * larger * hazeScale(camera));
    }
    for (const [domain, places] of Map.groupBy(seen, (place) => place.domain)) {
      pen.fillStyle = scene.isDown(domain) ? this.#colours.red : tones.get(domain);
      for (const place of places) {
        const left = camera.left(place.x), top = camera.top(place.y), fame = Math.log2(1 + place.total);
        const radius = Math.min((0.6 + 0.25 * place.total ** 0.4) * larger, LARGEST * larger, place.position ? Infinity : packed);
        pen.globalAlpha = Math.min(0.95, 0.3 + 0.1 * larger + 0.1 * fame);
        if (radius < 1.5) {
          pen.fillRect(left - radius, top - radius, 2 * radius, 2 * radius);
        } else {
          pen.beginPath();
          pen.roundRect(left - radius, top - radius, 2 * radius, 2 * radius, radius / 3);
          pen.fill();
        }
      }
    }
    pen.globalAlpha = 1;
  }
}
