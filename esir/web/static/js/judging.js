// Sends one verdict, and speaks up when someone else got there first.

import { toast } from "./notices.js";
import { submit } from "./outbox.js";

/**
 * Set a record's verdict, or clear it with null. `record.verdict` is what this tab last saw, and the server changes
 * nothing if that is out of date. `show` gets each answer, the one after "Use mine" too.
 */
export async function judge(route, record, change, names, show) {
  const answer = await submit(route, { id: record.id, was: record.verdict, note_was: record.note, ...change });
  show(answer);
  if (!answer.conflict) return;
  const theirs = answer.verdict ? `marked “${names[answer.verdict]}”` : "cleared";
  const insist = () => judge(route, { ...record, verdict: answer.verdict }, change, names, show);
  toast(`“${record.name}” was ${theirs} in another tab or by someone else, and that stands.`, {
    tone: "maybe",
    action: change.verdict && [`Use mine: ${names[change.verdict]}`, insist],
  });
}
