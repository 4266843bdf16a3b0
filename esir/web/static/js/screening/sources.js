// The files that the records came from, each with the database and the date that a report must name.

import { get, post } from "../api.js";
import { fill, html, onSubmit, orProblem } from "../dom.js";
import { confirmThen, openDialog, toast } from "../notices.js";
import { counted } from "../wording.js";

export async function openSources(session) {
  const body = openDialog("Sources", { closed: session.closed });

  function row({ id, name, database, date, references }) {
    const saved = html("span", { class: "hint", role: "status" });
    async function save(fields) {
      await orProblem(saved, async () => {
        await post("screening/sources/describe", { ...session.who(), id, ...fields });
        fill(saved, "Saved.");
        session.changed();
      });
    }
    async function remove() {
      toast((await post("screening/sources/remove", { ...session.who(), id })).message);
      session.changed({ redraw: true });
    }
    const warning = "Records that came from this file alone leave the review. Those that another file has too stay.";
    const askToRemove = () => confirmThen(`Remove ${name}?`, warning, "Remove the source", remove);
    const form = html(
      "form",
      { class: "source", "aria-label": name, input: () => fill(saved, "Not saved yet.") },
      html("label", { class: "field" }, "Database", html("input", { name: "database", value: database, placeholder: "such as PubMed" })),
      html("label", { class: "field" }, "Searched on", html("input", { name: "date", type: "date", value: date })),
      html("button", {}, "Save"),
    );
    return html(
      "li",
      { class: "decision" },
      html(
        "div",
        { class: "row spread" },
        html("span", {}, html("strong", { dir: "auto" }, name), ` · ${counted(references, "reference")} `, saved),
        html("button", { class: "plain danger", "aria-label": `Remove ${name}`, click: askToRemove }, "Remove"),
      ),
      onSubmit(form, save),
    );
  }

  await orProblem(body, async () => {
    const sources = await get("screening/sources", session.who());
    fill(body, sources.length ? html("ol", { class: "listing" }, sources.map(row)) : html("p", {}, "No file has been added yet."));
  });
}
