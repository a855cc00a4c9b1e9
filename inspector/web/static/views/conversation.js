// One conversation: its diagram, and the message at the present step.

import { address, remember } from "../api.js";
import { stepper } from "../controls.js";
import { caption, card, disclosure, fill, h, load, note } from "../dom.js";
import { sequence } from "../figures/sequence.js";
import { exactly, number } from "../format.js";
import { saveButton } from "../save.js";
import { neighbourhood } from "./neighbourhood.js";
import { inWords, outcomeTag } from "./talk.js";

const AFTER_ALL = 10 ** 14;
/** In such a window, the side panels lie below the diagram. */
const narrow = matchMedia("(max-width: 1150px)");

function causes(talk, message, jump) {
  const step = (seq, text) =>
    h("li", null, h("button", { class: "link", title: text, onclick: () => jump(talk.steps.indexOf(seq)) }, text));
  const chain = [];
  let first = message;
  for (let cause; (cause = talk.messages.find((other) => other.seq === first.cause)); first = cause) {
    chain.unshift(step(cause.seq, `${cause.sender}: ${cause.sentence}`));
  }
  const before = `… message ${first.cause}`;
  return h("ol", { class: "causes" },
    h("li", null, talk.events[message.event]),
    first.cause != null && (talk.steps.includes(first.cause) ? step(first.cause, before) : h("li", null, before)),
    chain);
}

function inFull({ sentence, summary, time, content, ...envelope }) {
  const { traceback, ...fields } = content;
  return [JSON.stringify({ content: fields, ...envelope }, null, 2), traceback && `\n\n${traceback}`];
}

export async function conversation(page, id) {
  // A very long conversation comes in parts, and `talk` is the one on show.
  let talk = await page.get("conversation", { id, step: page.params.step ?? AFTER_ALL });
  const last = talk.total - 1, named = talk.steps.findIndex((seq) => seq >= Number(page.params.step));
  let present = named >= 0 ? named : last, diagram;
  const [counter, why, full] = ["span", "div", "pre"].map((tag) => h(tag));
  const [figure, words] = [h("div", { class: "figure" }), h("div", { class: "words" })];
  const whatIf = h("a", null, "What if this went otherwise?");
  const neighbours = talk.kind === "Recommend" && neighbourhood(page, talk);

  function drawPart() {
    const { skipped, messages, total } = talk;
    diagram = sequence(talk, (at) => steps.jump(skipped + at));
    return [
      diagram.element,
      messages.length < total &&
        caption(`Messages ${number(skipped + 1)} to ${number(skipped + messages.length)} of ${number(total)}. Stepping leads to the rest.`),
      h("p", { class: "caption", hidden: true }, "A dashed arrow is a reply. One that ends in ✕ was never handled."),
    ];
  }
  const messageNow = () => talk.messages[present - talk.skipped];
  function draw() {
    const message = messageNow();
    diagram.step(present - talk.skipped);
    fill(counter, `${number(present + 1)} of ${number(talk.total)}`);
    fill(words, inWords(message), note(`Message ${message.seq} · ${exactly(message.time)}`));
    whatIf.href = address("what-if", { step: message.seq });
    fill(why, causes(talk, message, steps.jump));
    fill(full, inFull(message));
    if (neighbours) neighbours.step(message.seq);
  }
  async function fetchPart() {
    while (!messageNow()) talk = await page.get("conversation", { id, step: talk.steps[present] });
    return drawPart();
  }
  const steps = stepper(page, {
    last, start: present,
    async onstep(at) {
      present = at;
      remember({ id, step: talk.steps[at] });
      if (!messageNow()) await load(figure, fetchPart);
      if (messageNow()) draw();
      if (narrow.matches) main.scrollIntoView({ block: "nearest" });
    },
  });
  fill(figure, await fetchPart());
  draw();

  const [besideIt, underIt] = [h("div"), h("div")];
  const placeWords = () => (narrow.matches ? underIt : besideIt).append(words);
  narrow.addEventListener("change", placeWords, { signal: page.signal });
  placeWords();

  const main = card(`#${talk.id} ${talk.topic}`, [talk.outcome && outcomeTag(talk.outcome), saveButton(`conversation-${talk.id}`)],
    figure, h("div", { class: "under" }, underIt, h("div", { class: "bar foot" }, steps.element, counter)));
  const trust = address("trust", { user: talk.user, domain: talk.domain, at: talk.steps[0], by: talk.method });
  return h("div", { class: "talk" },
    main,
    h("aside", { class: "stack", "aria-label": "This step" },
      card("Message", talk.listed && h("a", { href: address("recommendation", { conversation: id }) }, "See the list"),
        besideIt, note(whatIf), h("h3", null, "Because"), why, disclosure("In full", full)),
      neighbours && card("Neighbourhood so far", h("a", { href: trust }, "Web of trust"), neighbours.element)));
}
