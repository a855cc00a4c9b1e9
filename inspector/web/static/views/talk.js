// A message and a conversation's outcome in words, as every view shows them.

import { h } from "../dom.js";
import { troubled } from "../figures/sequence.js";

const OUTCOMES = {
  failed: ["✕ failed", "It did not reach its goal"],
  degraded: ["△ degraded", "It went on without some of its messages"],
};

export const outcomeTag = (outcome) => h("b", { class: `tag ${outcome}`, title: OUTCOMES[outcome][1] }, OUTCOMES[outcome][0]);

/** The line under a conversation in a list, if anything went wrong in it. */
export const troubles = (row) => row.outcome !== "" && h("small", null, outcomeTag(row.outcome), ` ${row.troubles} went wrong`);

export const inWords = (message) => [
  h("p", { class: "route" },
    h("span", { class: `tag ${troubled(message) ? "failure" : message.performative}` }, message.performative),
    ` ${message.sender} → ${message.receiver}`),
  h("p", { class: "sentence", "aria-live": "polite" }, message.sentence),
];
