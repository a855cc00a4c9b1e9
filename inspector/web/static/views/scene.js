// The cards of the what-if view that show its fork: the conversation, the lists and the changes.

import { changed, go, here, remember } from "../api.js";
import { stepper } from "../controls.js";
import { caption, card, empty, fill, h, note, replayed, whenShown } from "../dom.js";
import { lists } from "../figures/lists.js";
import { sequence } from "../figures/sequence.js";
import { waterfall } from "../figures/waterfall.js";
import { exactly, number } from "../format.js";
import { saveButton } from "../save.js";
import { alterForm } from "./alter.js";
import { seek } from "./changing.js";
import { forked, isTourists, progress } from "./fork.js";
import { inWords } from "./talk.js";

const WATCHING_MS = 220;

/** Play a conversation briskly, until it ends or the reader does anything. */
function watch(page, steps, last) {
  if (matchMedia("(prefers-reduced-motion)").matches) return steps.jump(last);
  let at = 0;
  const timer = setInterval(() => (at < last ? steps.jump(++at) : stop()), WATCHING_MS);
  const stop = () => clearInterval(timer);
  for (const name of ["pointerdown", "keydown"]) addEventListener(name, stop, { signal: page.signal });
  page.signal.addEventListener("abort", stop);
}

/** `view.step()` follows the message that is in hand here. */
export function conversationCard(view, playing) {
  const { page, fork, scene, make } = view, { talk, origin } = scene, { messages } = talk;
  const last = messages.length - 1, start = messages.findIndex(({ seq }) => seq === scene.seq);
  const [counter, words, editor] = [h("span"), h("div", { class: "words" }), h("div", { class: "editor" })];
  const news = progress(page), diagram = sequence(talk, (at) => steps.jump(at));

  // A drop moves the debugger on by one message. Stay with the dropped one, to see its cross.
  const drop = h("button", { id: "drop", onclick: () => news.run((signal) => make({ do: "drop" }, signal, -1)) }, "Drop it");
  const alter = h("button", { id: "alter", onclick: () => news.run(async (signal) => {
    const step = view.step(), fields = await fork.ask("fields", { step }, signal);
    if (step !== view.step()) return;
    fill(editor, alterForm(page, fields, (values, signal) => make({ do: "alter", fields: values }, signal), () => fill(editor)));
    editor.scrollIntoView({ block: "nearest" });
  }) }, "Alter it…");

  function draw(at) {
    const message = messages[at];
    view.step = () => message.seq - origin;
    diagram.step(at);
    drop.disabled = alter.disabled = message.status !== "delivered";
    fill(counter, `${number(talk.skipped + at + 1)} of ${number(talk.total)}`);
    fill(editor);
    fill(words, inWords(message), note(`Message ${message.seq} is in hand · ${exactly(message.time)}`));
  }
  /** Go to a message, which may lie outside the part of a long conversation that is drawn. */
  function open(seq) {
    const at = messages.findIndex((message) => message.seq === seq);
    if (at >= 0) steps.jump(at);
    else if (seq > 0) go(changed({ step: seq - origin, item: null }));
  }
  const steps = stepper(page, {
    last, start,
    keys: { Home: () => open(talk.ends[0]), End: () => open(talk.ends[1]) },
    onstep(at) {
      draw(at);
      fill(news.element);
      remember({ step: view.step() });
    },
    beyond: (direction) => open(direction < 0 ? messages[0].seq - 1 : messages[last].seq + 1),
  });
  draw(start);
  const shown = () => {
    diagram.step(start);
    if (!playing) return;
    diagram.element.closest(".card").scrollIntoView({ block: "nearest" });
    watch(page, steps, last);
  };
  const held = scene.changes.filter(({ holds }) => holds).map((change) => change.words);
  return card(`#${talk.id} ${talk.topic}`, saveButton(`what-if-${talk.id}`),
    whenShown(diagram.element, shown),
    h("div", { class: "bar foot" }, steps.element, counter),
    h("div", { class: "in-hand" }, words, h("div", { class: "controls" }, drop, alter)), news.element, editor,
    // A saved diagram must not pass for the record.
    messages.length < talk.total &&
      caption(`Messages ${number(talk.skipped + 1)} to ${number(talk.skipped + messages.length)} of ${number(talk.total)}. Stepping leads to the rest.`),
    held.length > 0 && h("p", { class: "caption", hidden: true }, `What if: ${held.join("; ")}.`));
}

