// The viewer as an MCP App: JSON-RPC with the host, over postMessage.

const PROTOCOL_VERSION = "2026-01-26";
const CHART_KEY = "kwdb/chart";
const ZOOM_TOOL = "zoom-chart";
// The tools that draw, by the type of their answers. A host need not say which one was called.
const TOOLS = { plot_result: "plot-query", metrics_inspection: "query-metrics", anomaly_report: "find-anomalies", forecast: "forecast" };
const METHOD_NOT_FOUND = -32601;

const chart = document.querySelector("time-chart");
const picture = document.querySelector("body > img");
const note = document.querySelector("body > p");
const root = document.documentElement;
const pending = new Map();
let lastID = 0;
let canCallTools = false;
let toolArguments;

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
  if (box) picture.style.maxHeight = (box.height ?? box.maxHeight) ? `${box.height ?? box.maxHeight}px` : "";
  chart.repaint();
}

async function loadWindow(zoom, from, to) {
  const result = await request("tools/call", { name: zoom.name, arguments: { ...zoom.arguments, from, to } });
  const inline = result.content?.find(({ type }) => type === "resource");
  const view = (inline ? JSON.parse(inline.resource.text) : result._meta?.[CHART_KEY])?.view;
  if (!view) throw new Error(result.content?.[0]?.text ?? "The server sent no chart.");
  return view;
}

function showChart(view, zoom) {
  chart.loadWindow = canCallTools ? (from, to) => loadWindow(zoom, from, to) : undefined;
  chart.show(view);
}

function say(text) {
  Object.assign(note, { textContent: text, hidden: !text });
}

function envelopeOf({ structuredContent, content }) {
  try {
    return structuredContent ?? JSON.parse(content[0].text);
  } catch {
    return {}; // an error is plain text
  }
}

// With neither the chart nor its picture, the tool has to be run again.
async function fetchChart({ type, data }) {
  const tool = TOOLS[type];
  const wasAskedFor = tool === "plot-query" || /^(true|t|1)$/i.test(toolArguments?.chart);
  const isEmpty = (data?.anomalies ?? data?.forecasts)?.length === 0;
  if (!tool || isEmpty || !(wasAskedFor || data?.chart_file)) return;
  const file = data?.chart_file ? ` Its picture is at ${data.chart_file.url ?? data.chart_file.path}` : "";
  if (!canCallTools || !toolArguments) return say(`This client did not pass the chart on.${file}`);
  const { sql, ...others } = toolArguments;
  const zoom = { name: ZOOM_TOOL, arguments: { tool, sql: sql ?? "", arguments: JSON.stringify(others), inline: true } };
  say("Loading…");
  try {
    showChart(await loadWindow(zoom), zoom);
    say("");
  } catch (error) {
    say(`The chart could not be fetched. ${error.message}${file}`);
  }
}

// Some hosts drop an answer's _meta. An answer with no chart, such as an error, leaves the page empty and of no height.
function showResult(result) {
  const { view, zoom } = result._meta?.[CHART_KEY] ?? {};
  const image = result.content?.find(({ type, data }) => type === "image" && data);
  if (view) showChart(view, zoom);
  else if (image) Object.assign(picture, { src: `data:image/png;base64,${image.data}`, hidden: false });
  else fetchChart(envelopeOf(result));
}

const handlers = new Map([
  ["ui/notifications/tool-input", (input) => { toolArguments = input?.arguments; }],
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
