// A line chart over time. Lines are drawn from floats, while the legend shows each value as it came.
import { h } from "./dom.js";
import { asText } from "./json.js";

const COLORS = ["#3b82f6", "#e8790c", "#16a571", "#d9467c", "#8b6cf0", "#0ea5c0", "#b59a00", "#e5484d", "#7c8aa0", "#6aa818", "#c257d6", "#a9744f"];
const darkScheme = matchMedia("(prefers-color-scheme: dark)");

export const MAX_LINES = COLORS.length;

const SCALES = {
  bytes: [[1e12, " TB"], [1e9, " GB"], [1e6, " MB"], [1e3, " kB"], [1, " B"]],
  nanoseconds: [[1e9, " s"], [1e6, " ms"], [1e3, " µs"], [1, " ns"]],
};

function tickLabels(ticks, unit) {
  const largest = Math.max(...ticks.map(Math.abs));
  const [size, suffix] = SCALES[unit]?.find(([size]) => largest >= size) ?? [1, ""];
  return ticks.map((tick) => (tick / size).toLocaleString("en", { maximumSignificantDigits: 15 }) + suffix);
}

const sizeOf = ({ clientWidth: width }) => ({ width, height: Math.round(Math.min(Math.max(width * 0.45, 170), 280)) });

function draw(element, lines, unit) {
  const times = [...new Set(lines.flatMap(({ points }) => [...points.keys()]))].sort((a, b) => a - b);
  const color = (name) => () => getComputedStyle(element).getPropertyValue(name);
  const axis = { stroke: color("--muted"), grid: { stroke: color("--line"), width: 1 }, ticks: { show: false }, font: "11px system-ui, sans-serif" };
  // To uPlot, undefined is a time that only other lines have, and null is a gap.
  const plotted = (value) => (value === undefined ? undefined : value !== null && Number.isFinite(Number(value)) ? Number(value) : null);
  // With the pointer elsewhere, the legend shows the latest time.
  const legend = (format) => (_plot, _value, _series, i) => format(times.at(i ?? -1));
  return new uPlot({
    ...sizeOf(element),
    ms: 1,
    tzDate: (ms) => uPlot.tzDate(new Date(ms), "Etc/UTC"),
    axes: [
      { ...axis, size: 36, space: 64, values: [
        [864e5, "{MMM} {D}", "\n{YYYY}", null, null, null, null, null, 1],
        [6e4, "{HH}:{mm}", "\n{MMM} {D}", null, "\n{MMM} {D}", null, null, null, 1],
        [1e3, "{HH}:{mm}:{ss}", "\n{MMM} {D}", null, "\n{MMM} {D}", null, null, null, 1],
        [1, "{ss}.{fff}", "\n{HH}:{mm}", null, null, null, "\n{HH}:{mm}", null, 1],
      ] },
      { ...axis, values: (_plot, ticks) => tickLabels(ticks, unit), size: (_plot, labels) => 16 + 6.5 * Math.max(3, ...(labels ?? []).map((label) => label.length)) },
    ],
    series: [
      { label: "UTC", value: legend((ms) => new Date(ms).toISOString().replace(".000", "")) },
      ...lines.map(({ label, points }, i) => ({
        label,
        stroke: COLORS[i % MAX_LINES],
        width: 1.5,
        value: legend((ms) => (points.has(ms) ? asText(points.get(ms)) : "–")),
      })),
    ],
  }, [times, ...lines.map(({ points }) => times.map((time) => plotted(points.get(time))))], element);
}

// An element of its own, so that a plot lives exactly as long as it is on the page.
customElements.define("time-chart", class extends HTMLElement {
  #plot;
  #repaint = () => this.#plot?.redraw(false);
  #sizes = new ResizeObserver(() => requestAnimationFrame(() => {
    if (this.clientWidth === 0) return;
    this.#plot ??= draw(this, this.lines, this.unit);
    this.#plot.setSize(sizeOf(this));
  }));

  connectedCallback() {
    this.#sizes.observe(this);
    darkScheme.addEventListener("change", this.#repaint);
  }

  disconnectedCallback() {
    this.#sizes.disconnect();
    darkScheme.removeEventListener("change", this.#repaint);
    this.#plot?.destroy();
    this.#plot = undefined;
  }
});

// Each line is {label, points}, with points a Map from Unix milliseconds to a value.
export function chart(title, lines, unit) {
  return h("figure", {},
    h("figcaption", {}, title, unit && h("small", {}, ` ${unit}`)),
    lines.some(({ points }) => points.size > 0)
      ? Object.assign(h("time-chart"), { lines, unit })
      : h("p.muted", {}, "No points in this window."));
}
