// The query as weighted words, which can be pinned, re-weighted, removed and added.

import { bar, fill, html, refill } from "./dom.js";
import { onPress } from "./keys.js";
import { counted, weight } from "./wording.js";

const FEW = 8;

/** Drive the panel. `steer(word, action, weight)` carries out a choice. Returns the function that shows new words. */
export function wordsPanel(refs, steer) {
  let all = false;
  let shown;

  function row({ word, weight: value, steered }, heaviest) {
    const control = (tag, name, attributes, ...children) =>
      html(tag, { "aria-label": `${name} ${word}`, "data-focus": `${name} ${word}`, ...attributes }, children);
    const reweight = ({ target }) => {
      if (!target.reportValidity()) return;
      target.defaultValue = target.value;
      steer(word, "reweight", target.valueAsNumber);
    };
    const pin = () => steer(word, steered ? "release" : "pin");
    return html(
      "li",
      { class: steered && "steered" },
      html("span", { class: "clipped", title: word }, word),
      bar(value / heaviest),
      control("input", "Weight of", { type: "number", min: 0, step: "any", required: true, value: weight(value), change: reweight }),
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
    // An answer that arrives while a weight is being typed must not wipe it.
    const typed = refs.words.querySelector("input:focus");
    if (!typed || typed.value === typed.defaultValue) {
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
  refs.addWord.addEventListener("submit", async (event) => {
    event.preventDefault();
    if (await steer(refs.addWord.elements.word.value, "pin")) refs.addWord.reset();
  });
  return show;
}
