// Draws a `Plot` (see plot/figure.rs) as SVG. All lengths are in pixels.

const SCREEN_COLORS = {
  background: "var(--card-background)",
  text: "var(--text)",
  muted: "var(--muted)",
  grid: "var(--border)",
  primary: "var(--primary)",
  secondary: "var(--secondary)",
  danger: "var(--danger)",
};
// An exported file has no style sheet, so it has the colours of the light theme.
const EXPORT_COLORS = {
  background: "#ffffff",
  text: "#1b1f24",
  muted: "#59636e",
  grid: "#dfe3e8",
  primary: "#0072b2",
  secondary: "#b56a00",
  danger: "#c62828",
};

const MARGIN_LEFT = 54;
const MARGIN_RIGHT = 12;
const MARGIN_VERTICAL = 4;
const TITLE_HEIGHT = 26;
const LEGEND_HEIGHT = 20;
const TICK_LABELS_HEIGHT = 22;
const NAMED_AXIS_HEIGHT = 38;
const AREA_HEIGHTS = { sparkline: 38, small: 72, medium: 118, large: 220 };
const TICK_SPACING = 70;
const MAX_TICK_LABEL_LENGTH = 7;
const MIN_SHADED_WIDTH = 4;
const SHADING_OPACITY = 0.17;
const LIMIT_LABEL_WIDTH = 62;

let clipPathCount = 0;

function createSvgElement(tag, attributes, text) {
  const element = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  if (text !== undefined) element.textContent = text;
  return element;
}

// The points of `series` in pixels, as one list for each segment between gaps.
function splitAtGaps(series, toX, toY) {
  const segments = [[]];
  for (const [index, value] of series.y.entries()) {
    if (value === null) segments.push([]);
    else segments.at(-1).push([toX(series.x[index]).toFixed(1), toY(value).toFixed(1)]);
  }
  return segments.filter((points) => points.length);
}

function formatPath([firstPoint, ...otherPoints], style) {
  const commands = otherPoints.map(([x, y]) => {
    if (style === "steps") return `H${x}V${y}`;
    return style === "dots" ? `M${x},${y}h0` : `L${x},${y}`;
  });
  return `M${firstPoint}h0${commands.join("")}`;
}

function getStrokeAttributes(style, colors) {
  const common = { fill: "none", "stroke-linejoin": "round", "stroke-linecap": "round" };
  switch (style) {
    case "dots":
      return { ...common, stroke: colors.muted, "stroke-width": 4, "stroke-opacity": 0.55 };
    case "dashed":
      return { ...common, stroke: colors.secondary, "stroke-width": 1.7, "stroke-dasharray": "5 4" };
    default:
      return { ...common, stroke: colors.primary, "stroke-width": 1.7 };
  }
}

// One plot at one width. The constructor draws it into `svg`. An export has a title and fixed colours, and no cursor.
class PlotDrawing {
  constructor(plot, width, { hasTickLabels = true, isExport = false }) {
    this.plot = plot;
    this.width = width;
    this.colors = isExport ? EXPORT_COLORS : SCREEN_COLORS;
    this.isCompact = plot.isSparkline && !isExport;
    this.hasLegend = plot.series.length > 1;
    this.right = width - MARGIN_RIGHT;
    this.top = (isExport ? TITLE_HEIGHT : 0) + (this.hasLegend ? LEGEND_HEIGHT : 0) + MARGIN_VERTICAL;
    this.bottom = this.top + this.#getAreaHeight(isExport);
    this.height = this.bottom + this.#getBottomMargin(hasTickLabels);
    const verticalAxis = createVerticalAxis(plot, this.bottom, this.top);
    this.toY = verticalAxis.scale;
    this.toX = createScale(plot.xMin, plot.xMax, MARGIN_LEFT, this.right);
    this.fromX = createScale(MARGIN_LEFT, this.right, plot.xMin, plot.xMax);
    this.svg = createSvgElement("svg", {
      width,
      height: this.height,
      viewBox: `0 0 ${width} ${this.height}`,
      role: "img",
      "aria-label": plot.title,
      "font-family": "system-ui, sans-serif",
      "font-size": 11,
    });

    if (isExport) this.#drawTitle();
    this.#drawVerticalAxis(verticalAxis.ticks);
    this.#drawHorizontalAxis(hasTickLabels);
    this.#drawShading();
    for (const series of plot.series.toReversed()) this.#drawSeries(series);
    if (plot.focusInterval) this.#dimOutside(plot.focusInterval);
    this.#drawLimits();
    this.#drawMarkers();
    if (this.hasLegend) this.#drawLegend();
    if (!isExport) {
      const attributes = { opacity: 0, "stroke-width": 0.8 };
      this.cursor = this.#addLine(`M0 ${this.top}V${this.bottom}`, this.colors.text, attributes);
    }
  }

