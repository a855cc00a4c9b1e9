// Measure text, and fit names into a figure so that they can still be told apart.

const ruler = document.createElement("canvas").getContext("2d");
const MOST_LETTERS = 80;
let family;

export function textWidth(text, size = 12, weight = 400) {
  family ??= getComputedStyle(document.body).fontFamily;
  ruler.font = `${weight} ${size}px ${family}`;
  return ruler.measureText(text).width;
}

/** How many letters all the names share at their start. */
function sharedStart(names) {
  const [first, ...others] = names.map((name) => [...name]);
  return Math.max(first.findIndex((letter, at) => others.some((other) => other[at] !== letter)), 0);
}

/** A function from each name to a label that is at most `room` pixels wide. */
export function shortened(names, room, size = 12, weight = 400) {
  const fits = (text) => textWidth(text, size, weight) <= room;
  const long = [...new Set(names)].filter((name) => !fits(name));
  if (!long.length) return (name) => name;
  const from = Math.max(sharedStart(long) - 2, 0), part = (letters, ...range) => letters.slice(...range).join("");
  const start = (letters, n) => `${part(letters, 0, n)}…`;
  const ends = (letters, n) => `${part(letters, 0, n >> 1)}…${part(letters, (n >> 1) - n)}`;
  const middle = (letters, n) => `…${part(letters, from, from + n)}${from + n < letters.length ? "…" : ""}`;
  function label(name, way) {
    const letters = [...name];
    let n = Math.min(letters.length - 1, MOST_LETTERS);
    while (n > 1 && !fits(way(letters, n))) n--;
    return way(letters, n);
  }
  // Words are known by their start, and ids mostly by their end.
  const ways = long.every((name) => name.includes(" ")) ? [start, ends, middle] : [ends, middle, start];
  const tries = ways.map((way) => long.map((name) => label(name, way)));
  const best = tries.reduce((one, other) => (new Set(other).size > new Set(one).size ? other : one));
  const labels = new Map(long.map((name, at) => [name, best[at]]));
  return (name) => labels.get(name) ?? name;
}

/** A text in lines of at most `room` pixels. */
export function wrapped(text, room, size = 12, weight = 400) {
  const lines = [""], fits = (line) => textWidth(line.trimEnd(), size, weight) <= room;
  const pieces = text.split(/(?<=\s)/).flatMap((word) => (fits(word) ? [word] : [...word]));
  for (const piece of pieces) {
    if (fits(lines.at(-1) + piece)) lines[lines.length - 1] += piece;
    else lines.push(piece);
  }
  return lines.map((line) => line.trim());
}
