// The moves so far, a line for each run of one seat's moves.

import { h, signed, spaced } from "./dom.js";
import { seatColour, seatName, smallDice } from "./pieces.js";

/** Groups neighbours for as long as each `follows` the one before it. */
function runs(items, follows) {
  const found = [];
  for (const item of items) {
    if (found.length && follows(found.at(-1).at(-1), item)) found.at(-1).push(item);
    else found.push([item]);
  }
  return found;
}

const bySeat = (events) => runs(events, (before, event) => before.seat === event.seat);
const withTheirThrows = (events) => runs(events, (before, event) => before.action && !event.action);

function move(view, events) {
  const [first, second] = events;
  const isMistake = view.coach?.mistakes?.some(({ at }) => at === first.at);
  const words = first.action ? spaced(first.dice ? first.action.replace(/:\d+$/, "") : first.action) : "throw";
  const parts = (event) => [
    event === second && (first.dice || !words.startsWith("throw")) && h("span", { class: "muted" }, "→"),
    smallDice(event.dice),
    event.uncovered.map((row) => smallDice(row.dice)),
    event.gains.map(([seat, gain]) => h("b", { class: "seat-word", vars: seatColour(seat) }, signed(gain))),
  ];
  const title = events.map((event) => event.text).join("\n");
  return h("span", { class: ["move", isMistake && "mistake"], title }, h("span", {}, words), events.map(parts));
}

const line = (view, moves) => [
  h("b", { class: "seat-word mover", vars: seatColour(moves[0][0].seat) }, seatName(view, moves[0][0].seat)),
  h("span", { class: "run" }, moves.map((events) => move(view, events))),
];

export const latestMove = (view) =>
  view.events.length > 0 && line(view, withTheirThrows(bySeat(view.events).at(-1)).slice(-1));

export function moveList(view) {
  if (!view.events.length) return h("p", { class: "muted" }, "No moves yet.");
  const lines = bySeat(view.events).map((events) => h("li", {}, line(view, withTheirThrows(events))));
  return h("ol", { class: "move-list", reversed: true, "aria-label": "Moves, the latest first" }, lines.reverse());
}
