// The form that starts a game. Its fields come from the game's own options.

import { get, post, query, send } from "./api.js";
import { capital, dialog, h, progress, show, spaced } from "./dom.js";
import { seatColour } from "./pieces.js";

export const fitting = (agents, name) => agents.filter((agent) => !agent.game || agent.game === name);

export function rulesOf(game) {
  const rules = h("article", { class: "rules" });
  rules.innerHTML = game.rules_html; // made from Markdown by the server, which leaves any HTML in it as text
  return rules;
}

/** Goes to a table once it is ready, unless the dialog that holds `status` is closed first. */
export async function enter(id, address, status) {
  const isReady = await get(`tables/${id}`, (working) => show(status, progress(working)).isConnected);
  if (isReady && status.isConnected) location.hash = query({ table: id, ...address });
  else await send(`tables/${id}`, "DELETE");
}

export async function setUp(name, allAgents) {
  const game = await get(`games/${encodeURIComponent(name)}`);
  const agents = fitting(allAgents, name);
  const [fewest, most] = game.players;
  const fields = game.options.filter((option) => option.name !== "players").map(field);
  const counts = Array.from({ length: most - fewest + 1 }, (_, index) => fewest + index);
  const usual = game.options.find((option) => option.name === "players").default;
  const players = h(
    "select",
    { name: "players", onchange: showSeats },
    counts.map((count) => h("option", { selected: count === usual }, count)),
  );
  const choosers = Array.from({ length: most }, (_, seat) =>
    h(
      "select",
      { name: `seat-${seat}`, onchange: (event) => adopt(agents.find((agent) => agent.key === event.target.value)) },
      h("option", { value: "person" }, "A person"),
      agents.map((agent, index) =>
        h("option", { value: agent.key, selected: seat > 0 && index === 0 }, `${agent.name}: ${agent.about}`),
      ),
    ),
  );
  const seats = h("div", { class: "fields" });
  const coach = h("input", { type: "checkbox", name: "coach", checked: game.has_decisions });
  const seed = h("input", { name: "seed", inputmode: "numeric", placeholder: "any" });
  const status = h("div", { class: "status" });
  const submit = h("button", { class: "primary", autofocus: true }, "Start");

  function showSeats() {
    const label = (seat) => h("b", { class: "seat-word", vars: seatColour(seat) }, `Seat ${seat}`);
    show(seats, choosers.slice(0, +players.value).map((chooser, seat) => h("label", {}, label(seat), chooser)));
  }

  /** A saved agent plays only under the options that it was trained with. */
  function adopt(agent) {
    if (!agent?.options) return;
    for (const { option, write } of fields) write(agent.options[option.name] ?? option.default);
    players.value = agent.options.players;
    showSeats();
  }

  async function start(event) {
    event.preventDefault();
    submit.disabled = true;
    const chosen = fields.map(({ option, read }) => [option.name, read(), option.default]);
    try {
      const { id } = await post("tables", {
        game: name,
        options: Object.fromEntries(chosen.filter(([, value, usual]) => String(value) !== String(usual))),
        seats: choosers.slice(0, +players.value).map((chooser) => chooser.value),
        seed: seed.value.trim() || null,
      });
      await enter(id, { coach: coach.checked ? 1 : null }, status);
    } catch (error) {
      show(status, h("p", { class: "error", role: "alert" }, error.message));
    }
    submit.disabled = false;
  }

  showSeats();
  const form = h(
    "form",
    { onsubmit: start, novalidate: true },
    h("p", { class: "muted" }, game.summary),
    h("div", { class: "fields" }, h("label", {}, h("b", {}, "Players"), players)),
    seats,
    h("label", { class: "check" }, coach, "Coach: hints, the cost of mistakes and a chart, where the game is solved"),
    h(
      "details",
      {},
      h("summary", {}, "Options"),
      h(
        "div",
        { class: "fields" },
        fields.map(({ element }) => element),
        h("label", {}, h("b", {}, "Seed"), seed, h("small", {}, "The same seed and the same moves give the same game.")),
      ),
    ),
    h("details", {}, h("summary", {}, "Rules"), rulesOf(game)),
    h("footer", {}, status, submit),
  );
  dialog(game.english ? `${game.title} (${game.english})` : game.title, form);
}

function field(option) {
  const { input, read, write } = control(option);
  write(option.default);
  const tag = input.matches("input, select") ? "label" : "div";
  const element = h(tag, {}, h("b", {}, capital(spaced(option.name))), input, h("small", {}, option.about));
  return { option, element, read, write };
}

function control({ name, schema, valid }) {
  if (schema.type === "boolean") {
    const input = h("input", { type: "checkbox", name });
    return { input, read: () => input.checked, write: (value) => (input.checked = value) };
  }
  if (schema.enum) {
    const input = h("select", { name }, schema.enum.map((value) => h("option", {}, String(value))));
    return { input, read: () => schema.enum[input.selectedIndex], write: (value) => (input.value = value) };
  }
  if (schema.items?.enum) {
    const values = schema.items.enum;
    const boxes = values.map((value) => h("input", { type: "checkbox", name, value: String(value) }));
    const labels = boxes.map((box) => h("label", { class: "check" }, box, spaced(box.value)));
    return {
      input: h("div", { class: "choices", role: "group", "aria-label": name }, labels),
      read: () => values.filter((_, index) => boxes[index].checked),
      write: (chosen) => boxes.forEach((box, index) => (box.checked = chosen.includes(values[index]))),
    };
  }
  // The server reads numbers and lists from text, and says what is wrong with them.
  const input = h("input", { name, title: capital(valid), placeholder: valid });
  const blank = schema.type === "array" ? [] : null;
  return { input, read: () => input.value.trim() || blank, write: (value) => (input.value = value ?? "") };
}