function explained(why, list, item) {
  const pick = list.chances ? null : list.items.find((one) => one.item === item);
  return [
    h("p", null, h("b", null, `${why.name || why.item}. `), why.verdict),
    [why.why && `${why.excluded.length ? "Evidence" : "Why"}: ${why.why}.`, why.order].filter(Boolean).map((text) => note(text)),
    why.has_prediction && waterfall(why, pick?.adjustments),
  ];
}

function noList(view) {
  const news = progress(view.page);
  const button = (text, backwards) =>
    h("button", { onclick: () => news.run((signal) => seek(view, { kind: "Recommend" }, backwards, signal)) }, text);
  return card("The list", null,
    empty("This conversation asks for no list", "A change here shows in the lists that follow."),
    h("div", { class: "controls centred" }, button("← The request before", true), button("The next request →", false)), news.element);
}

export function listsCard(view) {
  const { fork, scene, start } = view;
  if (scene.talk.kind !== "Recommend") return noList(view);
  const after = { title: scene.before_is ? "After" : "Place", list: scene.after, otherwise: `No list reached ${scene.talk.user}.` };
  const before = { title: "Before", list: scene.before, otherwise: "The request failed." };
  const details = scene.after && {
    item: here().params.item,
    onpick: (item) => remember({ item }),
    of: (item) => replayed(async () => explained(await fork.ask("explanation", { step: start, item }), scene.after, item)),
  };
  const beforeIs = {
    recorded: "Before is what the run recorded.",
    asked: isTourists(fork.changes) && scene.talk.user === fork.changes[0].user
      ? "Before is what a newcomer with no ratings gets."
      : "Before is the list as it was first asked for.",
  };
  const about = [scene.after && `By ${scene.after.method}.`, beforeIs[scene.before_is], scene.after?.items.length && "Click a place to see why."];
  return card(scene.before_is ? "The list, before and after" : "The list", null,
    note(about.filter(Boolean).join(" ")),
    scene.departs && scene.before_is === "recorded" &&
      h("p", { class: "refusal" }, "Today's code answers otherwise than the record, even with no change. So some of what moved may come from the code."),
    lists(scene.before_is ? [before, after] : [after], details));
}

/** Each change knows the step at which it was made, so taking it back returns there. */
export const undoButtons = ({ changes }) => h("span", { class: "controls undo" },
  h("button", { id: "undo", onclick: () => go(forked(changes.slice(0, -1), changes.at(-1)?.step ?? 0)) }, "Undo"),
  h("button", { id: "restart", onclick: () => go(forked([], changes[0]?.step)) }, "Start again"));

export function changesCard({ fork, scene }) {
  if (!scene.changes.length) {
    return card("Your changes", null, h("p", { class: "note unchanged" }, "None yet. Drop or alter the message in hand, or change a rating or a setting."));
  }
  const [opening, ...commands] = scene.commands;
  const copy = h("button", { class: "quiet", async onclick() {
    const copied = await navigator.clipboard?.writeText(`${commands.join("\n")}\n`).then(() => true, () => false);
    fill(copy, copied ? "Copied" : "Select it to copy");
  } }, "Copy");
  return card("Your changes", undoButtons(fork),
    h("ol", { class: "changes" }, scene.changes.map(({ words, holds }) =>
      h("li", null, holds ? words : [h("s", null, words), h("small", null, "Discarded, since a later change restarted the run before it.")]))),
    h("div", { class: "bar" }, h("h3", null, "The same in the terminal"), copy),
    h("pre", { class: "commands" }, h("span", null, `$ ${opening}\n`), commands.join("\n")));
}
