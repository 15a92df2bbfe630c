// The table of a query's latest results, newest first.
import { element, setText } from "./dom.js";

const shownRows = 200;

// takeLines splits CSV at the line ends that are outside quotes. The last part is still unfinished.
function takeLines(text) {
  const lines = [];
  let open = null, quoted = false;
  for (const part of text.split("\n")) {
    open = open === null ? part : `${open}\n${part}`;
    if (part.includes('"') && part.split('"').length % 2 === 0) quoted = !quoted;
    if (!quoted) {
      lines.push(open);
      open = null;
    }
  }
  return open === null ? lines : [...lines, open];
}

function cellsOf(line) {
  return Array.from(`${line},`.matchAll(/(?:"([^"]*(?:""[^"]*)*)"|([^,]*)),/g), (cell) => cell[2] ?? cell[1].replaceAll('""', '"'));
}

export class ResultsView {
  #table; #status; #request;
  #query = null; // as the server last described it
  #next = 0; // the number of the next row to fetch
  #header = null;
  #lines = [];
  #fault = "";
  #paused = false;
  #busy = false;

  // request(query, from) fetches a query's rows from a number on.
  constructor(table, status, request) {
    this.#table = table;
    this.#status = status;
    this.#request = request;
  }

  get paused() {
    return this.#paused;
  }

  togglePause() {
    this.#paused = !this.#paused;
    this.show(this.#query);
  }

  // show brings the table up to date. It keeps no connection open, as a browser has only six for all its tabs.
  async show(query) {
    if (query?.run !== this.#query?.run) {
      [this.#next, this.#header, this.#lines, this.#fault, this.#paused] = [0, null, [], "", false];
      this.#paint();
    }
    this.#query = query;
    if (query && !this.#busy && !this.#paused && (this.#header === null || query.rows > this.#next)) {
      this.#busy = true;
      const fault = await this.#fetch(query).then(() => "", (error) => error.message);
      this.#busy = false;
      if (query.run !== this.#query?.run) return this.show(this.#query);
      this.#fault = fault;
    }
    const usual = this.#lines.length ? `newest first, up to ${shownRows} rows` : "no rows yet";
    setText(this.#status, this.#fault || (this.#paused ? "paused" : usual));
  }

  async #fetch(query) {
    const response = await this.#request(query, Math.max(this.#next, query.rows - shownRows)).catch((error) => {
      if (error.status !== 410) throw error;
      return this.#request(query, "oldest"); // rows so long that fewer are kept than are shown
    });
    const [header, ...lines] = takeLines(await response.text()).slice(0, -1);
    if (response.headers.get("Orbpipe-Run") !== this.#query?.run || this.#paused) return;
    const first = Number(response.headers.get("Orbpipe-First-Row"));
    this.#lines = [...(first === this.#next ? this.#lines : []), ...lines].slice(-shownRows);
    [this.#header, this.#next] = [header, first + lines.length];
    this.#paint();
  }

  #paint() {
    const names = this.#header ? cellsOf(this.#header) : [];
    const sign = names.includes("op_time") ? names.indexOf("op") : -1;
    const row = (tag, cells) => element("tr", cells[sign] === "-" ? "left" : "", ...cells.map((cell) => element(tag, "", cell.slice(0, 1000))));
    this.#table.tHead.replaceChildren(row("th", names));
    this.#table.tBodies[0].replaceChildren(...this.#lines.map((line) => row("td", cellsOf(line))).reverse());
  }
}
