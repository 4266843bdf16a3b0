// Lists of judged records, where a verdict or a note can be changed.

import { get, post } from "./api.js";
import { fill, html, orProblem } from "./dom.js";
import { judge } from "./judging.js";
import { onPress } from "./keys.js";
import { showError, openDialog } from "./notices.js";
import { documentBody } from "./reader.js";
import { number } from "./wording.js";

const PAGE = 50;
const VERDICTS = ["relevant", "maybe", "nonrelevant"];

/**
 * One record with its verdict and note. A change goes to `route` with the fields of `who()`, and `changed` hears of
 * it. `names` words the verdicts. A screening adds `verdicts`, `reasons`, a `describe` line and a `body` of its own.
 */
export function decisionRow(item, { route, who, names, changed, verdicts = VERDICTS, reasons = [], describe, body }) {
  const whole = html("div", { class: "stack" });
  const standing = html("div", { class: "row hint" });
  const read = async () => fill(whole, body ? await body(item) : documentBody(await post("document", { id: item.id })));

  function show() {
    for (const [verdict, button] of buttons) {
      button.ariaPressed = String(item.verdict === verdict);
      button.classList.toggle("unsaved", item.unsaved > 0);
    }
    if (!item.unsaved && (note !== document.activeElement || note.value === note.defaultValue)) note.value = note.defaultValue = item.note;
    fill(standing, describe?.(item));
  }

  function save(change) {
    const answered = (answer) => {
      item.standing = answer.standing;
      show();
      changed();
    };
    judge(route, item, { ...who(), final: item.final, ...change }, names, answered).catch(showError).finally(show);
    show();
  }

  const toggle = (verdict) => () => save({ verdict: item.verdict === verdict ? null : verdict });
  const buttons = verdicts.map((verdict) => [verdict, onPress(html("button", { class: `choice ${verdict}` }, names[verdict]), toggle(verdict))]);
  const exclude = (reason) => onPress(html("button", { class: "choice" }, reason), () => save({ verdict: "nonrelevant", reason }));
  const saveNote = () => save({ verdict: item.verdict, note: (note.defaultValue = note.value), only_note: true });
  const note = html("input", { placeholder: "No note", dir: "auto", "aria-label": `Note on ${item.name}`, change: saveNote });
  show();
  return html(
    "li",
    { class: "decision", "data-id": item.id },
    html("details", { toggle: ({ target }) => target.open && read().catch(showError) }, html("summary", { dir: "auto" }, item.name), whole),
    standing,
    html("div", { class: "row", role: "group", "aria-label": `Verdict on ${item.name}` }, buttons.map(([, button]) => button), note),
    reasons.length > 0 && html("details", {}, html("summary", {}, "Exclude with a reason"), html("div", { class: "row" }, reasons.map(exclude))),
  );
}

/** A list that `ask(count)` fills, a page at a time. `heading(answer)` stands above it. */
export function decisionList(place, ask, heading, rules) {
  const request = Symbol();
  place.latest = request;
  async function load(count) {
    await orProblem(place, async () => {
      const answer = await ask(count);
      if (place.latest !== request) return;
      fill(
        place,
        html("p", { class: "hint", role: "status" }, heading(answer)),
        html("ol", { class: "listing" }, answer.items.map((item) => decisionRow(item, rules))),
        answer.total > answer.items.length && html("button", { class: "wide", click: () => load(count + 4 * PAGE) }, "Show more"),
      );
    });
  }
  load(PAGE);
}

/** Everything judged so far, newest first. `rules` are those of `decisionRow`, and the `listRoute` to read. */
export function openDecisions(title, rules) {
  const list = html("div");
  const heading = ({ total }) => (total ? `${number(total)} in all, newest first. Press a verdict again to clear it.` : "None yet.");
  const load = (verdict) => decisionList(list, (count) => get(rules.listRoute, { ...rules.who(), count, ...(verdict && { verdict }) }), heading, rules);
  const choice = (verdict) =>
    html("label", {}, html("input", { type: "radio", name: "only", checked: !verdict, change: () => load(verdict) }), rules.names[verdict] ?? "All");
  const choices = html("fieldset", { class: "segments", "aria-label": "Show" }, ["", ...(rules.verdicts ?? VERDICTS)].map(choice));
  openDialog(title, { closed: rules.closed }, choices, list);
  load("");
}
