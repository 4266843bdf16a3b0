// Saves a review as a file.

import { getFile } from "./api.js";
import { fill, html, orProblem } from "./dom.js";
import { openDialog } from "./notices.js";
import { settled } from "./outbox.js";

const RECORDS = { xlsx: "Excel", csv: "CSV", tsv: "TSV", ris: "RIS, for reference managers" };

/** A button for each of `formats`, which downloads that file as `stem.format`, and a line that says how it went. */
export function downloads(route, stem, params, formats) {
  const status = html("div", { role: "status" });

  async function save(format) {
    fill(status, "Preparing the file…");
    await orProblem(status, async () => {
      await settled();
      const { body, warning } = await getFile(route, { ...params(), format });
      const href = URL.createObjectURL(body);
      html("a", { href, download: `${stem}.${format}` }).click();
      setTimeout(() => URL.revokeObjectURL(href), 60_000);
      fill(status, `The file is with your downloads. ${warning}`);
    });
  }

  const buttons = Object.entries(formats).map(([format, name]) => html("button", { click: () => save(format) }, name));
  return [html("div", { class: "row" }, buttons), status];
}

/** `selections` labels the choices of records, the default first. */
export function openExport(route, name, who, selections, closed) {
  const only = html("select", {}, Object.entries(selections).map(([value, label]) => html("option", { value }, label)));
  openDialog(
    "Export",
    { closed },
    html("label", { class: "field" }, "Records, with their verdicts, notes and original fields", only),
    downloads(route, name, () => ({ ...who(), only: only.value }), RECORDS),
  );
}
