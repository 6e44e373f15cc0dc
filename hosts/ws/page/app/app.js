// The viewer as an MCP App: JSON-RPC with the host, over postMessage.

const PROTOCOL_VERSION = "2026-01-26";
const CHART_KEY = "kwdb/chart";
const METHOD_NOT_FOUND = -32601;

const chart = document.querySelector("time-chart");
const root = document.documentElement;
const pending = new Map();
let lastID = 0;
let canCallTools = false;

const send = (message) => parent.postMessage({ jsonrpc: "2.0", ...message }, "*");

function request(method, params) {
  return new Promise((resolve, reject) => {
    pending.set(++lastID, { resolve, reject });
    send({ id: lastID, method, params });
  });
}

// A change of context holds only what changed.
function followHost({ theme, styles, containerDimensions: box }) {
  if (theme) root.dataset.theme = theme;
  for (const [name, value] of Object.entries(styles?.variables ?? {})) root.style.setProperty(name, value ?? "");
  if (box) chart.fitInto(box.height ?? box.maxHeight ?? Infinity);
  chart.repaint();
}

async function loadWindow(zoom, from, to) {
  const result = await request("tools/call", { name: zoom.name, arguments: { ...zoom.arguments, from, to } });
  const view = result._meta?.[CHART_KEY]?.view;
  if (!view) throw new Error(result.content?.[0]?.text ?? "The server sent no chart.");
  return view;
}

// An answer with no chart, such as an error, leaves the page empty and of no height.
function showResult(result) {
  const { view, zoom } = result._meta?.[CHART_KEY] ?? {};
  if (!view) return;
  chart.loadWindow = canCallTools ? (from, to) => loadWindow(zoom, from, to) : undefined;
  chart.show(view);
}

const handlers = new Map([
  ["ui/notifications/tool-result", showResult],
  ["ui/notifications/host-context-changed", followHost],
  ["ui/resource-teardown", () => {}],
  ["ping", () => {}],
]);

addEventListener("message", ({ source, data }) => {
  if (source !== parent || data?.jsonrpc !== "2.0") return;
  const { id, method, params, result, error } = data;
  if (method === undefined) {
    if (error) pending.get(id)?.reject(new Error(error.message));
    else pending.get(id)?.resolve(result);
    pending.delete(id);
    return;
  }
  handlers.get(method)?.(params);
  if (id === undefined) return;
  send(handlers.has(method) ? { id, result: {} } : { id, error: { code: METHOD_NOT_FOUND, message: "Method not found" } });
});

const { hostCapabilities, hostContext } = await request("ui/initialize", {
  protocolVersion: PROTOCOL_VERSION,
  appInfo: { name: "kwdb-chart", version: "1" },
  appCapabilities: {},
});
canCallTools = Boolean(hostCapabilities?.serverTools);
followHost({ theme: matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light", ...hostContext });
send({ method: "ui/notifications/initialized", params: {} });
new ResizeObserver(() => send({ method: "ui/notifications/size-changed", params: { height: Math.ceil(root.getBoundingClientRect().height) } }))
  .observe(root);
