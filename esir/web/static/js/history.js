// Personalisation: off until it is switched on, with the history in view and one button to erase it.

import { get, post } from "./api.js";
import { fill, html, problem } from "./dom.js";
import { complain, toast } from "./notices.js";
import { browser, randomKey } from "./storage.js";
import { when } from "./wording.js";

/** Drive the panel. `changed` is called when results should be fetched again. */
export function personalisation(refs, changed) {
  // A name of its own keeps this browser's history apart from that of others on the same server.
  const choice = browser.get("personal") ?? { on: false, user: `reader-${randomKey(4)}` };
  const entry = ({ time, query, document: id }) =>
    html(
      "li",
      { title: when(time) },
      html("span", { class: "clipped", dir: "auto" }, id ?? query),
      html("span", { class: "hint" }, id ? "marked" : "searched"),
    );

  async function refresh() {
    refs.personal.checked = choice.on;
    fill(
      refs.personalHint,
      choice.on
        ? "What you search for and mark relevant is recorded, and tilts later results towards it."
        : "Off: your searches are not recorded.",
    );
    try {
      const entries = await get("history", { user: choice.user });
      fill(refs.history, entries.length ? entries.map(entry) : html("li", { class: "hint" }, "Nothing is recorded."));
      refs.erase.disabled = entries.length === 0;
      refs.historyPanel.hidden = !choice.on && entries.length === 0;
    } catch (error) {
      fill(refs.history, html("li", {}, problem(error)));
      refs.historyPanel.hidden = !choice.on;
    }
  }

  function choose() {
    Object.assign(choice, { on: refs.personal.checked, user: refs.user.value.trim() || choice.user });
    refs.user.value = choice.user;
    browser.set("personal", choice);
    refresh();
    changed();
  }

  async function erase() {
    await post("history/erase", { user: choice.user });
    toast("The history is erased.");
    refs.personal.focus();
    refresh();
    changed();
  }

  refs.user.value = choice.user;
  refs.personal.addEventListener("change", choose);
  refs.user.addEventListener("change", choose);
  refs.erase.addEventListener("click", () => erase().catch(complain));
  refresh();
  return { user: () => (choice.on ? choice.user : null), refresh };
}
