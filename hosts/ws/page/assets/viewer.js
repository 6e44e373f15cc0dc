// <time-chart> draws a view of the core's chart model (core/plot), in the console and as an MCP App.
// Series, breaks, units, times and the words of a hover all come from the model. It has no imports, so that it can be inlined.

const COLORS = ["#3b82f6", "#e8790c", "#16a571", "#d9467c", "#8b6cf0", "#0ea5c0", "#b59a00", "#e5484d", "#7c8aa0", "#6aa818", "#c257d6", "#a9744f"];
const BAND_COLOR = "#8893a340";
const MARK_COLOR = "#e5484d2b";
const FONT = "11px system-ui, sans-serif";
const MAX_DOTTED = 40; // a series of up to this many points shows each one
const MAX_LABEL_LENGTH = 16;
// In CSS pixels.
const DOT_RADIUS = 2.5;
const HOVER_REACH = 24;
const LEAST_DRAG = 6;
const LEAST_PLOT_HEIGHT = 110;
const TIP_GAP = 14;
const CHARACTER_WIDTH = 6.5;

const darkScheme = matchMedia("(prefers-color-scheme: dark)");

function element(tag, className, text = "") {
  return Object.assign(document.createElement(tag), { className, textContent: text });
}

const placer = (plot) => (x, y) => [plot.valToPos(x, "x", true), plot.valToPos(y, "y", true)];

function linePaths(plot, { runs, points, steps }) {
  const place = placer(plot);
  const stroke = new Path2D();
  const fill = new Path2D();
  for (const run of runs) {
    run.forEach(({ x, y }, i) => {
      const [left, top] = place(x, y);
      if (steps && i > 0) stroke.lineTo(...place(x, run[i - 1].y));
      if (i === 0) stroke.moveTo(left, top);
      else stroke.lineTo(left, top);
      if (run.length > 1 && points.length > MAX_DOTTED) return;
      fill.moveTo(left, top);
      fill.arc(left, top, DOT_RADIUS * uPlot.pxRatio, 0, 2 * Math.PI);
    });
  }
  return { stroke, fill };
}

// The bars of one x stand side by side, in most of a step.
function barPaths(plot, { points }, position, count, step) {
  const place = placer(plot);
  const width = (0.8 * step) / count;
  const fill = new Path2D();
  for (const { x, y } of points) {
    const from = x + (position - count / 2) * width;
    const [left, top] = place(from, y);
    const [right, bottom] = place(from + width, 0);
    fill.rect(left, top, Math.max(right - left - 1, 1), bottom - top);
  }
  return { fill };
}

// There is room for a dot on the edge.
function clipToArea({ bbox }) {
  const room = DOT_RADIUS * uPlot.pxRatio;
  const clip = new Path2D();
  clip.rect(bbox.left - room, bbox.top - room, bbox.width + 2 * room, bbox.height + 2 * room);
  return clip;
}

function drawBand(plot, { band = [], marked }) {
  const { ctx, bbox } = plot;
  const place = placer(plot);
  ctx.save();
  ctx.clip(clipToArea(plot));
  if (marked) {
    const overhang = 4 * uPlot.pxRatio; // so that a single moment shows
    const [from, to] = marked.map((x) => plot.valToPos(x, "x", true));
    ctx.fillStyle = MARK_COLOR;
    ctx.fillRect(from - overhang, bbox.top, to - from + 2 * overhang, bbox.height);
  }
  ctx.beginPath();
  for (const [x, , high] of band) ctx.lineTo(...place(x, high));
  for (const [x, low] of band.toReversed()) ctx.lineTo(...place(x, low));
  ctx.fillStyle = BAND_COLOR;
  ctx.fill();
  ctx.restore();
}

const shortened = (label) => ([...label].length > MAX_LABEL_LENGTH ? [...label].slice(0, MAX_LABEL_LENGTH - 1).join("") + "…" : label);

// The ticks that fit side by side. A detail, such as the day under an hour, is written where it changes.
function fittingTicks(plot, ticks) {
  plot.ctx.save();
  plot.ctx.font = FONT;
  const widest = Math.max(...ticks.map(({ label }) => plot.ctx.measureText(shortened(label)).width));
  plot.ctx.restore();
  const every = Math.max(Math.ceil((ticks.length * (widest + 16)) / (plot.bbox.width / uPlot.pxRatio)), 1);
  return ticks.filter((_, i) => i % every === 0).map(({ at, label, detail }, i, kept) => ({
    at,
    text: shortened(label) + (detail && detail !== kept[i - 1]?.detail ? `\n${detail}` : ""),
  }));
}

function numberLabel(value) {
  const isExtreme = value !== 0 && (Math.abs(value) >= 1e15 || Math.abs(value) < 1e-6);
  return value.toLocaleString("en", { maximumSignificantDigits: 15, notation: isExtreme ? "scientific" : "standard" });
}

function extent(values) {
  return values.length === 0 ? [null, null] : [values.reduce((a, b) => Math.min(a, b)), values.reduce((a, b) => Math.max(a, b))];
}

