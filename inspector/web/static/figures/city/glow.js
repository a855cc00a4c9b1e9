// A soft field of light around weighted points. It is worked out on a coarse grid, so its cost
// hardly depends on the number of points.

const CELL = 4, LEVELS = 256, BELL_SIGMAS = 3.4;
/** The weight at which the light is at its brightest. It is fixed, so that two moments compare. */
const BRIGHTEST = 200;

/** From 0 to 1. One person is plain to see, and a hundred still differ from fifty. */
export const level = (weight) => Math.min(1, (Math.log1p(weight) / Math.log1p(BRIGHTEST)) ** 0.65);

/** A table of pixels from the faintest to the brightest, through some colours. */
function ramp(colours) {
  const pen = new OffscreenCanvas(LEVELS, 1).getContext("2d");
  pen.fillStyle = gradient(pen, colours, 0, LEVELS);
  pen.fillRect(0, 0, LEVELS, 1);
  return new Uint32Array(pen.getImageData(0, 0, LEVELS, 1).data.buffer);
}

export function gradient(pen, colours, left, right) {
  const made = pen.createLinearGradient(left, 0, right, 0);
  colours.forEach((colour, at) => made.addColorStop(at / (colours.length - 1), colour));
  return made;
}

/** Spread each cell of `from` over its neighbours in `to`, which lie `stride` cells apart. */
function blur(from, to, bell, stride) {
  const reach = (bell.length >> 1) * stride;
  to.fill(0);
  for (let cell = reach; cell < from.length - reach; cell++) {
    const weight = from[cell];
    if (!weight) continue;
    for (let at = 0, near = cell - reach; at < bell.length; at++, near += stride) to[near] += weight * bell[at];
  }
}

export class Glow {
  #ramp;
  #canvas = new OffscreenCanvas(1, 1);
  #image = new ImageData(1, 1);
  #cells;
  #spare;

  constructor(colours) {
    this.#ramp = ramp(colours);
  }

  /** Light up some places. `sigma` is in pixels. */
  draw(pen, camera, places, weigh, sigma) {
    const reach = Math.ceil((BELL_SIGMAS * sigma) / CELL), edge = 2 * reach + 2;
    const [columns, rows] = [camera.width, camera.height].map((pixels) => Math.ceil(pixels / CELL) + 2 * edge);
    if (this.#image.width !== columns || this.#image.height !== rows) {
      Object.assign(this.#canvas, { width: columns, height: rows });
      this.#image = new ImageData(columns, rows);
      [this.#cells, this.#spare] = [0, 1].map(() => new Float32Array(columns * rows));
    }
    const cells = this.#cells.fill(0), lit = { left: columns, right: 0, top: rows, bottom: 0 };
    for (const place of places) {
      const left = camera.left(place.x), top = camera.top(place.y);
      if (!camera.sees(left, top, reach * CELL)) continue;
      // Shared among the four nearest cells, so that the light lies exactly on the place.
      const column = left / CELL + edge - 0.5, row = top / CELL + edge - 0.5, weight = weigh(place);
      const right = column % 1, down = row % 1, cell = Math.floor(row) * columns + Math.floor(column);
      lit.left = Math.min(lit.left, column);
      lit.right = Math.max(lit.right, column);
      lit.top = Math.min(lit.top, row);
      lit.bottom = Math.max(lit.bottom, row);
      cells[cell] += weight * (1 - right) * (1 - down);
      cells[cell + 1] += weight * right * (1 - down);
      cells[cell + columns] += weight * (1 - right) * down;
      cells[cell + columns + 1] += weight * right * down;
    }
    if (lit.left > lit.right) return;
    const bell = Float32Array.from({ length: 2 * reach + 1 }, (_, at) => Math.exp(-((((at - reach) * CELL) / sigma) ** 2) / 2));
    blur(cells, this.#spare, bell, 1);
    blur(this.#spare, cells, bell, columns);
    const pixels = new Uint32Array(this.#image.data.buffer);
    for (let cell = 0; cell < cells.length; cell++) {
      pixels[cell] = cells[cell] ? this.#ramp[Math.round(level(cells[cell]) * (LEVELS - 1))] : 0;
    }
    this.#canvas.getContext("2d").putImageData(this.#image, 0, 0);
    // Enlarging is the slowest part, so what is dark is left out.
    const [left, top] = [lit.left, lit.top].map((first) => Math.floor(first) - reach);
    const [width, height] = [lit.right - left, lit.bottom - top].map((last) => Math.ceil(last) + reach + 1);
    pen.drawImage(this.#canvas, left, top, width, height, (left - edge) * CELL, (top - edge) * CELL, width * CELL, height * CELL);
  }
}
