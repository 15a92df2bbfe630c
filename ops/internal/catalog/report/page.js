"use strict";
// The list of objects. Its data are described in list.go.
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

// plot draws an object's sigmas and errors over time, on a logarithmic scale. A large plot has axes.
function plot(parent, row, large) {
  const {width, height, left, margin, radius} = large
    ? {width: Math.min(900, table.parentNode.clientWidth - 20), height: 240, left: 78, margin: 22, radius: 3}
    : {width: 150, height: 28, left: 2, margin: 2, radius: 1.3};
  const svg = add(parent, "svg", {width, height, role: "img", "aria-label": "Uncertainty over time"});
  const powers = [...row.sigmas ?? [], ...row.errors ?? []].filter((_, i) => i % 2).map(value => value / 100);
  if (!powers.length) return svg.remove();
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
  const sigmas = places(row.sigmas);
  add(svg, "polyline", {points: sigmas.join(" ")});
  for (const [cx, cy] of large || sigmas.length === 1 ? sigmas : []) add(svg, "circle", {class: "sigma", cx, cy, r: 2});
  for (const [cx, cy] of places(row.errors)) add(svg, "circle", {class: "error", cx, cy, r: radius});
}

const isNumeric = column => column.kind === "number" || column.kind === "metres";
const classOf = column => `${isNumeric(column) ? "number" : ""} ${column.minor ? "minor" : ""}`;
const valueOf = cell => cell === "∞" ? Infinity : Number(cell);

function textOf(cell, column) {
  const metres = valueOf(cell);
  if (column.kind !== "metres" || isNaN(metres)) return cell;
  if (metres === Infinity) return "unknown";
  return metres < 1000 ? `${cell} m` : `${Number((metres / 1000).toPrecision(3)).toLocaleString("en")} km`;
}

function addDetail(cell, row) {
  const facts = add(cell, "dl");
  data.columns.forEach((column, i) => {
    if (!column.minor) return;
    add(facts, "dt", {}, column.name);
    add(facts, "dd", {}, textOf(row.cells[i], column));
  });
  plot(cell, row, true);
}

function addRow(body, row) {
  const line = add(body, "tr", {tabindex: 0, class: row.alarm ? "alarm" : ""});
  data.columns.forEach((column, i) => add(line, "td", {class: classOf(column), title: row.cells[i]}, textOf(row.cells[i], column)));
  plot(add(line, "td", {class: "minor"}), row, false);
  let detail = null;
  line.onclick = () => {
    if (detail) {
      detail.remove();
      detail = null;
      return;
    }
    detail = body.insertRow(line.sectionRowIndex + 1);
    addDetail(add(detail, "td", {colspan: [...line.cells].filter(cell => cell.offsetWidth).length}), row);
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

// catalogueNumber reads a word as a two-line element set has it: 300001 for w0001, and 900 for 00900.
function catalogueNumber(word) {
  const letter = /^[a-z]\d{4}$/.test(word) ? "abcdefghjklmnpqrstuvwxyz".indexOf(word[0]) : -1;
  return letter < 0 ? word.replace(/^0+(?=\d+$)/, "") : `${letter + 10}${word.slice(1)}`;
}

// An object whose whole id was typed comes first.
function filter() {
  const typed = search.value.trim().toLowerCase(), words = typed.split(/\s+/).map(word => [word, catalogueNumber(word)]);
  const exact = row => row.id === typed || row.id === catalogueNumber(typed);
  matches = data.rows.filter(row => words.every(([word, number]) => row.words.includes(word) || row.id === number));
  matches = [...matches.filter(exact), ...matches.filter(row => !exact(row))];
  show(0);
}

// Numbers start from the largest, and unknown ones always come last.
function sort(heading, column) {
  const numeric = isNumeric(data.columns[column]), before = heading.getAttribute("aria-sort");
  const descending = before ? before === "ascending" : numeric;
  for (const other of heading.parentNode.children) other.removeAttribute("aria-sort");
  heading.setAttribute("aria-sort", descending ? "descending" : "ascending");
  const sign = descending ? -1 : 1;
  const byNumber = (a, b) => isNaN(a) - isNaN(b) || sign * (a - b) || 0;
  const compare = numeric ? (a, b) => byNumber(valueOf(a), valueOf(b)) : (a, b) => sign * collator.compare(a, b);
  data.rows.sort((a, b) => compare(a.cells[column], b.cells[column]));
  filter();
}

for (const row of data.rows) {
  row.id = row.cells[0].toLowerCase();
  row.words = row.cells.filter((_, i) => data.columns[i].kind === "words").join("\n").toLowerCase();
}
for (const link of document.querySelectorAll("a.object")) {
  link.onclick = () => {
    search.value = link.textContent;
    filter();
    table.tBodies[0].rows[0]?.click();
  };
}
const headings = add(table.tHead, "tr");
data.columns.forEach((column, i) => {
  const heading = add(headings, "th", {class: classOf(column)});
  if (column.name === "Sigma now") heading.setAttribute("aria-sort", "descending");
  add(heading, "button", {}, column.name).onclick = () => sort(heading, i);
});
add(headings, "th", {class: "minor"}, "Over time");
search.oninput = filter;
earlier.onclick = () => show(first - pageLength);
later.onclick = () => show(first + pageLength);
filter();