// For each series, its point at the pointer. There is none in a gap, unless a point is within reach.
function pointsAt(plot, series, reach) {
  const { left, top } = plot.cursor;
  if (!(left >= 0)) return [];
  const x = plot.posToVal(left, "x");
  const across = (point) => Math.abs(plot.valToPos(point.x, "x") - left);
  const down = (point) => Math.abs(plot.valToPos(point.y, "y") - top);
  // Among the points of one column of pixels, the pointer's height chooses, so that a spike can be read.
  const nearer = (a, b) => ((across(a) <= 1 && across(b) <= 1 ? down(b) < down(a) : across(b) < across(a)) ? b : a);
  return series.map(({ runs, points }, i) => {
    if (points.length === 0 || !plot.series[i + 1].show) return undefined;
    const nearest = points.reduce(nearer);
    const isOnLine = runs.some((run) => run[0].x <= x && x <= run.at(-1).x);
    return isOnLine || across(nearest) <= reach ? { ...nearest, distance: across(nearest) } : undefined;
  });
}

// placeTip puts the tip beside the pointer, on the side that keeps it in the window.
function placeTip(tip, plot) {
  const area = plot.over.getBoundingClientRect();
  const beside = (at, size, room) => Math.max(at + TIP_GAP + size <= room ? at + TIP_GAP : at - TIP_GAP - size, 0);
  tip.style.left = `${beside(area.left + plot.cursor.left, tip.offsetWidth, document.documentElement.clientWidth)}px`;
  tip.style.top = `${beside(area.top + plot.cursor.top, tip.offsetHeight, innerHeight)}px`;
}

function tipLine(name, value, color) {
  const line = element("div", "chart-tip-line");
  line.style.borderColor = color;
  line.append(element("span", "", name), element("strong", "", value));
  return line;
}

function drawPanel(parent, { x: axis, kind }, panel, { size, color, hidden, onZoom }) {
  const series = panel.series.map((one) => ({ ...one, points: one.runs.flat() }));
  const isShown = (x) => x >= axis.low && x <= axis.high;
  const expected = (panel.band ?? []).filter(([x]) => isShown(x)).flatMap(([, low, high]) => [low, high]);
  const floor = kind === "bar" ? [0] : [];
  const keyOf = ({ name }) => JSON.stringify([panel.name, name]);
  const dots = series.map((_, i) => {
    const dot = Object.assign(element("div", "chart-dot"), { hidden: true });
    dot.style.background = COLORS[i % COLORS.length];
    return dot;
  });
  const tip = Object.assign(element("div", "chart-tip"), { hidden: true });
  let hovered = [];
  const hoveredAt = () => hovered.filter(Boolean).toSorted((a, b) => a.distance - b.distance)[0]?.at;
  const hoverText = (point) => (!point ? "–" : point.at === hoveredAt() ? point.value : `${point.value} at ${point.at}`);

  function hover(plot) {
    const halfStep = (plot.valToPos(axis.low + axis.step, "x") - plot.valToPos(axis.low, "x")) / 2;
    hovered = pointsAt(plot, series, kind === "bar" ? Math.max(halfStep, 1) : HOVER_REACH);
    dots.forEach((dot, i) => {
      dot.hidden = !hovered[i] || kind === "bar" || !isShown(hovered[i].x);
      if (!dot.hidden) dot.style.translate = `${plot.valToPos(hovered[i].x, "x")}px ${plot.valToPos(hovered[i].y, "y")}px`;
    });
    plot.setLegend();
    tip.hidden = !hovered.some(Boolean);
    tip.replaceChildren(hoveredAt() ?? "", ...hovered.flatMap((point, i) => (point ? tipLine(series[i].name, hoverText(point), COLORS[i % COLORS.length]) : [])));
    if (!tip.hidden) placeTip(tip, plot);
  }

  function select(plot) {
    const { left, width } = plot.select;
    plot.setSelect({ left: 0, width: 0 }, false);
    if (width >= LEAST_DRAG) onZoom(plot.posToVal(left, "x"), plot.posToVal(left + width, "x"));
  }

  const axisStyle = { stroke: color("--muted"), grid: { stroke: color("--line"), width: 1 }, ticks: { show: false }, font: FONT };
  const plot = new uPlot({
    ...size,
    padding: [10, 24, 0, 0],
    scales: {
      x: { time: false, range: [axis.low, axis.high] },
      y: { range: (_plot, low, high) => (low === null ? [0, 1] : uPlot.rangeNum(low, high, 0.1, true)) },
    },
    cursor: { y: false, points: { show: false }, drag: { x: Boolean(onZoom), setScale: false }, bind: { dblclick: () => null } },
    axes: [
      { ...axisStyle, size: 38,
        splits: (plot) => fittingTicks(plot, axis.ticks).map(({ at }) => at),
        values: (plot) => fittingTicks(plot, axis.ticks).map(({ text }) => text) },
      { ...axisStyle,
        values: (_plot, ticks) => ticks.map(numberLabel),
        size: (_plot, labels) => 16 + CHARACTER_WIDTH * Math.max(6, ...(labels ?? []).map((label) => label.length)) },
    ],
    series: [
      { label: axis.name, value: () => hoveredAt() ?? "–" },
      ...series.map((one, i) => ({
        label: one.name,
        show: !hidden.has(keyOf(one)),
        stroke: COLORS[i % COLORS.length],
        fill: COLORS[i % COLORS.length],
        width: 1.5,
        points: { show: false },
        paths: (plot) => ({ ...(kind === "bar" ? barPaths(plot, one, i, series.length, axis.step) : linePaths(plot, one)), clip: clipToArea(plot) }),
        value: () => hoverText(hovered[i]),
      })),
    ],
    hooks: {
      drawAxes: [(plot) => drawBand(plot, panel)],
      setCursor: [hover],
      setSelect: [select],
      setSeries: [(_plot, i, { show }) => (show ? hidden.delete(keyOf(series[i - 1])) : hidden.add(keyOf(series[i - 1])))],
    },
  // Series need not share their x, so each draws its own path, and gives uPlot only its extent to scale by.
  }, [[axis.low, axis.high], ...series.map(({ points }) =>
    extent([...points.filter(({ x }) => isShown(x)).map(({ y }) => y), ...expected, ...floor]))], parent);
  plot.over.append(...dots, tip);
  return plot;
}

