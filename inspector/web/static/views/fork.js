// A fork is its list of changes, which the address holds. So Back, reload and bookmarks all work.

import { changed, fresh, go } from "../api.js";
import { fill, h, reason } from "../dom.js";

const answers = new Map();
const MOST_KEPT = 100;

export const damaged = (name) =>
  Object.assign(new Error(`The address is damaged: its ${name} cannot be read. Was it copied whole?`), { expected: true });

/** A part of the address that holds JSON. Whatever is in it, the server checks. */
export function parsed(page, name, otherwise) {
  let value;
  try {
    value = page.params[name] ? JSON.parse(page.params[name]) : otherwise;
  } catch {
    value = null;
  }
  if (value?.constructor === otherwise.constructor) return value;
  throw damaged(name);
}

/** The present address, for some changes and a step counted from the last of them. */
export const forked = (changes, step) => changed({ changes: changes.length ? JSON.stringify(changes) : null, step, item: null });

/** Whether these changes are those of the tourist's form, which alone lets somebody join. */
export const isTourists = (changes) => changes[0]?.do === "join";

export function forkOf(page) {
  const changes = parsed(page, "changes", []);

  async function ask(name, values, signal = page.signal) {
    const body = JSON.stringify({ changes, ...values });
    const key = JSON.stringify([page.run, name, body]);
    const how = { method: "POST", headers: { "Content-Type": "application/json" }, body };
    const answer = answers.get(key) ?? (await fresh(`what-if/${name}`, null, signal, how));
    if (answers.size > MOST_KEPT) answers.clear();
    answers.set(key, answer);
    signal.throwIfAborted();
    return answer;
  }

  /** The address changes only once the debugger has accepted them, so a refusal loses nothing. */
  async function become(others, step, signal) {
    await ask("scene", { changes: others, step }, signal);
    if (forked(others, step) === location.hash) page.again();
    else go(forked(others, step));
  }
  return { changes, ask, become };
}

export const refusal = (error) => h("div", { class: "refusal", role: "alert" }, reason(error));

/**
 * A place for news of some work: that it is going on, with a button to stop it, or why it failed.
 * `run` gives its work a signal.
 */
export function progress(page) {
  const element = h("div", { class: "progress", "aria-live": "polite" });
  let going;
  async function run(work) {
    going?.abort();
    const own = (going = new AbortController());
    const stop = h("button", { type: "button", class: "link", onclick: () => own.abort() }, "Stop");
    fill(element, h("p", { class: "note working" }, "The agents are at work… ", stop));
    let refused;
    try {
      await work(AbortSignal.any([own.signal, page.signal]));
    } catch (error) {
      if (error.name !== "AbortError") {
        if (!error.expected) console.error(error);
        refused = refusal(error);
      }
    }
    if (own !== going) return;
    fill(element, refused);
    refused?.scrollIntoView({ block: "nearest" });
  }
  return { element, run };
}

/** A form whose `work` runs when it is sent, with its progress at the end. */
export function form(page, label, work, ...parts) {
  const news = progress(page);
  function onsubmit(event) {
    event.preventDefault();
    news.run((signal) => work(signal, event.submitter));
  }
  return h("form", { class: "form", "aria-label": label, onsubmit }, parts, news.element);
}
