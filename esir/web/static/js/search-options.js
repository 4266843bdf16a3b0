// The search view's ranking options, and the lines above the list that say what was searched and what was found.

import { index } from "./api.js";
import { fill, html } from "./dom.js";
import { counted, unknownWords, number } from "./wording.js";

const MODES = { terms: "words", dense: "meaning", hybrid: "words and meaning" };
const defaultMode = () => (index.no_dense ? "terms" : "hybrid");

/** Set the form from the address, and return the function that reads it. */
export function searchOptions(refs, params) {
  const fields = refs.options.elements;
  fields.scheme.append(...index.schemes.map((name) => html("option", {}, name)));
  fields.mode.value = defaultMode();
  for (const name of ["mode", "diversity", "scheme", "strategy"]) {
    if (params.has(name)) fields[name].value = params.get(name);
  }
  fields.pseudo.checked = params.has("pseudo");
  if (index.no_dense) {
    fields.mode.value = "terms";
    for (const radio of fields.mode) radio.disabled = radio.value !== "terms";
    fill(refs.noDense, index.no_dense).hidden = false;
  }
  const describe = () => {
    const level = Number(fields.diversity.value);
    fill(refs.diversity, level ? `${level}: results that repeat one above them move down.` : "Off: the best matches first.");
  };
  fields.diversity.addEventListener("input", describe);
  describe();
  return () => Object.fromEntries(new FormData(refs.options));
}

/** Everything that narrows or changes the results, in words. */
export function activeOptions({ where, mode, scheme, diversity, pseudo, user }, { rules }) {
  return [
    ...rules,
    ...Object.entries(where).map(([key, values]) => `${key}: ${values.join(" or ")}`),
    mode !== defaultMode() && `by ${MODES[mode]}`,
    scheme && `ranked by ${scheme}`,
    Number(diversity) > 0 && `diversity ${diversity}`,
    pseudo && "with words from the top results",
    user && "personalised",
  ]
    .filter(Boolean)
    .map((text) => html("li", { class: "tag", dir: "auto" }, text));
}

export function summary(shown, { total, complete, more, remark, personal }) {
  const matching = `${complete ? "" : "at least "}${counted(total, "result")}`;
  const count = shown < total ? `1–${number(shown)} of ${matching}.` : `${counted(shown, "result")}${more ? " so far" : ""}.`;
  return [
    count,
    shown > total && ` ${number(total)} of them hold your words, and the others are like those.`,
    shown < total && !more && " Add a word or a filter to reach the others.",
    remark && ` ${remark}`,
    personal.length > 0 && ` Your history added: ${personal.join(", ")}.`,
  ];
}

/** Names the words that no document holds. `search` runs another text. */
export function spelling({ unknown, suggestion }, search) {
  if (!unknown.length) return [];
  return [
    `${unknownWords(unknown)} `,
    suggestion && ["Did you mean ", html("button", { class: "inline-link", click: () => search(suggestion) }, suggestion), "?"],
  ];
}
