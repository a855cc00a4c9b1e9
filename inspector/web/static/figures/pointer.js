// A map of places on which to point at a position.

import { fill, h, note, svg } from "../dom.js";
import { count } from "../format.js";
import { spreadOut } from "./pins.js";

const [WIDTH, HEIGHT, MARGIN] = [300, 190, 12];
const [PIN, APART, BUTTONS] = [7.5, 16, 36];
const FRAME = { left: PIN + 1, right: WIDTH - BUTTONS - PIN, top: PIN + 1, bottom: HEIGHT - PIN - 1 };
const KM_PER_DEGREE = 111.2, LEAST_SPAN_DEGREES = 0.01, ZOOM = 2.5, MOST_ZOOMS = 8;
const zoomsOf = new Map(); // for each map: it outlasts the view, which each query draws again

/** `dots` and `pins` are positions; a pin is numbered, and may be null. `onpoint` gets a position. */
export function pointer(dots, pins, onpoint) {
  const [norths, easts] = [0, 1].map((side) => [Math.min, Math.max].map((end) => end(...dots.map((dot) => dot[side]))));
  const middle = [norths, easts].map(([low, high]) => (low + high) / 2);
  const narrowing = Math.max(Math.cos((middle[0] * Math.PI) / 180), 0.01);
  const fitting = Math.min(
    (HEIGHT - 2 * MARGIN) / Math.max(norths[1] - norths[0], LEAST_SPAN_DEGREES),
    (WIDTH - 2 * MARGIN) / Math.max((easts[1] - easts[0]) * narrowing, LEAST_SPAN_DEGREES));
  const median = (side) => dots.map((dot) => dot[side]).sort((a, b) => a - b)[dots.length >> 1];
  const heart = [median(0), median(1)], name = String([norths, easts]);
  let you, radius, centre = heart, zooms = 0;
  const perDegree = () => fitting * ZOOM ** zooms;
  const point = ([north, east]) =>
    [WIDTH / 2 + (east - centre[1]) * narrowing * perDegree(), HEIGHT / 2 - (north - centre[0]) * perDegree()];
  const inView = (dot) => point(dot).every((part, side) => part >= 0 && part <= [WIDTH, HEIGHT][side]);

  // Places in several towns would be a few specks. So start as close as keeps most of them in view.
  do zooms++;
  while (zooms <= MOST_ZOOMS && dots.filter(inView).length > Math.max(dots.length / 2, 1));
  zooms = zoomsOf.get(name) ?? zooms - 1;
  centre = null;

  function onclick(event) {
    const { x, y } = new DOMPoint(event.clientX, event.clientY).matrixTransform(figure.getScreenCTM().inverse());
    onpoint([centre[0] - (y - HEIGHT / 2) / perDegree(), centre[1] + (x - WIDTH / 2) / (narrowing * perDegree())]);
  }
  const figure = svg("svg", { viewBox: `0 0 ${WIDTH} ${HEIGHT}`, role: "img", "aria-label": "Map of the places. Click where you are.", onclick });
  const unseen = note();

  /** Unless the reader has chosen a zoom, go out as far as it takes to show the whole list. */
  function aim() {
    centre = zooms ? you ?? heart : middle;
    if (zooms && !zoomsOf.has(name) && !pins.filter(Boolean).every(inView)) {
      zooms--;
      aim();
    }
  }

  function draw() {
    if (!centre) aim();
    const [x, y] = you ? point(you) : [];
    const seen = pins.flatMap((pin, at) => (pin && inView(pin) ? [{ rank: at + 1, place: point(pin) }] : []));
    const spots = spreadOut(seen.map(({ place }) => place), you ? [[x, y]] : [], FRAME, APART);
    const pinned = seen.map((pin, at) => ({ ...pin, spot: spots[at] })).filter(({ spot }) => spot);
    unseen.hidden = pinned.length === pins.length;
    fill(unseen, `Not in view: ${count(pins.length - pinned.length, "listed place")}.`);
    fill(figure,
      svg("rect", { class: "band", width: WIDTH, height: HEIGHT }),
      you && radius > 0 && svg("circle", { class: "radius", cx: x, cy: y, r: (radius / KM_PER_DEGREE) * perDegree() }),
      svg("path", { class: "dots", d: dots.map((dot) => `M${point(dot).map((part) => part.toFixed(1))}h0`).join("") }),
      pinned.map(({ place, spot }) => svg("path", { class: "lead", d: `M${place}L${spot}` })),
      pinned.map(({ rank, spot }) => svg("g", { class: "pin", transform: `translate(${spot})` },
        svg("circle", { r: PIN }), svg("text", { y: 3.5, "text-anchor": "middle" }, rank))),
      you && svg("path", { class: "you", d: `M${x},${y - 8}l8,8l-8,8l-8,-8z` }));
  }
  const zoom = (label, text, by) => h("button", { type: "button", "aria-label": label, title: label, onclick() {
    zooms = Math.min(Math.max(zooms + by, 0), MOST_ZOOMS);
    zoomsOf.set(name, zooms);
    centre = null;
    draw();
  } }, text);

  return {
    element: h("div", { class: "pointer" }, figure, h("div", null, zoom("Zoom in on your position", "+", 1), zoom("Zoom out", "−", -1)), unseen),
    /** Show a position, unless it is none, with a circle of so many kilometres. */
    mark(position, km) {
      you = position.length === 2 && position.every(Number.isFinite) ? position : null;
      radius = km;
      draw();
    },
  };
}
