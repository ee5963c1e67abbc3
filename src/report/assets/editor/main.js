// Connects the editor's form and buttons with the server.

// Session storage belongs to one tab and survives a reload.
const TRACE_ID_KEY = "traceId";
const MAX_LISTED_SIGNALS = 12;

const form = new RequirementForm(updatePreview);
let latestRequestId = 0;

async function postRequest(path, body) {
  const traceId = sessionStorage.getItem(TRACE_ID_KEY);
  const response = await fetch(traceId ? `${path}?trace=${traceId}` : path, { method: "POST", body }).catch(() => {
    throw new Error("falsum does not answer. Is “falsum edit” still running?");
  });
  if (!response.ok) throw new Error(await response.text());
  return response.json();
}

async function updatePreview() {
  const requestId = ++latestRequestId;
  const body = JSON.stringify(form.root);
  // With the form in the URL, a reload or a bookmark restores it.
  history.replaceState(null, "", `#${encodeURIComponent(body)}`);
  const { Ok: preview, Err: error } = await postRequest("preview", body).catch((error) => ({ Err: error }));
  if (requestId !== latestRequestId) return;
  document.body.classList.toggle("stale", !preview);
  getElement("copy").disabled = !preview;
  getElement("form-error").textContent = error?.message ?? "";
  form.markInvalidField(error);
  if (preview) showPreview(preview, form.context.traceName);
}

function describeProblem({ problemName, horizon, signals }) {
  if (!problemName) return "Fill in a template, and check that it says what you mean.";
  const listed = signals.slice(0, MAX_LISTED_SIGNALS).map(({ name, description }) => `${name} (${description})`);
  if (signals.length > MAX_LISTED_SIGNALS) listed.push("…");
  return `${problemName} runs for ${formatNumber(horizon)} s, with the signals ${listed.join(", ")}.`;
}

function setContext(context) {
  form.context = context;
  if (context.traceId) sessionStorage.setItem(TRACE_ID_KEY, context.traceId);
  else sessionStorage.removeItem(TRACE_ID_KEY);
  const options = context.signals.map(({ name, description }) =>
    createElement("option", { value: name, label: description }),
  );
  getElement("signals").replaceChildren(...options);
  getElement("source").textContent = describeProblem(context);
}

async function copyFormula() {
  // The selection is the fallback for a browser that denies access to the clipboard.
  getSelection().selectAllChildren(getElement("formula"));
  try {
    await navigator.clipboard.writeText(getElement("formula").textContent);
    getElement("copy").textContent = "Copied";
  } catch {
    getElement("copy").textContent = "Press Ctrl-C";
  }
}

async function uploadTrace({ target: fileInput }) {
  const [file] = fileInput.files;
  if (!file) return;
  try {
    setContext(await postRequest("trace", new Blob([file.name, "\0", file])));
    getElement("file-error").textContent = "";
    updatePreview();
  } catch (error) {
    getElement("file-error").replaceChildren(...createCodeSpans(error.message));
  }
  // Without this, choosing the same file again fires no event.
  fileInput.value = "";
}

function initializeForm(context) {
  setContext(context);
  for (const [label, createPattern] of Object.entries(PATTERNS)) {
    const onclick = () => form.replaceNode([], createPattern(form.context));
    getElement("patterns").append(createElement("button", { onclick }, label));
  }
  try {
    form.setRoot(JSON.parse(decodeURIComponent(location.hash.slice(1))));
  } catch {
    form.setRoot(PATTERNS["a limit"](context));
  }
}

getElement("undo").onclick = () => form.undo();
getElement("copy").onclick = copyFormula;
getElement("file").onchange = uploadTrace;
for (const eventType of ["keydown", "pointerdown", "focusin"]) addEventListener(eventType, closeMenu);

postRequest("context").then(initializeForm, (error) => {
  getElement("form-error").textContent = error.message;
});
