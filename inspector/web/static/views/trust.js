// One user's web at a moment of the run, with the suspects and the domain correlations then.

import { address, changed, go, remember } from "../api.js";
import { stepper, userField } from "../controls.js";
import { caption, card, choice, disclosure, empty, field, fill, h, inParts, longTable, named, note, replayed } from "../dom.js";
import { heatMap, history } from "../figures/trust.js";
import { relationName, RELATIONS, web, withWeb } from "../figures/web.js";
import { count, exactly, fixed, number } from "../format.js";
import { saveButton } from "../save.js";

const NAMED_CHANGES = 4;
const link = (user) => changed({ user });

function changes(now, before) {
  const members = (found) => new Set(found.relations && withWeb(found.relations).web.members.map(([user]) => user));
  const [present, past] = [now, before].map(members);
  const only = (some, others) => [...some].filter((user) => !others.has(user));
  const [entered, left] = [only(present, past), only(past, present)];
  if (!entered.length && !left.length) return "The web has the same members as at the step before.";
  function told(users, verb) {
    const names = [...users.slice(0, NAMED_CHANGES), ...(users.length > NAMED_CHANGES ? ["…"] : [])];
    return `${number(users.length)} ${verb}${users.length ? ` (${names.join(", ")})` : ""}`;
  }
  return `Since the step before, ${told(entered, "entered the web")} and ${told(left, "left")}.`;
}

function nobody({ user, domain, method, joined, ratings, by_statement }) {
  if (!joined) return empty(`${user} has not joined yet`);
  if (!by_statement) {
    return empty(`${user} trusts and distrusts nobody in ${domain}`,
      `Trust comes from ratings that agree, and ${user} has ${count(ratings, "rating")} here at this moment.`);
  }
  return empty(`${user} has stated no trust or distrust`,
    `${method} takes whom a user trusts from their own statements.\n`,
    h("a", { href: changed({ method: "tdcdcars" }) }, "See the web that tdcdcars works out from ratings"));
}

function inNumbers({ user, ratings, counts, relations, by_statement }) {
  const direct = by_statement
    ? `${user} has stated trust in ${count(counts.direct, "user")}`
    : `From ${count(ratings, "rating")}, ${user} trusts ${count(counts.direct, "user")} directly`;
  return [
    direct, relations.web.count > 0 && ` (${number(relations.web.count)} form the web)`,
    counts.propagated > 0 && `, trusts ${number(counts.propagated)} more through them`,
    `, and distrusts ${counts.distrusted ? number(counts.distrusted) : "nobody"}`,
    counts.foes > 0 && `, and ${number(counts.foes)} more as foes of friends`, ". ",
  ];
}

function picture(found, flagged) {
  if (!found.relations) return empty("Nobody has rated anything yet", "Trust comes from ratings that agree.");
  const silenced = found.silenced > 0 && note(`${count(found.silenced, "account")} banned or screened out, with no say for anyone.`);
  const relations = withWeb(found.relations), inWeb = new Set(relations.web.members.map(([other]) => other));
  const rows = Object.keys(RELATIONS).flatMap((relation) =>
    relations[relation].members.filter(([other]) => relation !== "direct" || !inWeb.has(other)).map((member) => [relation, ...member]));
  if (!rows.length) return [nobody(found), silenced];
  const cells = ([relation, other, value, via]) =>
    [[h("a", { href: link(other) }, other), flagged.has(other) && " ⚠ suspect"], relationName(relation, found), fixed(value), via.join(" → ")];
  const figure = web(found, flagged, link), people = new Set(rows.map(([, other]) => other)).size;
  const inTwo = people < Object.values(found.counts).reduce((sum, users) => sum + users);
  return [
    figure,
    caption(inNumbers(found), inTwo && "Some are both trusted and distrusted. ", figure.drawn < people &&
      `Drawn: ${number(figure.drawn)} of these ${number(people)}, the strongest${rows.some(([, other]) => flagged.has(other)) ? " and some suspects" : ""}.`),
    silenced,
    disclosure("All of them, as a table", longTable(["user", "relation", "strength#", "through"], rows, cells)),
  ];
}

