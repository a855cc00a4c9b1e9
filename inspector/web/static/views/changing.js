// The forms that change a rating or a setting, start a query, or go on to a breakpoint.

import { changed, go, here, remember } from "../api.js";
import { nameInput, tabs } from "../controls.js";
import { choice, field, fill, h, named, note } from "../dom.js";
import { form, progress } from "./fork.js";
import { rater } from "./rater.js";

const ignore = () => {};
const noPlaces = () => note("There are no places yet at this step.");

function nameField(page, id, value, more) {
  const [input, names] = nameInput(page, id, { value, ...more });
  return { element: [field("User", input), names], value: () => input.value.trim() };
}

export const methodChoice = (id, choices, chosen, onchange = ignore) =>
  choice(id, named(choices.methods), chosen ?? choices.method, onchange);

async function rating({ page, fork, scene, start, make }, choices) {
  if (!choices.domains.length) return noPlaces();
  const { params } = here(), news = progress(page);
  const user = nameField(page, "rater", params.rater ?? choices.user, {
    placeholder: "Who rates?",
    onchange() {
      remember({ rater: user.value() });
      places.draw();
    },
  });
  const places = rater({
    choices,
    domain: [params.in, scene.talk.domain, ...choices.domains].find((name) => choices.domains.includes(name)),
    ondomain: (name) => remember({ in: name }),
    find: (domain, text) => fork.ask("places", { step: start, domain, user: user.value(), text }),
    own: (_, place) => place.own,
    onrate: (domain, { item }, given) => news.run((signal) => make({ do: "rate", user: user.value(), domain, item, rating: given }, signal)),
  });
  await places.draw();
  const refresh = h("button", { class: "link", onclick: () => news.run((signal) => make({ do: "refresh" }, signal)) }, "Refresh now");
  return h("div", { class: "form" }, user.element, places.element, news.element,
    note("A rating comes just before this conversation. Others' webs of trust follow at the next refresh. ", refresh));
}

function setting({ page, make }, choices) {
  const [slot, about] = [h("div"), note()];
  let chosen, input;
  function pick(name) {
    chosen = choices.settings.find((one) => one.name === name) ?? choices.settings.find((one) => one.name === "neighbours");
    const options = typeof chosen.value === "boolean" ? ["true", "false"] : chosen.options;
    input = options.length
      ? choice("value", named(options), chosen.value, ignore)
      : h("input", { id: "value", type: "text", value: String(chosen.value ?? ""), required: true, autocomplete: "off" });
    fill(slot, field("Value", input));
    fill(about, `${chosen.about}. It is ${chosen.value ?? "not set"} now.`);
  }
  pick(here().params.setting);
  const names = choice("setting", named(choices.settings.map((one) => one.name)), chosen.name, (name) => {
    remember({ setting: name });
    pick(name);
  });
  return form(page, "Change a setting", (signal) => make({ do: "set", name: chosen.name, value: input.value.trim() }, signal),
    h("div", { class: "fields" }, field("Setting", names), slot), about, h("button", { class: "go" }, "Set it"));
}

function query({ page, scene, make }, choices) {
  if (!choices.domains.length) return noPlaces();
  const user = nameField(page, "asker", choices.user, { required: true });
  const domain = choice("asked-domain", named(choices.domains), scene.talk.domain, ignore);
  const method = methodChoice("method", choices, scene.after?.method);
  return form(page, "Start a query", (signal) => make({ do: "ask", user: user.value(), domain: domain.value, method: method.value }, signal),
    user.element, h("div", { class: "fields" }, field("Sub-domain", domain), field("Method", method)),
    note("It is asked at the message in hand."), h("button", { class: "go" }, "Ask"));
}

const FORMS = new Map([["rating", [rating, "A rating"]], ["setting", [setting, "A setting"]], ["query", [query, "A new query"]]]);

export async function changeForms(view, choices) {
  const element = h("div");
  async function draw(name) {
    const body = await FORMS.get(name)[0](view, choices);
    const pick = (other) => {
      remember({ form: other });
      draw(other).then(() => element.querySelector("[aria-pressed=true]").focus());
    };
    return fill(element, tabs("What to change", [...FORMS].map(([value, [, label]]) => [value, label]), name, pick), body);
  }
  const { form: wanted } = here().params;
  return draw(FORMS.has(wanted) ? wanted : "rating");
}

/** Go to the next message that matches some filters, or back to the last. */
export async function seek({ fork, step }, filters, backwards, signal) {
  go(changed({ step: await fork.ask("seek", { step: step(), backwards, ...filters }, signal), item: null }));
}

export function breakpointForm(view, choices) {
  const { params } = here(), typed = note();
  const agent = choice("break-agent", [["", "Any"], ...named(choices.agents)], params.agent, keep);
  const kind = choice("break-kind", [["", "Any"], ...named(choices.kinds)], params.kind, keep);
  const user = nameField(view.page, "break-user", params.user, { placeholder: "Anyone", onchange: keep });
  const filters = () => ({ agent: agent.value, user: user.value(), kind: kind.value });

  function tell() {
    const given = Object.entries(filters()).filter(([, value]) => value);
    const words = given.map(([name, value]) => `${name}=${/^[\w@.*-]+$/.test(value) ? value : JSON.stringify(value)}`);
    fill(typed, given.length
      ? ["In the terminal: ", h("code", null, `break ${words.join(" ")}`), ", then ", h("code", null, "continue"), "."]
      : "Pick an agent, a user or a kind of message. With several, all must match.");
  }
  function keep() {
    remember(filters());
    tell();
  }
  tell();
  return form(view.page, "Breakpoint", (signal, button) => seek(view, filters(), button?.id === "reverse", signal),
    h("div", { class: "fields" }, field("Agent", agent), user.element, field("Kind", kind)),
    h("div", { class: "controls" },
      h("button", { id: "continue", class: "go" }, "Continue to it"), h("button", { id: "reverse" }, "Back to it"), typed));
}
