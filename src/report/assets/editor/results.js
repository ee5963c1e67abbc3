// Shows a `RequirementPreview` (see editor/responses.rs).

const QUANTIFIER_LABELS = { always: "at all times", sometime: "at some time", instant: "at that moment" };
const VERDICT_LABELS = { satisfied: "Passes", violated: "Fails", inconclusive: "Undecided" };
const NO_PASSING_EXAMPLE = "No signal that passes was found. The parts may contradict each other, or a signal's range.";
const NO_FAILING_EXAMPLE = "No signal that fails was found. The requirement may hold whatever the system does.";
const EXAMPLE_INSTANT_HINT =
  "An orange dot is one moment of its window, as an example. The rows below are drawn for that moment.";
const MAX_TIMELINE_INDENT = 6;
const TIMELINE_TICK_COUNT = 8;

function createTimeline(rows, endTime) {
  // An unbounded window ends at `null`.
  const toPercent = (time) => (100 * Math.min(time ?? endTime, endTime)) / endTime;
  const tickLabels = computeTicks(0, endTime, TIMELINE_TICK_COUNT).map((tick, index, ticks) => {
    const unit = index === ticks.length - 1 ? " s" : "";
    return createElement("span", { style: `left:${toPercent(tick)}%` }, formatNumber(tick) + unit);
  });
  const hasExampleInstant = rows.some((row) => row.instant !== null);
  return createElement(
    "div",
    {},
    rows.map((row) => createTimelineRow(row, toPercent)),
    createElement("div", { className: "track axis", ariaHidden: "true" }, tickLabels),
    hasExampleInstant && createElement("p", { className: "hint" }, EXAMPLE_INSTANT_HINT),
  );
}

function createTimelineRow({ role, shade: quantifier, condition, depth, origin, from, to, instant }, toPercent) {
  const isInstant = quantifier === "instant";
  const label = createElement(
    "div",
    {},
    role && createElement("b", {}, `${role} `),
    isInstant && depth === 0 ? "at the start" : QUANTIFIER_LABELS[quantifier],
    condition ? [": ", createElement("code", {}, condition)] : " …",
  );
  const createMark = (className, start, end = start) =>
    createElement("i", { className, style: `left:${toPercent(start)}%;width:${toPercent(end) - toPercent(start)}%` });
  const description = `from ${formatNumber(from, 4)} s to ${to === null ? "the end" : `${formatNumber(to, 4)} s`}`;
  const track = createElement(
    "div",
    { className: "track", role: "img", ariaLabel: description, title: description },
    createMark(to === null ? `${quantifier} unbounded` : quantifier, from, to),
    depth > 0 && !isInstant && createMark("origin", origin),
    instant !== null && createMark("example-instant", instant),
  );
  const style = `--depth:${Math.min(depth, MAX_TIMELINE_INDENT)}`;
  return createElement("div", { className: "row", style }, label, track);
}

function createTraceHeading(title, verdict, ...children) {
  const className = `trace-heading ${verdict === "violated" ? "violated" : "not-violated"}`;
  const badge = createElement("span", { className: "badge" }, VERDICT_LABELS[verdict]);
  return createElement("div", { className }, createElement("h3", {}, title, " ", badge), ...children);
}

function createParagraph(sentence) {
  return createElement("p", {}, createCodeSpans(sentence));
}

function createFigure(plot) {
  const figure = createElement("figure", {}, createElement("figcaption", {}, createElement("b", {}, plot.title)));
  figure.dataset.plot = JSON.stringify(plot);
  return figure;
}

function createExample(example, title, missingText) {
  if (!example) return [createElement("p", { className: "missing" }, missingText)];
  // The first sentence on a satisfying trace is its nearest miss, which is arbitrary in a generated example.
  const sentences = example.verdict === "satisfied" ? example.sentences.slice(1) : example.sentences;
  return [
    createTraceHeading(title, example.verdict),
    ...example.plots.map(createFigure),
    ...sentences.map(createParagraph),
  ];
}

function createUserTrace({ trace, traceError }, traceName) {
  if (traceError) return [createElement("p", { role: "alert" }, createCodeSpans(traceError))];
  if (!trace) return [];
  const heading = createTraceHeading(traceName, trace.verdict, trace.sentences.map(createParagraph));
  return [heading, ...trace.plots.map(createFigure)];
}

function showPreview(preview, traceName) {
  getElement("english").textContent = preview.english;
  getElement("formula").textContent = preview.formula;
  getElement("copy").textContent = "Copy";
  getElement("warnings").replaceChildren(...preview.warnings.map((warning) => createElement("li", {}, warning)));
  getElement("timeline").replaceChildren(createTimeline(preview.timelineRows, preview.endTime));
  getElement("passing").replaceChildren(...createExample(preview.passing, "A good case", NO_PASSING_EXAMPLE));
  getElement("failing").replaceChildren(...createExample(preview.failing, "A bad case", NO_FAILING_EXAMPLE));
  getElement("trace").replaceChildren(...createUserTrace(preview, traceName));
  initializeFigures();
}
