// A list of results that can be opened, explained and marked.

import { highlighted, html } from "./dom.js";
import { judge } from "./judging.js";
import { onPress } from "./keys.js";
import { complain } from "./notices.js";
import { explain } from "./why.js";
import { FEEDBACK, weight } from "./wording.js";

function result(hit, { open, why, review, marked }) {
  const show = () => {
    element.classList.toggle("unsaved", hit.unsaved > 0);
    for (const [verdict, button] of Object.entries(buttons)) {
      button.ariaPressed = String(hit.verdict === verdict);
      element.classList.toggle(verdict, hit.verdict === verdict && !hit.unsaved);
    }
  };
  const answered = (answer) => {
    show();
    marked(answer);
  };
  const mark = (verdict) => {
    judge("marks", hit, { ...review, verdict }, FEEDBACK, answered).catch(complain).finally(show);
    show();
  };
  const toggle = (verdict) =>
    onPress(html("button", {}, FEEDBACK[verdict]), () => mark(hit.verdict === verdict ? null : verdict));
  const buttons = { relevant: toggle("relevant"), nonrelevant: toggle("nonrelevant") };

  const panel = html("div", { class: "why", hidden: true });
  const toggleWhy = ({ currentTarget }) => {
    panel.hidden = !panel.hidden;
    currentTarget.ariaExpanded = String(!panel.hidden);
    if (!panel.hidden) explain(panel, () => why(hit));
  };
  const title = html("button", { class: "title", dir: "auto", click: () => open(hit) }, highlighted(hit.title));
  const element = html(
    "li",
    { class: "result card stack", "data-id": hit.id },
    html("h2", {}, title),
    html("p", { class: "hint" }, [hit.byline, `score ${weight(hit.score)}`].join(" · ")),
    hit.snippet.length > 0 && html("p", { dir: "auto" }, highlighted(hit.snippet)),
    html(
      "div",
      { class: "row actions", role: "group", "aria-label": hit.name },
      Object.values(buttons),
      html("button", { class: "plain", "aria-expanded": "false", click: toggleWhy }, "Why this result"),
    ),
    panel,
  );
  show();
  return { element, title, mark };
}

/**
 * The list's element, and the keys that work in it. `actions` says how to `open` a hit, ask `why`, and holds the
 * `review` that marks go to; `marked` hears each answer.
 */
export function resultList(hits, actions) {
  const rows = hits.map((hit) => result(hit, actions));
  const current = () => rows.findIndex((row) => row.element.contains(document.activeElement));
  const move = (step) => {
    const row = rows[Math.max(0, Math.min(current() + step, rows.length - 1))];
    row?.title.focus({ preventScroll: true });
    row?.element.scrollIntoView({ block: "nearest" });
  };
  const mark = (verdict) => () => {
    rows[current()]?.mark(verdict);
    move(1);
  };
  return {
    element: html("ol", { class: "stack" }, rows.map((row) => row.element)),
    focus: (at) => rows[at]?.title.focus({ preventScroll: true }),
    keys: {
      j: () => move(1),
      k: () => move(-1),
      y: mark("relevant"),
      n: mark("nonrelevant"),
      o: () => rows[current()]?.title.click(),
    },
  };
}

/** Shortcuts that act on whichever list `shown` returns. */
export const listKeys = (shown) => Object.fromEntries([..."jkyno"].map((key) => [key, () => shown()?.keys[key]()]));
