// A sequence diagram: a lane for each agent, and a band for each sub-domain.

import { h, svg } from "../dom.js";
import { cut } from "../format.js";

const [ROW, MARGIN, GAP] = [25, 26, 6];
const MOST_WIDE_LANES = 12;

export const troubled = (message) =>
  message.status !== "delivered" || message.performative === "failure" || message.kind === "Deadline";

/** "WhoIsSimilar" as "who is similar?". */
const label = ({ kind, performative, status }) =>
  kind.replace(/(?<=.)[A-Z]/g, " $&").toLowerCase() +
  (performative === "query" && /^Wh/.test(kind) ? "?" : "") + (status === "delivered" ? "" : ` (${status})`);

function arrow(message, from, to, width) {
  const way = to >= from ? 1 : -1, self = from === to;
  const end = self ? from + 3 : to - 2 * way, back = self ? 7 : -7 * way, y = self ? 8 : 0;
  const text = cut(label(message), 32), x = Math.min(from, to) + (self ? 28 : 10);
  const place = x + 7 * text.length < width ? { x } : { x: Math.max(from, to) - 10, "text-anchor": "end" };
  return [
    svg("path", {
      class: message.in_reply_to == null ? "shaft" : "shaft reply",
      d: self ? `M${from},-2h22v10H${end}` : `M${from},0H${end}`,
    }),
    message.status === "delivered"
      ? svg("path", { class: "head", d: `M${end},${y}l${back},-4v8z` })
      : svg("path", { class: "shaft", d: `M${end + back - 5},${y - 5}l10,10m0,-10l-10,10` }),
    svg("circle", { class: "head", cx: from, cy: self ? -2 : 0, r: 2.5 }),
    svg("text", { class: "halo", ...place, y: self ? 6 : -5 }, text),
  ];
}

export function sequence({ lanes, messages }, onpick) {
  // Many lanes, as in a refresh, are narrow and have their names on end.
  const narrow = lanes.length > MOST_WIDE_LANES;
  const [LANE, NAME] = narrow ? [32, 76] : [74, 26], HEAD = NAME + 32;
  const domains = [...new Set(lanes.map(([, , domain]) => domain))];
  const x = new Map(lanes.map(([agent, , domain], at) =>
    [agent, MARGIN + (at + 0.5) * LANE + domains.indexOf(domain) * GAP]));
  const width = MARGIN + lanes.length * LANE + domains.length * GAP;
  const height = HEAD + (messages.length + 0.6) * ROW;
  const bands = domains.map((domain) => {
    const own = lanes.filter((lane) => lane[2] === domain);
    return { name: domain || "main", x: x.get(own[0][0]) - LANE / 2, width: own.length * LANE };
  });
  const rows = messages.map((message, at) =>
    svg("g", {
      class: `message ${troubled(message) ? "failure" : message.performative}`,
      transform: `translate(0,${HEAD + (at + 0.8) * ROW})`, onclick: () => onpick(at),
    },
    svg("title", null, message.sentence),
    svg("rect", { class: "row", y: -18, width, height: ROW, rx: 5 }),
    svg("text", { class: "faint", x: 20, y: 0, "text-anchor": "end" }, at + 1),
    arrow(message, x.get(message.sender), x.get(message.receiver), width)));
  const names = lanes.map(([agent, role]) =>
    svg("g", { class: "lane", transform: `translate(${x.get(agent)},${26 + NAME / 2})` },
      svg("title", null, agent),
      svg("rect", { x: 2 - LANE / 2, y: -NAME / 2, width: LANE - 4, height: NAME, rx: 6 }),
      svg("text", { y: 4, "text-anchor": "middle", transform: narrow && "rotate(-90)" },
        cut(role === "user" ? agent.slice(5) : role, 11))));
  const head = svg("g", { class: "pinned" },
    svg("rect", { class: "cover", y: -1, width, height: HEAD - 1 }),
    bands.map((band) => [
      svg("rect", { class: "band", x: band.x, width: band.width, height: HEAD, rx: 6 }),
      svg("text", { class: "domain", x: band.x + band.width / 2, y: 17, "text-anchor": "middle" },
        cut(band.name, Math.floor(band.width / 7))),
    ]),
    names);
  const figure = svg("svg", { class: "sequence", viewBox: `0 0 ${width} ${height}`, role: "img", "aria-label": "Sequence diagram" },
    bands.map((band) => svg("rect", { class: "band", x: band.x, width: band.width, height, rx: 6 })),
    [...x.values()].map((at) => svg("path", { class: "life", d: `M${at},${HEAD - 6}V${height}` })),
    rows, head);
  figure.style.minWidth = `${width * 0.78}px`;
  figure.style.maxWidth = `${width * 1.5}px`;

  const scale = () => figure.clientWidth / width || 1;
  const element = h("div", {
    class: "diagram", tabindex: 0, "aria-label": "Diagram. The left and right arrow keys step.",
    onscroll: () => head.setAttribute("transform", `translate(0,${element.scrollTop / scale()})`),
  }, figure);

  function step(now) {
    rows.forEach((row, at) => {
      row.classList.toggle("now", at === now);
      row.classList.toggle("later", at > now);
    });
    const { sender, receiver } = messages[now];
    names.forEach((name, at) => name.classList.toggle("now", [sender, receiver].includes(lanes[at][0])));
    const top = (now - 0.5) * ROW * scale(), bottom = (HEAD + (now + 2) * ROW) * scale() - element.clientHeight;
    const tip = x.get(receiver) * scale();
    element.scrollLeft = Math.min(tip - LANE, Math.max(element.scrollLeft, tip + LANE - element.clientWidth));
    element.scrollTop = Math.min(top, Math.max(element.scrollTop, bottom));
  }
  return { element, step };
}
