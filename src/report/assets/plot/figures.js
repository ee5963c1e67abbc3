// Draws each figure's `data-plot` at the figure's width, shows values on hover, and exports a plot as an SVG file.

const MIN_PLOT_WIDTH = 160;
const EXPORT_WIDTH = 760;
const MAX_FILE_NAME_LENGTH = 60;

// For each figure element, its `drawing` and the `width` that it had when it was drawn.
const drawnFigures = new Map();

const tooltip = Object.assign(document.createElement("div"), { id: "tooltip", hidden: true });
document.body.append(tooltip);

// The point of `series` to show for `position`: in a constant interval that position, or else the nearest sample.
// A downsampled series has no known value between its samples.
function findPoint(series, position) {
  const getSample = (index) => ({ x: series.x.at(index), y: series.y.at(index) });
  const nextIndex = series.x.findIndex((x) => x > position);
  // The index is 0 before the first sample, and -1 from the last one on.
  if (nextIndex <= 0) return getSample(nextIndex);
  const previous = getSample(nextIndex - 1);
  const next = getSample(nextIndex);
  const isConstant = series.style === "steps" || (series.style !== "dots" && next.y === previous.y);
  if (isConstant && !series.isDownsampled) return { x: position, y: previous.y };
  return next.x - position < position - previous.x ? next : previous;
}

// Rounds `value` to about a thousandth of `span`.
function roundToSpan(value, span) {
  const resolution = 10 ** Math.floor(Math.log10(span) - 3);
  const rounded = Number((Math.round(value / resolution) * resolution).toPrecision(15));
  return Number.isFinite(rounded) ? rounded : value;
}

// The position on the horizontal axis for a pointer `event`, snapped to the first series.
function findPointerPosition(drawing, event) {
  const { xAxis, xMin, xMax, series } = drawing.plot;
  const position = drawing.fromX(event.clientX - drawing.svg.getBoundingClientRect().left);
  const clamped = Math.min(Math.max(position, xMin), xMax);
  const rounded = xAxis.kind === "simulations" ? Math.round(clamped) : roundToSpan(clamped, xMax - xMin);
  return findPoint(series[0], rounded).x;
}

function formatPosition(xAxis, position) {
  switch (xAxis.kind) {
    case "simulations":
      return `simulation ${position}`;
    case "variable":
      return `${xAxis.name} = ${formatNumber(position)}`;
    default:
      return `t = ${formatNumber(position, 15)} s`;
  }
}

function formatTooltip(plot, position) {
  const seriesLines = plot.series.map((series) => {
    const { x, y } = findPoint(series, position);
    const value = y === null ? "unknown" : formatNumber(y, 15);
    const suffix = x === position ? "" : ` (${formatPosition(plot.xAxis, x)})`;
    return `${series.name}: ${value}${suffix}`;
  });
  return [formatPosition(plot.xAxis, position), ...seriesLines].join("\n");
}

// Also moves the cursor of each plot that is in the same columns and has the same horizontal axis.
function showTooltip(figure, event) {
  const { drawing } = drawnFigures.get(figure);
  const position = findPointerPosition(drawing, event);
  tooltip.textContent = formatTooltip(drawing.plot, position);
  tooltip.hidden = false;
  tooltip.style.left = `${Math.max(4, Math.min(event.clientX + 14, innerWidth - tooltip.offsetWidth - 20))}px`;
  tooltip.style.top = `${Math.max(4, event.clientY - tooltip.offsetHeight - 12)}px`;

  const { kind, name } = drawing.plot.xAxis;
  for (const [otherFigure, { drawing: otherDrawing }] of drawnFigures) {
    const otherAxis = otherDrawing.plot.xAxis;
    const hasSameAxis = otherAxis.kind === kind && otherAxis.name === name;
    if (hasSameAxis && otherFigure.closest(".columns") === figure.closest(".columns")) otherDrawing.showCursor(position);
    else otherDrawing.hideCursor();
  }
}

function hideTooltip() {
  tooltip.hidden = true;
  for (const { drawing } of drawnFigures.values()) drawing.hideCursor();
}

function exportPlot(plot) {
  const { svg } = new PlotDrawing(plot, EXPORT_WIDTH, { isExport: true });
  const href = `data:image/svg+xml;charset=utf-8,${encodeURIComponent(new XMLSerializer().serializeToString(svg))}`;
  const slug = plot.title.replace(/[^\p{L}\p{N}]+/gu, "-").replace(/^-|-$/g, "");
  const download = `${slug.slice(0, MAX_FILE_NAME_LENGTH) || "plot"}.svg`;
  Object.assign(document.createElement("a"), { href, download }).click();
}

// Does nothing if `figure` is already drawn at its current width.
function drawFigure(figure) {
  const previous = drawnFigures.get(figure);
  const width = figure.clientWidth;
  if (previous?.width === width) return;
  const plot = previous?.drawing.plot ?? JSON.parse(figure.dataset.plot);
  // The sparklines of a tree share the tick labels of the last one.
  const hasTickLabels = !plot.isSparkline || !figure.parentElement.nextElementSibling;
  const drawing = new PlotDrawing(plot, Math.max(width, MIN_PLOT_WIDTH), { hasTickLabels });
  drawing.svg.onpointermove = (event) => showTooltip(figure, event);
  drawing.svg.onpointerdown = drawing.svg.onpointermove;
  drawing.svg.onpointerleave = hideTooltip;
  drawnFigures.set(figure, { drawing, width });
  if (previous) {
    previous.drawing.svg.replaceWith(drawing.svg);
  } else {
    const properties = { textContent: "SVG", title: "Save this plot as SVG", onclick: () => exportPlot(plot) };
    figure.append(drawing.svg, Object.assign(document.createElement("button"), properties));
  }
}

function drawFigures() {
  document.querySelectorAll("figure[data-plot]").forEach(drawFigure);
}

// Call this after figures were added to the page or removed from it.
function initializeFigures() {
  drawnFigures.clear();
  hideTooltip();
  drawFigures();
  // The first pass may add a scroll bar, which changes the widths.
  drawFigures();
}

initializeFigures();
addEventListener("resize", drawFigures);
addEventListener("beforeprint", drawFigures);
