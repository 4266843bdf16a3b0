// What a paper needs: the PRISMA flow diagram, a methods paragraph and the recall curve.

import { get, getFile } from "../api.js";
import { fill, html, orProblem } from "../dom.js";
import { downloads } from "../export.js";
import { openDialog } from "../notices.js";
import { settled } from "../outbox.js";

const FIGURES = { svg: "SVG", png: "PNG", pdf: "PDF" };

export async function openReport({ who, closed }, name, recall) {
  const [methods, diagram] = [html("div"), html("div", {}, html("p", { class: "hint" }, "Drawing…"))];
  const figure = (kind) => () => ({ ...who(), figure: kind });
  const section = (title, ...children) => html("section", { class: "stack", "aria-label": title }, html("h3", {}, title), children);
  openDialog(
    "Report",
    { closed },
    section("Methods paragraph", methods),
    section("PRISMA 2020 flow diagram", diagram, downloads("screening/figure", `${name} PRISMA`, figure("diagram"), FIGURES)),
    section("Recall curve", downloads("screening/figure", `${name} recall`, figure("curve"), FIGURES)),
  );
  await orProblem(diagram, async () => {
    await settled();
    fill(methods, html("p", { class: "prose methods" }, (await get("screening/methods", { ...who(), recall })).text));
    const { body } = await getFile("screening/figure", { ...figure("diagram")(), format: "png" });
    const src = URL.createObjectURL(body);
    fill(diagram, html("img", { class: "diagram", src, alt: "The flow diagram of the PRISMA counts", load: () => URL.revokeObjectURL(src) }));
  });
}
