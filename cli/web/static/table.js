// The page of one game. It talks to the server, paces the agents, and has the other modules draw.

import { POLL_MS, get, post, query, send } from "./api.js";
import { Board } from "./board.js";
import { coachPanel, coachRemark } from "./coach.js";
import { button, dialog, h, once, progress, show, spaced, warn } from "./dom.js";
import { Inspector } from "./inspector.js";
import { brand, replayOpener } from "./lobby.js";
import { moveList } from "./moves.js";
import { seatName } from "./pieces.js";
import { rulesOf } from "./setup.js";

const PAUSES_MS = { Slow: 2000, Normal: 1100, Fast: 350 };

export class TablePage {
  constructor(root, address) {
    this.root = root;
    this.id = address.get("table");
    this.path = `tables/${encodeURIComponent(this.id)}`;
    this.coached = address.has("coach");
    this.seat = address.get("seat");
    this.at = address.has("at") ? +address.get("at") : null; // null follows the game
    this.playing = this.at === null;
    this.pace = localStorage.pace in PAUSES_MS ? localStorage.pace : "Normal";
    this.tab = "Moves";
    this.requests = Promise.resolve();
    this.board = new Board((action) => this.play(action));
    this.inspector = new Inspector(this.path);
    this.refresh();
  }

  leave() {
    this.hasLeft = true;
    clearTimeout(this.timer);
    clearTimeout(this.coachTimer);
  }

  /** Requests go one at a time, so that their answers cannot overtake each other. */
  enqueue(request) {
    this.requests = this.requests.then(() => this.hasLeft || request()).catch((error) => this.fail(error));
  }

  fail(error) {
    warn(error);
    this.playing = this.skipping = false;
    if (error.status === 404 || !this.view) location.hash = "";
    else this.draw();
  }

  query(at) {
    return query({ at, seat: this.seat, coach: this.coached && !this.coachError });
  }

  async look() {
    const onWorking = (working) => show(this.root, h("main", { class: "waiting" }, progress(working))).isConnected;
    const view = await get(`${this.path}?${this.query(this.at)}`, onWorking);
    if (view) this.accept(view);
  }

  refresh() {
    if (this.isRefreshQueued) return;
    this.isRefreshQueued = true;
    this.enqueue(() => {
      this.isRefreshQueued = false;
      return this.look();
    });
  }

  /** `revision` names the position that a change is meant for. The server refuses it in any other. */
  change(fields, revision = null) {
    this.enqueue(async () => {
      if (revision !== null && revision !== this.view.revision) return;
      this.at = null;
      try {
        let view = await post(`${this.path}?${this.query(null)}`, { ...fields, revision: this.view.revision });
        // A move and the throw that it calls for are shown as one.
        if (this.playing && view.due === "dice" && view.events.at(-1)?.action && !view.events.at(-1).gains.length) {
          view = await post(`${this.path}?${this.query(null)}`, { kind: "advance", revision: view.revision });
        }
        this.accept(view);
      } catch (error) {
        if (error.status !== 409) throw error;
        if (fields.kind === "move" || fields.kind === "undo") warn(error);
        await this.look();
      }
    });
  }

  accept(view) {
    if (this.hasLeft) return;
    this.view = view;
    this.coachError ??= view.coach?.error;
    if (view.at === view.length && this.at >= view.length) this.at = null;
    if (!this.waitsForOthers) this.skipping = false;
    const address = { table: this.id, coach: this.coached ? 1 : null, seat: this.seat, at: this.at };
    history.replaceState(null, "", `#${query(address)}`);
    clearTimeout(this.coachTimer);
    if (view.coach?.working) this.coachTimer = setTimeout(() => this.refresh(), 2 * POLL_MS);
    this.draw();
  }

  get waitsForOthers() {
    return this.view.at === this.view.length && ["dice", "agent"].includes(this.view.due);
  }

  get canGoOn() {
    return this.view.at < this.view.length || this.waitsForOthers;
  }

