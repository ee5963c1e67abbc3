// Number formatting, scales and ticks.

// The vertical axis of a search is logarithmic if its range is this many times its final value.
const LOGARITHMIC_AXIS_RATIO = 50;
// A linear vertical axis is padded by its range divided by this.
const AXIS_PADDING_DIVISOR = 14;

function formatNumber(value, digitCount = 12) {
  const rounded = Number(value.toPrecision(digitCount));
  const isPositional = rounded === 0 || (Math.abs(rounded) >= 1e-4 && Math.abs(rounded) < 1e7);
  return isPositional ? String(rounded) : rounded.toExponential().replace("e+", "e");
}

// About `tickCount` round values from `low` to `high`, at least `minStep` apart.
function computeTicks(low, high, tickCount, minStep = 0) {
  const roughStep = Math.max(high / tickCount - low / tickCount, minStep);
  const power = 10 ** Math.floor(Math.log10(roughStep));
  const step = [1, 2, 5, 10].map((factor) => factor * power).find((candidate) => candidate >= roughStep * 0.999);
  const firstMultiple = Math.ceil(low / step - 1e-9);
  const ticks = Array.from({ length: 2 * tickCount + 1 }, (_, index) => (firstMultiple + index) * step);
  return ticks.filter((tick) => Number.isFinite(tick) && tick - high <= step * 1e-9);
}

// The linear map from [low, high] to [start, end]. Halving keeps the difference of two huge values finite.
function createScale(low, high, start, end) {
  return (value) => start + ((value / 2 - low / 2) / (high / 2 - low / 2 || 1)) * (end - start);
}

// The `scale` and the `ticks` of the vertical axis of `plot`, between the pixel rows `bottom` and `top`.
function createVerticalAxis(plot, bottom, top) {
  const values = [
    ...plot.series.flatMap((series) => series.y),
    ...plot.limits.map((limit) => limit.value),
    ...plot.yIncludes,
  ].filter(Number.isFinite);
  const low = values.length ? Math.min(...values) : 0;
  const high = values.length ? Math.max(...values) : 0;
  const maxMagnitude = Math.max(high, -low);
  const finalMagnitude = Math.abs(plot.series[0].y.at(-1));
  if (plot.xAxis.kind === "simulations" && maxMagnitude > LOGARITHMIC_AXIS_RATIO * finalMagnitude) {
    // Only a logarithmic axis shows how a search converges to 0.
    const unit = 10 ** Math.floor(Math.log10(Math.max(finalMagnitude, maxMagnitude / 1000)));
    return createSymmetricLogAxis(low, high, unit, bottom, top);
  }
  return createLinearAxis(low, high, bottom, top);
}

// An axis that is linear within `unit` of 0, and logarithmic beyond.
function createSymmetricLogAxis(low, high, unit, bottom, top) {
  const transform = (value) => Math.asinh((2 * value) / unit);
  const linearScale = createScale(transform(low) - 0.5, transform(high) + 0.5, bottom, top);
  const powers = [0, 1, 2, 3, 4].flatMap((exponent) => [unit * 10 ** exponent, -unit * 10 ** exponent]);
  return {
    scale: (value) => linearScale(transform(value)),
    ticks: [0, ...powers.filter((tick) => tick >= low && tick <= high)],
  };
}

function createLinearAxis(low, high, bottom, top) {
  const isConstant = high - low <= Math.abs(high) * 1e-12;
  const padding = isConstant ? Math.abs(high) / 10 || 1 : high / AXIS_PADDING_DIVISOR - low / AXIS_PADDING_DIVISOR;
  const start = Math.max(low - padding, -Number.MAX_VALUE);
  const end = Math.min(high + padding, Number.MAX_VALUE);
  const tickCount = bottom - top > 100 ? 5 : 3;
  return { scale: createScale(start, end, bottom, top), ticks: computeTicks(start, end, tickCount) };
}
