// An item of a list in words, as every view shows it.

import { count, fixed, number } from "./format.js";

export const nameOf = (pick) => pick.name || pick.item;

/** The figure that a list is ordered by. */
export const scoreOf = (pick, { ranked_by: by }, places = 2) =>
  by === "chance of a visit" ? `${fixed(pick.score, places - 1 + (pick.score < 1))}%` : fixed(pick.score, places);

/** The small print under its name. */
export function facts(pick, list) {
  const support = pick.covered ? count(pick.neighbours, list.ranked_by === "score" ? "rater" : "neighbour") : "no neighbour took part";
  const whyHasDistance = list.aim && list.context.within_km == null;
  const doubt = pick.uncertainty == null ? "" : `\u00a0±\u00a0${fixed(pick.uncertainty)}`;
  return [
    list.ranked_by !== "prediction" && list.has_predictions && `predicted\u00a0${fixed(pick.prediction)}${doubt}`,
    !list.aim && support,
    pick.why,
    pick.distance_km != null && !whyHasDistance && `${fixed(pick.distance_km, 1)}\u00a0km`,
    pick.cost != null ? `costs\u00a0${number(pick.cost)}` : "$".repeat(Math.round(pick.price_band ?? 0)),
    pick.unknown.length > 0 && `${pick.unknown.join(", ")} unknown`,
    pick.tie,
  ].filter(Boolean).join(" · ");
}
