// Which review takes the marks on a search. A browser keeps one for each text, whatever the filters and options.

import { fill, html } from "./dom.js";
import { browser, randomKey } from "./storage.js";
import { counted } from "./wording.js";

const storageKey = (text) => `review.${text.toLowerCase().replace(/\s+/g, " ")}`;

/** Forget the searches that lead to a review, so that their words do not outlast it in this browser. */
export function forgetSearches(isGone) {
  for (const key of browser.keys("review.")) if (isGone(browser.get(key))) browser.remove(key);
}

/** Drive the bar under the results. `changed` is called when the marks on show are another review's. */
export function searchReview(refs, changed) {
  let text;
  let current;

  // Until the server has answered the first mark, the review goes by a key made up here.
  const key = (searched = "") => {
    const { id, key } = browser.get(storageKey(searched)) ?? {};
    return id ?? key;
  };

  function choose(id) {
    if (id) browser.set(storageKey(text), { id });
    else browser.remove(storageKey(text));
    changed();
  }

  function showBar(offer) {
    const action = (label, id) => html("button", { class: "plain", click: () => choose(id) }, label);
    const name = (review) => html("strong", { dir: "auto" }, review.name);
    refs.dock.hidden = !current && !offer;
    refs.next.hidden = !current;
    if (current) fill(refs.marked, `${counted(current.marks, "mark")} saved in the review `, name(current), " ", action("Start afresh"));
    else if (offer) fill(refs.marked, "The review ", name(offer), ` has ${counted(offer.marks, "mark")} for these words. `, action("Go on with it", offer.id));
  }

  return {
    key,
    round: () => current.progress.round,

    /** Where a mark on this search goes, and what to start the review from if there is none yet. */
    target(asked) {
      if (!key(asked.text)) browser.set(storageKey(asked.text), { key: randomKey(12) });
      return { review: key(asked.text), start: browser.get(storageKey(asked.text)).id ? null : asked };
    },

    /** The review was deleted elsewhere, so the next mark starts another. */
    gone: () => choose(null),

    marked({ review, sent_to: sent }) {
      for (const name of browser.keys("review.")) if (browser.get(name).key === sent) browser.set(name, { id: review.id });
      if (key(text) !== review.id) return;
      current = review;
      showBar();
    },

    show(searched, { review, offer }) {
      [text, current] = [searched, review];
      if (review) browser.set(storageKey(text), { id: review.id });
      else if (browser.get(storageKey(text))?.id) browser.remove(storageKey(text));
      showBar(offer);
    },
  };
}