  schedule() {
    const { revision, at, due } = this.view;
    const plan = `${revision} ${at} ${this.playing} ${this.skipping}`;
    if (plan === this.plan) return; // news of the coach must not put the next move off
    this.plan = plan;
    clearTimeout(this.timer);
    if (this.skipping) this.change({ kind: "skip" }, revision);
    else if (this.playing && this.canGoOn) {
      this.timer = setTimeout(() => this.step(), PAUSES_MS[this.pace] * (due === "dice" && !at ? 0.3 : 1));
    }
  }

  step() {
    if (this.waitsForOthers) this.change({ kind: "advance" }, this.view.revision);
    else this.goTo((this.at ?? this.view.at) + 1, this.playing);
  }

  goTo(at, playing = false) {
    [this.at, this.playing, this.skipping] = [Math.max(at, 0), playing, false];
    clearTimeout(this.timer);
    this.plan = null;
    this.refresh();
  }

  play(action) {
    this.playing = true;
    this.change({ kind: "move", action }, this.view.revision);
  }

  undo() {
    if (this.view.can_undo) this.change({ kind: "undo" });
  }

  skip() {
    if (!this.waitsForOthers) return this.goTo(this.view.length, true);
    this.playing = this.skipping = true;
    this.draw();
  }

  togglePlaying() {
    [this.playing, this.skipping] = [!this.playing, false];
    this.draw();
  }

  toggleCoach() {
    [this.coached, this.coachError] = [!this.coached, undefined];
    this.refresh();
  }

  hint() {
    if (!this.view.coach?.chart || !this.view.actions.length) return;
    this.enqueue(async () => {
      this.advice = await get(`${this.path}/hint`);
      if (this.advice.revision !== this.view.revision) return this.look();
      this.board.recommend(this.advice.best);
      this.draw();
    });
  }

  async download() {
    const address = URL.createObjectURL(await (await send(`${this.path}/replay`)).blob());
    h("a", { href: address, download: `${this.view.game.name}.json` }).click();
    setTimeout(() => URL.revokeObjectURL(address), 60_000);
  }

  async showRules() {
    const game = await get(`games/${encodeURIComponent(this.view.game.name)}`);
    dialog(game.title, h("p", { class: "muted" }, "You are playing ", h("code", {}, this.view.variant), "."), rulesOf(game));
  }

  press(event) {
    if (!this.view) return;
    const command = {
      h: () => this.hint(),
      u: () => event.repeat || this.undo(),
      s: () => this.skip(),
      p: () => this.togglePlaying(),
      r: () => this.showRules().catch(warn),
      arrowleft: () => this.goTo((this.at ?? this.view.at) - 1),
      arrowright: () => this.step(),
    }[event.key.toLowerCase()];
    const digit = event.code.match(/^(?:Digit|Numpad)([1-9])$/); // a Czech keyboard has letters on these keys
    if (digit) this.board.pointAt(digit[1] - 1, true);
    else command?.();
  }

  draw() {
    this.parts ??= this.layOut();
    const { view, parts } = this;
    this.board.show(view);
    show(parts.tools, this.tools());
    show(parts.controls, this.controls());
    parts.slider.max = view.length;
    parts.slider.value = this.at ?? view.at;
    show(parts.counter, `${view.at} / ${view.length}`);
    const toggle = () => this.toggleCoach();
    show(parts.coach, coachPanel(view, this.coached, this.coachError, toggle, (at) => this.goTo(at)));
    show(parts.tabs, ["Moves", "Inspector"].map((name) => this.tabButton(name)));
    if (this.tab === "Moves") show(parts.tab, moveList(view));
    else if (!this.inspector.element.isConnected) show(parts.tab, this.inspector.element);
    this.inspector.show(view, this.seat);
    this.schedule();
  }