// Set `loadWindow` to an async (from, to) => view before show(), and the chart can be zoomed.
customElements.define("time-chart", class extends HTMLElement {
  #whole;
  #view;
  #plots = [];
  #hidden = new Set();
  #latestZoom;
  #room = Infinity;
  #status = Object.assign(element("p", "chart-status"), { role: "status" });
  #sizes = new ResizeObserver(() => requestAnimationFrame(() => this.#resize()));
  repaint = () => this.#plots.forEach((plot) => plot.redraw(false));

  connectedCallback() {
    this.#sizes.observe(this);
    darkScheme.addEventListener("change", this.repaint);
  }

  disconnectedCallback() {
    this.#sizes.disconnect();
    darkScheme.removeEventListener("change", this.repaint);
    this.#clear();
  }

  show(view) {
    this.#whole = view;
    this.#latestZoom = undefined;
    this.#draw(view);
  }

  // fitInto keeps the whole element within a height, as far as its panels can shrink.
  fitInto(height) {
    this.#room = height;
    this.#resize();
  }

  #clear() {
    for (const plot of this.#plots.splice(0)) plot.destroy();
    this.replaceChildren();
  }

  #draw(view) {
    this.#view = view;
    this.#clear();
    if (this.clientWidth === 0) return; // it is drawn when it gets a size
    const canZoom = Boolean(this.loadWindow) && view.x.zoomable;
    const reset = element("button", "chart-reset", "Reset zoom");
    reset.hidden = view === this.#whole;
    reset.addEventListener("click", () => this.show(this.#whole));
    const heading = element("div", "chart-heading");
    heading.append(element("strong", "chart-title", view.title), element("small", "chart-period", view.x.period), reset);
    this.append(heading);
    for (const panel of view.panels) {
      const figure = element("figure", "chart-panel");
      figure.append(element("figcaption", "", panel.name));
      this.append(figure);
      this.#plots.push(drawPanel(figure, view, panel, {
        size: { width: this.clientWidth, height: this.#naturalHeight() },
        color: (name) => () => getComputedStyle(this).getPropertyValue(name),
        hidden: this.#hidden,
        onZoom: canZoom ? (from, to) => this.#zoom(from, to) : undefined,
      }));
    }
    this.#say(view.notice ?? `${canZoom ? "Drag to zoom. " : ""}Click a name to hide its series.`);
    this.append(this.#status);
    queueMicrotask(() => this.#resize()); // uPlot lays itself out in a microtask
  }

  #naturalHeight() {
    return Math.round(Math.min(Math.max(this.clientWidth * 0.45, 170), this.#view.panels.length > 1 ? 190 : 300));
  }

  #resize() {
    if (!this.#view || this.clientWidth === 0) return;
    if (this.#plots.length === 0) return this.#draw(this.#view);
    const around = this.getBoundingClientRect().height - this.#plots.reduce((sum, plot) => sum + plot.over.parentElement.offsetHeight, 0);
    const fitting = Math.floor((this.#room - around) / this.#plots.length);
    const size = { width: this.clientWidth, height: Math.max(Math.min(this.#naturalHeight(), fitting), LEAST_PLOT_HEIGHT) };
    for (const plot of this.#plots) {
      if (plot.width !== size.width || plot.height !== size.height) plot.setSize(size);
    }
  }

  #say(text) {
    this.#status.textContent = text;
  }

  async #zoom(from, to) {
    this.#say("Loading…");
    const zoom = this.#latestZoom = this.loadWindow(from, to);
    try {
      const view = await zoom;
      if (zoom === this.#latestZoom) this.#draw(view);
    } catch (error) {
      if (zoom === this.#latestZoom) this.#say(`Not zoomed. ${error.message}`);
    }
  }
});
