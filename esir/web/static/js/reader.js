// The whole document, with its matches marked.

import { here, link, viewAddress } from "./address.js";
import { post } from "./api.js";
import { fill, highlighted, html, orProblem } from "./dom.js";
import { keyListener } from "./keys.js";
import { closeDialog, openDialog } from "./notices.js";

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

/**
 * Shows the document that the address names, over the view, so that Back closes it and Forward or a reload opens it.
 * `context()` gives the terms to highlight and the review. Returns `open`, and `follow` for the address at the start.
 */
export function documentReader(marks, context, signal) {
  let showing = null;

  function closed() {
    const byHand = showing !== null && here().params.get("doc") === showing && !signal.aborted;
    showing = null;
    if (!byHand) return;
    if (history.state?.opened) history.back();
    else history.replaceState(null, "", viewAddress());
  }

  async function show(id, name) {
    const body = openDialog(name ?? "Document", { closed }, html("p", { class: "quiet" }, "Loading…"));
    showing = id;
    await orProblem(body, async () => {
      const applyVerdicts = marks.beforeRequest();
      const whole = await post("document", { id, ...context() });
      if (!body.isConnected) return;
      applyVerdicts([whole]);
      fill(document.getElementById("dialog-title"), whole.name);
      fill(body, documentBody(whole), html("div", { class: "row dialog-bottom" }, marks.buttons(whole, "dialog")));
      body.addEventListener("keydown", keyListener({ y: () => marks.set(whole, "relevant"), n: () => marks.set(whole, "nonrelevant") }));
      const first = body.querySelector("mark");
      const hidden = first && first.getBoundingClientRect().bottom > body.lastChild.getBoundingClientRect().top;
      if (hidden) first.scrollIntoView({ block: "center" });
    });
  }

  function follow() {
    const id = here().params.get("doc");
    if (id === showing) return;
    if (id) show(id);
    else closeDialog();
  }

  function open({ id, name }) {
    const { view, params } = here();
    params.set("doc", id);
    history.pushState({ opened: true }, "", link(view, params));
    show(id, name);
  }

  addEventListener("hashchange", follow, { signal });
  return { open, follow };
}
