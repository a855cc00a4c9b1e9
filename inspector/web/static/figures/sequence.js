// A sequence diagram: a lane for each agent, and a band for each sub-domain.

import { atItsWidth, fill, h, svg } from "../dom.js";
import { shortened, textWidth } from "../labels.js";

const [ROW, MARGIN, GAP, FONT] = [25, 28, 4, 11.5];
/** The width of a lane: at most; the least with its name across; with it on end; and with two lines on end. */
const [WIDEST, ACROSS, ON_END, TWO_LINES] = [112, 68, 18, 29];

export const troubled = (message) =>
  message.status !== "delivered" || message.performative === "failure" || message.kind === "Deadline";

/** "WhoIsSimilar" as "who is similar?". */
const label = ({ kind, performative, status }) =>
  kind.replace(/(?<=.)[A-Z]/g, " $&").toLowerCase() +
  (performative === "query" && /^Wh/.test(kind) ? "?" : "") + (status === "delivered" ? "" : ` (${status})`);

function arrow(message, from, to, width) {
  const way = to >= from ? 1 : -1, self = from === to;
  const end = self ? from + 3 : to - 2 * way, back = self ? 7 : -7 * way, y = self ? 8 : 0;
  const whole = label(message), text = shortened([whole], width - MARGIN, 12, 700)(whole);
  const x = Math.min(Math.min(from, to) + (self ? 28 : 10), width - textWidth(text, 12, 700) - 2);
  return [
    svg("path", {
      class: message.in_reply_to == null ? "shaft" : "shaft reply",
      d: self ? `M${from},-2h22v10H${end}` : `M${from},0H${end}`,
    }),
    message.status === "delivered"
      ? svg("path", { class: "head", d: `M${end},${y}l${back},-4v8z` })
      : svg("path", { class: "shaft", d: `M${end + back - 5},${y - 5}l10,10m0,-10l-10,10` }),
    svg("circle", { class: "head", cx: from, cy: self ? -2 : 0, r: 2.5 }),
    svg("text", { class: "halo", x, y: self ? 6 : -5 }, text),
  ];
}

/** Bands and lanes for a width. If the lanes are too narrow for their names, those stand on end. */
function layout(lanes, room) {
  const domains = [...new Set(lanes.map(([, , domain]) => domain))];
  const free = room - MARGIN - domains.length * GAP, across = free / lanes.length >= ACROSS;
  const usual = Math.min(Math.max(Math.floor(free / lanes.length), ON_END), WIDEST);
  let right = MARGIN;
  const bands = domains.map((domain) => {
    const own = lanes.filter((lane) => lane[2] === domain), name = domain || "main";
    // A sub-domain with one narrow lane is named inside that lane.
    const named = across || own.length > 1, lane = named || !domain ? usual : Math.max(usual, TWO_LINES);
    const band = { name, named, x: right, width: own.length * lane };
    band.lanes = own.map(([agent, role], at) => ({
      agent, width: lane, x: band.x + (at + 0.5) * lane,
      lines: [role === "user" ? agent.slice("user:".length) : role, ...(named || !domain ? [] : [domain])],
    }));
    right += band.width + GAP;
    return band;
  });
  const all = bands.flatMap((band) => band.lanes);
  const longest = Math.max(...all.flatMap((lane) => lane.lines).map((line) => textWidth(line, FONT)));
  const onEnd = !across || longest > usual - 4;
  return { bands, lanes: all, width: right, onEnd, nameHeight: onEnd ? Math.min(longest, 110) + 12 : 26 };
}

function laneName({ agent, x, width, lines }, { lanes, onEnd, nameHeight }) {
  const short = shortened(lanes.flatMap((lane) => lane.lines), onEnd ? nameHeight - 8 : width - 4, FONT);
  return svg("g", { class: "lane", transform: `translate(${x},${24 + nameHeight / 2})` },
    svg("title", null, agent),
    svg("rect", { x: 1 - width / 2, y: -nameHeight / 2, width: width - 2, height: nameHeight, rx: 6 }),
    lines.map((line, at) =>
      svg("text", { y: 4 + 12 * (at - (lines.length - 1) / 2), "text-anchor": "middle", transform: onEnd && "rotate(-90)" }, short(line))));
}

function bandName({ name, named, x, width }, bands) {
  const size = textWidth(name, 12, 700) <= width ? 12 : 10;
  const short = shortened(bands.map((band) => band.name), width + GAP, size, 700);
  return named && svg("text", { class: "domain", x: x + width / 2, y: 16, "font-size": size, "text-anchor": "middle" }, short(name));
}

/** `skipped` is the number of the conversation's messages that come before these. */
export function sequence({ lanes, messages, skipped = 0 }, onpick) {
  const element = h("div", { class: "diagram", tabindex: 0, "aria-label": "Diagram. The left and right arrow keys step." });
  let present = null, show = () => {};

  function draw(room) {
    const plan = layout(lanes, room), { bands, width } = plan;
    const x = new Map(plan.lanes.map((lane) => [lane.agent, lane.x]));
    const top = plan.nameHeight + 30, height = top + (messages.length + 0.6) * ROW;
    const rows = messages.map((message, at) =>
      svg("g", {
        class: `message ${troubled(message) ? "failure" : message.performative}`,
        transform: `translate(0,${top + (at + 0.8) * ROW})`, onclick: () => onpick(at),
      },
      svg("title", null, message.sentence),
      svg("rect", { class: "row", y: -18, width, height: ROW, rx: 5 }),
      svg("text", { class: "faint", x: MARGIN - 4, y: 0, "text-anchor": "end" }, skipped + at + 1),
      arrow(message, x.get(message.sender), x.get(message.receiver), width)));
    const names = plan.lanes.map((lane) => laneName(lane, plan));
    const head = svg("g", { class: "pinned" },
      svg("rect", { class: "cover", y: -1, width, height: top - 1 }),
      bands.map((band) => [svg("rect", { class: "band", x: band.x, width: band.width, height: top, rx: 6 }), bandName(band, bands)]),
      names);
    const figure = svg("svg", { class: "sequence", viewBox: `0 0 ${width} ${height}`, role: "img", "aria-label": "Sequence diagram" },
      bands.map((band) => svg("rect", { class: "band", x: band.x, width: band.width, height, rx: 6 })),
      [...x.values()].map((at) => svg("path", { class: "life", d: `M${at},${top - 6}V${height}` })),
      rows, head);
    figure.style.width = `${width}px`;
    fill(element, figure).onscroll = () => head.setAttribute("transform", `translate(0,${element.scrollTop})`);

    show = (now) => {
      rows.forEach((row, at) => {
        row.classList.toggle("now", at === now);
        row.classList.toggle("later", at > now);
      });
      const ends = [messages[now].sender, messages[now].receiver], tip = x.get(ends[1]);
      names.forEach((name, at) => name.classList.toggle("now", ends.includes(plan.lanes[at].agent)));
      element.scrollLeft = Math.min(tip - ACROSS, Math.max(element.scrollLeft, tip + ACROSS - element.clientWidth));
      element.scrollTop = Math.min((now - 0.5) * ROW, Math.max(element.scrollTop, top + (now + 2) * ROW - element.clientHeight));
      element.onscroll();
    };
    if (present != null) show(present);
  }
  return { element: atItsWidth(element, draw), step: (now) => show((present = now)) };
}
