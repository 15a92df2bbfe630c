"use strict";
const data = JSON.parse(document.getElementById("data").textContent);
const table = document.getElementById("list");
const [search, count, earlier, later] = ["search", "count", "earlier", "later"].map(id => document.getElementById(id));
const pageLength = 25;
const collator = new Intl.Collator("en", {numeric: true});
let matches = data.rows, first = 0;

// Names from the data reach the page only through textContent.
function add(parent, tag, attributes = {}, text = "") {
  const drawn = tag === "svg" || parent instanceof SVGElement;
  const element = drawn ? document.createElementNS("http://www.w3.org/2000/svg", tag) : document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  element.textContent = text;
  return parent.appendChild(element);
}

function plot(parent, row, large) {
  const [width, height, left, margin, radius] = large ? [900, 240, 76, 22, 3] : [150, 28, 2, 2, 1.3];
  const svg = add(parent, "svg", {width, height, role: "img", "aria-label": "Uncertainty over time"});
  const powers = [...row.s ?? [], ...row.e ?? []].filter((_, i) => i % 2).map(value => value / 100);
  const low = Math.floor(Math.min(...powers)), high = Math.floor(Math.max(...powers)) + 1;
  const x = share => left + share / 1000 * (width - left - margin);
  const y = power => margin + (high - power) / (high - low) * (height - 2 * margin);
  const places = (pairs = []) => pairs.flatMap((value, i) => i % 2 ? [[x(pairs[i - 1]), y(value / 100)]] : []);
  if (large) {
    for (let power = low; power <= high; power++) {
      add(svg, "line", {x1: x(0), x2: x(1000), y1: y(power), y2: y(power)});
      add(svg, "text", {x: left - 8, y: y(power) + 4, "text-anchor": "end"}, power < 3 ? `${Number("1e" + power)} m` : `${10 ** (power - 3)} km`);
    }
    add(svg, "text", {x: x(0), y: height - 4}, data.from);
    add(svg, "text", {x: x(1000), y: height - 4, "text-anchor": "end"}, data.to);
  }
  const sigmas = places(row.s);
  add(svg, "polyline", {points: sigmas.join(" ")});
  for (const [cx, cy] of large || sigmas.length === 1 ? sigmas : []) add(svg, "circle", {class: "sigma", cx, cy, r: 2});
  for (const [cx, cy] of places(row.e)) add(svg, "circle", {class: "error", cx, cy, r: radius});
}

function addRow(body, row) {
  const line = add(body, "tr", {tabindex: 0, class: row.a ? "alarm" : ""});
  row.c.forEach((cell, i) => add(line, "td", data.columns[i].numeric ? {class: "number"} : {title: cell}, cell));
  plot(add(line, "td"), row, false);
  let detail = null;
  line.onclick = () => {
    if (detail) {
      detail.remove();
      detail = null;
      return;
    }
    detail = body.insertRow(line.sectionRowIndex + 1);
    plot(add(detail, "td", {colspan: row.c.length + 1}), row, true);
  };
  line.onkeydown = event => event.key === "Enter" && line.click();
}

function show(from) {
  first = from;
  const rows = matches.slice(first, first + pageLength);
  table.tBodies[0].replaceChildren();
  for (const row of rows) addRow(table.tBodies[0], row);
  count.textContent = rows.length ? `${first + 1} to ${first + rows.length} of ${matches.length.toLocaleString("en")}` : "no objects";
  earlier.disabled = first === 0;
  later.disabled = first + pageLength >= matches.length;
}

function filter() {
  const words = search.value.toLowerCase().split(/\s+/);
  const holds = (row, word) => row.c.some((cell, i) => !data.columns[i].numeric && cell.toLowerCase().includes(word));
  matches = data.rows.filter(row => words.every(word => holds(row, word)));
  show(0);
}

// Numbers start from the largest, and unknown ones always come last.
function sort(heading, column) {
  const numeric = data.columns[column].numeric, before = heading.getAttribute("aria-sort");
  const descending = before ? before === "ascending" : numeric;
  for (const other of heading.parentNode.children) other.removeAttribute("aria-sort");
  heading.setAttribute("aria-sort", descending ? "descending" : "ascending");
  const sign = descending ? -1 : 1;
  const compare = numeric ? (a, b) => isNaN(a) - isNaN(b) || sign * (a - b) || 0 : (a, b) => sign * collator.compare(a, b);
  data.rows.sort((a, b) => compare(a.c[column], b.c[column]));
  filter();
}

const headings = add(table.tHead, "tr");
data.columns.forEach((column, i) => {
  const heading = add(headings, "th", column.numeric ? {class: "number"} : {});
  add(heading, "button", {}, column.name).onclick = () => sort(heading, i);
});
add(headings, "th", {}, "Over time");
search.oninput = filter;
earlier.onclick = () => show(first - pageLength);
later.onclick = () => show(first + pageLength);
filter();
