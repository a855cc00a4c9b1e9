// Try changes on a fork of the run, with the terminal debugger's own code.

import { changed, go } from "../api.js";
import { tabs } from "../controls.js";
import { card, empty, h, note, replayed } from "../dom.js";
import { breakpointForm, changeForms } from "./changing.js";
import { forkOf, isTourists, refusal } from "./fork.js";
import { changesCard, conversationCard, listsCard, undoButtons } from "./scene.js";
import { touristForm } from "./tourist.js";

const MODES = [["", "Change the run"], ["tourist", "Be a tourist"]];
let justAsked = false;

/** A part that needs the agents. What stood there before stays in view until it is ready. */
function later(id, make) {
  const old = document.getElementById(id), focused = old?.querySelector(":focus");
  const element = h("div", { id, class: "panel replayed" }, [...old?.childNodes ?? []]);
  if (focused) requestAnimationFrame(() => document.getElementById(focused.id)?.focus({ preventScroll: true }));
  return replayed(make, element);
}

function columns(left, middle, right) {
  return h("div", { class: "what-if" }, [left, middle, right].map((cards) => h("div", { class: "stack" }, cards)));
}

const touristCard = (page, fork, scene) =>
  card("You, a new tourist", null, later("tourist", () => touristForm({ page, fork, scene, onask: () => (justAsked = true) })));

function staged(page, fork, scene) {
  const view = {
    page, fork, scene,
    start: scene.talk.ends[0] - scene.origin,
    /** Make a change at the message in hand, and show the fork so many steps on from there. */
    make: (change, signal, then = 0) => fork.become([...fork.changes, { ...change, step: view.step() }], then, signal),
  };
  const talk = conversationCard(view, justAsked);
  justAsked = false;
  if (page.params.as === "tourist") return columns(touristCard(page, fork, scene), [talk, changesCard(view)], listsCard(view));
  const choices = fork.ask("choices", { step: view.start });
  return columns(
    [card("Change", null, later("forms", async () => changeForms(view, await choices))), changesCard(view)],
    [talk, card("Breakpoint", null, later("breakpoint", async () => breakpointForm(view, await choices)))],
    listsCard(view));
}

async function body(page, fork) {
  const { step, as } = page.params;
  if (fork.changes.length) {
    try {
      return staged(page, fork, await fork.ask("scene", { step: Number(step ?? 0) }));
    } catch (error) {
      if (!error.expected) throw error;
      return card("These changes cannot be made", undoButtons(fork), refusal(error));
    }
  }
  if (as === "tourist") {
    return columns(touristCard(page, fork),
      card("The conversation", null, empty("The agents are waiting", "You join at the end of the run. Ask, and watch them answer here.")),
      card("The list", null, empty("No list yet", "It comes with its reasons, and with what your ratings moved.")));
  }
  const scene = await page.get("scene", { step });
  if (!scene.talk) return card("The conversation", null, empty("No messages yet", "There is nothing to change."));
  // A step past either end of the run leads just one message too far, and needs no remark.
  const isFarOff = step && Math.abs(Number(step) - scene.seq) > 1;
  return [isFarOff && refusal({ message: `There is no message ${step}. This is the nearest.` }), staged(page, fork, scene)];
}

export async function show(page) {
  const fork = forkOf(page);
  page.latest = { step: null, item: null };
  if (fork.changes.length) page.follow = () => true; // changes belong to their moment, whatever comes after it
  // A tourist starts from the run as it was recorded.
  const pick = (as) => go(changed(as && !isTourists(fork.changes) ? { as, changes: null, step: null, item: null } : { as }));
  const isOpen = document.querySelector(".what-if");
  const content = isOpen || !fork.changes.length ? await body(page, fork) : replayed(() => body(page, fork));
  return h("div", { class: "stack" },
    h("div", { class: "heading" },
      h("div", null, h("h1", null, "What if"), note("Changes are tried on a copy in memory, so the file stays as it is. The address holds them.")),
      tabs("How to try", MODES, page.params.as ?? "", pick)),
    content);
}