  layOut() {
    const { game } = this.view;
    const onScrub = (event) => this.goTo(+event.target.value);
    const parts = {
      tools: h("div", { class: "tools" }),
      controls: h("div", { class: "controls" }),
      slider: h("input", { type: "range", min: 0, "aria-label": "Move", oninput: onScrub }),
      counter: h("span", { class: "counter" }),
      coach: h("section", { class: "panel coach" }),
      tabs: h("div", { class: "tabs" }),
      tab: h("div", { class: "tab" }),
    };
    document.title = `${game.title} · kostky`;
    show(
      this.root,
      h(
        "header",
        { class: "top" },
        brand(),
        h("h1", {}, game.title, h("small", {}, game.english)),
        h(
          "nav",
          {},
          button("Rules", () => this.showRules().catch(warn), { class: "quiet", title: "Key R" }),
          button("Download", () => this.download().catch(warn), { class: "quiet", title: "Save the replay" }),
          replayOpener(),
          h("a", { class: "quiet", href: "#" }, "All games"),
        ),
      ),
      h(
        "main",
        { class: "table" },
        h(
          "div",
          { class: "play" },
          this.board.element(parts.tools),
          h("div", { class: "timeline" }, parts.controls, parts.slider, parts.counter, this.choosers()),
        ),
        h("aside", {}, parts.coach, h("section", { class: "panel grows" }, parts.tabs, parts.tab)),
      ),
    );
    return parts;
  }

  tabButton(name) {
    const open = () => {
      this.tab = name;
      this.draw();
    };
    return button(name, open, { "aria-pressed": this.tab === name });
  }

  tools() {
    const { view } = this;
    const hint = this.advice?.revision === view.revision && view.actions.length > 0 && this.advice.text;
    const skip = view.at < view.length ? "To the latest move" : view.people.length ? "Skip" : "Skip to the end";
    const turn = view.people.length > 1 ? `Seat ${view.position.seat} to move.` : "Your move.";
    const remark = hint ? h("span", { class: "good" }, `Hint: ${spaced(hint)}`) : coachRemark(view);
    return [
      h("p", { class: "remark", role: "status" }, remark ?? (view.actions.length > 0 && turn)),
      this.canGoOn && button(skip, once(() => this.skip()), { class: "quiet", title: "Key S" }),
      view.coach?.chart &&
        view.people.length > 0 &&
        button("Hint", () => this.hint(), { class: "quiet", disabled: !view.actions.length, title: "Key H" }),
      view.people.length > 0 &&
        button("Undo", once(() => this.undo()), { class: "quiet", disabled: !view.can_undo, title: "Key U" }),
    ];
  }

  controls() {
    const { at } = this.view;
    const control = (kind, name, act, disabled, key = kind) =>
      button([], act, { class: ["quiet icon", kind], "aria-label": name, title: name, "data-key": key, disabled });
    const toggle = () => this.togglePlaying();
    return [
      control("first", "First move", () => this.goTo(0), !at),
      control("back", "Step back", () => this.goTo((this.at ?? at) - 1), !at),
      this.playing ? control("pause", "Pause", toggle, false, "resume") : control("resume", "Play", toggle),
      control("forward", "Step forward", () => this.step(), !this.canGoOn),
    ];
  }

  choosers() {
    const { view } = this;
    const onPace = (event) => (localStorage.pace = this.pace = event.target.value);
    const paces = Object.keys(PAUSES_MS).map((pace) => h("option", { selected: pace === this.pace }, pace));
    const onSeat = (event) => {
      this.seat = event.target.value || null;
      this.refresh();
    };
    const seats = view.names.map((_, seat) =>
      h("option", { value: seat, selected: seat === view.viewer }, `As seat ${seat}: ${seatName(view, seat)}`),
    );
    const onlooker = h("option", { value: "" }, "As an onlooker");
    return [
      h("select", { "aria-label": "Pace", onchange: onPace }, paces),
      !view.people.length && h("select", { "aria-label": "Point of view", onchange: onSeat }, onlooker, seats),
    ];
  }
}
