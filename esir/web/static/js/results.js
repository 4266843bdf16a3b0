// A list of results that can be opened, explained and marked.

import { highlighted, html } from "./dom.js";
import { explain } from "./why.js";
import { number, weight } from "./wording.js";

function result(hit, rank, { open, why, marks }) {
  const element = html("li", { class: "result card stack", "data-id": hit.id });
  const colour = ({ verdict, unsaved }) => {
    for (const name of ["relevant", "nonrelevant"]) element.classList.toggle(name, verdict === name && !unsaved);
  };
  const panel = html("div", { class: "why", hidden: true });
  const toggleWhy = ({ currentTarget }) => {
    panel.hidden = !panel.hidden;
    currentTarget.ariaExpanded = String(!panel.hidden);
    if (!panel.hidden) explain(panel, () => why(hit));
  };
  const title = html("button", { class: "title", dir: "auto", click: () => open(hit) }, highlighted(hit.title));
  element.append(
    html("h2", {}, html("span", { class: "rank" }, number(rank)), title),
    html("p", { class: "hint" }, `${hit.byline} · score `, html("span", { class: "score" }, weight(hit.score))),
    html("p", { dir: "auto", hidden: !hit.snippet.length }, highlighted(hit.snippet)),
    html(
      "div",
      { class: "row actions", role: "group", "aria-label": hit.name },
      marks.buttons(hit, "list", colour),
      html("button", { class: "plain", "aria-expanded": "false", click: toggleWhy }, "Why this result"),
    ),
    panel,
  );
  return { hit, element, title };
}

export class ResultList {
  element = html("ol", { class: "stack" });
  #rows = [];
  #marks;

  constructor(marks) {
    this.#marks = marks;
  }

  get hits() {
    return this.#rows.map((row) => row.hit);
  }

  clear() {
    this.#rows = [];
    this.element.replaceChildren();
  }

  /** Append those hits that are not listed yet. `actions` says how to `open` one and how to ask `why`. */
  append(hits, actions) {
    const listed = new Set(this.hits.map((hit) => hit.id));
    for (const hit of hits.filter(({ id }) => !listed.has(id))) {
      this.#rows.push(result(hit, this.#rows.length + 1, { ...actions, marks: this.#marks }));
      this.element.append(this.#rows.at(-1).element);
    }
  }

  focus(id) {
    this.#rows.find((row) => row.hit.id === id)?.title.focus({ preventScroll: true });
  }

  #current() {
    return this.#rows.findIndex((row) => row.element.contains(document.activeElement));
  }

  move(step) {
    const row = this.#rows[Math.max(0, Math.min(this.#current() + step, this.#rows.length - 1))];
    row?.title.focus({ preventScroll: true });
    row?.element.scrollIntoView({ block: "nearest" });
  }

  #mark(verdict) {
    const row = this.#rows[this.#current()];
    if (row) this.#marks.set(row.hit, verdict);
    this.move(1);
  }

  keys = {
    j: () => this.move(1),
    k: () => this.move(-1),
    y: () => this.#mark("relevant"),
    n: () => this.#mark("nonrelevant"),
    o: () => this.#rows[this.#current()]?.title.click(),
  };
}
