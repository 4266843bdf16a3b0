// The query as weighted words, which can be pinned, re-weighted, removed and added.

import { bar, fill, html, onSubmit, refill } from "./dom.js";
import { onPress } from "./keys.js";
import { showError } from "./notices.js";
import { counted, weight } from "./wording.js";

const FEW = 8;
const STEPS = { ArrowUp: 1.25, ArrowDown: 0.8 };

/** Drive the panel. `sendChoice(word, action, weight)` sends a choice. Returns the function that shows new words. */
export function wordsPanel(refs, sendChoice) {
  const steer = (...choice) => sendChoice(...choice).catch(showError);
  let all = false;
  let shown;
  let drawn;

  function row({ word, weight: value, steered }, heaviest) {
    const control = (tag, name, attributes, ...children) =>
      html(tag, { "aria-label": `${name} ${word}`, "data-focus": `${name} ${word}`, ...attributes }, children);
    const reweight = ({ target }) => {
      if (target.value === target.defaultValue || !target.reportValidity()) return;
      target.defaultValue = target.value;
      drawn = null;
      steer(word, "reweight", target.valueAsNumber);
    };
    // The browser's own step is 1, which would take most weights to 0 and so remove the word.
    const nudge = (event) => {
      if (!(event.key in STEPS)) return;
      event.preventDefault();
      event.target.value = weight((event.target.valueAsNumber || value) * STEPS[event.key]);
    };
    const settle = (event) => event.key in STEPS && reweight(event);
    const pin = () => steer(word, steered ? "release" : "pin");
    return html(
      "li",
      { class: steered && "steered" },
      html("span", { class: "clipped", title: word }, word),
      bar(value / heaviest),
      control("input", "Weight of", { type: "number", min: 0, step: "any", required: true, value: weight(value), change: reweight, keydown: nudge, keyup: settle }),
      control("button", "Pin", { class: "plain", "aria-pressed": String(steered), click: pin }, steered ? "Pinned" : "Pin"),
      onPress(control("button", "Remove", { class: "plain", title: "Remove" }, "×"), () => steer(word, "ban")),
    );
  }

  function show(query) {
    shown = query;
    const { words, removed, remark } = query;
    const listed = words.filter((word, at) => all || at < FEW || word.steered);
    const restore = (word) =>
      html("button", { class: "plain", "aria-label": `Restore ${word}`, click: () => steer(word, "release") }, html("s", {}, word));
    // Redrawing would wipe a weight that is being typed, so it waits for that, and is skipped when nothing changed.
    const typed = refs.words.querySelector("input:focus");
    if (JSON.stringify(listed) !== drawn && (!typed || typed.value === typed.defaultValue)) {
      drawn = JSON.stringify(listed);
      refill(refs.words, listed.map((word) => row(word, words[0].weight)));
    }
    fill(refs.wordsHint, remark);
    fill(refs.allWords, all ? "Show fewer" : `Show all ${counted(words.length, "word")}`).hidden = words.length <= FEW;
    fill(refs.removed, html("span", { class: "hint" }, "Removed (press to restore):"), removed.map(restore));
    refs.removed.hidden = removed.length === 0;
    refs.addWord.hidden = !query.steerable;
  }

  refs.allWords.addEventListener("click", () => {
    all = !all;
    show(shown);
  });
  onSubmit(refs.addWord, async ({ word }) => {
    await sendChoice(word, "pin");
    refs.addWord.reset();
  });
  return show;
}
