// The list of streams, with posting and advancing time.
import { $, button, count, element, onSubmit, setText, updateList } from "./dom.js";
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

// send adds the options for reading to a request, and says where they go if the answer advises one.
async function send(method, name, body) {
  try {
    return await (await call(method, `${pathOf("streams", name)}?${readingOptions()}`, body)).json();
  } catch (error) {
    const message = error.message.replace(/^post(?=:)/, () => body.name);
    throw new Error(/\?[a-z]/.test(message) ? `${message}\nOptions go under “Options for reading”.` : message);
  }
}

async function post(name, file) {
  const unread = `No running query reads ${name}, and a stream keeps no rows.`;
  await refresh();
  if (server.state === "connected" && !readersOf(name).length) throw new Error(`${unread} Run a query, and then post the file.`);
  $("stream-message").textContent = `Posting ${file.name}…`;
  const receipt = await send("POST", name, file);
  if (!receipt.queries) throw new Error(`${unread} Run a query, and then post the file again.`);
  return [
    `Posted ${count(receipt.rows, "row")}` + (receipt.late ? `, ${count(receipt.late)} out of order.` : "."),
    ...(receipt.warnings ?? []),
    ...(reach(name) ? ["The last window stays open for later rows. If none will come, advance the time."] : []),
  ].join("\n");
}

async function advance(name, by) {
  await call("POST", `${pathOf("streams", name)}?advance=${encodeURIComponent(by)}`);
  return `The time of ${name} has moved on by ${by}. Windows now take an earlier row at the new time.`;
}

function remove(name) {
  if (!confirm(`Remove the stream ${name}?`)) return;
  attempt("stream-message", async () => {
    await call("DELETE", pathOf("streams", name));
  });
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
  return element("li", "",
    element("div", "row", element("b", "", name), element("span", "faint")),
    element("div", "columns"),
    element("div", "columns time"),
    element("div", "row", file, button("Post a file", () => file.click()), button("Remove", () => remove(name))),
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
  await send("PUT", $("stream-name").value.trim(), $("stream-columns").value);
  $("stream-form").reset();
}));

server.addEventListener("change", () => updateList($("streams"), server.streams, streamItem, updateStream));
