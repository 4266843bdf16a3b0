// Duplicates: the queue of doubtful pairs, a record's copies, and merging two records by hand.

import { get, post } from "../api.js";
import { fill, html, onSubmit, orProblem } from "../dom.js";
import { onPress } from "../keys.js";
import { closeDialog, showError, openDialog, toast } from "../notices.js";
import { counted } from "../wording.js";

const LABELS = { doi: "DOI", pmid: "PMID" };
const label = (field) => LABELS[field] ?? field[0].toUpperCase() + field.slice(1);

/** Citations in columns, with the rows that differ marked. */
function sideBySide(citations, headings) {
  const fields = Object.keys(citations[0]).filter((field) => citations.some((citation) => citation[field]));
  function row(field) {
    const differs = new Set(citations.map((citation) => citation[field].toLowerCase())).size > 1;
    const name = html("th", { scope: "row" }, label(field), differs && html("span", { class: "unseen" }, " (differs)"));
    return html("tr", { class: differs && "differs" }, name, citations.map((citation) => html("td", { dir: "auto" }, citation[field])));
  }
  const head = html("tr", {}, ["Field", ...headings].map((heading) => html("th", { scope: "col" }, heading)));
  return html("table", { class: "side-by-side" }, html("thead", {}, head), html("tbody", {}, fields.map(row)));
}

/** Send a change of the records, and say how it went. */
async function change(session, route, fields, done) {
  await post(`screening/${route}`, { ...session.who(), ...fields });
  if (done) toast(done);
  session.changed({ redraw: true });
}

/** The references that were merged into a record, each of which can be split off. */
export function copiesOf({ id, copies }, session) {
  if (copies.length < 2) return null;
  const split = ({ key }) => () => change(session, "split", { id, copy_key: key }, "The copy is a record of its own.").then(closeDialog, showError);
  const heading = (copy) => [copy.source, " ", onPress(html("button", { class: "plain", "aria-label": `Split off the copy from ${copy.source}` }, "Split off"), split(copy))];
  return html("details", {}, html("summary", {}, `${copies.length} copies`), sideBySide(copies.map((copy) => copy.citation), copies.map(heading)));
}

/** Finds another record, shows it beside this one, and merges the two. */
export function mergeForm(record, session) {
  const found = html("div", { class: "stack" });
  const merge = (other) => () => change(session, "join", { id: record.id, other: other.id }, "The two records are merged.").then(closeDialog, showError);
  const candidate = (other) =>
    html(
      "details",
      {},
      html("summary", { dir: "auto" }, other.name),
      sideBySide([record.citation, other.citation], ["This record", "The other"]),
      onPress(html("button", {}, "Merge these two"), merge(other)),
    );
  async function find({ text }) {
    await orProblem(found, async () => {
      const others = (await get("screening/find", { ...session.who(), text })).items.filter(({ id }) => id !== record.id);
      fill(found, others.length ? others.map(candidate) : html("p", { class: "hint" }, "No other record has that title, DOI or PMID."));
    });
  }
  const field = html("input", { name: "text", required: true, "aria-label": "The other record's title or DOI", placeholder: "The other record's title or DOI" });
  const form = onSubmit(html("form", { class: "row one-line" }, field, html("button", {}, "Look")), find);
  return html("details", {}, html("summary", {}, "Merge with another record"), html("div", { class: "stack" }, form, found));
}

export function openDuplicates(session) {
  const body = openDialog("Possible duplicates", { wide: true, closed: session.closed }, html("p", { class: "quiet" }, "Comparing the records…"));
  let skipped = 0;

  async function load() {
    const { pair, total } = await get("screening/duplicates", { ...session.who(), offset: skipped });
    if (!pair) return fill(body, html("p", { role: "status" }, "No pair is in doubt.")).focus();
    const step = (name, act) =>
      onPress(html("button", {}, name), () => {
        body.inert = true;
        act().catch(showError).then(load).catch(showError).finally(() => ((body.inert = false), body.focus()));
      });
    const ids = { id: pair.one.id, other: pair.other.id };
    fill(
      body,
      html("p", { role: "status" }, html("strong", {}, `${counted(total, "pair")} in doubt. `), `These have ${pair.why}.`),
      sideBySide([pair.one.citation, pair.other.citation], ["One record", "The other"]),
      html(
        "div",
        { class: "row dialog-bottom" },
        step("The same paper: merge", () => change(session, "join", ids)),
        step("Different papers: keep both", () => change(session, "keep-apart", ids)),
        total > 1 && step("Later", async () => (skipped += 1)),
      ),
    );
  }

  orProblem(body, load);
}
