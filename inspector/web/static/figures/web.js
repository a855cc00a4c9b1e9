// One user's web as a tree, with a row for each name. Each relation has its own shape and line, as well as a colour.

import { atItsWidth, fill, h, svg } from "../dom.js";
import { fixed } from "../format.js";
import { shortened, textWidth } from "../labels.js";

const [ROW, SHAPE, WARNING, LEAST_EDGE, LONGEST_NAME] = [24, 12, 20, 26, 190];
const TWO_SIDES_FROM = 740;
const MOST_WITHOUT_LEAVES = 32;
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

/** The relations as they are shown. Where trust is not passed on there is no web, and all direct trust takes its place. */
export const withWeb = (relations) => (relations.web.count ? relations : { ...relations, web: relations.direct });

export const relationName = (relation, found) =>
  found.by_statement ? RELATIONS[relation][0].replace("direct", "stated") : RELATIONS[relation][0];

/** The users to draw, as branches with leaves. A third of the room is kept for suspects. */
function tree(relations, flagged) {
  const drawn = new Set();
  function take(relation, allowed = () => true, most = RELATIONS[relation][2]) {
    const members = relations[relation].members.map(([user, value, via]) => ({ user, value, via, relation, leaves: [] }));
    const free = members.filter((node) => !drawn.has(node.user) && allowed(node));
    const suspects = free.filter((node) => flagged.has(node.user)).slice(0, Math.ceil(most / 3));
    return [...new Set([...suspects, ...free])].slice(0, most).filter((node) => drawn.add(node.user));
  }
  const byName = (a, b) => a.user.localeCompare(b.user, "en", { numeric: true }); // so that people keep their order over time
  const foes = [...take("stated"), ...take("distrusted")].sort(byName);
  // The room that the leaves do not need goes to more friends.
  const spare = MOST_WITHOUT_LEAVES - relations.propagated.count - relations.foes.count;
  const friends = take("web", undefined, Math.max(spare, RELATIONS.web[2])).sort(byName);
  const share = (relation) => Math.min(Math.ceil(RELATIONS[relation][2] / friends.length), 6);
  for (const friend of friends) {
    friend.leaves = ["propagated", "foes"].flatMap((relation) =>
      take(relation, (node) => node.via[0] === friend.user, share(relation)).sort(byName));
  }
  const outside = relations.web === relations.direct ? [] : take("direct", (node) => flagged.has(node.user));
  return [...friends, ...outside.sort(byName), ...foes];
}

const rowsOf = (branches) => branches.reduce((sum, branch) => sum + Math.max(branch.leaves.length, 1), 0);
const everyone = (branches) => branches.flatMap((branch) => [branch, ...branch.leaves]);

/** The branches to the right and to the left, with about as many rows on each side. */
function halves(branches) {
  const split = branches.findIndex((_, at) => 2 * rowsOf(branches.slice(0, at + 1)) >= rowsOf(branches)) + 1;
  return [branches.slice(0, split), branches.slice(split)];
}

function legend(found, nodes, suspects, top, width) {
  const present = new Set(nodes.map((node) => (node.relation === "stated" ? "distrusted" : node.relation)));
  let x = 4, y = top;
  function entry(kind, name, ...symbol) {
    const length = 64 + textWidth(name);
    if (x + length - 14 > width) [x, y] = [4, y + 20];
    return svg("g", { class: kind, transform: `translate(${(x += length) - length},${y})` }, symbol, svg("text", { x: 46, y: 4 }, name));
  }
  const entries = Object.keys(RELATIONS).filter((relation) => present.has(relation)).map((relation) =>
    entry(`node ${relation}`, relationName(relation, found),
      svg("path", { class: `edge ${relation}`, d: "M0,0h26", "stroke-width": 1.6 }),
      svg("path", { class: "shape", d: RELATIONS[relation][1], transform: "translate(32,0)" })));
  return [[entries, suspects && entry(null, "suspect", warning(32, 0))], y + 14];
}

