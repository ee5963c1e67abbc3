// The form that edits a requirement. A node is addressed by its path: the child indices that lead to it from the root.

const TEMPLATE_TITLES = {
  always: "Always",
  "at-least-once": "At least once",
  "eventually-always": "Eventually always",
  repeatedly: "Repeatedly",
  until: "Until",
};
const NODE_TITLES = { ...TEMPLATE_TITLES, condition: "Condition", and: "All of these", if: "If" };
const TEMPLATE_HINTS = {
  always: "This holds throughout the window:",
  "at-least-once": "This holds at some moment of the window:",
  "eventually-always": "This starts to hold within the window, and stays:",
  repeatedly: "Throughout the window, this keeps coming back:",
  until: "This holds:",
};
// The field for the length of the inner window, in the templates that have one.
const LENGTH_FIELDS = {
  "eventually-always": { prefix: "staying for", label: "Stays for, in seconds", placeholder: "ever" },
  repeatedly: { prefix: "at least every", label: "At least every, in seconds", placeholder: "" },
};
const CHILD_SEPARATORS = { and: "and", if: "then", until: "until, at some moment of the window," };
const RELATION_LABELS = {
  "<": "is below",
  "<=": "is at most",
  ">": "is above",
  ">=": "is at least",
  "==": "equals",
  "!=": "differs from",
};
const INPUT_DEBOUNCE_MILLISECONDS = 150;

function createSelect(name, label, optionLabels, selectedValue, onSelect) {
  const options = Object.entries(optionLabels).map(([value, text]) =>
    createElement("option", { value, selected: value === selectedValue }, text),
  );
  return createElement("select", { name, ariaLabel: label, onchange: (event) => onSelect(event.target.value) }, options);
}

// Closes the open menu on Escape, and when the pointer or the focus goes elsewhere.
function closeMenu(event) {
  const menu = document.querySelector("details[open]");
  if (!menu) return;
  const isKeyEvent = event.type === "keydown";
  if (isKeyEvent ? event.key !== "Escape" : menu.contains(event.target)) return;
  menu.open = false;
  if (isKeyEvent) menu.firstChild.focus();
}

class RequirementForm {
  // The source of default values: an `EditorContext`.
  context;
  // The root node of the requirement.
  root;
  #onChange;
  #undoStack = [];
  #debounceTimer;

  // `onChange` is called whenever `root` has changed.
  constructor(onChange) {
    this.#onChange = onChange;
  }

  setRoot(root) {
    this.root = root;
    this.#render();
  }

  undo() {
    this.setRoot(JSON.parse(this.#undoStack.pop()));
  }

  // Replaces the node at `path`, as one undo step, and focuses the node at `focusPath`.
  replaceNode(path, replacement, focusPath = path) {
    this.#undoStack.push(JSON.stringify(this.root));
    if (path.length) this.#getNode(path.slice(0, -1)).parts[path.at(-1)] = replacement;
    else this.root = replacement;
    this.#render();
    this.#getGroup(focusPath).querySelector("input, select").focus();
  }

  // Marks the field that a validation `error` names, if any, and clears other marks.
  markInvalidField(error) {
    for (const input of document.querySelectorAll("[aria-invalid]")) input.removeAttribute("aria-invalid");
    if (error?.field) this.#getGroup(error.path).querySelector(`[name="${error.field}"]`).ariaInvalid = "true";
  }

  #getNode(path) {
    return path.reduce((node, index) => node.parts[index], this.root);
  }

  #getGroup(path) {
    return document.querySelector(`[data-path="${path}"]`);
  }

  #render() {
    getElement("form").replaceChildren(this.#createGroup(this.root, [], false));
    getElement("undo").disabled = !this.#undoStack.length;
    this.#onChange();
  }

  // `isInWindow` says whether `node` is inside the time window of an ancestor.
  #createGroup(node, path, isInWindow) {
    const isTemplate = node.kind in TEMPLATE_TITLES;
    const separatorClass = isTemplate ? "connective hint" : "connective";
    const children = (node.parts ?? []).flatMap((child, index) => [
      index > 0 && createElement("div", { className: separatorClass }, CHILD_SEPARATORS[node.kind]),
      this.#createGroup(child, [...path, index], isInWindow || isTemplate),
    ]);
    const fields = createElement("div", { className: "fields" }, this.#createFields(node, path, isInWindow));
    const group = createElement(
      "div",
      { className: `node ${isTemplate ? "template" : node.kind}`, role: "group", ariaLabel: NODE_TITLES[node.kind] },
      createElement("div", { className: "node-header" }, fields, this.#createMenu(node, path, isInWindow)),
      isTemplate && createElement("div", { className: "connective hint" }, TEMPLATE_HINTS[node.kind]),
      children,
    );
    group.dataset.path = path;
    return group;
  }

  #createFields(node, path, isInWindow) {
    if (node.kind === "condition") return this.#createConditionFields(node);
    if (node.kind in TEMPLATE_TITLES) return this.#createTemplateFields(node, path, isInWindow);
    return [createElement("b", {}, NODE_TITLES[node.kind])];
  }

