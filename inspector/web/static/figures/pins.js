// Numbered pins on a map, placed so that each can be read.

/**
 * Where each pin stands: on its point if that is free, or else on the nearest free spot of the frame.
 * Pins keep a `distance` from each other and from the `obstacles`.
 */
export function spreadOut(points, obstacles, { left, right, top, bottom }, distance) {
  const apart = (one, other) => Math.hypot(one[0] - other[0], one[1] - other[1]);
  let spots = [];
  for (let y = top; y <= bottom; y += distance / 4) for (let x = left; x <= right; x += distance / 4) spots.push([x, y]);
  const taken = [];
  function take(spot) {
    taken.push(spot);
    spots = spots.filter((other) => apart(spot, other) >= distance);
  }
  obstacles.forEach(take);
  return points.map((point) => {
    const [x, y] = point, inside = x >= left && x <= right && y >= top && y <= bottom;
    const nearest = () => spots.reduce((best, spot) => (apart(spot, point) < apart(best, point) ? spot : best), spots[0]);
    const spot = inside && taken.every((other) => apart(point, other) >= distance) ? point : nearest();
    if (spot) take(spot);
    return spot; // none if the map is full
  });
}
