// The one owner of what the page knows of the server: whether it answers, its tools and its database.
// The console watches the server and pushes each change, so nothing here polls.
// The document gets a "restarted" event when the server has, and "recovered" when all answers again.
import { say } from "./dom.js";
import { entries, stringify } from "./json.js";
import { on } from "./socket.js";

// The words for each state, and its tone in the style sheet.
const STATES = {
  connecting: { label: "Connecting", tone: "" },
  connected: { label: "Connected", tone: "ok" },
  lost: { label: "Reconnecting", tone: "error" },
  unreachable: { label: "Server unreachable", tone: "error" },
  silent: { label: "Server not answering", tone: "error" },
  unauthorized: { label: "Token refused (401)", tone: "error" },
  throttled: { label: "Rate limited (429)", tone: "warning" },
  failing: { label: "Server error", tone: "error" },
  databaseDown: { label: "Database unreachable", tone: "error" },
};

// Only this module changes these. The tools and the database stay as last seen while the server is away.
export const tools = new Map();
export const connection = {
  state: "connecting", // a key of STATES
  cause: "", // why the state is not "connected"
  server: "", // the MCP server's URL
  session: undefined, // it changes when the server restarts
  version: "", // the console's
  cannotWrite: "", // why write-query is not offered, as a sentence for the person
  database: undefined, // {label, detail, dialect}; it has no dialect if the server has no database
};
let writers = [];

export const propertiesOf = (name) => tools.get(name)?.inputSchema.properties ?? {};

// A compact server, whose tools have no output schema, would send CSV. A table and a chart are better for typed values.
export const defaultsOf = (name) => (name === "read-query" && !tools.get(name).outputSchema ? { format: "arrays" } : {});

// writes says whether a tool changes the database, by the server's own declaration.
export const writes = (name) => writers.includes(name);

const listeners = { state: [], tools: [], database: [] };
const announced = new Set();

// subscribe calls listener(connection) at each change, and at once if the topic is already known.
//   "state": state, cause, server or version.
//   "tools": tools, writes or cannotWrite.
//   "database": database. It also comes when the server is back, whose schema may have changed.
export function subscribe(topic, listener) {
  listeners[topic].push(listener);
  if (announced.has(topic)) listener(connection);
}

function announce(topic) {
  announced.add(topic);
  for (const listener of listeners[topic]) listener(connection);
}

// showConnection keeps the state in one element, and its cause in another that is hidden while there is none.
export function showConnection(status, banner) {
  subscribe("state", ({ state, cause }) => {
    status.textContent = STATES[state].label;
    status.dataset.state = STATES[state].tone;
    say(banner, cause);
  });
}

function setState(state, cause = "") {
  const recovers = state === "connected" && connection.state !== state;
  Object.assign(connection, { state, cause });
  announce("state");
  if (recovers) document.dispatchEvent(new Event("recovered"));
}

function setSession(session) {
  const restarts = connection.session !== undefined && connection.session !== session;
  connection.session = session;
  if (restarts) document.dispatchEvent(new Event("restarted"));
}

let knownTools;

function setTools({ tools: listed = [], hints = {}, writers: writing = [], cannot_write: cannotWrite = "" }) {
  const text = stringify([listed, hints, cannotWrite]);
  if (text === knownTools) return;
  knownTools = text;
  tools.clear();
  for (const tool of listed) tools.set(tool.name, tool);
  for (const { name } of listed) {
    for (const [argument, property] of entries(propertiesOf(name))) property.description = hints[name]?.[argument] ?? property.description;
  }
  writers = writing;
  connection.cannotWrite = cannotWrite;
  announce("tools");
}

function setDatabase({ version_info: { version, full_version: full }, notice }) {
  const postgres = full.startsWith("PostgreSQL");
  connection.database = full
    ? { label: `${postgres ? "PostgreSQL" : "KWDB"} ${version}`, detail: full, dialect: postgres ? "postgresql" : "kwdb" }
    : { label: "No database", detail: notice };
  announce("database");
}

const sentence = (text) => text[0].toUpperCase() + text.slice(1).replace(/\.?$/, ".");

on("hello", ({ server, version }) => {
  Object.assign(connection, { server, version });
  setState("connecting");
});

on("status", ({ status }) => {
  if (status.state !== "connected") return setState(status.state, `${sentence(status.cause)} Trying again; verdicts still work.`);
  setTools(status);
  setSession(status.session);
  if (status.database_down) setState("databaseDown", `${sentence(status.database_down)} The console keeps trying.`);
  else setState("connected");
  if (status.database) setDatabase(status.database);
});

on("lost", () => setState("lost", "The console does not answer; trying again. This page carries on when it is back, " +
  "unless it prints another address."));
