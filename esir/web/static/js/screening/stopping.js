// The stopping advice, the recall curve and the PRISMA counts. They follow each decision without holding up the next.

import { coalesced, get, index } from "../api.js";
import { drawCurve } from "./curve.js";
import { fill, html, problem, table } from "../dom.js";
import { browser } from "../storage.js";
import { number } from "../wording.js";

const RECALLS = [0.8, 0.9, 0.95, 0.99];

// A label in lower case, such as "from PubMed", is a part of the count above it.
const indented = (label) => (/^[a-z]/.test(label) ? html("span", { class: "subtotal" }, label) : label);

/** Drive the panels, and return the function that brings them up to date. `showCounts` hears the counts too. */
export function stoppingPanel(refs, who, showCounts) {
  const refresh = coalesced(async () => {
    try {
      const { advice, curve, prisma, counts } = await get("screening/status", { ...who(), recall: refs.recall.value });
      showCounts(counts);
      refs.stopping.classList.toggle("may-stop", advice.stop);
      fill(refs.verdict, advice.stop ? "You can stop" : "When to stop");
      fill(refs.advice, advice.message);
      fill(refs.curve, drawCurve(curve));
      fill(refs.prisma, table(null, prisma.map(([label, count]) => [indented(label), number(count)])));
    } catch (error) {
      refs.stopping.classList.remove("may-stop");
      fill(refs.verdict, "When to stop");
      fill(refs.advice, problem(error));
    }
  });
  const recalls = [...new Set([...RECALLS, index.recall])].sort((a, b) => a - b);
  fill(refs.recall, recalls.map((value) => html("option", { value }, `${number(100 * value)}%`)));
  // A choice made here must not overrule a different --recall on a later day.
  const choice = `recall.${index.recall}.${who().review}`;
  refs.recall.value = browser.get(choice) ?? index.recall;
  refs.recall.addEventListener("change", () => {
    browser.set(choice, refs.recall.value);
    refresh();
  });
  return refresh;
}
