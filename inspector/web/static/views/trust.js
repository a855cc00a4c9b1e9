// One user's web at a moment of the run, with the suspects and the domain correlations then.

import { address, changed, go, remember } from "../api.js";
import { stepper, userField } from "../controls.js";
import { card, choice, empty, field, fill, h, note, replayed, table } from "../dom.js";
import { heatMap, history } from "../figures/trust.js";
import { RELATIONS, web } from "../figures/web.js";
import { count, exactly, fixed, number } from "../format.js";
import { saveButton } from "../save.js";

const LISTED = 30;
const link = (user) => changed({ user });
const named = (user) => h("a", { href: link(user) }, user);

function changes(now, before) {
  const members = (found) => found.relations?.web.members.map(([user]) => user) ?? [];
  const only = (a, b) => members(a).filter((user) => !members(b).includes(user));
  const told = (users, verb) =>
    `${users.length} ${verb}${users.length ? ` (${users.slice(0, 4).join(", ")}${users.length > 4 ? ", …" : ""})` : ""}`;
  if (!only(now, before).length && !only(before, now).length) return "The web has the same members as at the step before.";
  return `Since the step before, ${told(only(now, before), "entered the web")} and ${told(only(before, now), "left")}.`;
}

function picture(found, flagged) {
  if (!found.relations) return empty("Nobody has rated anything yet", "Trust comes from ratings that agree.");
  const { user, domain, relations: r } = found;
  if (!Object.values(r).some((relation) => relation.count)) {
    return empty(found.joined ? `${user} trusts and distrusts nobody in ${domain}` : `${user} has not joined yet`,
      found.joined && `Trust comes from ratings that agree, and ${user} has ${count(found.ratings, "rating")} here at this moment.`);
  }
  const inWeb = new Set(r.web.members.map(([other]) => other));
  const rows = Object.entries(RELATIONS).flatMap(([relation, [name]]) =>
    r[relation].members.filter(([other]) => relation !== "direct" || !inWeb.has(other)).slice(0, LISTED).map(([other, value, via]) =>
      [[named(other), flagged.has(other) && " ⚠ suspect"], name, fixed(value), via.join(" → ")]));
  return [
    web(found, flagged, link),
    note(`From ${count(found.ratings, "rating")}, ${user} trusts ${number(r.direct.count)} directly (${r.web.count} form the web) `,
      `and ${number(r.propagated.count)} through them, and distrusts ${number(r.distrusted.count + r.stated.count)}. Drawn: the strongest, and some suspects.`),
    h("details", null, h("summary", null, "As a table"), table(["user", "relation", "strength#", "through"], rows)),
  ];
}

function suspectTable({ flagged, first }) {
  if (!flagged.length) return empty("Nobody is flagged", "No account looks fake at this moment.");
  return [
    h("div", { class: "scroll" }, table(["user", "score#", "reason"], first.map(([user, score, reason], at) =>
      [named(user), fixed(score), reason === first[at - 1]?.[2] ? "the same" : reason]))),
    note(`${number(flagged.length)} flagged. A score is a sign, not a proof.`),
  ];
}

function controls(page, found, methods) {
  const pairs = (names) => names.map((name) => [name, name]);
  const trusting = methods.filter((method) => method.trusts).map((method) => method.name);
  return [
    field("User", userField(page, found.user, (user) => go(link(user)))),
    field("Sub-domain", choice("domain", pairs(found.domains), found.domain, (domain) => go(changed({ domain })))),
    field("Method", choice("method", pairs(trusting), found.method, (method) => go(changed({ method })))),
  ];
}

export async function show(page) {
  const { params } = page;
  const moments = await page.get("moments", { user: params.user, at: params.at });
  const last = moments.length - 1, found = [];
  let who = { user: params.user, domain: params.domain, method: params.method, by: params.by };
  let present = moments.findIndex(({ seq }) => seq === Number(params.at));
  if (present < 0) present = last;
  const seq = (at) => (at === last ? null : moments[at].seq);
  const relations = async (at) => (found[at] ??= await page.get("replayed/trust", { ...who, at: seq(at) }));
  const [title, clock, change, tools] = [h("h1", null, "Trust"), h("span"), note(), h("div", { class: "controls" })];
  const [drawing, suspects, correlations, growth] = [0, 1, 2, 3].map(() => h("div", { class: "panel replayed" }));

  // With no user or sub-domain named, the server chooses, and every moment keeps to its choice.
  const settled = (async () => {
    const first = await relations(present);
    if (!first.relations) return;
    who = { user: first.user, domain: first.domain, method: first.method };
    remember(who);
    if (!params.user) return page.again(); // the moments depend on the user
    fill(title, `Whom ${who.user} trusts in ${who.domain}`);
    fill(tools, controls(page, first, await page.get("replayed/methods")));
  })();
  settled.catch(() => fill(tools,
    h("a", { href: address("trust") }, "Start again"), userField(page, params.user, (user) => go(link(user)))));

  function drawGrowth() {
    fill(change, found[present] && found[present - 1] && changes(found[present], found[present - 1]));
    return history(moments, found, present, (at) => steps.jump(at));
  }
  function draw(at) {
    present = at;
    fill(clock, exactly(moments[at].time), at === last && " (the end)");
    const drawn = settled.then(() => relations(at));
    const flags = drawn.then(() => page.get("replayed/suspects", { at: seq(at) }));
    replayed(async () => picture(await drawn, new Set((await flags.catch(() => ({}))).flagged)), drawing);
    replayed(async () => suspectTable(await flags), suspects);
    replayed(async () => {
      await drawn;
      const rows = await page.get("replayed/correlation", { at: seq(at) });
      return rows.length ? heatMap(rows) : empty("No sub-domains yet");
    }, correlations);
    if (growth.querySelector(".chart")) fill(growth, drawGrowth());
    return flags.catch(() => {});
  }
  const steps = stepper(page, {
    last, start: present,
    onstep(at) {
      remember({ at: seq(at) });
      return draw(at);
    },
  });
  const shown = draw(present);
  replayed(async () => {
    await shown;
    await settled;
    for (const at of moments.keys()) await relations(at); // one at a time, so that a click gets its turn
    return drawGrowth();
  }, growth);

  return h("div", { class: "stack" },
    h("div", { class: "heading" }, title, tools),
    h("div", { class: "trust" },
      h("div", { class: "stack" }, card(clock, [steps.element, saveButton("web-of-trust")], change, drawing)),
      h("div", { class: "stack" },
        card("Over time", saveButton("trust-over-time"), growth),
        card("Domain correlations (eq. 2)", saveButton("domain-correlations"), correlations),
        card("Suspects", null, suspects))));
}