/** Under each reason, those whom it is about. A click leads to the sub-domain that the reason names. */
function suspectList({ suspects }) {
  if (!suspects.length) return note("Nobody is flagged: no account looks fake at this moment.");
  const groups = [...Map.groupBy(suspects, (one) => one.reason)].map(([reason, members]) => {
    const names = h("ol");
    const more = inParts(names, members, ({ user, score, domain }) =>
      h("li", null, h("a", { href: changed({ user, domain }), title: reason }, user), h("span", null, fixed(score))));
    return h("div", { class: "suspects" }, h("p", null, h("b", null, `${count(members.length, "account")} · `), reason), names, more);
  });
  return [note(`${number(suspects.length)} flagged. A score is a sign, not a proof.`), groups];
}

function controls(page, found, methods) {
  const trusting = methods.filter((method) => method.trusts).map((method) => method.name);
  return [
    field("User", userField(page, found.user, (user) => go(link(user)))),
    field("Sub-domain", choice("domain", named(found.domains), found.domain, (domain) => go(changed({ domain })))),
    field("Method", choice("method", named(trusting), found.method, (method) => go(changed({ method })))),
  ];
}

/** With no user or sub-domain named, the server chooses, and every moment keeps to its choice. */
export async function show(page) {
  const { user, domain, method, by, at } = page.params;
  page.latest = { at: null };
  const [title, standIn, tools] = [h("h1", null, "Trust"), note(), h("div", { class: "controls" })];
  async function body() {
    const [first, methods] = await Promise.all([
      page.get("replayed/trust", { user, domain, method, by, at }), page.get("replayed/methods"),
    ]).catch((error) => {
      fill(tools, h("a", { href: address("trust") }, "Start again"), userField(page, user, (name) => go(link(name))));
      throw error;
    });
    const who = first.relations ? { user: first.user, domain: first.domain, method: first.method } : { user, domain, method, by };
    if (first.relations) {
      remember(who);
      fill(title, `Whom ${who.user} trusts in ${who.domain}`, h("span", null, ` by ${who.method}`));
      fill(standIn, by && by !== who.method && `The list was made by ${by}, not by ${who.method}.`);
      fill(tools, controls(page, first, methods));
    }
    return overTime(page, who, first, await page.get("moments", { user: who.user, at }));
  }
  const heading = h("div", { class: "heading" }, h("div", null, title, standIn), tools);
  return h("div", { class: "stack" }, heading, replayed(body, h("div", { class: "panel" })));
}

/** The cards, and the stepping through `moments`. `first` is the answer for the one in the address. */
function overTime(page, who, first, moments) {
  const last = moments.length - 1, found = [];
  let present = moments.findIndex(({ seq }) => seq === Number(page.params.at));
  if (present < 0) present = last;
  if (present < last || !page.params.at) found[present] = first;
  const seq = (at) => (at === last ? null : moments[at].seq);
  const relations = async (at) => (found[at] ??= await page.get("replayed/trust", { ...who, at: seq(at) }));
  const [clock, change] = [h("span"), note()];
  const [drawing, suspects, correlations, growth] = [0, 1, 2, 3].map(() => h("div", { class: "panel replayed" }));

  function drawGrowth() {
    fill(change, found[present] && found[present - 1] && changes(found[present], found[present - 1]));
    return history(moments, found, present, (at) => steps.jump(at));
  }
  function draw(at) {
    present = at;
    fill(clock, exactly(moments[at].time), at === last && " (the end)");
    const drawn = relations(at);
    const flags = drawn.then(() => page.get("replayed/suspects", { at: seq(at) }));
    replayed(async () => picture(await drawn, new Set((await flags.catch(() => ({}))).flagged)), drawing);
    replayed(async () => suspectList(await flags), suspects);
    replayed(async () => {
      await drawn;
      const rows = await page.get("replayed/correlation", { at: seq(at) });
      const moment = h("p", { class: "caption", hidden: true }, `As of the last refresh before ${exactly(moments[at].time)}.`);
      return rows.length ? [heatMap(rows), moment] : empty("No sub-domains yet");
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
    for (const at of moments.keys()) await relations(at); // one at a time, so that a click gets its turn
    return drawGrowth();
  }, growth);

  const whose = () => `${who.user} ${who.domain} ${who.method}`;
  return h("div", { class: "trust" },
    h("div", { class: "stack" },
      card(clock, [steps.element, saveButton(() => `web of ${whose()} at ${moments[present].seq}`)], change, drawing),
      card("Suspects", null, suspects)),
    h("div", { class: "stack" },
      card("Users in each relation", saveButton(() => `trust over time ${whose()}`), growth),
      card("Domain correlations (eq. 2)", saveButton(() => `domain correlations at ${moments[present].seq}`), correlations)));
}
