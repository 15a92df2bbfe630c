// The graph of a query's operators, from left to right. Lengths are in pixels.
import { count } from "./dom.js";

const width = 156, height = 112, gapX = 26, gapY = 14, margin = 10;
const wordsShown = 20, smallestScale = 0.8;

const brief = new Intl.NumberFormat("en-US", { notation: "compact", maximumSignificantDigits: 3 }).format;

function duration(seconds) {
  const [size, unit] = [[86400, "d"], [3600, "h"], [60, "min"]].find(([size]) => seconds >= 5 * size) ?? [1, "s"];
  return `${brief(seconds / size)} ${unit}`;
}

function shape(tag, attributes, ...children) {
  const node = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  node.append(...children);
  return node;
}

// place puts each step right of its inputs, and as level with them as the steps above it allow.
function place(steps) {
  const places = new Map(), taken = [];
  for (const step of steps) {
    const inputs = step.inputs.map((name) => places.get(name));
    const column = Math.max(0, ...inputs.map((input) => input.column + 1));
    const level = inputs.reduce((sum, input) => sum + input.row / inputs.length, 0);
    const row = Math.max(level, taken[column] ?? 0);
    taken[column] = row + 1;
    places.set(step.operator, { column, row, x: 1 + column * (width + gapX), y: 1 + row * (height + gapY) });
  }
  return places;
}

// edge runs under the boxes between its ends, along the gap below them.
function edge(from, to) {
  const x0 = from.x + width, y0 = from.y + height / 2, x1 = to.x - 6, y1 = to.y + height / 2;
  const bend = (xa, ya, xb, yb) => `C${(xa + xb) / 2} ${ya} ${(xa + xb) / 2} ${yb} ${xb} ${yb}`;
  const below = from.y + height + gapY / 2;
  const way = to.column - from.column === 1 ? bend(x0, y0, x1, y1)
    : `${bend(x0, y0, x0 + gapX, below)}H${to.x - gapX}${bend(to.x - gapX, below, x1, y1)}`;
  return [shape("path", { class: "edge", d: `M${x0} ${y0}${way}` }), shape("path", { class: "arrow", d: `M${x1} ${y1 - 4}l6 4-6 4z` })];
}

function box(step, { x, y }, last) {
  const { queue_load: load, lag, state_size: held, rate_out: rate } = step.metrics;
  const left = (y, kind, text) => shape("text", { x: margin, y, class: kind }, text);
  const right = (y, kind, text) => shape("text", { x: width - margin, y, class: kind, "text-anchor": "end" }, text);
  const words = step.text.split(" ").slice(1).join(" ");
  const bar = (kind, share) => shape("rect", { class: kind, x: margin, y: 98, width: (width - 2 * margin) * share, height: 5, rx: 2.5 });
  return shape("g", { class: step.inputs.length && !last ? "step" : "step end", transform: `translate(${x} ${y})` },
    shape("title", {}, `${step.text}\n${count(step.in)} in, ${count(step.out)} out`),
    shape("rect", { class: "box", width, height, rx: 7 }),
    left(20, "name", step.operator),
    left(37, "words", words.length > wordsShown ? `${words.slice(0, wordsShown - 1)}…` : words),
    left(57, "out", `${brief(step.out)} out`),
    right(57, "rate", `${brief(rate ?? 0)}/s`),
    left(74, "lag", lag === undefined ? "lag –" : `lag ${duration(lag)}`),
    right(74, "held", held === undefined ? "" : `${brief(held)} held`),
    left(91, "queue", load === undefined ? "no queue" : `queue ${Math.round(load)} %`),
    ...(load === undefined ? [] : [bar("track", 1), bar(load >= 75 ? "load high" : "load", load / 100)]));
}

export function drawPlan(svg, steps) {
  const places = place(steps), all = [...places.values()];
  const across = Math.max(0, ...all.map((at) => at.x + width + 1)), down = Math.max(0, ...all.map((at) => at.y + height + gapY));
  const scale = Math.max(smallestScale, Math.min(1, svg.parentNode.clientWidth / across));
  svg.setAttribute("viewBox", `0 0 ${across} ${down}`);
  svg.setAttribute("width", Math.floor(across * scale));
  svg.setAttribute("height", down * scale);
  svg.replaceChildren(
    ...steps.flatMap((step) => step.inputs.flatMap((name) => edge(places.get(name), places.get(step.operator)))),
    ...steps.map((step) => box(step, places.get(step.operator), step === steps.at(-1))));
}
