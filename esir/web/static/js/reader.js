// The whole document, with its matches marked.

import { post } from "./api.js";
import { fill, highlighted, html, problem } from "./dom.js";
import { openDialog } from "./notices.js";

/** The text and the other fields of a document that the server has sent whole. */
export function documentBody(whole) {
  const fields = whole.fields.map(([key, value]) => [html("dt", {}, key), html("dd", { dir: "auto" }, value)]);
  return [
    html("p", { class: "quiet" }, whole.byline),
    whole.text.length
      ? html("p", { class: "prose", dir: "auto" }, highlighted(whole.text))
      : html("p", { class: "quiet" }, html("em", {}, "This record has no abstract or text.")),
    html("details", {}, html("summary", {}, "All fields"), html("dl", { class: "fields" }, fields)),
  ];
}

export async function openDocument({ id, name }, terms) {
  const body = openDialog(name, html("p", { class: "quiet" }, "Loading…"));
  try {
    fill(body, documentBody(await post("document", { id, terms })));
  } catch (error) {
    fill(body, problem(error));
  }
}
