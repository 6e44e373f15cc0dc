import "./history.js";
import "./metrics.js";
import { showConnection, subscribe } from "./connection.js";
import { $ } from "./dom.js";
import { offerTools } from "./offers.js";
import { loadSchema } from "./schema.js";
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
  loadSchema();
});

showTab("sql");
connect();