  // Shows the cursor at `position` on the horizontal axis.
  showCursor(position) {
    this.cursor.setAttribute("opacity", 0.6);
    this.cursor.setAttribute("transform", `translate(${this.toX(position)})`);
  }

  hideCursor() {
    this.cursor.setAttribute("opacity", 0);
  }

  #getAreaHeight(isExport) {
    if (this.isCompact) return AREA_HEIGHTS.sparkline;
    if (isExport || this.plot.xAxis.kind === "variable") return AREA_HEIGHTS.large;
    return this.plot.limits.length || this.hasLegend ? AREA_HEIGHTS.medium : AREA_HEIGHTS.small;
  }

  #getBottomMargin(hasTickLabels) {
    if (this.plot.xAxis.kind === "variable") return NAMED_AXIS_HEIGHT;
    return hasTickLabels ? TICK_LABELS_HEIGHT : MARGIN_VERTICAL;
  }

  #addElement(tag, attributes, text) {
    return this.svg.appendChild(createSvgElement(tag, attributes, text));
  }

  #addLabel(text, x, y, anchor, attributes) {
    this.#addElement("text", { x, y, "text-anchor": anchor, fill: this.colors.muted, ...attributes }, text);
  }

  #addLine(path, stroke, attributes) {
    return this.#addElement("path", { d: path, stroke, fill: "none", ...attributes });
  }

  #addHorizontalLine(value, stroke, attributes) {
    this.#addLine(`M${MARGIN_LEFT} ${this.toY(value)}H${this.right}`, stroke, attributes);
  }

  // A rectangle over the whole height of the plot area.
  #addBand(left, right, fill, opacity) {
    const width = Math.max(right - left, 0);
    this.#addElement("rect", { x: left, y: this.top - 2, width, height: this.bottom - this.top + 4, fill, opacity });
  }

  #drawTitle() {
    const { plot, colors } = this;
    const title = plot.xAxis.kind === "simulations" ? `${plot.title} against simulations` : plot.title;
    this.#addElement("rect", { width: this.width, height: this.height, fill: colors.background });
    this.#addLabel(title, MARGIN_LEFT, 18, "start", { fill: colors.text, "font-size": 14, "font-weight": 600 });
  }

  #drawVerticalAxis(ticks) {
    for (const tick of this.isCompact ? [0] : ticks) {
      if (this.isCompact) this.#addHorizontalLine(tick, this.colors.muted, { "stroke-width": 0.6 });
      else this.#addHorizontalLine(tick, this.colors.grid, { "stroke-width": 1 });
      const text = formatNumber(tick);
      const isTooLong = text.length > MAX_TICK_LABEL_LENGTH;
      const attributes = isTooLong ? { textLength: MARGIN_LEFT - 7, lengthAdjust: "spacingAndGlyphs" } : {};
      this.#addLabel(text, MARGIN_LEFT - 6, this.toY(tick) + 4, "end", attributes);
    }
  }

  #drawHorizontalAxis(hasTickLabels) {
    const { xAxis, xMin, xMax } = this.plot;
    const tickCount = Math.max(4, Math.floor(this.width / TICK_SPACING));
    const ticks = computeTicks(xMin, xMax, tickCount, xAxis.kind === "simulations" ? 1 : 0);
    for (const tick of ticks) {
      this.#addLine(`M${this.toX(tick)} ${this.top}V${this.bottom}`, this.colors.grid, { opacity: 0.6 });
      if (!hasTickLabels) continue;
      const unit = xAxis.kind === "time" && tick === ticks.at(-1) ? " s" : "";
      const text = formatNumber(tick) + unit;
      const halfTextWidth = 3.3 * text.length;
      this.#addLabel(text, Math.min(this.toX(tick), this.width - halfTextWidth), this.bottom + 16, "middle");
    }
    if (xAxis.kind === "variable") {
      const attributes = { fill: this.colors.text, "font-size": 13 };
      this.#addLabel(xAxis.name, (MARGIN_LEFT + this.right) / 2, this.bottom + 33, "middle", attributes);
    }
  }

  #drawShading() {
    const { shadedPolygon, shadedInterval } = this.plot;
    if (shadedPolygon) {
      const vertices = shadedPolygon.map(([x, y]) => [this.toX(x), this.toY(y)]);
      this.#addElement("path", { d: `M${vertices.join("L")}Z`, fill: this.colors.danger, opacity: SHADING_OPACITY });
    }
    if (shadedInterval) {
      const [left, right] = shadedInterval.map(this.toX);
      const padding = Math.max(0, MIN_SHADED_WIDTH - (right - left)) / 2;
      this.#addBand(left - padding, right + padding, this.colors.danger, SHADING_OPACITY);
    }
  }

  #drawSeries(series) {
    const segments = splitAtGaps(series, this.toX, this.toY);
    if (this.plot.isSparkline) this.#fillToZero(segments);
    const path = segments.map((points) => formatPath(points, series.style)).join("");
    this.#addElement("path", { d: path, ...getStrokeAttributes(series.style, this.colors) });
  }

  // Fills the area between the `segments` and 0, in one colour above and in another below.
  #fillToZero(segments) {
    const zeroY = this.toY(0);
    const path = segments.map((points) => `${formatPath(points, "solid")}V${zeroY}H${points[0][0]}Z`).join("");
    const halves = [
      { y: 0, height: zeroY, fill: this.colors.primary },
      { y: zeroY, height: this.height - zeroY, fill: this.colors.danger },
    ];
    for (const { y, height, fill } of halves) {
      const id = `clip${clipPathCount++}`;
      this.#addElement("clipPath", { id }).append(createSvgElement("rect", { y, width: this.width, height }));
      this.#addElement("path", { d: path, fill, opacity: 0.25, "clip-path": `url(#${id})` });
    }
  }

  #dimOutside([start, end]) {
    this.#addBand(MARGIN_LEFT - 1, this.toX(start) - 1, this.colors.background, 0.6);
    this.#addBand(this.toX(end) + 1, this.right + 1, this.colors.background, 0.6);
  }

  #drawLimits() {
    const { danger, background } = this.colors;
    const outlinedText = { fill: danger, stroke: background, "stroke-width": 3, "paint-order": "stroke" };
    const baselines = [];
    for (const { value, label } of this.plot.limits) {
      this.#addHorizontalLine(value, danger, { "stroke-dasharray": "4 3" });
      const y = this.toY(value);
      const fitsAboveLine = y - this.top >= 14;
      const baseline = fitsAboveLine ? y - 4 : y + 13;
      const overlapCount = baselines.filter((other) => Math.abs(other - baseline) < 12).length;
      this.#addLabel(label, MARGIN_LEFT + 4 + LIMIT_LABEL_WIDTH * overlapCount, baseline, "start", outlinedText);
      baselines.push(baseline);
    }
  }

  #drawMarkers() {
    for (const marker of this.plot.markers.filter(({ y }) => y !== null)) {
      this.#addElement("circle", {
        cx: this.toX(marker.x),
        cy: this.toY(marker.y),
        r: 4.2,
        fill: marker.isViolation ? this.colors.danger : this.colors.primary,
        stroke: this.colors.background,
        "stroke-width": 1.4,
      });
    }
  }

  #drawLegend() {
    const y = this.top - 12;
    let left = MARGIN_LEFT;
    for (const { name, style } of this.plot.series) {
      const swatch = style === "dots" ? `M${left + 12} ${y}h0` : `M${left} ${y}h16`;
      this.#addElement("path", { d: swatch, ...getStrokeAttributes(style, this.colors) });
      this.#addLabel(name, left + 21, y + 4, "start");
      left += 30 + 6.2 * name.length;
    }
  }
}
