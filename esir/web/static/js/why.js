// Why a document ranks where it does: the parts of its score, which add up to it.

import { bar, fill, html, orProblem, table } from "./dom.js";
import { weight } from "./wording.js";

function byReason(reasons) {
  const most = Math.max(...reasons.map((reason) => Math.abs(reason.weight)));
  const row = ({ text, weight: part }) => [text, weight(part), bar(Math.abs(part) / most, part < 0 ? "against" : "")];
  const sum = reasons.reduce((total, reason) => total + reason.weight, 0);
  const parts = table(["Reason", "Part of the score", "Size"], reasons.map(row));
  parts.append(html("tfoot", {}, html("tr", {}, html("th", { scope: "row" }, "In all"), html("td", {}, weight(sum)), html("td"))));
  return parts;
}

/** Fill a panel with the reasons that `ask` resolves to. */
export async function explain(panel, ask) {
  fill(panel, html("p", { class: "hint" }, "Working it out…"));
  await orProblem(panel, async () => {
    const reasons = await ask();
    fill(panel, reasons.length ? byReason(reasons) : html("p", { class: "hint" }, "Nothing sets this apart from the others."));
  });
}
