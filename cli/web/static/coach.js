// The coach: a remark on the last choice, the chart, the mistakes, and at the end what came of luck.

import { button, capital, h, progress, rounded, spaced, svg } from "./dom.js";
import { seatColour, seatName } from "./pieces.js";

const [WIDTH, HEIGHT, MARGIN] = [340, 116, 6];
const LISTED_MISTAKES = 3;

const isChance = (coach) => coach.unit.startsWith("%");
const level = (coach, value) => `${value.toFixed(1)}${isChance(coach) ? "%" : ""}`;

export function coachRemark(view) {
  const { coach } = view;
  if (!coach?.chart) return null;
  const verdict = view.at < view.length ? coach.mistakes.find(({ at }) => at === view.at) : coach.latest;
  if (!verdict) return null;
  const played = h("b", {}, capital(spaced(verdict.played)));
  if (!verdict.loss) return h("span", { class: "good" }, "✓ ", played, " was right.");
  const cost = ` cost ${rounded(verdict.loss)}${coach.unit}. `;
  return h("span", { class: "bad" }, played, cost, h("b", {}, capital(spaced(verdict.best))), " was best.");
}

export function coachPanel(view, isOn, error, toggle, goTo) {
  const { coach } = view;
  const power = h("input", { type: "checkbox", role: "switch", checked: isOn, onchange: toggle, "data-key": "coach" });
  const header = h("label", { class: "switch" }, h("h2", {}, "Coach"), power);
  if (!isOn) return header;
  const instead = view.game.has_secrets && view.names.length === 2 && " The inspector shows the equilibrium, if known.";
  if (error) return [header, h("p", { class: "muted" }, error, instead)];
  if (!coach?.chart) return [header, coach?.working && progress(coach.working)];
  const [, now] = coach.chart.findLast(([at]) => at <= view.at);
  const name = seatName(view, coach.seat);
  return [
    header,
    h(
      "p",
      { class: "prospect", vars: seatColour(coach.seat) },
      h("b", {}, level(coach, now)),
      h("span", {}, `${name === "You" ? "your" : `${name}'s`} ${coach.measure}`, h("small", {}, "with perfect play from here")),
    ),
    chart(view, goTo),
    coach.split && split(view),
    mistakes(view, goTo),
  ];
}

function chart(view, goTo) {
  const { coach } = view;
  const values = coach.chart.map(([, value]) => value);
  const [low, high] = isChance(coach) ? [0, 100] : [Math.min(...values) - 1, Math.max(...values) + 1];
  const span = Math.max(view.length, 20);
  const x = (at) => MARGIN + ((WIDTH - 2 * MARGIN) * at) / span;
  const y = (value) => HEIGHT - MARGIN - ((HEIGHT - 2 * MARGIN) * (value - low)) / (high - low);
  const dot = (at, kind) => {
    const [, value] = coach.chart.findLast(([other]) => other <= at);
    return svg("circle", { class: kind, cx: x(at), cy: y(value), r: 3.5 });
  };
  const line = `M${coach.chart.map(([at, value]) => `${x(at)} ${y(value)}`).join("L")}`;
  const base = isChance(coach) ? 50 : values[0];
  const onclick = (event) => {
    const box = event.currentTarget.getBoundingClientRect();
    goTo(Math.round(((((event.clientX - box.left) / box.width) * WIDTH - MARGIN) / (WIDTH - 2 * MARGIN)) * span));
  };
  const label = { role: "img", "aria-label": `The ${coach.measure}, move by move` };
  return svg(
    "svg",
    { class: "chart", viewBox: `0 0 ${WIDTH} ${HEIGHT}`, vars: seatColour(coach.seat), onclick, ...label },
    svg("path", { class: "area", d: `${line}V${y(base)}H${x(0)}Z` }),
    svg("path", { class: "base", d: `M0 ${y(base)}H${WIDTH}` }),
    svg("text", { x: 5, y: 12 }, Math.round(high) + (isChance(coach) ? "%" : "")),
    svg("text", { x: 5, y: HEIGHT - 5 }, Math.round(low) + (isChance(coach) ? "%" : "")),
    svg("path", { class: "line", d: line }),
    coach.mistakes.filter(({ seat }) => seat === coach.seat).map(({ at }) => dot(at, "mistake")),
    dot(view.at, "now"),
  );
}

function split(view) {
  const { coach } = view;
  const { start, luck, own_mistakes, rival_mistakes, result } = coach.split;
  const name = seatName(view, coach.seat);
  const change = (value) => (value < 0 ? "−" : "+") + level(coach, Math.abs(value));
  const rows = [
    ["At the start", level(coach, start)],
    ["Luck", change(luck)],
    [name === "You" ? "Your mistakes" : `Mistakes of ${name}`, change(own_mistakes)],
    view.names.length > 1 && [`Mistakes of ${seatName(view, 1 - coach.seat)}`, change(rival_mistakes)],
    ["Result", level(coach, result)],
  ];
  const row = ([label, value]) => h("tr", {}, h("th", { scope: "row" }, label), h("td", {}, value));
  return h("table", { class: "split" }, rows.filter(Boolean).map(row));
}

function mistakes(view, goTo) {
  const { mistake_count: count, decisions, mistakes: costliest, unit } = view.coach;
  const many = (number, noun) => `${number} ${noun}${number === 1 ? "" : "s"}`;
  const item = ({ at, seat, played, best, loss }) => {
    const text = `${spaced(played)} (${spaced(best)} was best)`;
    const content = [h("span", {}, view.people.length === 1 ? capital(text) : `Seat ${seat}: ${text}`), h("b", {}, `${rounded(loss)}${unit}`)];
    return button(content, () => goTo(at - 1), { class: "listed", title: "Show this position", "data-key": `move ${at}` });
  };
  const undone = view.taken_back ? `, and ${view.taken_back} taken back` : "";
  return [
    h("p", { class: "muted tally" }, `${many(count, "mistake")} in ${many(decisions, "choice")}${undone}`),
    costliest.slice(0, LISTED_MISTAKES).map(item),
  ];
}
