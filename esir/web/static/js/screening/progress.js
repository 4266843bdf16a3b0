// How far a stage has come, in words.

import { empty, fill } from "../dom.js";
import { counted, number } from "../wording.js";

const ifAny = (count, words) => count > 0 && `${number(count)} ${words}`;
const agreement = (kappa) => kappa !== null && `kappa ${kappa.toFixed(2)}`;
const conflictsAt = (stage, counts) => (stage === "abstract" ? counts.conflicts : counts.full_text_conflicts);

export function showCounts(refs, stage, counts, { mode }) {
  const { records, screened, included, maybe, waiting, assessed, studies, not_retrieved, possible_duplicates } = counts;
  const parts =
    stage === "abstract"
      ? [`${number(screened)} of ${counted(records, "record")} screened`, `${number(included)} included`, ifAny(maybe, "maybe"), ifAny(waiting, "read once"), agreement(counts.kappa)]
      : [`${number(assessed)} of ${counted(included, "full text")} assessed`, `${number(studies)} included`, ifAny(not_retrieved, "not retrieved"), agreement(counts.full_text_kappa)];
  fill(refs.progress, parts.filter(Boolean).join(" · "));
  const conflicts = conflictsAt(stage, counts);
  refs.conflicts.hidden = mode !== "dual" && !conflicts;
  for (const [badge, count] of [[refs.conflictCount, conflicts], [refs.duplicateCount, possible_duplicates]]) {
    fill(badge, number(count)).hidden = !count;
  }
}

/** What stands in place of a record when this reviewer has none left. */
export function finished(stage, counts) {
  if (!counts.records) return empty("No records yet", "Drop the exports of your literature search here, or press “Add files”.");
  const conflicts = conflictsAt(stage, counts);
  const settle = conflicts > 0 && `Settle the ${counted(conflicts, "conflict")} under “Conflicts”.`;
  if (stage === "full-text") {
    if (!counts.included) return empty("No full texts yet", "Records come here when they are included by their title and abstract.");
    if (counts.unassessed) return empty("Nothing is left for you to read", settle || "Some full texts are marked Maybe, or wait for a colleague.");
    return empty("Every full text is assessed", "“Report” has the PRISMA diagram and a methods paragraph.");
  }
  if (counts.unscreened) return empty("Nothing is left for you to read", `${counted(counts.unscreened, "record")} still need a colleague's reading.`);
  const maybes = counts.maybe > 0 && `Settle the ${counted(counts.maybe, "record")} marked Maybe under “All decisions”.`;
  return empty("Every record is screened", settle || maybes || "Go on to the full texts, export the decisions, or add more files.");
}
