// Creates the nodes of a requirement's form, in the JSON format that the server parses. The default values come from
// `context`, an `EditorContext` (see editor/responses.rs).

const DEFAULT_HORIZON = 30;
const DEFAULT_SIGNALS = [
  { name: "speed", defaultThreshold: 120 },
  { name: "rpm", defaultThreshold: 4000 },
];
// The lengths of new windows, as fractions of the horizon.
const WINDOW_FRACTIONS = { outer: 0.65, settling: 0.35, inner: 0.15 };

function createCondition(context, signalIndex, relation) {
  const signals = context.signals.length ? context.signals : DEFAULT_SIGNALS;
  const { name, defaultThreshold } = signals[signalIndex % signals.length];
  return { kind: "condition", signal: name, relation, value: formatNumber(defaultThreshold ?? 1, 2) };
}

// A temporal operator whose window starts at 0.
function createTemplate(context, kind, parts, windowFraction = WINDOW_FRACTIONS.outer) {
  const formatSeconds = (fraction) => formatNumber(fraction * (context.horizon ?? DEFAULT_HORIZON), 1);
  return { kind, from: "0", to: formatSeconds(windowFraction), length: formatSeconds(WINDOW_FRACTIONS.inner), parts };
}

// `kind` is "and" or "if".
function createConnective(kind, ...parts) {
  return { kind, parts };
}

// "If `trigger`, then `response` holds soon."
function createResponse(context, trigger, response) {
  return createConnective("if", trigger, createTemplate(context, "at-least-once", [response], WINDOW_FRACTIONS.inner));
}

// The requirements that a user can start from, by button label.
const PATTERNS = {
  "a limit": (context) => createTemplate(context, "always", [createCondition(context, 0, "<")]),
  "a goal": (context) => createTemplate(context, "at-least-once", [createCondition(context, 0, ">")]),
  settling: (context) =>
    createTemplate(context, "eventually-always", [createCondition(context, 0, "<")], WINDOW_FRACTIONS.settling),
  recurring: (context) => createTemplate(context, "repeatedly", [createCondition(context, 0, "<")]),
  waiting: (context) =>
    createTemplate(context, "until", [createCondition(context, 0, "<"), createCondition(context, 1, ">")]),
  "a response": (context) =>
    createTemplate(context, "always", [
      createResponse(context, createCondition(context, 1, ">"), createCondition(context, 0, ">")),
    ]),
};
