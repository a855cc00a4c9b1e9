// The buttons and the slider under the map, with the run's activity, marks and outages along it.

import { choice, fill, h, svg } from "../../dom.js";
import { cut, duration, exactly, tick, when } from "../../format.js";
import { SPEEDS } from "./player.js";
import { upTo } from "./story.js";

const BARS = 160, HEIGHT = 30;
const ACTIVE = new Set(["arrive", "leave", "ask", "visit"]);
/** Of the marks within one such part of the slider, one stands for all. */
const MARK_PARTS = 60;
const LETTER_PIXELS = 7;

/** Stretches of [first mark, end] in which something was down. */
function outages({ marks, end }) {
  const ends = (mark, later) => (mark.kind === "fault" ? later.kind === "mend" : later.kind === "resume" && later.name === mark.name);
  return marks.filter((mark) => mark.lasts).map((mark) =>
    [mark, marks.find((later) => later.event > mark.event && ends(mark, later))?.time ?? end]);
}

export function timeline(story, player) {
  const slider = h("input", { id: "slider", type: "range", "aria-label": "Time", oninput: () => player.jump(Number(slider.value)) });
  const chart = svg("svg", { viewBox: `0 0 ${BARS} ${HEIGHT}`, preserveAspectRatio: "none", "aria-hidden": "true" });
  const flags = h("div", { class: "flags" }), ends = h("div", { class: "ends" });
  const button = (id, label, key, text, onclick) => h("button", { id, "aria-label": label, title: `${label} (${key})`, onclick }, text);
  const play = h("button", { id: "play", class: "primary", title: "Play or pause (P)", onclick: () => player.toggle() });
  const speed = choice("speed", SPEEDS.map((one) => [one, one === SPEEDS[0] ? "real time" : `${duration(one)} a second`]), player.speed, (value) => player.setSpeed(Number(value)));
  speed.ariaLabel = "Speed";
  const share = (time) => Math.max(0, (time - story.start) / (story.end - story.start || 1));

  function bars(things, counts) {
    const heights = Array(BARS).fill(0);
    for (let at = upTo(things, story.start - 1); at < things.length; at++) {
      if (counts(things[at])) heights[Math.min(BARS - 1, Math.floor(share(things[at].time) * BARS))]++;
    }
    return heights;
  }

  function drawChart() {
    const active = bars(story.happenings, ({ kind }) => ACTIVE.has(kind)), most = Math.max(1, ...active);
    const path = (heights) => heights.map((n, bar) => (n ? `M${bar},${HEIGHT}v${-Math.max(1.5, (n / most) * HEIGHT)}h0.8V${HEIGHT}z` : "")).join("");
    fill(chart,
      outages(story).filter(([, end]) => end >= story.start).map(([mark, end]) =>
        svg("rect", { class: "outage", x: share(mark.time) * BARS, width: (share(end) - share(mark.time)) * BARS, height: HEIGHT })),
      svg("path", { class: "active", d: path(active) }),
      svg("path", { class: "troubled", d: path(bars(story.troubles, () => true)) }));
  }

  function drawFlags() {
    // The imports with which a run begins are no news.
    const marks = story.marks.filter(({ kind, time }) => time > story.start || (time === story.start && kind !== "import"));
    const groups = [...Map.groupBy(marks, (mark) => Math.round(share(mark.time) * MARK_PARTS)).values()];
    fill(flags, groups.map((group, at) => {
      const mark = group.find(({ kind }) => kind === "note") ?? group[0], from = share(mark.time);
      const room = ((groups[at + 1] ? share(groups[at + 1][0].time) : 1) - from) * flags.clientWidth;
      const letters = Math.floor(room / LETTER_PIXELS) - 1;
      return h("button", {
        class: group.some(({ lasts }) => lasts) && "bad", style: `left: ${100 * from}%`, "aria-label": `${mark.text}, ${when(mark.time)}`,
        title: group.slice(0, 10).map(({ time, text }) => `${tick(time)} ${text}`).join("\n"),
        onclick: () => player.jump(mark.time),
      }, letters > 4 && cut(mark.text, letters));
    }));
  }

  return {
    element: h("div", { class: "timeline" },
      h("div", { class: "transport" },
        button("back", "Step back", "←", "←", () => player.step(-1)), play,
        button("forward", "Step forward", "→", "→", () => player.step(1)), speed),
      h("div", { class: "track" }, flags, chart, slider, ends)),
    /** After more of the run has been read, or the width has changed. */
    redraw() {
      Object.assign(slider, { min: story.start, max: story.end, disabled: story.start === story.end });
      play.disabled = slider.disabled;
      fill(ends, [story.start, story.end].map((time) => h("time", null, tick(time))));
      drawChart();
      drawFlags();
    },
    move() {
      slider.value = player.time;
    },
    tell() {
      slider.ariaValueText = exactly(player.time);
      if (play.textContent !== (player.playing ? "Pause" : "Play")) play.textContent = player.playing ? "Pause" : "Play";
    },
  };
}
