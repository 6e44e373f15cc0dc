// The results of find-anomalies and forecast.
import { againButton } from "./actions.js";
import { counted, fill, h, note } from "./dom.js";
import { asText, entries } from "./json.js";
import { heading, rounded, table, valueView } from "./values.js";

const SPAN_SECONDS = { d: 86400, h: 3600, m: 60, s: 1 };

const deviceName = (device) => entries(device ?? {}).map(([tag, value]) => `${tag} ${asText(value)}`).join(", ");

// nextCalls offers the rest of a fleet that takes several calls, and the chart if it was not asked for.
export function nextCalls(call, resume, canDraw) {
  const buttons = [
    canDraw && !call.arguments.chart && againButton("Draw a chart", call, { chart: true }),
    resume && againButton("Go on with the next devices", call, { resume }),
  ].filter(Boolean);
  return buttons.length > 0 && h("div.row", {}, buttons);
}

function anomalyCells({ device, fleet, column, kind, at, score, summary, ...rest }) {
  return [
    h("td", {}, fleet ? `The fleet: ${counted(rest.device_count, "device")}` : deviceName(device)),
    h("td.fills", {},
      h("p", {}, h("span.badge.warning", {}, kind.replaceAll("_", " ")), " ", h("code", {}, column), " at ", h("span.short", {}, at)),
      h("p", {}, summary),
      h("details", {}, h("summary", {}, "More"), valueView(rest))),
    h("td.number", {}, rounded(score)),
  ];
}

export function anomaliesView({ anomalies, anomaly_count: count, anomalous_device_count: affected, notice, resume, ...rest }, call) {
  const found = Number(count) === 1 ? "1 anomaly" : `${count} anomalies`;
  return [
    h("p.headline", {}, `${found}, in ${count > 0 ? `${affected} of ` : ""}${counted(rest.device_count, "device")}.`),
    notice && note("warning", notice),
    nextCalls(call, resume, anomalies.length > 0),
    anomalies.length > 0 && table([heading("Device"), heading("Finding"), heading("Score", true)], anomalies.map(anomalyCells)),
    valueView(rest),
  ];
}

// Steps of over an hour follow the zone's clock, whose offset may change, so their times have none.
function timeOfStep(start, step, n) {
  const seconds = [...step.matchAll(/([\d.]+)([dhms])/g)].reduce((sum, [, count, unit]) => sum + count * SPAN_SECONDS[unit], 0);
  const [, clock, offset] = start.match(/^(.*?)(Z|[+-]\d\d:\d\d|)$/);
  const time = new Date(Date.parse(`${clock}Z`) + n * seconds * 1000).toISOString().replace(/(\.000)?Z$/, "");
  return seconds > SPAN_SECONDS.h ? time : time + offset;
}

function forecastCard({ device, column, counter, start, step, values, low, high, caution, ...rest }, level, isOpen) {
  const steps = h("div");
  const drawSteps = () => fill(steps, table(
    [heading("Time"), ["Forecast", `Low (${level}%)`, `High (${level}%)`].map((text) => heading(text, true))],
    values.map((value, n) => [h("td", {}, timeOfStep(start, step, n)), [value, low[n], high[n]].map((number) => h("td.number", {}, asText(number)))])));
  return h("li", {}, h("div.stack", {},
    h("h3", {}, [deviceName(device), counter ? `increase of ${column}` : column].filter(Boolean).join(": ")),
    caution && note("warning", caution),
    valueView(rest),
    h("details", { open: isOpen, ontoggle: drawSteps }, h("summary", {}, `${counted(values.length, "step")} of ${step}, from ${start}`), steps)));
}

export function forecastView({ level, forecasts, partial_sums: partial, notice, resume, ...rest }, call) {
  const cards = (list) => h("ul.cards", {}, list.map((one) => forecastCard(one, level, list.length === 1)));
  return [
    notice && note("warning", notice),
    nextCalls(call, resume, forecasts?.length > 0),
    cards(forecasts ?? []),
    partial && [h("h3", {}, "Sums over this call's devices alone"), cards(partial)],
    valueView(rest),
  ];
}
