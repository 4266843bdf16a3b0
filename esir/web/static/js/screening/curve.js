// The recall curve: records included against records screened.

import { svg } from "../dom.js";
import { number } from "../wording.js";

const [WIDTH, HEIGHT] = [340, 190];
const [LEFT, RIGHT, TOP, BOTTOM] = [36, 324, 22, 156];

/** Round whole numbers from 0 to at least `most`, in at most five steps. */
function ticks(most) {
  const power = 10 ** Math.floor(Math.log10(most / 5));
  const step = [1, 2, 5, 10].map((times) => times * power).find((size) => most / size <= 5);
  return Array.from({ length: Math.ceil(most / step) + 1 }, (_, at) => at * step);
}

/** `corners` are pairs of screened and included, from (0, 0) to now. */
export function drawCurve(corners) {
  const [screened, found] = corners.at(-1);
  const [across, up] = [ticks(Math.max(screened, 10)), ticks(Math.max(found, 5))];
  const x = (value) => LEFT + ((RIGHT - LEFT) * value) / across.at(-1);
  const y = (value) => BOTTOM - ((BOTTOM - TOP) * value) / up.at(-1);
  // The count rises only at an inclusion, so the curve is a staircase.
  const steps = corners.flatMap(([read, included], at) => [[read, corners[at - 1]?.[1] ?? 0], [read, included]]);
  const line = steps.map(([read, included]) => `${x(read).toFixed(1)},${y(included).toFixed(1)}`).join(" ");
  const text = (words, at, down, anchor) => svg("text", { x: at, y: down, "text-anchor": anchor }, words);
  const label = `Recall curve: ${number(found)} included of ${number(screened)} screened`;
  return svg(
    "svg",
    { class: "chart curve", viewBox: `0 0 ${WIDTH} ${HEIGHT}`, role: "img", "aria-label": label },
    svg("polygon", { class: "area", points: `${line} ${x(screened)},${BOTTOM}` }),
    up.map((value) => [
      svg("path", { class: "grid", d: `M${LEFT} ${y(value)}H${RIGHT}` }),
      text(number(value), LEFT - 6, y(value) + 4, "end"),
    ]),
    across.map((value) => text(number(value), x(value), BOTTOM + 15, "middle")),
    text("Included", 0, 10, "start"),
    text("Records screened", (LEFT + RIGHT) / 2, HEIGHT - 3, "middle"),
    svg("polyline", { class: "line", points: line }),
    svg("circle", { cx: x(screened), cy: y(found), r: 3.5 }),
  );
}
