// The user, the radius and the places, drawn from their coordinates alone.

import { atItsWidth, caption, fill, h, svg } from "../dom.js";
import { count, number } from "../format.js";
import { shortened, textWidth } from "../labels.js";
import { spreadOut } from "./pins.js";

const EARTH_KM = 6371.0088;
const [PIN, APART] = [10, 22];
const [TOP, BOTTOM] = [26, 32]; // kept free of pins, for the chosen place's name and the scale
const MOST_PINS = 100, ZOOM_STEP = 3, LEAST_KM = 0.05;

/** Kilometres east and north of a centre. Distances from the centre are true, so a radius is a circle. */
function projection(centre) {
  const { sin, cos, atan2, hypot, PI } = Math;
  const [north, east] = centre.map((degrees) => (degrees * PI) / 180);
  return (position) => {
    const latitude = (position[0] * PI) / 180, turn = (position[1] * PI) / 180 - east;
    const x = cos(latitude) * sin(turn);
    const y = cos(north) * sin(latitude) - sin(north) * cos(latitude) * cos(turn);
    const arc = atan2(hypot(x, y), sin(north) * sin(latitude) + cos(north) * cos(latitude) * cos(turn));
    return [x, y].map((part) => (part * arc * EARTH_KM) / (hypot(x, y) || 1));
  };
}

function scaleBar(perKm, size) {
  const most = 90 / perKm, power = 10 ** Math.floor(Math.log10(most));
  const km = power * [5, 2, 1].find((step) => step * power <= most);
  return [
    svg("path", { class: "rule", d: `M12,${size - 13}v5h${km * perKm}v-5` }),
    svg("text", { class: "halo", x: 16, y: size - 14 }, km < 1 ? `${number(km * 1000)} m` : `${number(km)} km`),
    svg("text", { class: "halo", x: size - 12, y: size - 12, "text-anchor": "end" }, "N ↑"),
  ];
}

/** Null if nothing has a position. */
export function map(list, picks, onpick) {
  const { near, within_km: radius } = list.context;
  const placed = picks.filter((pick) => Object.hasOwn(list.positions, pick.item));
  if (!placed.length) return null;
  const km = projection(near ?? list.positions[placed[0].item]), ring = near && radius != null ? radius : 0;
  const places = new Map(placed.map((pick) => [pick, km(list.positions[pick.item])]));
  const others = list.others.map(([name, ...position]) => [name, km(position)]);
  const framed = [[-ring, -ring], [ring, ring], ...places.values()];
  const [xs, ys] = [0, 1].map((side) => [Math.min, Math.max].map((end) => end(...framed.map((p) => p[side]))));
  const across = Math.max(xs[1] - xs[0], ys[1] - ys[0], 0.5);
  const [canvas, legend] = [h("div", { class: "map-frame" }), caption()];
  let size = 0, zoom = 1, chosen;

  function draw() {
    if (!size) return;
    const perKm = ((size - 2 * (BOTTOM + PIN)) * zoom) / across;
    const centre = zoom > 1 ? places.get(chosen) ?? places.get(placed[0]) : [(xs[0] + xs[1]) / 2, (ys[0] + ys[1]) / 2];
    const point = ([x, y]) => [size / 2 + (x - centre[0]) * perKm, size / 2 - (y - centre[1]) * perKm];
    const inView = (place) => point(place).every((along) => along > 2 && along < size - 2);
    const visible = placed.filter((pick) => inView(places.get(pick)));
    const pinned = visible.filter((pick, at) => at < MOST_PINS || pick === chosen);
    const [x, y] = point([0, 0]);
    const frame = { left: PIN + 2, right: size - PIN - 2, top: TOP + PIN, bottom: size - BOTTOM - PIN };
    const spots = spreadOut(pinned.map((pick) => point(places.get(pick))), near ? [[x, y]] : [], frame, APART);
    const pins = pinned.map((pick, at) => ({ pick, spot: spots[at] })).filter(({ spot }) => spot);
    const rank = (pick) => picks.indexOf(pick) + 1, name = (pick) => `${rank(pick)}. ${pick.name || pick.item}`;
    const unpinned = visible.filter((pick) => !pins.some((pin) => pin.pick === pick));
    const dots = [...others, ...unpinned.map((pick) => [name(pick), places.get(pick)])];
    const title = chosen && name(chosen) + (places.has(chosen) ? "" : " (no position)");

    fill(canvas, svg("svg", { class: "map", viewBox: `0 0 ${size} ${size}`, role: "img", "aria-label": "Map of the listed places" },
      svg("rect", { class: "band", width: size, height: size, rx: 8 }),
      ring > 0 && svg("circle", { class: "radius", cx: x, cy: y, r: ring * perKm }),
      svg("g", { class: "places" }, dots.filter(([, place]) => inView(place)).map(([text, place]) =>
        svg("circle", { cx: point(place)[0], cy: point(place)[1], r: 1.8 }, svg("title", null, text)))),
      pins.map(({ pick, spot }) =>
        svg("path", { class: pick === chosen ? "lead now" : "lead", d: `M${point(places.get(pick))}L${spot}` })),
      near && svg("path", { class: "you", d: `M${x},${y - 9}l9,9l-9,9l-9,-9z` }, svg("title", null, list.user)),
      pins.map(({ pick, spot }) =>
        svg("g", { class: pick === chosen ? "pin now" : "pin", transform: `translate(${spot})`, onclick: () => onpick(pick) },
          svg("title", null, pick.name || pick.item), svg("circle", { r: PIN }),
          svg("text", { y: 4, "text-anchor": "middle", "font-size": textWidth(rank(pick), 11, 700) > 2 * PIN ? 8 : 11 }, rank(pick)))),
      title && svg("text", { class: "halo chosen-place", x: 10, y: 18 }, shortened([title], size - 20, 12, 700)(title)),
      scaleBar(perKm, size)));
    fill(legend, [
      near && `◆ ${list.user}`, ring > 0 && `dashed: ${number(ring)} km`, "numbers: places on the list",
      list.more_others ? `dots: the nearest ${number(others.length)} other places` : "dots: other places",
      pins.some(({ pick, spot }) => `${spot}` !== `${point(places.get(pick))}`) && "crowded pins stand aside",
      unpinned.length > 0 && `${count(unpinned.length, "listed place")} shown as dots`,
      visible.length < placed.length && `${count(placed.length - visible.length, "listed place")} out of view`,
      placed.length < picks.length && `${count(picks.length - placed.length, "listed place")} with no position`,
    ].filter(Boolean).join(" · "));
    [closer.disabled, farther.disabled] = [across / zoom < LEAST_KM * ZOOM_STEP, zoom === 1];
  }
  function zoomButton(text, label, factor) {
    function onclick() {
      zoom = Math.round(zoom * factor);
      draw();
    }
    return h("button", { "aria-label": label, title: label, onclick }, text);
  }
  const closer = zoomButton("+", "Zoom in on the chosen place", ZOOM_STEP);
  const farther = zoomButton("−", "Zoom out", 1 / ZOOM_STEP);
  atItsWidth(canvas, (width) => {
    size = width;
    draw();
  });
  return {
    element: [canvas, h("div", { class: "map-foot" }, legend, closer, farther)],
    highlight(pick) {
      chosen = pick;
      draw();
    },
  };
}
