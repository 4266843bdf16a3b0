// Copies a query as the JSON that Elasticsearch and OpenSearch take.

import { fill, html, orProblem } from "./dom.js";
import { openDialog } from "./notices.js";

export async function copyEngineJson(ask) {
  const body = openDialog("The query as engine JSON", {});
  await orProblem(body, async () => {
    const { json, remark } = await ask();
    const text = html("pre", { class: "json", tabindex: 0, role: "region", "aria-label": "JSON" }, JSON.stringify(json, null, 2));
    const status = html("p", { role: "status" });
    fill(body, status, text, html("p", { class: "hint" }, remark));
    try {
      await navigator.clipboard.writeText(text.textContent);
      fill(status, "Copied to the clipboard.");
    } catch {
      // Browsers keep the clipboard from pages on a plain HTTP address.
      getSelection().selectAllChildren(text);
      fill(status, "Selected: press Ctrl+C or ⌘C to copy it.");
    }
  });
}
