// Names on the map: of the busiest places in view, and of the tourists if there are very few.

import { cut, number } from "../../format.js";

const MOST_TOURISTS = 3, HEIGHT = 18, PADDING = 6;
/** No label comes so near to a tourist, or to a busier place, that has one. */
const CLEARANCE = 12;
/** While playing, a place keeps its label until another is so many times as busy. */
const LOYALTY = 2.1;

const overlap = (a, b) => a.left < b.left + b.width && b.left < a.left + a.width && a.top < b.top + b.height && b.top < a.top + a.height;
const about = ([left, top], reach) => ({ left: left - reach, top: top - reach, width: 2 * reach, height: 2 * reach });

export class Labels {
  #boxes = [];

  /** The person or place whose label lies under a pixel. */
  at(pixel) {
    return this.#boxes.find((box) => overlap(box, about(pixel, 0)))?.thing;
  }

  /** `larger` is the map's magnification. */
  draw(pen, colours, { scene, camera }, larger, moving) {
    const pixel = (thing) => (thing.spot ? [thing.left, thing.top] : [camera.left(thing.x), camera.top(thing.y)]);
    const named = new Set(moving ? this.#boxes.map(({ thing }) => thing) : []);
    const favour = (place) => camera.sees(...pixel(place)) * (named.has(place) ? LOYALTY : 1);
    // The name of a place with one visitor would only flicker past.
    const places = scene.busiest(camera.width < 500 ? 2 : 4, favour).filter((place) => !moving || place.crowd > 1);
    const things = [...(scene.placed.size <= MOST_TOURISTS ? scene.placed : []), ...places], clear = [];
    const isFree = (box) => camera.sees(box.left, box.top) && camera.sees(box.left + box.width, box.top + box.height)
      && ![...clear, ...this.#boxes].some((other) => overlap(box, other));
    Object.assign(pen, { font: `600 11px ${colours.font}`, textAlign: "left", lineWidth: 1 });
    this.#boxes = [];
    for (const thing of things) {
      const words = cut(thing.name, 26) + (thing.crowd ? ` · ${number(thing.crowd)}` : ""), [left, top] = pixel(thing);
      const away = 16 + 2 * Math.sqrt(thing.standing ?? 0) * larger, width = pen.measureText(words).width + 2 * PADDING;
      const box = [[1, -1], [1, 1], [-1, -1], [-1, 1]].map(([right, down]) => {
        const tip = [left + right * away, top + down * away];
        return { thing, tip, width, height: HEIGHT, left: right > 0 ? tip[0] : tip[0] - width, top: tip[1] - HEIGHT / 2 };
      }).find(isFree);
      clear.push(about([left, top], CLEARANCE));
      if (!box) continue;
      this.#boxes.push(box);
      write(pen, colours, words, box, [left, top]);
    }
  }
}

function write(pen, { card, line, ink }, words, box, from) {
  pen.beginPath();
  pen.moveTo(...from);
  pen.lineTo(...box.tip);
  pen.strokeStyle = ink;
  pen.stroke();
  pen.beginPath();
  pen.roundRect(box.left, box.top, box.width, box.height, 5);
  Object.assign(pen, { fillStyle: card, strokeStyle: line, globalAlpha: 0.9 });
  pen.fill();
  pen.stroke();
  Object.assign(pen, { fillStyle: ink, globalAlpha: 1 });
  pen.fillText(words, box.left + PADDING, box.top + 13);
}
