import "./history.js";
import "./metrics.js";
import "./schema.js";
import { showConnection, subscribe } from "./connection.js";
import { $ } from "./dom.js";
import { offerTools } from "./offers.js";
import { connect } from "./socket.js";
import { showTab } from "./tabs.js";
import { judge, suggestDialect } from "./verdict.js";

showConnection($("#connection"), $("#banner"));

subscribe("state", ({ server, version }) => {
  $("#server").textContent = server;
  $("#server").title = `Console version ${version}`;
  judge();
});

subscribe("tools", offerTools);

subscribe("database", ({ database: { label, detail, dialect } }) => {
  $("#database").textContent = label;
  $("#database").title = detail ?? "";
  suggestDialect(dialect ?? "kwdb");
});

// A quick call is over before the second half of a double click, which would run it again or answer its dialog.
document.addEventListener("click", (event) => {
  if (event.detail < 2 || !event.target.closest("[data-runs], dialog button")) return;
  event.preventDefault();
  event.stopPropagation();
}, { capture: true });

showTab("sql");
connect();
