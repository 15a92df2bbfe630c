// The list of queries, the editor, and the query that is shown.
import { $, button, count, element, onSubmit, setText, updateList } from "./dom.js";
import { drawPlan } from "./plan.js";
import { ResultsView } from "./results.js";
import { attempt, call, findQuery, learn, pathOf, refresh, server } from "./server.js";

const results = new ResultsView($("results"), $("results-state"),
  (query, from) => call("GET", `${pathOf("queries", query.name)}/results?follow=false&failure=false&from=${from}`));

// chosen is the name of the query that is shown, "" for a new one, and null until the server has answered.
let chosen = null;
// base is the query as the editor was filled from it.
let base = { name: "", cql: "", every: "" };
// drafts holds the edits of the other queries, and their bases, by name.
const drafts = new Map();

const textOf = (query) => ({ name: query.name, cql: query.cql.replace(/\r\n?/g, "\n"), every: query.every ?? "" });
const typed = () => ({ name: $("query-name").value.trim(), cql: $("cql").value, every: $("every").value.trim() });
const sameText = (a, b) => a.cql.trim() === b.cql.trim() && a.every === b.every;
const isEdited = () => !sameText(typed(), base);

function fill(text) {
  [$("query-name").value, $("cql").value, $("every").value] = [text.name, text.cql, text.every];
}

// load fills the editor from the server's query, or with nothing and a free name.
function load() {
  let free = 1;
  while (findQuery(`q${free}`)) free++;
  base = textOf(findQuery(chosen) ?? { name: `q${free}`, cql: "" });
  fill(base);
  $("query-error").textContent = "";
}

function choose(name) {
  if (chosen !== null && isEdited()) drafts.set(chosen, { text: typed(), base });
  chosen = name;
  load();
  const draft = drafts.get(name);
  if (drafts.delete(name)) {
    base = draft.base;
    fill(draft.text);
  }
  show();
}

function queryItem(name) {
  const item = button(element("b", "", name), () => choose(name));
  item.append(element("span", "faint"));
  return element("li", "", item);
}

// stateOf claims nothing while the server is out of reach.
const stateOf = (query) => (server.state === "connected" ? query.state : "unknown");

function updateQuery({ firstChild: item }, query) {
  const state = stateOf(query);
  item.className = state;
  item.ariaCurrent = String(query === findQuery(chosen));
  setText(item.lastChild, (drafts.has(query.name) ? "draft · " : "") + (state === "running" ? count(query.rows, "row") : state));
}

function summary(query) {
  if (stateOf(query) === "unknown") return "state unknown";
  return [
    query.state,
    count(query.rows, "row"),
    query.set_aside && `${count(query.set_aside)} set aside`,
    query.queued_bytes && `${count(Math.ceil(query.queued_bytes / 1024))} KiB queued`,
    query.subscribers && count(query.subscribers, "subscriber"),
  ].filter(Boolean).join(" · ");
}

function showEditor(query) {
  const replaced = query && !sameText(textOf(query), base);
  if (replaced && !isEdited()) {
    load();
    $("query-error").textContent = "Another client has replaced this query.";
  }
  const named = findQuery(typed().name);
  setText($("run"), !named ? "Run" : named.state === "running" ? "Replace" : "Restart");
  setText($("new-query"), drafts.has("") ? "Draft" : "New");
  setText($("summary"), query ? summary(query) : chosen ? "this query has been removed" : "");
  $("discard").hidden = !isEdited();
  $("every").parentNode.hidden = !/rstream/i.test($("cql").value);
  $("source").hidden = !query || sameText(textOf(query), typed());
  setText($("source"), query ? `These rows are not from the text above, but from:\n${query.cql}` : "");
}

function show() {
  const query = findQuery(chosen);
  updateList($("queries"), server.queries, queryItem, updateQuery);
  showEditor(query);
  $("detail").hidden = $("remove").hidden = !query;
  if (server.state === "connected") results.show(query);
  setText($("pause"), results.paused ? "Resume" : "Pause");
  if (!query) return;
  setText($("failure"), query.reason ?? "");
  if ($("notes").textContent !== query.notes.join("")) $("notes").replaceChildren(...query.notes.map((note) => element("li", "", note)));
  drawPlan($("plan"), query.plan);
}

// mayReplace asks before overwriting any query but the one that was edited.
function mayReplace(old) {
  if (!old || sameText(textOf(old), typed()) || (old === findQuery(chosen) && sameText(textOf(old), base))) return true;
  return confirm(`The server has another query named ${old.name}:\n\n${old.cql.slice(0, 500)}\n\nReplace it, and drop its windows and results?`);
}

async function run() {
  const { name, cql, every } = typed();
  await refresh();
  if (!mayReplace(findQuery(name))) return;
  const period = every && /rstream/i.test(cql) ? `?every=${encodeURIComponent(every)}` : "";
  const query = await (await call("PUT", pathOf("queries", name) + period, cql)).json();
  learn(query);
  drafts.delete(query.name);
  chosen = query.name;
  load();
}

onSubmit($("query-form"), () => attempt("query-error", run));
$("remove").onclick = () => confirm(`Remove the query ${chosen}?`) && attempt("query-error", async () => {
  await call("DELETE", pathOf("queries", chosen));
  load();
  choose("");
});
$("new-query").onclick = () => {
  choose("");
  $("cql").focus();
};
$("discard").onclick = () => {
  load();
  show();
};
$("pause").onclick = () => {
  results.togglePause();
  show();
};
$("query-form").oninput = () => showEditor(findQuery(chosen));
$("cql").onkeydown = (event) => {
  if (event.key === "Enter" && (event.ctrlKey || event.metaKey)) $("query-form").requestSubmit();
};
window.onbeforeunload = (event) => {
  if (isEdited() || drafts.size) event.preventDefault();
};

server.addEventListener("change", () => {
  if (chosen !== null) show();
  else if (server.state === "connected") choose(server.queries[0]?.name ?? "");
});
