// One conversation: its diagram, and the message at the present step.

import { address, changed, go, remember } from "../api.js";
import { stepper } from "../controls.js";
import { card, fill, h, note, whenShown } from "../dom.js";
import { sequence, troubled } from "../figures/sequence.js";
import { exactly } from "../format.js";
import { saveButton } from "../save.js";
import { neighbourhood } from "./neighbourhood.js";

function causes(talk, message, jump) {
  const chain = [];
  let first = message;
  for (let at; (at = talk.messages.findIndex((other) => other.seq === first.cause)) >= 0; ) {
    const cause = (first = talk.messages[at]), position = at;
    chain.unshift(h("li", null,
      h("button", { class: "link", onclick: () => jump(position) }, `${cause.sender}: ${cause.sentence}`)));
  }
  return h("ol", { class: "causes" },
    h("li", null, talk.events[message.event]),
    first.cause != null && h("li", null, `… message ${first.cause}`),
    chain);
}

function inFull({ sentence, summary, time, content, ...envelope }) {
  const { traceback, ...fields } = content;
  return [JSON.stringify({ content: fields, ...envelope }, null, 2), traceback && `\n\n${traceback}`];
}

export async function conversation(page, id) {
  const talk = await page.get("conversation", { id, step: page.params.step });
  const { messages } = talk;
  const last = messages.length - 1;
  const named = messages.findIndex((message) => message.seq >= Number(page.params.step));
  const start = named >= 0 ? named : last;
  const [counter, words, why, full] = ["span", "div", "div", "pre"].map((tag) => h(tag));
  const diagram = sequence(talk, (at) => steps.jump(at));
  const hood = talk.kind === "Recommend" && neighbourhood(page, talk);

  function draw(at) {
    const message = messages[at];
    diagram.step(at);
    fill(counter, `${talk.skipped + at + 1} of ${talk.total}`);
    fill(words,
      h("p", { class: "route" },
        h("span", { class: `tag ${troubled(message) ? "failure" : message.performative}` }, message.performative),
        ` ${message.sender} → ${message.receiver}`),
      h("p", { class: "sentence", "aria-live": "polite" }, message.sentence),
      note(`Message ${message.seq} · ${exactly(message.time)}`),
      note(h("a", { href: address("what-if", { step: message.seq }) }, "What if this went otherwise?")));
    fill(why, causes(talk, message, steps.jump));
    fill(full, inFull(message));
    if (hood) hood.step(at);
  }
  const steps = stepper(page, {
    last, start,
    onstep(at) {
      remember({ id, step: messages[at].seq });
      draw(at);
    },
    beyond(direction) { // a very long conversation comes in parts
      if (direction < 0 && talk.previous) go(changed({ id, step: talk.previous }));
      if (direction > 0 && talk.skipped + last + 1 < talk.total) go(changed({ id, step: messages[last].seq + 1 }));
    },
  });
  draw(start);

  const trust = address("trust", { user: talk.user, domain: talk.domain, at: messages[0].seq, by: messages[0].content.method });
  return h("div", { class: "talk" },
    card(`#${talk.id} ${talk.topic}`, saveButton(`conversation-${talk.id}`),
      whenShown(diagram.element, () => diagram.step(start)),
      h("div", { class: "bar foot" }, steps.element, counter)),
    h("aside", { class: "stack", "aria-label": "This step" },
      card("Message", talk.listed && h("a", { href: address("recommendation", { conversation: id }) }, "See the list"),
        words, h("h3", null, "Because"), why,
        h("details", null, h("summary", null, "In full"), full)),
      hood && card("Neighbourhood so far", h("a", { href: trust }, "Web of trust"), hood.element)));
}
