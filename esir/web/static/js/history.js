// Personalisation: off until it is switched on, with the history in view and one button to erase it.

import { get, post } from "./api.js";
import { fill, html, problem } from "./dom.js";
import { showError, toast } from "./notices.js";
import { settled } from "./outbox.js";
import { browser, randomKey } from "./storage.js";
import { when } from "./wording.js";

// The choice is the browser's, and any tab may change it, so no tab keeps a copy.
const choice = () => browser.get("personal") ?? { on: false, user: "" };

/** The name under which a search or a mark made now is recorded, or null when personalisation is off. */
export const historyUser = () => (choice().on ? choice().user : null);

const entry = ({ time, query, document: name }) =>
  html(
    "li",
    { title: when(time) },
    html("span", { class: "clipped", dir: "auto" }, name ?? query),
    html("span", { class: "hint" }, name ? "marked" : "searched"),
  );

/** Drive the panel, and return the function that refreshes it. `changed` is called when results are out of date. */
export function personalisation(refs, changed, signal) {
  async function refresh() {
    const { on, user } = choice();
    refs.personal.checked = on;
    if (document.activeElement !== refs.user) refs.user.value = user;
    fill(
      refs.personalHint,
      on
        ? "What you search for and mark relevant is recorded, and tilts later results towards it."
        : "Off: your searches are not recorded.",
    );
    try {
      const entries = user ? await get("history", { user }) : [];
      fill(refs.history, entries.length ? entries.map(entry) : html("li", { class: "hint" }, "Nothing is recorded."));
      refs.erase.disabled = entries.length === 0;
      refs.historyPanel.hidden = !choice().on && entries.length === 0;
    } catch (error) {
      fill(refs.history, html("li", {}, problem(error)));
      refs.historyPanel.hidden = !on;
    }
  }

  function choose(change) {
    const next = { ...choice(), ...change };
    // A name of its own keeps this browser's history apart from that of others on the same server.
    browser.set("personal", { ...next, user: next.user || `reader-${randomKey(4)}` });
    refresh();
    changed();
  }

  async function erase() {
    await settled();
    await post("history/erase", { user: choice().user });
    toast("The history is erased.");
    refs.personal.focus();
    refresh();
    changed();
  }

  refs.personal.addEventListener("change", () => choose({ on: refs.personal.checked }));
  refs.user.addEventListener("change", () => choose({ user: refs.user.value.trim() || choice().user }));
  refs.erase.addEventListener("click", () => erase().catch(showError));
  addEventListener("storage", ({ key }) => key?.endsWith(".personal") && refresh(), { signal });
  refresh();
  return refresh;
}
