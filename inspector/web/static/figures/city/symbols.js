// The map's colours and symbols, and the legend that explains them.

import { gradient, level } from "./glow.js";
import { HASTY_PLACES } from "./scene.js";

const DOMAIN_COLOURS = ["blue", "green", "purple", "gold", "orange"];
const TURN = 2 * Math.PI;

/** The colours of the present theme, from the style sheets. */
export function palette() {
  const style = getComputedStyle(document.documentElement);
  const read = (name) => style.getPropertyValue(`--${name}`).trim();
  const colours = Object.fromEntries(
    ["card", "line", "ink", "muted", "red", "ground", "grid", ...DOMAIN_COLOURS].map((name) => [name, read(name)]));
  for (const ramp of ["glow", "built", "down"]) colours[ramp] = read(ramp).split(/\s+/);
  return { ...colours, font: getComputedStyle(document.body).fontFamily };
}

/** The colour of each sub-domain. Those beyond the palette share grey. */
export const domainColours = (colours, story) =>
  new Map([...story.domains.keys()].map((domain, at) => [domain, colours[DOMAIN_COLOURS[at] ?? "muted"]]));

export function disc(pen, left, top, radius) {
  pen.moveTo(left + radius, top);
  pen.arc(left, top, radius, 0, TURN);
}

export function triangle(pen, left, top, radius) {
  pen.moveTo(left, top - 1.5 * radius);
  pen.lineTo(left + 1.4 * radius, top + radius);
  pen.lineTo(left - 1.4 * radius, top + radius);
  pen.closePath();
}

function square(pen, left, top, radius) {
  pen.rect(left - radius, top - radius, 2 * radius, 2 * radius);
}

function line(pen, left, top, radius) {
  pen.moveTo(left - radius, top);
  pen.lineTo(left + radius, top);
}

function plus(pen, left, top, radius) {
  for (const [right, down] of [[radius, 0], [0, radius]]) {
    pen.moveTo(left - right, top - down);
    pen.lineTo(left + right, top + down);
  }
}

function cross(pen, left, top, radius) {
  for (const down of [radius, -radius]) {
    pen.moveTo(left - radius, top - down);
    pen.lineTo(left + radius, top + down);
  }
}

function diamond(pen, left, top, radius) {
  pen.moveTo(left, top - radius);
  for (const [right, down] of [[1, 0], [0, 1], [-1, 0]]) pen.lineTo(left + right * radius, top + down * radius);
  pen.closePath();
}

/** What flashes up where something has just happened. They differ in shape as well as in colour. */
export const SIGNS = {
  arrive: { words: "arrives", shape: plus, colour: "green", size: 6 },
  ask: { words: "asks for a list", shape: disc, colour: "blue", size: 9 },
  leave: { words: "leaves", shape: square, colour: "muted", size: 5 },
  troubled: { words: "answered despite a failure", shape: diamond, colour: "gold", size: 8 },
  unanswered: { words: "got no answer", shape: cross, colour: "red", size: 6 },
};

export const signOf = (trouble) => (trouble.answered ? "troubled" : "unanswered");

export function drawSign(pen, colours, { shape, colour }, left, top, size, width = 1.8) {
  pen.beginPath();
  shape(pen, left, top, size);
  if (colour === "red" || colour === "gold") {
    // These would be lost in the glow.
    Object.assign(pen, { strokeStyle: colours.ground, lineWidth: width + 2.4 });
    pen.stroke();
  }
  pen.strokeStyle = colours[colour];
  pen.lineWidth = width;
  pen.stroke();
}

export const LEGEND_HEIGHT = 16;

/** Entries of `words`, a `width` and a function that draws the symbol there, around y = 0. */
export function legend(colours, story, scene) {
  const filled = (shape, colour, radius) => (pen) => {
    pen.beginPath();
    shape(pen, 8, 0, radius);
    pen.fillStyle = colour;
    pen.fill();
  };
  function glow(pen) {
    pen.fillStyle = colours.ground;
    pen.fillRect(0, -8, 96, 16);
    pen.fillStyle = gradient(pen, colours.glow, 0, 96);
    pen.fillRect(0, -8, 96, 16);
    Object.assign(pen, { font: `600 10px ${colours.font}`, textAlign: "center", textBaseline: "middle" });
    for (const [people, colour] of [[1, colours.ink], [10, colours.ink], [100, colours.ground]]) {
      pen.fillStyle = colour;
      pen.fillText(people, Math.min(96 * level(people), 84), 1);
    }
  }
  const domains = [...domainColours(colours, story)];
  const entries = [
    ["tourist", filled(disc, colours.ink, 3)],
    ...Object.values(SIGNS).map((sign) => [sign.words, (pen) => drawSign(pen, colours, sign, 8, 0, sign.size > 7 ? 6 : 4.5)]),
    [`has rated ${HASTY_PLACES}+ places in one instant`, filled(triangle, colours.red, 4)],
    ["to those places", (pen) => drawSign(pen, colours, { shape: line, colour: "red" }, 8, 0, 7, 1)],
    ["people there in the last 3 hours", glow, 96],
    ...domains.slice(0, DOMAIN_COLOURS.length).map(([domain, colour]) =>
      (scene.isDown(domain) ? [`${domain} (down)`, filled(square, colours.red, 3)] : [domain, filled(square, colour, 3)])),
  ];
  if (domains.length > DOMAIN_COLOURS.length) entries.push(["other sub-domains", filled(square, colours.muted, 3)]);
  return entries.map(([words, draw, width = 16]) => ({ words, draw, width }));
}
