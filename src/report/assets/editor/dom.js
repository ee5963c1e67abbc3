// DOM helpers of the editor.

function getElement(id) {
  return document.getElementById(id);
}

// A string among the `children` becomes text, never markup. Falsy children are skipped.
function createElement(tag, properties, ...children) {
  const element = Object.assign(document.createElement(tag), properties);
  element.append(...children.flat().filter(Boolean));
  return element;
}

// The children for `text`, with each part between backquotes set as code.
function createCodeSpans(text) {
  return text.split("`").map((piece, index) => (index % 2 ? createElement("code", {}, piece) : piece));
}
