// The clock of the map: it plays, pauses, steps, and keeps up with a live run.

const SECOND = 1000, MINUTE = 60 * SECOND, HOUR = 60 * MINUTE, DAY = 24 * HOUR;
/** How much of the run a second on the screen can show. */
export const SPEEDS = [SECOND, 10 * SECOND, MINUTE, 5 * MINUTE, 15 * MINUTE, 30 * MINUTE, HOUR, 3 * HOUR, 6 * HOUR, DAY, 7 * DAY, 30 * DAY];
const USUAL_SECONDS = 90;
/** News of a live run comes about so often, and is played out over this time. */
const NEWS_SECONDS = 2;
/** After a longer gap between two frames, as in a hidden tab, the clock does not leap. */
const LONGEST_FRAME = 250;

export class Player {
  playing = false;
  /** Whether it stays at the end as the run grows. */
  following;
  #story;
  #onchange;
  #catchingUp = 0;

  /** `time` may be Infinity, for the end. `onchange` is called when anything but `tick` changes it. */
  constructor(story, time, speed, onchange) {
    this.#story = story;
    this.#onchange = onchange;
    const usual = SPEEDS.find((one) => one * USUAL_SECONDS >= story.end - story.start) ?? SPEEDS.at(-1);
    this.speed = SPEEDS.includes(speed) ? speed : usual;
    this.#set(time);
  }

  get moving() {
    return this.playing || (this.following && this.time < this.#story.end);
  }

  /** The speed at which the clock really goes. */
  get pace() {
    return this.moving && this.following ? Math.max(this.#catchingUp, this.speed) : this.speed;
  }

  #set(time) {
    const { start, end } = this.#story;
    this.time = Math.round(Math.max(start, Math.min(end, time)));
    this.following = time >= end;
    if (this.following) this.playing = false;
  }

  jump(time) {
    this.playing = false;
    this.#set(time);
    this.#onchange();
  }

  /** A step is what a second of playing shows. */
  step(direction) {
    this.jump(this.time + direction * this.speed);
  }

  pause() {
    if (this.playing) this.toggle();
  }

  toggle() {
    this.playing = !this.playing;
    if (this.following) this.#set(this.#story.start);
    this.#onchange();
  }

  setSpeed(speed) {
    this.speed = speed;
    this.#onchange();
  }

  hearNews() {
    this.#catchingUp = (this.#story.end - this.time) / NEWS_SECONDS;
  }

  /** Let some milliseconds of the screen's time pass. It waits for what has not been read yet. */
  tick(elapsed) {
    if (!this.moving) return;
    const rate = this.following ? this.#catchingUp : this.speed;
    const time = this.time + Math.ceil((Math.min(elapsed, LONGEST_FRAME) / SECOND) * rate);
    if (!this.#story.covers(time)) return;
    if (this.following) this.time = Math.min(time, this.#story.end);
    else this.#set(time);
    if (!this.moving) this.#onchange();
  }
}
