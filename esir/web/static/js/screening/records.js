// A screening's records in lists: all decisions, the conflicts, and those that a title or a DOI finds.

import { get } from "../api.js";
import { decisionList, openDecisions } from "../decisions.js";
import { html, onSubmit } from "../dom.js";
import { openDialog } from "../notices.js";
import { documentBody } from "../reader.js";
import { counted, SCREENING } from "../wording.js";
import { copiesOf, mergeForm } from "./duplicates.js";

const STATUSES = {
  unscreened: ["Not screened", ""],
  waiting: ["Waits for a second reading", ""],
  included: ["Included", "relevant"],
  excluded: ["Excluded", "nonrelevant"],
  maybe: ["Maybe", "maybe"],
  conflict: ["In conflict", "maybe"],
  not_retrieved: ["Not retrieved", "maybe"],
};

const verdictsOf = (stage) => ["relevant", "maybe", "nonrelevant", ...(stage === "full-text" ? ["not_retrieved"] : [])];

/** Where a record stands, who said what, and colleagues' notes. */
function describe({ standing: { status, reason, marks, notes } }) {
  const [label, tone] = STATUSES[status];
  const said = (mark) => `${mark.reviewer || "Unnamed"}${mark.final ? " (final)" : ""}: ${SCREENING[mark.verdict]}${mark.reason && `, ${mark.reason}`}`;
  return [
    html("span", { class: `tag standing ${tone}` }, label, reason && `: ${reason}`),
    marks.some((mark) => mark.reviewer) && html("span", { dir: "auto" }, marks.map(said).join(" · ")),
    Object.entries(notes).map(([reviewer, note]) => html("span", { dir: "auto" }, `${reviewer || "Unnamed"} noted: ${note}`)),
  ];
}

/** What `decisionRow` needs for a screening. */
function rules(session) {
  const { who, protocol, changed, closed } = session;
  async function body({ id }) {
    const record = await get("screening/record", { ...who(), id });
    return [documentBody(record), copiesOf(record, session), mergeForm(record, session)];
  }
  const { reasons } = protocol();
  const verdicts = verdictsOf(who().stage);
  return { route: "screening/correct", who, names: SCREENING, verdicts, reasons, describe, body, changed, closed };
}

export const openAllDecisions = (session) => openDecisions("All decisions", { ...rules(session), listRoute: "screening/decisions" });

export function openConflicts(session) {
  const list = html("div");
  function heading({ total, kappa }) {
    const agreement = kappa === null ? "" : ` Cohen's kappa is ${kappa.toFixed(2)}.`;
    return `${total ? `${counted(total, "conflict")}. A verdict given here is final.` : "There are no conflicts."}${agreement}`;
  }
  openDialog("Conflicts", { closed: session.closed }, list);
  decisionList(list, (count) => get("screening/conflicts", { ...session.who(), count }), heading, rules(session));
}

export function openFind(session, text) {
  const list = html("div");
  const field = html("input", { type: "search", name: "text", value: text, required: true, "aria-label": "Title, DOI or PMID", dir: "auto" });
  const heading = ({ total }) => (total ? `${counted(total, "record")} found.` : "No record has that title, DOI or PMID.");
  const find = (fields) => decisionList(list, () => get("screening/find", { ...session.who(), ...fields }), heading, rules(session));
  const form = onSubmit(html("form", { class: "row one-line" }, field, html("button", {}, "Find")), find);
  openDialog("Find a record", { closed: session.closed }, form, list);
  find({ text });
}
