// The list of streams, with posting and advancing time.
import { $, button, element, onSubmit, setText, updateList } from "./dom.js";
import { count } from "./plan.js";
import { attempt, call, pathOf, refresh, server } from "./server.js";

const readersOf = (name) => server.queries.filter((query) => query.state === "running" && query.streams.includes(name));

// reach gives the seconds after which every window on a stream has let go of its last row, or 0 without windows.
const reach = (name) => Math.max(0, ...readersOf(name).map((query) => query.window_seconds));

// readingOptions takes them as messages advise them, ?unit=range=m, or as flags, --unit range=m.
function readingOptions() {
  const options = new URLSearchParams();
  for (const option of $("reading").value.split(/(?:^|\s)(?:\?|--)|&/).map((text) => text.trim()).filter(Boolean)) {
    const [, name, value] = option.match(/^([^= ]*)[= ]*(.*)$/);
    options.append(name, value.replace(/^'(.*)'$/, "$1"));
  }
  return options;
}

// explain says where an option that a message advises can be given.
function explain(error) {
  throw /\?[a-z]/.test(error.message) ? new Error(`${error.message}\nOptions go under “Options for reading”.`) : error;
}

async function post(name, file) {
  const unread = `No running query reads ${name}, and a stream keeps no rows.`;
  await refresh();
  if (server.state === "connected" && !readersOf(name).length) throw new Error(`${unread} Run a query, and then post the file.`);
  $("stream-message").textContent = `Posting ${file.name}…`;
  const receipt = await (await call("POST", `${pathOf("streams", name)}?${readingOptions()}`, file).catch(explain)).json();
  if (!receipt.queries) throw new Error(`${unread} Run a query, and then post the file again.`);
  return [
    `Posted ${count(receipt.rows, "row")}` + (receipt.late ? `, ${count(receipt.late)} out of order.` : "."),
    ...(receipt.warnings ?? []),
    ...(reach(name) ? ["The last window stays open for later rows. If none will come, advance the time."] : []),
  ].join("\n");
}

async function advance(name, by) {
  await call("POST", `${pathOf("streams", name)}?advance=${encodeURIComponent(by)}`);
  return `The time of ${name} has moved on by ${by}. Rows from before it are now late.`;
}

function streamItem(name) {
  const file = Object.assign(element("input"), { type: "file", hidden: true });
  file.onchange = () => {
    const [chosen] = file.files;
    file.value = "";
    attempt("stream-message", () => post(name, chosen));
  };
  const by = Object.assign(element("input", "by"), { ariaLabel: "By how long" });
  const time = element("form", "row advance", element("button", "", "Advance time by"), by);
  onSubmit(time, () => attempt("stream-message", () => advance(name, by.value.trim() || by.placeholder)));
  const remove = () => confirm(`Remove the stream ${name}?`) && attempt("stream-message", async () => void (await call("DELETE", pathOf("streams", name))));
  return element("li", "",
    element("div", "row", element("b", "", name), element("span", "faint")),
    element("div", "columns"),
    element("div", "columns time"),
    element("div", "row", file, button("Post a file", () => file.click()), button("Remove", remove)),
    time);
}

function updateStream(item, stream) {
  setText(item.querySelector(".faint"), count(stream.rows, "row"));
  setText(item.querySelector(".columns"), stream.columns.join(", "));
  setText(item.querySelector(".time"), stream.reached ? `up to ${stream.reached}` : "");
  item.querySelector(".advance").hidden = !stream.reached || !readersOf(stream.name).length;
  item.querySelector(".by").placeholder = `${Math.ceil(reach(stream.name)) + 1}s`;
}

onSubmit($("stream-form"), () => attempt("stream-message", async () => {
  await call("PUT", `${pathOf("streams", $("stream-name").value.trim())}?${readingOptions()}`, $("stream-columns").value).catch(explain);
  $("stream-form").reset();
}));

server.addEventListener("change", () => updateList($("streams"), server.streams, streamItem, updateStream));
