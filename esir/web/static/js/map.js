// The results as points, with the query's path from round to round.

import { html, svg } from "./dom.js";
import { counted, FEEDBACK } from "./wording.js";

const WIDTH = 340;
const HEIGHT = 250;
const MARGIN = 16;
const BADGE = 8.5;
const REACH = 26;
const KINDS = { ...FEEDBACK, shown: "On this page", other: "Other results" };
const SIGNS = { relevant: "●", nonrelevant: "×", maybe: "●", skipped: "●", shown: "○", other: "•" };
const CAPTION =
  "Each point is a document, and those with similar words lie close together. The axes mean nothing. " +
  "A number marks the middle of that round's results. Press a point to read and mark it.";

function scale(values, size) {
  const [low, high] = [Math.min(...values), Math.max(...values)];
  return (value) => (high > low ? MARGIN + ((value - low) / (high - low)) * (size - 2 * MARGIN) : size / 2);
}

/** Later rounds move the query little, so each number stands beside its spot, where there is most room. */
function placeBadges(spots) {
  const badges = [];
  const room = ([x, y]) => {
    const toOthers = [...spots, ...badges].map(([otherX, otherY]) => Math.hypot(x - otherX, y - otherY));
    return Math.min(...toOthers, 2 * Math.min(x, y, WIDTH - x, HEIGHT - y));
  };
  for (const [x, y] of spots) {
    const around = Array.from({ length: 12 }, (_, hour) => (hour * Math.PI) / 6);
    const candidates = around.map((angle) => [x + REACH * Math.sin(angle), y - REACH * Math.cos(angle)]);
    badges.push(candidates.reduce((best, other) => (room(other) > room(best) + 0.01 ? other : best)));
  }
  return badges;
}

export function drawMap({ points, path }, open) {
  if (!points.length) return html("p", { class: "hint" }, "There are too few results to draw a map.");
  const everything = [...points, ...path];
  const x = scale(everything.map((point) => point.x), WIDTH);
  const y = scale(everything.map((point) => -point.y), HEIGHT);
  const place = (point) => `${x(point.x).toFixed(1)} ${y(-point.y).toFixed(1)}`;

  const dot = (point) => {
    const common = { class: `point ${point.kind}`, "data-id": point.id, transform: `translate(${place(point)})`, click: () => open(point) };
    const title = svg("title", {}, `${point.name} (${KINDS[point.kind]})`);
    if (point.kind === "nonrelevant") return svg("path", { ...common, d: "M-3-3 3 3M-3 3 3-3" }, title);
    return svg("circle", { ...common, r: point.kind === "other" ? 2.5 : 4 }, title);
  };
  const spots = path.map((point) => [x(point.x), y(-point.y)]);
  const badges = placeBadges(spots);
  const stop = ({ round }, at) =>
    svg(
      "g",
      { class: "stop" },
      svg("title", {}, `The results of round ${round}`),
      svg("line", { x1: spots[at][0], y1: spots[at][1], x2: badges[at][0], y2: badges[at][1] }),
      svg("circle", { cx: spots[at][0], cy: spots[at][1], r: 3.5 }),
      svg("circle", { cx: badges[at][0], cy: badges[at][1], r: BADGE }),
      svg("text", { x: badges[at][0], y: badges[at][1] }, String(round)),
    );
  const label = `A map of ${counted(points.length, "document")}, with the results of ${counted(path.length, "round")}`;
  const entry = (kind, sign, name) => html("span", { class: kind }, html("b", {}, sign), ` ${name}`);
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
      entry("query", "➊", "Round"),
      Object.keys(SIGNS).filter((kind) => points.some((point) => point.kind === kind)).map((kind) => entry(kind, SIGNS[kind], KINDS[kind])),
    ),
    html("p", { class: "hint" }, CAPTION),
  ];
}
