// The graph, and the card of the variable that is chosen in it.
const svg = $("graph").firstElementChild;
const nodes = [...svg.querySelectorAll(".node")];
const naturalSize = { width: svg.width.baseVal.value, height: svg.height.baseVal.value };
let zoom = 1;

function fittingZoom() {
  const frame = $("graph");
  return Math.min((frame.offsetWidth - 4) / naturalSize.width, (frame.offsetHeight - 4) / naturalSize.height, 1.7);
}

function setZoom(value) {
  const frame = $("graph");
  const middleX = (frame.scrollLeft + frame.clientWidth / 2) / frame.scrollWidth;
  const middleY = (frame.scrollTop + frame.clientHeight / 2) / frame.scrollHeight;
  zoom = Math.min(Math.max(value, 0.05), 3);
  svg.setAttribute("width", naturalSize.width * zoom);
  svg.setAttribute("height", naturalSize.height * zoom);
  frame.scrollTo(middleX * frame.scrollWidth - frame.clientWidth / 2, middleY * frame.scrollHeight - frame.clientHeight / 2);
  const fits = frame.scrollWidth <= frame.clientWidth && frame.scrollHeight <= frame.clientHeight;
  $("cropped").hidden = zoom <= fittingZoom() || fits;
}

function pan(event) {
  if (event.pointerType === "mouse" && event.buttons === 1) $("graph").scrollBy(-event.movementX, -event.movementY);
}

function reveal(node) {
  const frame = $("graph").getBoundingClientRect();
  const box = node.getBoundingClientRect();
  if (box.left < frame.left || box.right > frame.right) $("graph").scrollLeft += box.left + box.width / 2 - frame.left - frame.width / 2;
  if (box.top < frame.top || box.bottom > frame.bottom) $("graph").scrollTop += box.top - frame.top - frame.height / 2;
}

function variableLink(name) {
  const open = () => {
    amend({ node: name });
    $("variable").scrollIntoView({ block: "nearest" });
    $("variable").focus({ preventScroll: true });
  };
  return button({ class: "link", click: open }, name);
}

// tieList ranks a variable's parents and children together, since the data seldom settles which way an arrow points.
function tieList(name) {
  const ties = edges.filter((e) => e.parent === name || e.child === name).sort((a, b) => (b.strength ?? 0) - (a.strength ?? 0));
  if (!ties.length) return quiet("No edge joins this variable to another.");
  const facts = (e) => [
    `strength ${(e.strength ?? 0).toFixed(3)}`, e.parent === name ? "child" : "parent", e.reversible && "direction open",
    isSet(e.confidence) && `confidence ${percent(e.confidence)}`, { user: "from the user", llm: "from an LLM" }[e.origin],
  ].filter(Boolean).join(" · ");
  const item = (e) => el("li", {}, variableLink(e.parent === name ? e.child : e.parent), " ",
    el("span", { class: "quiet" }, facts(e)), e.justification && quiet(e.justification));
  return [el("h3", {}, "Ties, strongest first"), el("ol", {}, ties.map(item))];
}

function highlight(name) {
  const near = new Set();
  for (const edge of svg.querySelectorAll(".edge")) {
    const { parent, child } = edge.dataset;
    const touches = parent === name || child === name;
    edge.classList.toggle("near", touches);
    if (!touches) continue;
    near.add(parent).add(child);
    nodes[0].before(edge); // over the other edges, under the boxes
  }
  for (const node of nodes) {
    const isChosen = node.dataset.name === name;
    node.classList.toggle("near", near.has(node.dataset.name));
    node.classList.toggle("chosen", isChosen);
    node.setAttribute("aria-pressed", isChosen);
    if (isChosen) reveal(node);
  }
}

function showVariable() {
  const name = [view.node, ...variablesIn(currentTarget()), insights[0]?.target, model.variables[0].name].find((n) => variables.has(n));
  const variable = variables.get(name);
  $("pick").value = name;
  highlight(name);
  replace($("variable"),
    el("h2", {}, name),
    quiet([variable.description, variable.unit && `in ${variable.unit}`, variable.kind,
      variable.function_of && `a function of ${variable.function_of.join(", ")}`].filter(Boolean).join(" · ")),
    tieList(name),
    el("h3", {}, "States, over the whole table"),
    chart(variable.states.map((state) => ({ label: stateName(variable, state), value: state.share }))));
  $("variable").scrollTop = 0;
}

function showNetwork() {
  for (const node of nodes) {
    const choose = () => amend({ node: node.dataset.name });
    const keydown = (event) => {
      if (event.key !== "Enter" && event.key !== " ") return;
      event.preventDefault();
      choose();
    };
    fill(node, { tabindex: 0, role: "button", "aria-label": node.dataset.name, click: choose, keydown });
  }
  const options = [...variables.keys()].sort().map((name) => el("option", { value: name }, name));
  fill($("pick"), { change: () => amend({ node: $("pick").value }) }, options);
  fill($("smaller"), { click: () => setZoom(zoom / 1.25) });
  fill($("larger"), { click: () => setZoom(zoom * 1.25) });
  fill($("fit"), { click: () => setZoom(fittingZoom()) });
  fill($("graph"), { pointermove: pan });
  // Fit the graph to its frame, but never so small that names cannot be read.
  setZoom(fittingZoom() >= 0.58 ? fittingZoom() : 0.75);
  watch(["node", "target"], showVariable);
}
