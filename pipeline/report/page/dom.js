"use strict";
// The model, and the making of elements. Text from the table only ever enters the page as a text node or an
// attribute's value.
const $ = (id) => document.getElementById(id);
const model = JSON.parse($("data").textContent);
const manifest = model.manifest;
const edges = model.edges ?? [];
const variables = new Map(model.variables.map((v) => [v.name, v]));

// fill sets a node's attributes, of which functions are listeners, and appends those children that are not falsy.
function fill(node, attributes, ...children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") node.addEventListener(name, value);
    else node.setAttribute(name, value);
  }
  node.append(...children.flat(Infinity).filter(Boolean));
  return node;
}

const el = (tag, attributes, ...children) => fill(document.createElement(tag), attributes, children);
const quiet = (...text) => el("p", { class: "quiet" }, text);
const button = (attributes, ...children) => el("button", { type: "button", ...attributes }, children);
const warningList = (warnings) => warnings.map((warning) => el("p", { class: "warning" }, warning.message));

// replace redraws a node. The keyboard's focus, if it was inside, goes to the control of the same text or to the node.
function replace(node, ...children) {
  const focused = node.contains(document.activeElement) && document.activeElement.textContent;
  node.replaceChildren();
  fill(node, {}, children);
  if (focused === false) return;
  const same = [...node.querySelectorAll("button")].find((control) => control.textContent === focused);
  (same ?? node).focus({ preventScroll: true });
}

function figures(pairs) {
  const shown = pairs.filter(([, value]) => value);
  return el("dl", {}, shown.map(([name, value]) => el("div", {}, el("dt", {}, name), el("dd", {}, value))));
}

function table(head, rows) {
  return el("div", { class: "scroll", tabindex: 0 }, el("table", {},
    el("thead", {}, el("tr", {}, head.map((name) => el("th", { scope: "col" }, name)))),
    el("tbody", {}, rows.map((row) => el("tr", {}, row.map((cell) => el("td", {}, cell)))))));
}
