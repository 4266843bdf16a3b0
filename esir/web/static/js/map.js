// The results as points, with the query's path from round to round.

import { html, svg } from "./dom.js";
import { counted, FEEDBACK } from "./wording.js";

const WIDTH = 340;
const HEIGHT = 250;
const MARGIN = 16;
const KINDS = { ...FEEDBACK, shown: "On this page", other: "Further down" };
const LEGEND = [["query", "➊", "Query, by round"], ["relevant", "●"], ["nonrelevant", "×"], ["shown", "○"]];

function scale(values, size) {
  const [low, high] = [Math.min(...values), Math.max(...values)];
  return (value) => (high > low ? MARGIN + ((value - low) / (high - low)) * (size - 2 * MARGIN) : size / 2);
}

export function drawMap({ points, path }, open) {
  if (!points.length) return html("p", { class: "hint" }, "There are too few results to draw a map.");
  const everything = [...points, ...path];
  const x = scale(everything.map((point) => point.x), WIDTH);
  const y = scale(everything.map((point) => -point.y), HEIGHT);
  const place = (point) => `${x(point.x).toFixed(1)} ${y(-point.y).toFixed(1)}`;

  const dot = (point) => {
    const common = { class: `point ${point.kind}`, transform: `translate(${place(point)})`, click: () => open(point) };
    const title = svg("title", {}, `${point.name} (${KINDS[point.kind]})`);
    if (point.kind === "nonrelevant") return svg("path", { ...common, d: "M-3-3 3 3M-3 3 3-3" }, title);
    return svg("circle", { ...common, r: point.kind === "other" ? 2.5 : 4 }, title);
  };
  const stop = (point) =>
    svg(
      "g",
      { class: "stop", transform: `translate(${place(point)})` },
      svg("title", {}, `The query in round ${point.round + 1}`),
      svg("circle", { r: 8.5 }),
      svg("text", {}, String(point.round + 1)),
    );
  const label = `A map of ${counted(points.length, "document")}, with the query in ${counted(path.length, "round")}`;
  const faintFirst = points.toSorted((a, b) => (b.kind === "other") - (a.kind === "other"));
  return [
    svg(
      "svg",
      { class: "chart map", viewBox: `0 0 ${WIDTH} ${HEIGHT}`, role: "img", "aria-label": label },
      faintFirst.map(dot),
      svg("polyline", { class: "trail", points: path.map(place).join(" ") }),
      path.map(stop),
    ),
    html(
      "p",
      { class: "row hint legend" },
      LEGEND.map(([kind, sign, name]) => html("span", { class: kind }, html("b", {}, sign), ` ${name ?? KINDS[kind]}`)),
    ),
  ];
}