  // A text field that edits `node[name]`.
  #createInput(node, name, label, placeholder) {
    const oninput = (event) => {
      node[name] = event.target.value;
      clearTimeout(this.#debounceTimer);
      this.#debounceTimer = setTimeout(this.#onChange, INPUT_DEBOUNCE_MILLISECONDS);
    };
    const value = node[name] ?? "";
    const properties = { name, value, ariaLabel: label, placeholder, autocomplete: "off", spellcheck: false, oninput };
    return createElement("input", properties);
  }

  #createConditionFields(node) {
    const signalInput = this.#createInput(node, "signal", "Signal", "signal");
    signalInput.setAttribute("list", "signals");
    const relationSelect = createSelect("relation", "Comparison", RELATION_LABELS, node.relation, (relation) => {
      node.relation = relation;
      this.#onChange();
    });
    return [signalInput, relationSelect, this.#createInput(node, "value", "Value", "value")];
  }

  #createTemplateFields(node, path, isInWindow) {
    const changeKind = (kind) => this.#changeTemplateKind(node, path, kind);
    const startInput = this.#createInput(node, "from", "Window start, in seconds", "0");
    const endInput = this.#createInput(node, "to", "Window end, in seconds", "end");
    const fields = [
      createSelect("kind", "Template", TEMPLATE_TITLES, node.kind, changeKind),
      createElement(
        "div",
        { className: "fields" },
        createElement("span", {}, "from ", startInput),
        createElement("span", {}, "to ", endInput, isInWindow ? " s later" : " s"),
      ),
    ];
    if (node.kind in LENGTH_FIELDS) {
      const { prefix, label, placeholder } = LENGTH_FIELDS[node.kind];
      fields.push(createElement("span", {}, `${prefix} `, this.#createInput(node, "length", label, placeholder), " s"));
    }
    return fields;
  }

  // The second operand of `until` is kept in `spare`, so that switching between templates loses nothing.
  #changeTemplateKind(node, path, kind) {
    const firstOperand = node.parts[0];
    const secondOperand = node.parts[1] ?? node.spare ?? createCondition(this.context, 1, ">");
    const operands =
      kind === "until"
        ? { parts: [firstOperand, secondOperand], spare: undefined }
        : { parts: [firstOperand], spare: secondOperand };
    this.replaceNode(path, { ...node, kind, ...operands });
  }

  #createMenu(node, path, isInWindow) {
    const actions = this.#listMenuActions(node, path, isInWindow);
    const buttons = Object.entries(actions).map(([label, onclick]) => createElement("button", { onclick }, label));
    return createElement(
      "details",
      { name: "menu" },
      createElement("summary", { ariaLabel: "Add to or change this part" }, "More ▾"),
      createElement("div", { className: "menu" }, buttons),
    );
  }

  // The handler of each menu item that applies to `node`, by label.
  #listMenuActions(node, path, isInWindow) {
    const parentKind = path.length ? this.#getNode(path.slice(0, -1)).kind : null;
    const windowFraction = isInWindow ? WINDOW_FRACTIONS.inner : WINDOW_FRACTIONS.outer;
    const actions = {
      "And also …": () => {
        const conjunctionPath = node.kind !== "and" && parentKind === "and" ? path.slice(0, -1) : path;
        this.#appendConjunct(conjunctionPath, this.#createOperand(isInWindow));
      },
      "If this, then …": () =>
        this.replaceNode(path, createResponse(this.context, node, createCondition(this.context, 1, "<")), [...path, 1]),
      "If …, then this": () =>
        this.replaceNode(path, createConnective("if", this.#createOperand(isInWindow), node), [...path, 0]),
      "Put this in a time window": () =>
        this.replaceNode(path, createTemplate(this.context, "always", [node], windowFraction)),
    };
    if (node.kind in TEMPLATE_TITLES) {
      actions["Remove this window, keep its content"] = () => this.replaceNode(path, node.parts[0]);
    }
    if (parentKind === "and" || parentKind === "if") actions["Remove this"] = () => this.#removeOperand(path);
    return actions;
  }

  // Outside any window, a bare condition would apply only at time 0.
  #createOperand(isInWindow) {
    const condition = createCondition(this.context, 1, "<");
    return isInWindow ? condition : createTemplate(this.context, "always", [condition]);
  }

  // Makes the node at `path` a conjunction if it is none, and appends `operand`.
  #appendConjunct(path, operand) {
    const node = this.#getNode(path);
    const operands = node.kind === "and" ? node.parts : [node];
    this.replaceNode(path, createConnective("and", ...operands, operand), [...path, operands.length]);
  }

  // A connective with one remaining operand is replaced by that operand.
  #removeOperand(path) {
    const parentPath = path.slice(0, -1);
    const { kind, parts } = this.#getNode(parentPath);
    const remaining = parts.toSpliced(path.at(-1), 1);
    this.replaceNode(parentPath, remaining.length > 1 ? createConnective(kind, ...remaining) : remaining[0]);
  }
}
