// Filters on the metadata fields whose values repeat.

import { get } from "./api.js";
import { fill, html, problem } from "./dom.js";
import { number } from "./wording.js";

/** Show the filters, with `where` ticked. `changed` gets each new `where`. */
export async function showFilters(panel, where, changed) {
  const chosen = new Map(Object.entries(where));
  const report = () => {
    clear.hidden = chosen.size === 0;
    changed(Object.fromEntries(chosen));
  };
  const tick = (key, value, on) => {
    const values = [...(chosen.get(key) ?? []).filter((other) => other !== value), ...(on ? [value] : [])];
    if (values.length) chosen.set(key, values);
    else chosen.delete(key);
    report();
  };
  const clearAll = () => {
    chosen.clear();
    for (const box of panel.querySelectorAll(":checked")) box.checked = false;
    report();
  };
  const clear = html("button", { class: "plain", hidden: chosen.size === 0, click: clearAll }, "Clear filters");
  const option = (key, [value, count]) =>
    html(
      "label",
      { class: "check" },
      html("input", {
        type: "checkbox",
        checked: chosen.get(key)?.includes(value),
        change: ({ target }) => tick(key, value, target.checked),
      }),
      html("span", { class: "clipped", title: value }, value),
      html("span", { class: "hint", title: "In the whole index" }, number(count)),
    );
  const facet = ({ key, values, partial }, at) =>
    html(
      "details",
      { open: at === 0 || chosen.has(key) },
      html("summary", {}, key),
      html("div", { class: "facet", role: "group", "aria-label": key }, values.map((value) => option(key, value))),
      partial && html("p", { class: "hint" }, `The ${values.length} commonest.`),
    );
  try {
    const facets = await get("facets");
    fill(panel, html("div", { class: "row spread" }, html("h2", {}, "Filters"), clear), facets.map(facet));
    panel.hidden = facets.length === 0 && chosen.size === 0;
  } catch (error) {
    fill(panel, problem(error)).hidden = false;
  }
}
