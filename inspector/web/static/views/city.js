// The city: a map that plays the run.

import { here, remember } from "../api.js";
import { onKeys } from "../controls.js";
import { fill, h, note } from "../dom.js";
import { Camera, ZOOM_STEP, steer } from "../figures/city/camera.js";
import { layOut } from "../figures/city/layout.js";
import { Painter } from "../figures/city/painter.js";
import { savePicture } from "../figures/city/picture.js";
import { Player } from "../figures/city/player.js";
import { Scene } from "../figures/city/scene.js";
import { Story } from "../figures/city/story.js";
import { LEGEND_HEIGHT, legend, palette } from "../figures/city/symbols.js";
import { timeline } from "../figures/city/timeline.js";
import { alerts, caveats, figures, latestMark } from "../figures/city/words.js";
import { count, exactly } from "../format.js";
import { fileName } from "../save.js";
import { describe, side } from "./city-side.js";

/** While playing, text changes no more often than it can be read, and the address still less often. */
const WORDS_MS = 200, ADDRESS_MS = 500;
const MOST_TOWNS = 4, SHARPEST = 2;

/** The moment in the address. Without one, the end of a run that may go on, and else the middle. */
function firstMoment({ params, run }, story) {
  if (params.at === "end") return Infinity;
  if (params.at && Number.isFinite(Number(params.at))) return Number(params.at);
  return run.unfinished || story.about.real_clock ? Infinity : story.about.middle ?? Infinity;
}

/** What to say if the address names a person or a place that the run does not have. */
function missing({ user, domain, item }) {
  const what = user ? `nobody called “${user}”` : (domain || item) && `no place “${item ?? ""}” in “${domain ?? ""}”`;
  return what ? h("p", { role: "alert" }, `This run has ${what}.`) : null;
}

function symbol({ draw, width }) {
  const canvas = h("canvas", { width: width * SHARPEST, height: LEGEND_HEIGHT * SHARPEST, style: `width: ${width}px` });
  const pen = canvas.getContext("2d");
  pen.setTransform(SHARPEST, 0, 0, SHARPEST, 0, canvas.height / 2);
  draw(pen);
  return canvas;
}

