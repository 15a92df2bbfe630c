// The token, the state of the connection, and the loop that keeps the page up to date.
import { $, onSubmit, setText } from "./dom.js";
import { refresh, server } from "./server.js";
import "./queries.js";
import "./streams.js";

const pollMilliseconds = 500;

server.addEventListener("change", () => {
  const { state, fault } = server;
  document.body.className = state;
  setText($("connection"), state === "down" ? `${fault} What is shown may be out of date. Trying again…` : "");
  if (state === "down") return;
  $("app").hidden = state === "locked";
  $("login").hidden = state !== "locked";
  $("login-error").textContent = sessionStorage.getItem("token") ? "That token is wrong." : "";
});

onSubmit($("login"), () => {
  // fetch refuses a header with other characters than these.
  sessionStorage.setItem("token", $("token").value.trim().replace(/[^!-~]/g, "?"));
  $("login").reset();
  refresh();
});

for (;;) {
  if (server.state !== "locked") await refresh();
  await new Promise((resolve) => setTimeout(resolve, pollMilliseconds));
}
