// Everything judged so far, newest first, where a verdict can be changed or cleared.

import { get, post } from "./api.js";
import { fill, html, problem } from "./dom.js";
import { judge } from "./judging.js";
import { openDialog } from "./notices.js";
import { documentBody } from "./reader.js";
import { number } from "./wording.js";

const PAGE = 50;
const VERDICTS = ["relevant", "maybe", "nonrelevant"];

/** `names` words the verdicts, and `changed` is called after each change. */
export function openDecisions(title, review, names, changed) {
  const list = html("div");
  const trouble = html("div");
  const fail = (error) => fill(trouble, problem(error));
  let only = "";
  let latest = 0;

  function row(mark) {
    const whole = html("div", { class: "stack" });
    const read = () => post("document", { id: mark.id }).then((found) => fill(whole, documentBody(found)), fail);
    const answered = (answer) => {
      if (answer.conflict) fail({ message: `“${mark.name}” was changed elsewhere meanwhile. It shows as it now stands.` });
      changed();
    };
    const show = () => {
      verdict.value = mark.verdict ?? "cleared";
      note.disabled = !mark.verdict;
      if (note !== document.activeElement) note.value = mark.note;
    };
    const save = (change) => judge("marks", mark, { review, ...change }, names, answered).then(show, fail);
    const choices = [...new Set([...VERDICTS, mark.verdict])];
    const verdict = html(
      "select",
      { "aria-label": `Verdict on ${mark.name}`, change: () => save({ verdict: verdict.value === "cleared" ? null : verdict.value }) },
      choices.map((value) => html("option", { value, selected: value === mark.verdict }, names[value])),
      html("option", { value: "cleared" }, "Undecided"),
    );
    const note = html("input", {
      value: mark.note,
      placeholder: "No note",
      dir: "auto",
      "aria-label": `Note on ${mark.name}`,
      change: () => save({ verdict: mark.verdict, note: note.value }),
    });
    const reading = html("details", { toggle: ({ target }) => target.open && read() }, html("summary", { dir: "auto" }, mark.name), whole);
    return html("li", { class: "decision" }, reading, html("div", { class: "row" }, verdict, note));
  }

  async function load(count) {
    const turn = ++latest;
    const { marks, total } = await get("marks", { review, count, ...(only && { verdict: only }) });
    if (turn !== latest) return;
    const more = () => load(count + 4 * PAGE).catch(fail);
    fill(
      list,
      html("p", { class: "hint" }, total ? `${number(total)} in all, newest first.` : "None yet."),
      html("ol", { class: "listing" }, marks.map(row)),
      total > marks.length && html("button", { class: "wide", click: more }, "Show more"),
    );
  }

  const choose = (value) => () => {
    only = value;
    load(PAGE).catch(fail);
  };
  const choice = (value) =>
    html("label", {}, html("input", { type: "radio", name: "only", checked: !value, change: choose(value) }), names[value] ?? "All");
  openDialog(title, html("fieldset", { class: "segments", "aria-label": "Show" }, ["", ...VERDICTS].map(choice)), trouble, list);
  load(PAGE).catch(fail);
}