function figure(found, branches, flagged, link, width) {
  const { user } = found, nodes = everyone(branches), twoSides = width >= TWO_SIDES_FROM;
  const sides = twoSides ? halves(branches) : [branches];
  const egoName = shortened([user], twoSides ? 130 : width - 60, 13, 700)(user), ego = textWidth(egoName, 13, 700) + 26;
  const rows = Math.max(...sides.map(rowsOf), twoSides ? 5 : 1), top = twoSides ? 8 : 46;
  const [X, Y] = twoSides ? [width / 2, top + (rows * ROW) / 2] : [ego / 2 + 2, 20];
  // Each side has a column of branches and perhaps one of leaves. The names get their room first.
  const root = twoSides ? ego / 2 : 14, room = (twoSides ? width / 2 : width) - root - 2;
  const columns = nodes.length > branches.length ? 2 : 1, suspects = nodes.some((node) => flagged.has(node.user));
  const beside = SHAPE + (suspects ? WARNING : 4);
  const short = shortened(nodes.map((node) => node.user), Math.min(room / columns - beside - LEAST_EDGE, LONGEST_NAME));
  const column = beside + Math.max(...nodes.map((node) => textWidth(short(node.user))));
  const reach = Math.min(room / columns - column, twoSides ? 240 / columns : 60);
  const edges = [], shapes = [];

  /** Draw a node with the edge to it, and return where its name ends. */
  function place({ user: other, value, via, relation }, [x, y], way, path) {
    const strength = relation === "web" ? 0.6 + 1.6 * Math.min(value, 1) ** 4 : 1.4;
    edges.push(svg("path", { class: `edge ${relation}`, d: path, "stroke-width": strength }));
    const about = `${other}: ${relationName(relation, found)} ${fixed(value)}${via.length ? `, through ${via.join(" → ")}` : ""}`;
    const end = SHAPE + textWidth(short(other));
    shapes.push(svg("a", { class: `node ${relation}`, href: link(other), "aria-label": about },
      svg("title", null, about, flagged.has(other) && "; a suspect"),
      svg("g", { transform: `translate(${x},${y})` },
        svg("path", { class: "shape", d: RELATIONS[relation][1] }),
        svg("text", { class: "halo", x: SHAPE * way, y: 4, "text-anchor": way < 0 ? "end" : "start" }, short(other)),
        flagged.has(other) && warning((end + WARNING / 2) * way, 0))));
    return [x + (end + (flagged.has(other) ? WARNING : 4)) * way, y];
  }
  const curve = ([a, b], [x, y]) => `M${a},${b}C${(a + x) / 2},${b} ${(a + x) / 2},${y} ${x},${y}`;
  sides.forEach((side, at) => {
    const way = at ? -1 : 1, from = twoSides ? [X + root * way, Y] : [root, Y];
    let row = twoSides ? (rows - rowsOf(side)) / 2 : 0;
    for (const branch of side) {
      const y = top + (row + rowsOf([branch]) / 2) * ROW;
      const bow = twoSides ? Math.sqrt(1 - 0.85 * ((y - Y) / (Y - top)) ** 2) : 1; // the rows lie on an arc
      const x = from[0] + Math.max(reach * bow, LEAST_EDGE) * way;
      const end = place(branch, [x, y], way, twoSides ? curve(from, [x, y]) : `M${root},${Math.max(y - 14, Y)}q0,14 14,14H${x}`);
      branch.leaves.forEach((leaf, below) => {
        const spot = [x + (column + reach) * way, top + (row + below + 0.5) * ROW];
        place(leaf, spot, way, curve(end, spot));
      });
      row += rowsOf([branch]);
    }
  });
  const lowest = top + (rows - rowsOf(branches.slice(-1)) / 2) * ROW - 14;
  const [key, height] = legend(found, nodes, suspects || flagged.has(user), top + rows * ROW + 20, width);
  return svg("svg", { class: "trust-web", viewBox: `0 0 ${width} ${height}`, role: "group", "aria-label": `The web of ${user}` },
    !twoSides && svg("path", { class: "trunk", d: `M${root},${Y}V${lowest}` }),
    edges, shapes,
    svg("g", { class: "ego", transform: `translate(${X},${Y})` },
      svg("title", null, user),
      svg("rect", { x: -ego / 2, y: -15, width: ego, height: 30, rx: 15 }),
      svg("text", { y: 5, "text-anchor": "middle" }, egoName),
      flagged.has(user) && warning(ego / 2 - 2, -11)),
    key);
}

/** The element's `drawn` is the number of users that it shows. */
export function web(found, flagged, link) {
  const branches = tree(withWeb(found.relations), flagged);
  const element = Object.assign(h("div"), { drawn: everyone(branches).length });
  return atItsWidth(element, (width) => fill(element, figure(found, branches, flagged, link, width)));
}
