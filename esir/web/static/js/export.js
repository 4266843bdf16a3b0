// Saves a review as a file.

import { getFile } from "./api.js";
import { fill, html, problem } from "./dom.js";
import { openDialog } from "./notices.js";
import { settled } from "./outbox.js";

const RECORDS = { ris: "RIS, for reference managers", xlsx: "Excel", csv: "CSV", tsv: "TSV" };
const CURVE = { png: "PNG", svg: "SVG", pdf: "PDF" };

/** `selections` labels the choices of records, the default first. */
export function openExport(review, selections) {
  const only = html("select", {}, Object.entries(selections).map(([value, name]) => html("option", { value }, name)));
  const status = html("div", { role: "status" });

  async function save(format) {
    fill(status, "Preparing the file…");
    try {
      await settled();
      const href = URL.createObjectURL(await getFile("export", { review, format, only: only.value }));
      html("a", { href, download: `${review}.${format}` }).click();
      setTimeout(() => URL.revokeObjectURL(href), 60_000);
      fill(status, "The file is with your downloads.");
    } catch (error) {
      fill(status, problem(error));
    }
  }

  const buttons = (formats) =>
    html("div", { class: "row" }, Object.entries(formats).map(([format, name]) => html("button", { click: () => save(format) }, name)));
  openDialog(
    "Export",
    html("label", { class: "field" }, "Records, with their decisions, notes and original fields", only),
    buttons(RECORDS),
    html("p", { class: "field" }, "The recall curve, as a figure"),
    buttons(CURVE),
    status,
  );
}
