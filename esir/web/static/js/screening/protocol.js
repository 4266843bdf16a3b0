// The rules that a team screens by: the criteria, who reads what, and the reasons for exclusion.

import { post } from "../api.js";
import { mount, onSubmit } from "../dom.js";
import { closeDialog, openDialog } from "../notices.js";

export function openProtocol({ who, protocol, changed, closed }) {
  const refs = mount(openDialog("Criteria and reviewers", { closed }), "protocol");
  const fields = refs.form.elements;
  const before = { ...protocol(), reasons: protocol().reasons.join("\n") };
  for (const name of ["criteria", "mode", "reasons"]) fields[name].value = before[name];
  onSubmit(refs.form, async (typed) => {
    // Only what was changed is sent, so that a colleague's change to the rest stands.
    const changes = Object.fromEntries(Object.entries(typed).filter(([name, value]) => value !== before[name]));
    if ("reasons" in changes) changes.reasons = changes.reasons.split("\n").map((line) => line.trim()).filter(Boolean);
    await post("screening/protocol", { ...who(), ...changes });
    closeDialog();
    changed({ redraw: true });
  });
}