class CityView {
  #page;
  #world;
  #player;
  #painter;
  #timeline;
  #side;
  /** The area that the camera keeps in view, until the user moves it. */
  #area = "home";
  /** The person or place in the address, until the story has come to them. */
  #wanted;
  #frame = 0;
  #lastFrame = 0;
  #lastWords = -Infinity;
  #addressTimer = 0;
  #addressIsOld = false;
  #isUntouched = true;
  #reading = Promise.resolve();
  #placesLaidOut = "";
  #explained = "";
  #parts = {
    map: h("canvas", { id: "map", role: "img", "aria-label": "Map of the places and the tourists" }),
    clock: h("time", { id: "clock" }), banners: h("div", { class: "banners" }), tip: h("div", { class: "hint", hidden: true }),
    figures: h("dl", { class: "figures" }), areas: h("div", { class: "areas controls" }),
    legend: h("ul", { class: "legend" }), caveats: h("div", { class: "caveats" }), problem: h("p", { class: "bad", role: "alert", hidden: true }),
  };

  constructor(page, story) {
    const { params, run } = page, camera = new Camera();
    this.#page = page;
    this.#wanted = params;
    this.#world = { story, camera, scene: new Scene(story), layout: null, chosen: null, simulated: run.simulated };
    this.#player = new Player(story, firstMoment(page, story), Number(params.speed), () => this.#changed());
    this.#painter = new Painter(this.#parts.map, this.#world);
    this.#timeline = timeline(story, this.#player);
    this.#side = side(page, this.#world, (thing) => this.#choose(thing, true));
    const view = (params.view ?? "").split(",").map(Number);
    if (view.length === 3 && view.every(Number.isFinite)) {
      camera.look(...view);
      this.#area = null;
    }
  }

  /** Read as far as the first moment. The rest is read while that is shown. */
  async open() {
    const { story } = this.#world, { map, clock, banners, tip, figures, areas, legend, caveats, problem } = this.#parts;
    while (!story.covers(this.#player.time)) await story.readOn();
    this.#listen();
    this.#page.follow = () => this.#readRest(true);
    const tool = (id, label, text, onclick) => h("button", { id, "aria-label": label, title: label, onclick }, text);
    return h("div", { class: "city" },
      h("section", { class: "card stage" },
        h("div", { class: "heading" }, h("div", null, h("h1", null, "The city"), clock), figures),
        problem, areas,
        h("div", { class: "plane" }, map, banners, tip,
          h("div", { class: "zoom" },
            tool("zoom-in", "Zoom in (+)", "+", () => this.#zoom(ZOOM_STEP)),
            tool("zoom-out", "Zoom out (−)", "−", () => this.#zoom(1 / ZOOM_STEP)),
            tool("zoom-home", "Back to the first view (0)", "⌂", () => this.#show("home")))),
        this.#timeline.element, legend),
      h("aside", { class: "stack" }, this.#side.element,
        h("section", { class: "card" },
          h("div", { class: "bar" }, h("h2", null, "About this map"), h("button", { class: "quiet", onclick: () => this.#save() }, "Save PNG")),
          caveats)));
  }

  #listen() {
    const { signal } = this.#page, { map } = this.#parts, player = this.#player;
    onKeys(this.#page, {
      ArrowLeft: () => player.step(-1), ArrowRight: () => player.step(1),
      Home: () => player.jump(-Infinity), End: () => player.jump(Infinity), p: () => player.toggle(), P: () => player.toggle(),
      "+": () => this.#zoom(ZOOM_STEP), "=": () => this.#zoom(ZOOM_STEP), "-": () => this.#zoom(1 / ZOOM_STEP),
      0: () => this.#show("home"), Escape: () => this.#choose(null),
    });
    addEventListener("theme", () => {
      this.#painter.takeColours();
      this.#explained = "";
      this.#redraw();
    }, { signal });
    steer(map, this.#world.camera, {
      onmove: () => this.#show(null),
      onclick: (pixel) => this.#choose(this.#painter.at(pixel)),
      onhover: (pixel) => this.#hint(pixel),
    });
    const observer = new ResizeObserver(() => map.clientWidth && this.#resize());
    observer.observe(map);
    signal.addEventListener("abort", () => {
      observer.disconnect();
      cancelAnimationFrame(this.#frame);
      clearTimeout(this.#addressTimer);
    });
  }

  #resize() {
    const { map } = this.#parts, { camera, layout } = this.#world, sharpness = Math.min(devicePixelRatio, SHARPEST);
    Object.assign(camera, { width: map.clientWidth, height: map.clientHeight });
    Object.assign(map, { width: camera.width * sharpness, height: camera.height * sharpness });
    this.#takeIn();
    this.#draw(); // at once, as a canvas is blank after a change of size
    if (!layout) this.#readRest(false);
  }

  /** Read what is left of the run, after a look for news if it has `grown`. One reading waits for another. */
  #readRest(grown) {
    const { story } = this.#world, { problem } = this.#parts;
    const read = async () => {
      if (grown) {
        if (!(await story.look())) return this.#page.again();
        // A program that is no scenario does not say whether it has finished, so this is the first sign.
        if (!this.#page.params.at && this.#isUntouched) this.#player.following = true;
        this.#player.hearNews();
      }
      while (!(story.isRead && story.troublesAreRead)) {
        await story.readOn();
        if (!grown) this.#takeIn();
      }
      if (grown) this.#takeIn(); // all at once, so that the counts do not flicker
      problem.hidden = true;
    };
    this.#reading = this.#reading.then(read).catch((error) => {
      if (error.name === "AbortError") return;
      if (!error.expected) console.error(error);
      Object.assign(problem, { hidden: false, textContent: `The rest of the run cannot be read. ${error.message}` });
    });
    return this.#reading;
  }

  /** Show what the story has newly read. */
  #takeIn() {
    const world = this.#world, { story, camera, scene } = world;
    const places = [story.places.length, story.catalogued].join();
    if (places !== this.#placesLaidOut) {
      this.#placesLaidOut = places;
      world.layout = layOut(story.places, camera.width / camera.height);
      scene.rewind(world.layout.geographic);
      this.#offerAreas();
    }
    if (this.#area) camera.fit(world.layout[this.#area] ?? world.layout.areas.find(({ name }) => name === this.#area) ?? world.layout.home);
    const { user, domain, item } = this.#wanted;
    world.chosen ??= story.people.get(user) ?? story.domains.get(domain)?.get(item) ?? null;
    fill(this.#parts.caveats, caveats(world).map((text) => note(text)));
    this.#timeline.redraw();
    this.#redraw();
  }

  #offerAreas() {
    const { areas, towns } = this.#world.layout;
    const offer = (area, text) => h("button", { onclick: () => this.#show(area) }, text);
    const offered = areas.filter((_, at) => at < MOST_TOWNS || at >= towns);
    this.#parts.areas.hidden = areas.length < 2;
    fill(this.#parts.areas, offered.map(({ name, places }) => offer(name, `${name} · ${count(places, "place")}`)), offer("all", "Everything"));
  }

  #zoom(factor) {
    this.#world.camera.zoom(factor);
    this.#show(null);
  }

  /** Keep an area in view: one of the layout's by its name, home or all. With null, stay as it is. */
  #show(area) {
    this.#area = area;
    if (area) this.#takeIn();
    this.#changed();
  }

  #choose(thing, bringIntoView = false) {
    const { camera } = this.#world, spot = thing?.item == null ? thing?.spot : thing;
    this.#wanted = {};
    this.#world.chosen = thing;
    if (thing) this.#player.pause();
    if (bringIntoView && spot && !camera.sees(camera.left(spot.x), camera.top(spot.y))) {
      camera.look(spot.x, spot.y, camera.span);
      this.#area = null;
    }
    this.#changed();
    this.#draw();
    if (thing) this.#side.element.querySelector("h2").scrollIntoView({ block: "nearest" });
  }

  #hint(pixel) {
    const { tip, map } = this.#parts, thing = pixel && this.#painter.at(pixel);
    tip.hidden = !thing;
    map.style.cursor = thing ? "pointer" : "";
    if (!thing) return;
    fill(tip, h("b", null, thing.name), h("small", null, describe(thing, this.#world)));
    tip.style.left = `${Math.max(0, Math.min(pixel[0] + 14, map.clientWidth - tip.offsetWidth))}px`;
    tip.style.top = `${pixel[1] > map.clientHeight / 2 ? pixel[1] - tip.offsetHeight - 14 : pixel[1] + 14}px`;
  }

  /** After the user has done something. Browsers refuse a page that rewrites its address too often. */
  #changed() {
    this.#lastWords = -Infinity;
    this.#redraw();
    this.#addressIsOld = true;
    this.#isUntouched = false;
    if (!this.#addressTimer) this.#keepAddress();
  }

  #keepAddress() {
    this.#addressTimer = 0;
    if (!(this.#addressIsOld || this.#player.playing) || here().view !== "city") return;
    const { chosen, camera } = this.#world, { time, speed, following } = this.#player;
    const thing = chosen ? (chosen.item == null ? { user: chosen.name } : chosen) : this.#wanted;
    const view = this.#area === "home" ? null : [camera.x, camera.y, camera.span].map((units) => units.toFixed(3)).join();
    remember({ at: following ? "end" : time, speed, view, user: thing.user, domain: thing.domain, item: thing.item });
    this.#addressIsOld = false;
    this.#addressTimer = setTimeout(() => this.#keepAddress(), ADDRESS_MS);
  }

  #redraw() {
    this.#frame ||= requestAnimationFrame((now) => {
      this.#frame = 0;
      if (this.#lastFrame) this.#player.tick(now - this.#lastFrame);
      this.#lastFrame = this.#player.moving ? now : 0;
      this.#draw();
      if (this.#player.moving) this.#redraw();
    });
  }

  #draw() {
    const { scene, layout } = this.#world, { time, pace, moving } = this.#player;
    if (!layout) return;
    scene.seek(time);
    this.#painter.paint(pace, moving);
    this.#timeline.move();
    if (moving && performance.now() - this.#lastWords < WORDS_MS) return;
    this.#lastWords = performance.now();
    this.#tell();
  }

  #tell() {
    const world = this.#world, { story, scene } = world, parts = this.#parts, mark = latestMark(world);
    const isKnown = story.covers(scene.time);
    parts.clock.textContent = exactly(scene.time);
    parts.figures.classList.toggle("reading", !(story.isRead && story.troublesAreRead)); // for benchmarks/web.py
    parts.map.ariaBusy = isKnown ? null : "true";
    fill(parts.figures, figures(world).map(([id, value, noun]) =>
      h("div", { class: id === "unanswered" && /[1-9]/.test(value) && "bad" },
        h("dt", null, noun, h("small", null, id === "present" ? "now" : "in 3 hours")), h("dd", { id }, value))));
    fill(parts.banners,
      !isKnown && h("p", null, "Reading the run…"),
      story.isRead && !world.chosen && missing(this.#wanted),
      story.isRead && !story.places.length && h("p", null, "There are no places yet."),
      alerts(world).map((text) => h("p", { class: "down" }, `✕ ${text}`)),
      mark && h("p", null, `⚑ ${mark}`));
    const entries = legend(palette(), story, scene), explained = entries.map(({ words }) => words).join();
    if (explained !== this.#explained) fill(parts.legend, entries.map((entry) => h("li", null, symbol(entry), entry.words)));
    this.#explained = explained;
    this.#timeline.tell();
    this.#side.update();
  }

  #save() {
    const world = this.#world, { run } = this.#page, colours = palette();
    const [present, ...others] = figures(world).map(([, value, noun]) => `${value} ${noun}`);
    this.#painter.paint(this.#player.pace, false);
    savePicture(this.#parts.map, colours, {
      name: fileName(`city ${new Date(world.scene.time).toISOString().slice(0, 19).replaceAll(":", "")}Z`, "png"),
      title: `The city in ${run.file}${run.simulated ? " (simulated data)" : ""}`,
      lines: [exactly(world.scene.time), `${present}. In the last 3 hours: ${others.join(", ")}.`, latestMark(world)].filter(Boolean),
      alerts: alerts(world),
      legend: legend(colours, world.story, world.scene),
      notes: caveats(world),
    });
  }
}

export async function show(page) {
  const story = new Story(page.signal);
  await story.look();
  return new CityView(page, story).open();
}
