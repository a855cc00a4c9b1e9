// One user's web as a radial tree. Each relation has its own shape and line, as well as a colour.

import { svg } from "../dom.js";
import { cut, fixed } from "../format.js";

const [WIDTH, HEIGHT, X, Y] = [780, 500, 390, 228];
const RINGS = [[0, 0], [180, 120], [305, 190]];
const CIRCLE = "M-7,0a7,7 0 1 0 14,0a7,7 0 1 0 -14,0";
const CROSS = "M-7,-4l3,-3l4,4l4,-4l3,3l-4,4l4,4l-3,3l-4,-4l-4,4l-3,-3l4,-4z";

/** For each relation: its name, its shape, and how many are drawn. */
export const RELATIONS = {
  web: ["direct trust", CIRCLE, 12],
  direct: ["direct trust, outside the web", CIRCLE, 3],
  propagated: ["propagated trust", "M0,-7l7,7l-7,7l-7,-7z", 18],
  stated: ["stated distrust", CROSS, 3],
  distrusted: ["distrust", CROSS, 5],
  foes: ["foe of a friend", "M-5,-5h10v10h-10z", 8],
};

const warning = (x, y) =>
  svg("g", { class: "suspect", transform: `translate(${x},${y})` },
    svg("path", { d: "M0,-8l8,14h-16z" }), svg("text", { y: 4.5, "text-anchor": "middle" }, "!"));

/** The users to draw, as branches with leaves. A third of the room is kept for suspects. */
function tree(relations, flagged) {
  const drawn = new Set();
  function take(relation, allowed = () => true, most = RELATIONS[relation][2]) {
    const members = relations[relation].members.map(([user, value, via]) => ({ user, value, via, relation }));
    const free = members.filter((node) => !drawn.has(node.user) && allowed(node));
    const suspects = free.filter((node) => flagged.has(node.user)).slice(0, Math.ceil(most / 3));
    return [...new Set([...suspects, ...free])].slice(0, most).filter((node) => drawn.add(node.user));
  }
  const byName = (a, b) => a.user.localeCompare(b.user); // so that people keep their order over time
  const foes = [...take("stated"), ...take("distrusted")].sort(byName);
  const friends = take("web").sort(byName);
  const share = (relation) => Math.min(Math.ceil(RELATIONS[relation][2] / friends.length), 6);
  for (const friend of friends) {
    friend.leaves = ["propagated", "foes"].flatMap((relation) =>
      take(relation, (node) => node.via[0] === friend.user, share(relation)).sort(byName));
  }
  return [...friends, ...take("direct", (node) => flagged.has(node.user)).sort(byName), ...foes];
}

function node({ user, value, via, relation, at: [x, y] }, ring, odd, flagged, link) {
  // Names stand beside their shapes, but at the top and bottom on two alternating levels.
  const side = x < X ? -1 : 1, off = Math.abs(x - X) / RINGS[ring][0], lift = off < (ring === 2 ? 0.55 : 0.25) && odd ? 13 : 0;
  const place = off > 0.7 ? { x: 11 * side, y: 4, "text-anchor": side < 0 ? "end" : "start" }
    : { y: y < Y ? -12 - lift : 20 + lift, "text-anchor": "middle" };
  const about = `${user}: ${RELATIONS[relation][0]} ${fixed(value)}${via.length ? `, through ${via.join(" → ")}` : ""}`;
  return svg("a", { class: `node ${relation}`, href: link(user), "aria-label": about },
    svg("title", null, about, flagged.has(user) && "; a suspect"),
    svg("g", { transform: `translate(${x},${y})` },
      svg("path", { class: "shape", d: RELATIONS[relation][1] }),
      svg("text", { class: "halo", ...place }, cut(user, 11)),
      flagged.has(user) && warning(-13 * side, -2)));
}

function legend() {
  const entries = ["web", "propagated", "distrusted", "foes"].map((relation, at) =>
    svg("g", { class: `node ${relation}`, transform: `translate(${[50, 200, 380, 510][at]},0)` },
      svg("path", { class: `edge ${relation}`, d: "M0,0h30", "stroke-width": 1.6 }),
      svg("path", { class: "shape", d: RELATIONS[relation][1], transform: "translate(36,0)" }),
      svg("text", { x: 50, y: 4 }, RELATIONS[relation][0])));
  return svg("g", { transform: `translate(0,${HEIGHT - 12})` }, entries, warning(680, 0), svg("text", { x: 694, y: 4 }, "suspect"));
}

export function web({ user, relations }, flagged, link) {
  const branches = tree(relations, flagged);
  const size = (branch) => Math.max(branch.leaves?.length ?? 0, 2);
  const slots = branches.reduce((sum, branch) => sum + size(branch), 0);
  const point = (slot, ring) => {
    const angle = (2 * Math.PI * slot) / slots;
    return [X + RINGS[ring][0] * Math.sin(angle), Y - RINGS[ring][1] * Math.cos(angle)];
  };
  const edges = [], nodes = [], placed = [0, 0, 0];
  function place(one, slot, ring, from) {
    one.at = point(slot, ring);
    const width = one.relation === "web" ? 0.5 + 2.5 * Math.min(one.value, 1) ** 4 : 1.4;
    edges.push(svg("path", { class: `edge ${one.relation}`, d: `M${from}L${one.at}`, "stroke-width": width }));
    nodes.push(node(one, ring, placed[ring]++ % 2, flagged, link));
  }
  let slot = 0;
  for (const branch of branches) {
    const middle = slot + size(branch) / 2;
    place(branch, middle, 1, [X, Y]);
    branch.leaves?.forEach((leaf, at, all) => place(leaf, middle + at - (all.length - 1) / 2, 2, branch.at));
    slot += size(branch);
  }
  return svg("svg", { class: "trust-web", viewBox: `0 0 ${WIDTH} ${HEIGHT}`, role: "group", "aria-label": `The web of ${user}` },
    RINGS.slice(1).map(([rx, ry]) => svg("ellipse", { class: "life", cx: X, cy: Y, rx, ry })),
    edges, nodes,
    svg("g", { class: "ego", transform: `translate(${X},${Y})` },
      svg("rect", { x: -46, y: -15, width: 92, height: 30, rx: 15 }),
      svg("text", { y: 5, "text-anchor": "middle" }, cut(user, 11)),
      flagged.has(user) && warning(44, -14)),
    legend());
}
