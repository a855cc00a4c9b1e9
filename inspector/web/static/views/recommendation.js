// One saved list: its items, why each is there, where they are, and what other methods say.

import { address, changed, go, remember } from "../api.js";
import { userField } from "../controls.js";
import { caption, card, choice, disclosure, empty, field, fill, h, inParts, load, note, replayed, table } from "../dom.js";
import { map } from "../figures/map.js";
import { waterfall } from "../figures/waterfall.js";
import { capital, count, exactly, fine, fixed, number, signed, tick } from "../format.js";
import { facts, nameOf, scoreOf } from "../picks.js";
import { saveButton } from "../save.js";
import { methods } from "./methods.js";
import { order } from "./order.js";

const IN_THE_MENU = 50;

/** `lists` has one more than the menu, if there are earlier ones. `upto` is set if there are later ones. */
function picker(page, lists, chosen, upto) {
  const options = [
    ...(upto ? [["latest", "↑ The latest lists…"]] : []),
    ...lists.slice(0, IN_THE_MENU).map((one) =>
      [one.conversation, `#${one.conversation} ${one.user}, ${one.domain}, ${one.method}, ${tick(one.time)}`]),
    ...(lists.length > IN_THE_MENU ? [["earlier", "↓ Earlier lists…"]] : []),
  ];
  function open(value) {
    const earlier = lists.at(-1).conversation;
    const turns = { latest: { conversation: null, upto: null }, earlier: { conversation: earlier, upto: earlier } };
    go(changed({ item: null, ...(turns[value] ?? { conversation: value, upto }) }));
  }
  const ofUser = (user) => go(changed({ user, conversation: null, upto: null, item: null }));
  return h("div", { class: "controls" },
    field("User", userField(page, page.params.user, ofUser)),
    lists.length > 0 && field("List", choice("lists", options, chosen, open)));
}

function terms(why, pick, list) {
  const row = (term) => [
    term.user ?? term.kind, term.rating == null ? "" : number(term.rating), fixed(term.mean), fine(term.weight),
    why.removed.includes(term) ? h("b", { class: "bad" }, "✕ removed") : signed(term.contribution, 3), term.source,
  ];
  const reasons = [pick.why && h("p", null, `${capital(pick.why)}.`), list.chances && note(why.order)];
  if (!why.has_prediction) return [reasons, why.notes.map((text) => note(text))];
  return [
    reasons,
    waterfall(why, list.chances ? [] : pick.adjustments),
    h("p", { class: "caption", hidden: true }, `By ${list.method}, ${exactly(list.time)}. Each bar starts where the one above it ends.`),
    why.removed.length > 0 && caption(`✕ Distrust kept out ${count(why.removed.length, "rater")} who would have voted.`),
    !list.aim && list.ranked_by === "score" && caption(`The list is ranked by a score, here ${fixed(why.score, 3)}, and not by the prediction.`),
    why.notes.map((text) => note(text)),
    disclosure("Every term, and where it comes from",
      table(["", "rating#", "their mean#", "weight#", "adds#", "source"], [
        ["base", "", "", "", fixed(why.base, 3), why.base_is], ...[...why.terms, ...why.removed].map(row),
      ])),
  ];
}

function heading(pick, list) {
  if (!list.has_predictions) return `Why ${nameOf(pick)} is listed`;
  if (list.aim && !list.chances) return `Why ${nameOf(pick)} scores ${fixed(pick.score)}`;
  return `Why ${nameOf(pick)} is predicted ${fixed(pick.prediction)}`;
}

function body(page, list) {
  const { conversation, items: picks } = list;
  if (!picks.length) return card("The list", null, empty("The list is empty", list.notes.join(" ")));
  const [title, orderTitle, orderBody, why] = [h("span"), h("span"), h("div"), h("div", { class: "panel" })];
  const places = map(list, picks, choose), others = methods(page, list);
  let chosen = picks.find((pick) => pick.item === page.params.item) ?? picks[0];
  const buttons = h("div");
  const more = inParts(buttons, picks, (pick, at) =>
    h("button", { class: "pick", "aria-pressed": String(pick === chosen), onclick: () => choose(pick) },
      h("span", { class: "rank" }, at + 1),
      h("span", null, nameOf(pick), h("small", null, facts(pick, list))),
      h("b", { title: capital(list.ranked_by) }, scoreOf(pick, list))));

  function draw(pick) {
    chosen = pick;
    [...buttons.children].forEach((button, at) => (button.ariaPressed = picks[at] === pick));
    fill(title, heading(pick, list));
    if (picks.length > 1) order(list, pick).forEach((part, at) => fill([orderTitle, orderBody][at], part));
    load(why, async () => terms(await page.get("explanation", { conversation, item: pick.item }), pick, list));
    places?.highlight(pick);
    others.highlight(pick);
  }
  function choose(pick) {
    remember({ conversation, item: pick.item });
    draw(pick);
    const button = buttons.children[picks.indexOf(pick)], box = buttons.parentElement;
    if (button) box.scrollTop = Math.min(Math.max(box.scrollTop, button.offsetTop + button.offsetHeight - box.clientHeight), button.offsetTop);
  }
  draw(chosen);
  return [
    h("div", { class: "answer" },
      card(`The list of ${number(picks.length)}`, h("small", null, `by ${list.ranked_by}`),
        h("div", { class: "picks" }, buttons, more), list.notes.map((text) => note(text))),
      h("div", { class: "stack" },
        picks.length > 1 && card(orderTitle, null, orderBody),
        card(title, saveButton(() => `list ${conversation} why ${chosen.item}`), why)),
      card("Map", places && saveButton(`list ${conversation} map`),
        places?.element ?? empty("No positions", "Import a catalogue with latitudes and longitudes to see a map."))),
    card("The methods side by side", null, replayed(others.make)),
  ];
}

export async function show(page) {
  const { user } = page.params;
  const menu = (upto) => page.get("lists", { user, upto, most: IN_THE_MENU + 1 });
  let { upto } = page.params, lists = await menu(upto);
  page.latest = { conversation: null, upto: null, item: null };
  const conversation = page.params.conversation ?? lists[0]?.conversation;
  if (conversation == null) {
    page.follow = page.again;
    return h("div", { class: "stack" }, user && picker(page, lists),
      card("The list", null, empty(user ? `${user} has been given no list` : "Nobody has asked for a list yet",
        "A list is saved each time that someone asks: tourtrust recommend USER --domain DOMAIN")));
  }
  const list = await page.get("list", { conversation });
  if (!lists.slice(0, IN_THE_MENU).some((one) => one.conversation === list.conversation)) lists = await menu((upto = conversation));
  return h("div", { class: "stack" },
    h("div", { class: "heading" },
      h("div", null,
        h("h1", null, `For ${list.user}: ${list.domain}`, list.wishes && h("span", null, ` ${list.wishes}`)),
        note(`By ${list.method}${list.aim ? `, aim ${list.aim}` : ""}, ${exactly(list.time)} · `,
          h("a", { href: address("conversations", { id: conversation }) }, `Conversation #${conversation}`), " · ",
          h("a", { href: address("trust", { user: list.user, domain: list.domain, at: list.seq, by: list.method }) }, "Web of trust"))),
      picker(page, lists, conversation, upto)),
    body(page, list));
}
