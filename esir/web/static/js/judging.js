// Sends one verdict, and speaks up when someone else got there first.

import { showError, toast } from "./notices.js";
import { submit } from "./outbox.js";

/**
 * Set a record's verdict, or clear it with null. The server changes nothing if `record.verdict` is out of date.
 * `record` takes the change at once, so that a further one can follow it; `record.unsaved` counts those on their way.
 * `show` gets each answer, the one after "Use mine" too.
 */
export async function judge(route, record, change, names, show) {
  const before = { verdict: record.verdict, note: record.note };
  const sent = submit(route, { id: record.id, was: before.verdict, note_was: before.note, ...change });
  Object.assign(record, { verdict: change.verdict, note: change.note ?? before.note, unsaved: (record.unsaved ?? 0) + 1 });
  let answer;
  try {
    answer = await sent;
  } finally {
    const { verdict, note } = answer ?? before;
    record.unsaved -= 1;
    if (!record.unsaved) Object.assign(record, { verdict, note });
  }
  show(answer);
  if (!answer.conflict) return;
  const theirs = answer.verdict ? `marked “${names[answer.verdict]}”` : "cleared";
  // Their note was never on this screen, so the server is told to keep it.
  const overrule = () => judge(route, record, { ...change, note_was: before.note }, names, show).catch(showError);
  toast(`“${record.name}” was ${theirs} in another tab or by someone else, and that stands.${change.note ? " Your note is saved." : ""}`, {
    tone: "maybe",
    action: change.verdict && [`Use mine: ${names[change.verdict]}`, overrule],
  });
}
