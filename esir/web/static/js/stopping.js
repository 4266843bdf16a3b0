// The stopping advice, the recall curve and the PRISMA counts. They follow each decision without holding up the next.

import { coalesced, get } from "./api.js";
import { drawCurve } from "./curve.js";
import { fill, problem, table } from "./dom.js";
import { browser } from "./storage.js";
import { number } from "./wording.js";

/** Drive the panels, and return the function that brings them up to date. */
export function stoppingPanel(refs, review) {
  const refresh = coalesced(async () => {
    try {
      const { advice, curve, prisma } = await get("screening/status", { review, recall: refs.recall.value });
      refs.stopping.classList.toggle("may-stop", advice.stop);
      fill(refs.verdict, advice.stop ? "You can stop" : "When to stop");
      fill(refs.advice, advice.message);
      fill(refs.curve, drawCurve(curve));
      fill(refs.prisma, table(null, prisma.map(([label, count]) => [label, number(count)])));
    } catch (error) {
      refs.stopping.classList.remove("may-stop");
      fill(refs.verdict, "When to stop");
      fill(refs.advice, problem(error));
    }
  });
  refs.recall.value = browser.get(`recall.${review}`) ?? refs.recall.value;
  refs.recall.addEventListener("change", () => {
    browser.set(`recall.${review}`, refs.recall.value);
    refresh();
  });
  return refresh;
}
