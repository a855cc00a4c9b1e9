// Numbers and times in words. Times are shown in the run's zone, not the browser's, and name it.

let timeZone = "UTC";

export function useZone(zone) {
  timeZone = zone;
}

/** Making a format takes far longer than using it, so there is one for each zone. */
function dated(options) {
  const formats = {};
  return (time) => (formats[timeZone] ??= new Intl.DateTimeFormat("en-GB", { timeZone, ...options })).format(time);
}

const MINUTE = { day: "numeric", month: "short", hour: "2-digit", minute: "2-digit" };

const toTheSecond = dated({ ...MINUTE, weekday: "short", year: "numeric", second: "2-digit" });

export const zone = () => timeZone;
/** For the labels of an axis, whose title names the zone. */
export const tick = dated(MINUTE);
export const when = (time) => `${tick(time)} ${timeZone}`;
export const exactly = (time) => `${toTheSecond(time)} ${timeZone}`;

const placesFor = (value) => (value && Math.abs(value) < 0.095 ? 3 : 2);

export const number = new Intl.NumberFormat("en", { maximumFractionDigits: 3 }).format;
export const fixed = (value, places = 2) => (value == null ? "" : value.toFixed(places).replace(/^-(?=[0.]*$)/, "").replace("-", "−"));
export const fine = (value) => fixed(value, placesFor(value));
export const signed = (value, places = placesFor(value)) => (value >= 0 ? "+" : "") + fixed(value, places);
export const count = (n, noun, plural = `${noun}s`) => `${number(n)} ${n === 1 ? noun : plural}`;
export const capital = (text) => text.charAt(0).toUpperCase() + text.slice(1);
export const cut = (text, most) => (text.length > most ? `${text.slice(0, most - 1)}…` : text);

export function duration(ms) {
  const units = [[864e5, "day"], [36e5, "hour"], [6e4, "minute"], [1e3, "second"]];
  const [size, unit] = units.find(([size]) => ms >= 2 * size || (ms && ms % size === 0)) ?? units[3];
  return count(Math.round(ms / size), unit);
}
