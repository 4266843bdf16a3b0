// Why a document ranks where it does.

import { bar, fill, html, problem, table } from "./dom.js";
import { number, weight } from "./wording.js";

function byTerm(terms) {
  const header = ["Word", "Times here", "Documents", "Score", "Share"];
  const row = ({ word, tf, df, score, share }) => [word, number(tf), number(df), weight(score), shareOf(share)];
  const shareOf = (share) => [`${Math.round(100 * share)}%`, bar(share)];
  return table(header, terms.map(row));
}

function byReason(reasons) {
  const most = Math.max(...reasons.map((reason) => Math.abs(reason.weight)));
  const row = ({ text, weight: part }) => [text, weight(part), bar(Math.abs(part) / most, part < 0 ? "against" : "")];
  return table(["Reason", "Part of the score", "Size"], reasons.map(row));
}

/** Fill a panel with the server's answer to `ask`: terms for a search, reasons for a review, and maybe a remark. */
export async function explain(panel, ask) {
  fill(panel, html("p", { class: "hint" }, "Working it out…"));
  try {
    const { terms = [], reasons = [], remark } = await ask();
    const nothing = !terms.length && !reasons.length && "No single word accounts for this result.";
    fill(
      panel,
      terms.length > 0 && byTerm(terms),
      reasons.length > 0 && byReason(reasons),
      html("p", { class: "hint" }, remark || nothing),
    );
  } catch (error) {
    fill(panel, problem(error));
  }
}
