// The calls to the server, and what it last said.
import { $ } from "./dom.js";

const patienceMilliseconds = 5000;

// state is "connected", "down" or "locked". It sends the event "change" after each refresh.
export const server = Object.assign(new EventTarget(), { state: "down", fault: "", streams: [], queries: [] });
// Refreshes are numbered, so that a slow answer cannot replace a newer one.
let refreshes = 0, answered = 0;

export const pathOf = (kind, name) => `${kind}/${encodeURIComponent(name)}`;
export const findQuery = (name) => server.queries.find((query) => query.name.toLowerCase() === name?.toLowerCase());

export async function call(method, path, body) {
  const token = sessionStorage.getItem("token");
  const signal = method === "GET" ? AbortSignal.timeout(patienceMilliseconds) : null;
  const headers = token ? { Authorization: `Bearer ${token}` } : {};
  const response = await fetch(path, { method, body, signal, headers }).catch(() => {
    throw new Error(method === "GET" ? "The server does not answer." : "No answer came. See whether it was done before you try again.");
  });
  if (!response.ok) throw Object.assign(new Error((await response.text()).trimEnd()), { status: response.status });
  return response;
}

export async function refresh() {
  const turn = ++refreshes;
  let news;
  try {
    const [streams, queries] = await Promise.all(["streams", "queries"].map(async (path) => (await call("GET", path)).json()));
    news = { state: "connected", fault: "", streams, queries };
  } catch (error) {
    news = { state: error.status === 401 ? "locked" : "down", fault: error.message };
  }
  if (turn < answered) return;
  answered = turn;
  Object.assign(server, news).dispatchEvent(new Event("change"));
}

// learn takes a query from the answer to a change, and disregards the refreshes that began before it.
export function learn(query) {
  server.queries = [...server.queries.filter((other) => other !== findQuery(query.name)), query];
  answered = ++refreshes;
}

// attempt shows what an action gives, or its error.
export async function attempt(id, action) {
  try {
    $(id).textContent = (await action()) ?? "";
    $(id).classList.remove("error");
  } catch (error) {
    $(id).textContent = error.message;
    $(id).classList.add("error");
  }
  await refresh();
}
