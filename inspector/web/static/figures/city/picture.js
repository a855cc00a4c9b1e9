// Save the map as a PNG that stands alone: with its title, moment, counts, legend and caveats.

import { h } from "../../dom.js";
import { LEGEND_HEIGHT } from "./symbols.js";

const MARGIN = 14, LINE = 20, GAP = 5;

/** Lay out paragraphs of pieces from left to right, and start a new line where one does not fit. */
function flow(pen, paragraphs, width) {
  const pieces = [];
  let top = MARGIN - LINE / 2;
  for (const paragraph of paragraphs) {
    let left = MARGIN;
    top += LINE;
    for (const piece of paragraph) {
      pen.font = piece.font;
      const indent = piece.draw ? piece.width + GAP : 0, whole = indent + pen.measureText(piece.words).width;
      if (left > MARGIN && left + whole > width - MARGIN) [left, top] = [MARGIN, top + LINE];
      pieces.push({ ...piece, left, top, indent });
      left += whole + (piece.draw ? LEGEND_HEIGHT : pen.measureText(" ").width);
    }
  }
  return { pieces, height: top + LINE / 2 + MARGIN };
}

function write(pen, { pieces }, down) {
  for (const { words, font, colour, draw, left, top, indent } of pieces) {
    pen.save();
    pen.translate(left, top + down);
    Object.assign(pen, { font, fillStyle: colour, textBaseline: "middle" });
    pen.fillText(words, indent, 0);
    draw?.(pen);
    pen.restore();
  }
}

export function savePicture(map, colours, { name, title, lines, alerts, legend, notes }) {
  const canvas = h("canvas"), pen = canvas.getContext("2d"), width = map.clientWidth, ratio = map.width / width;
  const text = (size, colour) => (sentence) => sentence.split(" ").map((words) => ({ words, colour, font: `${size} ${colours.font}` }));
  const above = flow(pen, [
    text("700 15px", colours.ink)(title), ...lines.map(text("12px", colours.ink)), ...alerts.map(text("700 12px", colours.red)),
  ], width);
  const below = flow(pen, [
    legend.map((entry) => ({ ...entry, colour: colours.ink, font: `11px ${colours.font}` })), ...notes.map(text("11px", colours.muted)),
  ], width);
  Object.assign(canvas, { width: map.width, height: (above.height + map.clientHeight + below.height) * ratio });
  pen.fillStyle = colours.card;
  pen.fillRect(0, 0, canvas.width, canvas.height);
  pen.drawImage(map, 0, Math.round(above.height * ratio));
  pen.scale(ratio, ratio);
  write(pen, above, 0);
  write(pen, below, above.height + map.clientHeight);
  h("a", { href: canvas.toDataURL(), download: name }).click();
}
