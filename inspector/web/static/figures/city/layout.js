// Where places lie on the plane of the map: by their positions, or else in a layout of its own.

const EARTH_KM = 6371.0088, RADIANS = Math.PI / 180, POLE = 85;
/** Places belong to one town if they lie in touching squares of this size. */
const TOWN_KM = 20;
const LEAST_TOWN_KM = 1;
const GOLDEN_ANGLE = Math.PI * (3 - Math.sqrt(5));

/** Mercator's projection, with y growing southwards. A unit is a kilometre at the equator. */
export function project(north, east) {
  const latitude = Math.max(-POLE, Math.min(POLE, north)) * RADIANS;
  return { x: EARTH_KM * east * RADIANS, y: -EARTH_KM * Math.asinh(Math.tan(latitude)) };
}

export const kmPerUnit = (y) => 1 / Math.cosh(y / EARTH_KM);

/** A point in the unit disc, by a person's number. Any set of people is spread evenly over it. */
export function stance(number) {
  const radius = Math.sqrt(((number + 1) * Math.SQRT2) % 1), turn = number * GOLDEN_ANGLE;
  return { right: Math.cos(turn), down: Math.sin(turn), radius };
}

function around(points, least = 0) {
  let left = Infinity, right = -Infinity, top = Infinity, bottom = -Infinity;
  for (const { x, y } of points) {
    left = Math.min(left, x);
    right = Math.max(right, x);
    top = Math.min(top, y);
    bottom = Math.max(bottom, y);
  }
  return {
    x: (left + right) / 2, y: (top + bottom) / 2,
    width: Math.max(right - left, least), height: Math.max(bottom - top, least),
  };
}

const corners = ({ x, y, width, height }) => [-0.5, 0.5].map((side) => ({ x: x + side * width, y: y + side * height }));
const joined = (boxes) => around(boxes.flatMap(corners));

/** Groups of places that lie far from each other, the largest first. */
function towns(places) {
  const squares = Map.groupBy(places, ({ x, y }) => `${Math.floor(x / TOWN_KM)} ${Math.floor(y / TOWN_KM)}`);
  const found = [];
  for (const first of squares.keys()) {
    const reached = new Set([first]), members = [];
    for (const key of reached) {
      members.push(squares.get(key));
      squares.delete(key);
      const [column, row] = key.split(" ").map(Number);
      for (const across of [-1, 0, 1]) {
        for (const down of [-1, 0, 1]) {
          if (squares.has(`${column + across} ${row + down}`)) reached.add(`${column + across} ${row + down}`);
        }
      }
    }
    found.push(members.flat());
  }
  return found.sort((a, b) => b.length - a.length);
}

/** A disc for each sub-domain, with the most rated places in the middle, as seeds in a sunflower. */
function discs(places, aspect) {
  const groups = [...Map.groupBy(places, (place) => place.domain)].sort((a, b) => b[1].length - a[1].length);
  const radiusOf = (members) => Math.sqrt(members.length) + 1;
  const widest = radiusOf(groups[0][1]), gap = widest / 5;

  function arranged(columns) {
    let x = 0;
    const found = groups.map(([domain, members], at) => {
      const radius = radiusOf(members);
      x = (at % columns ? x : 0) + 2 * radius + gap;
      return { domain, members, radius, x: x - radius, y: Math.floor(at / columns) * 2 * (widest + gap) };
    });
    const box = joined(found.map(({ x, y, radius }) => ({ x, y, width: 2 * radius + gap, height: 2 * (radius + gap) })));
    return { found, box };
  }
  const room = ({ box }) => Math.max(box.width / aspect, box.height);
  return groups.map((_, at) => arranged(at + 1)).reduce((best, one) => (room(one) < room(best) ? one : best));
}

/** Put places with no position into a box of this width, whose left edge and middle are given. */
function inset(places, aspect, left, middle, width) {
  const { found, box } = discs(places, aspect), scale = width / box.width;
  for (const disc of found) {
    disc.x = left + width / 2 + (disc.x - box.x) * scale;
    disc.y = middle + (disc.y - box.y) * scale;
    disc.radius *= scale;
    disc.members.sort((a, b) => b.imported - a.imported).forEach((place, rank) => {
      place.x = disc.x + Math.sqrt(rank + 0.5) * scale * Math.cos(rank * GOLDEN_ANGLE);
      place.y = disc.y + Math.sqrt(rank + 0.5) * scale * Math.sin(rank * GOLDEN_ANGLE);
    });
  }
  return { x: left + width / 2, y: middle, width, height: box.height * scale, discs: found, spacing: scale };
}

/** Give each place its `x` and `y`. `aspect` is the width of the map over its height. */
export function layOut(places, aspect) {
  const placed = places.filter((place) => place.position), unplaced = places.filter((place) => !place.position);
  for (const place of placed) Object.assign(place, place.position);
  const areas = towns(placed).map((town, at) => ({ name: `Town ${at + 1}`, places: town.length, ...around(town, LEAST_TOWN_KM) }));
  const layout = { geographic: placed.length > 0, towns: areas.length, unplaced: unplaced.length, areas, inset: null };
  if (unplaced.length && layout.geographic) {
    // East of every true position, so that it hides none.
    const [town] = areas, all = joined(areas), side = Math.max(town.width, town.height);
    const width = side * Math.max(0.3, Math.min(1, Math.sqrt(unplaced.length / town.places)));
    layout.inset = inset(unplaced, 1, all.x + all.width / 2 + side / 12, town.y, width);
  } else if (unplaced.length) {
    layout.inset = inset(unplaced, aspect, 0, 0, 100);
  }
  if (layout.inset) areas.push({ name: "No position", places: unplaced.length, ...layout.inset });
  layout.all = areas.length ? joined(areas) : { x: 0, y: 0, width: 1, height: 1 };
  layout.home = layout.towns > 1 ? areas[0] : layout.all;
  return layout;
}
