// The user, the radius and the places, drawn from their coordinates alone.

import { note, svg } from "../dom.js";
import { cut, number } from "../format.js";

const SIZE = 340, MIDDLE = SIZE / 2, EARTH_KM = 6371.0088;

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

function scaleBar(perKm) {
  const most = 90 / perKm, power = 10 ** Math.floor(Math.log10(most));
  const km = power * [5, 2, 1].find((step) => step * power <= most);
  return [
    svg("path", { class: "rule", d: `M12,${SIZE - 16}v5h${km * perKm}v-5` }),
    svg("text", { class: "halo", x: 16, y: SIZE - 17 }, `${number(km)} km`),
    svg("text", { class: "halo", x: SIZE - 12, y: 20, "text-anchor": "end" }, "N ↑"),
  ];
}

/** Null if nothing has a position. */
export function map(list, picks, onpick) {
  const { near, within_km: radius } = list.context;
  const placed = picks.filter((pick) => Object.hasOwn(list.positions, pick.item));
  if (!placed.length) return null;
  const positions = placed.map((pick) => list.positions[pick.item]);
  const km = projection(near ?? positions[0]), ring = near && radius != null ? radius : 0;
  const shown = [[-ring, -ring], [ring, ring], ...positions.map(km)];
  const [xs, ys] = [0, 1].map((side) => [Math.min, Math.max].map((end) => end(...shown.map((p) => p[side]))));
  const perKm = (SIZE - 56) / Math.max(xs[1] - xs[0], ys[1] - ys[0], 0.5);
  const point = (position) => {
    const [x, y] = km(position);
    return [MIDDLE + (x - (xs[0] + xs[1]) / 2) * perKm, MIDDLE - (y - (ys[0] + ys[1]) / 2) * perKm];
  };

  const others = list.others.flatMap(([name, ...position]) => {
    const [cx, cy] = point(position);
    const inside = Math.min(cx, cy) > 2 && Math.max(cx, cy) < SIZE - 2;
    return inside ? svg("circle", { cx, cy, r: 1.8 }, svg("title", null, name)) : [];
  });
  // A pin that would cover another stands aside, with a line to its place.
  const taken = near ? [point(near)] : [], leads = [];
  const pins = placed.map((pick, at) => {
    const [x, y] = point(positions[at]);
    let spot = [x, y];
    for (let turn = 0; turn < 40 && taken.some(([a, b]) => Math.hypot(a - spot[0], b - spot[1]) < 21); turn++) {
      spot = [x + (18 + turn) * Math.cos(turn * 2.4), y + (18 + turn) * Math.sin(turn * 2.4)];
    }
    taken.push(spot);
    leads.push(svg("path", { class: "rule", d: `M${x},${y}L${spot}` }));
    return svg("g", { class: "pin", transform: `translate(${spot})`, onclick: () => onpick(pick) },
      svg("title", null, pick.name || pick.item),
      svg("circle", { r: 10 }), svg("text", { y: 4, "text-anchor": "middle" }, picks.indexOf(pick) + 1));
  });
  const [x, y] = near ? point(near) : [];
  const figure = svg("svg", { class: "map", viewBox: `0 0 ${SIZE} ${SIZE}`, role: "img", "aria-label": "Map of the listed places" },
    svg("rect", { class: "band", width: SIZE, height: SIZE, rx: 8 }),
    ring > 0 && svg("circle", { class: "radius", cx: x, cy: y, r: ring * perKm }),
    svg("g", { class: "places" }, others), leads,
    near && svg("path", { class: "you", d: `M${x},${y - 9}l9,9l-9,9l-9,-9z` }, svg("title", null, list.user)),
    pins, scaleBar(perKm));
  const legend = [
    near && `◆ ${cut(list.user, 20)}`, ring > 0 && `dashed: ${number(ring)} km`, "dots: other places",
    placed.length < picks.length && `${picks.length - placed.length} listed with no position`,
  ];
  return {
    element: [figure, note(legend.filter(Boolean).join(" · "))],
    highlight: (pick) => pins.forEach((pin, at) => pin.classList.toggle("now", placed[at] === pick)),
  };
}
