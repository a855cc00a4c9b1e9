// The part of the plane that is in view, and moving it by mouse, touch and keys.

const MARGIN = 0.9;
/** The least and the most units of the plane that fit across the map. */
const NEAREST = 0.05, FARTHEST = 60000;
const CLICK_PIXELS = 5;
export const ZOOM_STEP = 1.6;

export class Camera {
  x = 0;
  y = 0;
  /** How many units of the plane fit across the map. */
  span = 1;
  width = 1;
  height = 1;

  get scale() {
    return this.width / this.span;
  }

  left(x) {
    return (x - this.x) * this.scale + this.width / 2;
  }

  top(y) {
    return (y - this.y) * this.scale + this.height / 2;
  }

  sees(left, top, margin = 0) {
    return left >= -margin && top >= -margin && left <= this.width + margin && top <= this.height + margin;
  }

  look(x, y, span) {
    Object.assign(this, { x, y, span: Math.max(NEAREST, Math.min(FARTHEST, span)) });
  }

  fit({ x, y, width, height }) {
    this.look(x, y, Math.max(width, (height * this.width) / this.height) / MARGIN);
  }

  pan(right, down) {
    this.look(this.x - right / this.scale, this.y - down / this.scale, this.span);
  }

  /** What lies under the given pixel stays there. */
  zoom(factor, left = this.width / 2, top = this.height / 2) {
    this.pan(this.width / 2 - left, this.height / 2 - top);
    this.look(this.x, this.y, this.span / factor);
    this.pan(left - this.width / 2, top - this.height / 2);
  }
}

/** Dragging pans, and the wheel or two fingers zoom. `onclick` and `onhover` get a pixel. */
export function steer(canvas, camera, { onmove, onclick, onhover }) {
  const fingers = new Map();
  let travelled = 0;
  const pixel = (event) => [event.offsetX, event.offsetY];

  canvas.onpointerdown = (event) => {
    if (event.button) return;
    canvas.setPointerCapture(event.pointerId);
    travelled = fingers.size ? Infinity : 0;
    fingers.set(event.pointerId, pixel(event));
  };
  canvas.onpointermove = (event) => {
    const before = fingers.get(event.pointerId), now = pixel(event);
    if (!before) return onhover(now);
    const [right, down] = [now[0] - before[0], now[1] - before[1]];
    const other = [...fingers].find(([id]) => id !== event.pointerId)?.[1];
    fingers.set(event.pointerId, now);
    travelled += Math.hypot(right, down);
    if (travelled < CLICK_PIXELS) return;
    camera.pan(right / fingers.size, down / fingers.size);
    if (other) {
      const apart = ([left, top]) => Math.hypot(left - other[0], top - other[1]) || 1;
      camera.zoom(apart(now) / apart(before), (now[0] + other[0]) / 2, (now[1] + other[1]) / 2);
    }
    onhover(null);
    onmove();
  };
  canvas.onpointerup = (event) => {
    if (fingers.delete(event.pointerId) && travelled < CLICK_PIXELS) onclick(pixel(event));
  };
  canvas.onpointercancel = (event) => fingers.delete(event.pointerId);
  canvas.onpointerleave = () => onhover(null);
  canvas.addEventListener("wheel", (event) => {
    event.preventDefault();
    const pixels = event.deltaY * (event.deltaMode === WheelEvent.DOM_DELTA_PIXEL ? 1 : 30);
    camera.zoom(ZOOM_STEP ** (-pixels / 200), ...pixel(event));
    onhover(null);
    onmove();
  }, { passive: false });
}
