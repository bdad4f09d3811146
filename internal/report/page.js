"use strict";
// Text from the table only ever enters the page as a text node or an attribute's value.
const $ = (id) => document.getElementById(id);
const model = JSON.parse($("data").textContent);
const manifest = model.manifest, edges = model.edges ?? [], insights = model.insights ?? [];
const variables = new Map(model.variables.map((v) => [v.name, v]));

function fill(node, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") node.addEventListener(name, value);
    else node.setAttribute(name, value);
  }
  node.append(...children.flat().filter((child) => child));
  return node;
}
const el = (tag, attributes, ...children) => fill(document.createElement(tag), attributes, children);
const shape = (tag, attributes, ...children) => fill(document.createElementNS($("graph").firstElementChild.namespaceURI, tag), attributes, children);
const quiet = (text) => el("p", { class: "quiet" }, text);
const count = (n) => n.toLocaleString("en-US");

function percent(p) {
  if (p <= 0 && p > -0.005) return "0%";
  if (p > 0 && p < 0.0005) return "<0.1%";
  if (p < 1 && p >= 0.9995) return ">99.9%";
  return (100 * p).toFixed((p > 0 && p < 0.1) || (p > 0.99 && p < 1) ? 1 : 0) + "%";
}

function figures(pairs) {
  return pairs.filter(([, value]) => value).map(([name, value]) => el("div", {}, el("dt", {}, name), el("dd", {}, value)));
}

function table(head, rows) {
  return el("div", { class: "scroll", tabindex: 0 }, el("table", {},
    el("thead", {}, el("tr", {}, head.map((name) => el("th", { scope: "col" }, name)))),
    el("tbody", {}, rows.map((row) => el("tr", {}, row.map((cell) => el("td", {}, cell)))))));
}

// bar makes one row of a chart; its set method moves it. The mark is the base rate.
function bar(label, tag = "div", attributes = {}) {
  const filled = el("span", { class: "fill" }), mark = el("span", { class: "base" }), figure = el("span", {});
  const row = el(tag, { class: "bar", ...attributes }, el("span", {}, label), el("span", { class: "track" }, filled, mark), figure);
  row.set = (share, base, scale) => {
    filled.style.width = (100 * Math.max(share, 0)) / scale + "%";
    mark.hidden = base === undefined;
    mark.style.left = `calc(${(100 * base) / scale}% - 1px)`;
    figure.textContent = percent(share);
    row.title = `${label}: ${percent(share)}` + (mark.hidden ? "" : `, against ${percent(base)} overall`);
    return row;
  };
  return row;
}

function stateName(variable, state, plain) {
  const named = state.natural && state.natural !== state.label;
  if (!named) return state.label;
  return plain ? state.natural : variable.kind === "text" ? `${state.label} · ${state.natural}` : state.label;
}

function insightCard(insight) {
  const variable = variables.get(insight.target), plain = $("plain").checked;
  const rows = variable.states.map((state, i) => ({ label: stateName(variable, state, plain), share: insight.distribution[i].probability, base: state.share }));
  // The states that the condition favours come first, and those left over share one bar.
  const most = 7, weight = (row) => Math.max(row.share, row.base / 4);
  const kept = new Set([...rows].sort((a, b) => weight(b) - weight(a)).slice(0, rows.length > most + 1 ? most - 1 : rows.length));
  const shown = rows.filter((row) => kept.has(row)), rest = rows.filter((row) => !kept.has(row));
  const total = (field) => rest.reduce((sum, row) => sum + row[field], 0);
  if (rest.length) shown.push({ label: `(${rest.length} other states)`, share: Math.min(total("share"), 1), base: total("base") });
  const scale = Math.max(...shown.flatMap((row) => [row.share, row.base]));
  return el("article", { class: "insight" },
    el("p", {}, plain ? insight.text_natural : insight.text_numeric),
    shown.map((row) => bar(row.label).set(row.share, row.base, scale)),
    quiet(`#${insight.rank} · divergence ${insight.kl.toFixed(2)}`));
}

// The network, and the variable chosen in it.
const svg = $("graph").firstElementChild, nodes = [...svg.querySelectorAll(".node")];
const natural = { width: svg.width.baseVal.value, height: svg.height.baseVal.value };
let zoom = 1, chosen;

function setZoom(value) {
  const frame = $("graph"), middle = [(frame.scrollLeft + frame.clientWidth / 2) / frame.scrollWidth, (frame.scrollTop + frame.clientHeight / 2) / frame.scrollHeight];
  zoom = Math.min(Math.max(value, 0.05), 3);
  svg.setAttribute("width", natural.width * zoom);
  svg.setAttribute("height", natural.height * zoom);
  frame.scrollTo(middle[0] * frame.scrollWidth - frame.clientWidth / 2, middle[1] * frame.scrollHeight - frame.clientHeight / 2);
  $("cropped").hidden = zoom <= fittingZoom() || (frame.scrollWidth <= frame.clientWidth && frame.scrollHeight <= frame.clientHeight);
}

const fittingZoom = () => Math.min(($("graph").offsetWidth - 4) / natural.width, ($("graph").offsetHeight - 4) / natural.height, 1.7);

function pan(event) {
  if (event.pointerType === "mouse" && event.buttons === 1) $("graph").scrollBy(-event.movementX, -event.movementY);
}

function link(name) {
  const open = () => {
    choose(name);
    $("network").scrollIntoView({ block: "nearest" });
    $("variable").querySelector("h2").focus({ preventScroll: true });
  };
  return el("button", { class: "link", type: "button", click: open }, name);
}

function neighbours(title, list, end) {
  const facts = (e) => [`strength ${(e.strength ?? 0).toFixed(3)}`, e.confidence !== undefined && `confidence ${percent(e.confidence)}`,
    e.origin === "user" && "from the user", e.origin === "llm" && "from an LLM", e.reversible && "direction open"].filter(Boolean).join(" · ");
  list.sort((a, b) => (b.strength ?? 0) - (a.strength ?? 0));
  return list.length ? [el("h3", {}, title), el("ul", {}, list.map((e) =>
    el("li", {}, link(e[end]), " ", el("span", { class: "quiet" }, facts(e)), e.justification && quiet(e.justification))))] : [];
}

function choose(name) {
  const variable = variables.get(name), near = new Set();
  chosen = $("pick").value = name;
  for (const edge of svg.querySelectorAll(".edge")) {
    const { parent, child } = edge.dataset, touches = parent === name || child === name;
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
  const scale = Math.max(...variable.states.map((s) => s.share));
  const about = insights.filter((i) => i.target === name), using = insights.filter((i) => i.conditions.some((c) => c.variable === name));
  const top = [...about, ...using].slice(0, 4);
  $("variable").replaceChildren();
  fill($("variable"), {}, [
    el("h2", { tabindex: -1 }, name),
    quiet([variable.description, variable.unit && `in ${variable.unit}`, variable.kind,
      variable.function_of && `a function of ${variable.function_of.join(", ")}`].filter(Boolean).join(" · ")),
    el("div", { class: "states" }, variable.states.map((s) => bar(stateName(variable, s, $("plain").checked)).set(s.share, undefined, scale))),
    neighbours("Parents", edges.filter((e) => e.child === name), "parent"),
    neighbours("Children", edges.filter((e) => e.parent === name), "child"),
    !near.size && quiet("No edge joins this variable to another."),
    top.length > 0 && [el("h3", {}, "Top insights"), quiet("Marks show each state's share overall.")],
    top.map(insightCard),
  ]);
  $("variable").scrollTop = 0;
}

function reveal(node) {
  const frame = $("graph").getBoundingClientRect(), box = node.getBoundingClientRect();
  if (box.left < frame.left || box.right > frame.right) $("graph").scrollLeft += box.left + box.width / 2 - frame.left - frame.width / 2;
  if (box.top < frame.top || box.bottom > frame.bottom) $("graph").scrollTop += box.top - frame.top - frame.height / 2;
}

function showNetwork() {
  for (const node of nodes) {
    const name = node.dataset.name;
    const keydown = (event) => {
      if (event.key !== "Enter" && event.key !== " ") return;
      event.preventDefault();
      choose(name);
    };
    fill(node, { tabindex: 0, role: "button", "aria-label": name, click: () => choose(name), keydown }, []);
  }
  fill($("pick"), { change: () => choose($("pick").value) }, [...variables.keys()].sort().map((name) => el("option", { value: name }, name)));
  fill($("smaller"), { click: () => setZoom(zoom / 1.25) }, []);
  fill($("larger"), { click: () => setZoom(zoom * 1.25) }, []);
  fill($("fit"), { click: () => setZoom(fittingZoom()) }, []);
  fill($("graph"), { pointermove: pan }, []);
  // Fit the graph to its frame, but never so small that names cannot be read.
  setZoom(fittingZoom() >= 0.58 ? fittingZoom() : 0.75);
  choose(insights[0]?.target ?? model.variables[0].name);
}

function showInsights() {
  const page = 9;
  let limit = page;
  const draw = () => {
    const words = $("filter").value.toLowerCase().split(/\s+/);
    const found = insights.filter((i) => words.every((word) => `${i.text_numeric} ${i.text_natural}`.toLowerCase().includes(word)));
    $("found").textContent = insights.length
      ? `${count(found.length)} of ${count(insights.length)}. Bars show the share under the condition; marks show the share overall.`
      : "No condition moves a variable by more than chance would.";
    $("list").replaceChildren(...found.slice(0, limit).map(insightCard));
    $("more").hidden = found.length <= limit;
  };
  fill($("filter"), { input: () => { limit = page; draw(); } }, []);
  fill($("more"), { click: () => { limit += 2 * page; draw(); } }, []);
  fill($("plain"), { change: () => { draw(); choose(chosen); } }, []);
  draw();
}

function calibrationPlot(bands) {
  const x = (p) => 44 + 240 * p, y = (p) => 250 - 240 * p, ticks = [0, 0.25, 0.5, 0.75, 1];
  const largest = Math.max(...bands.map((b) => b.count));
  return shape("svg", { class: "plot", viewBox: "0 0 304 288", role: "img", "aria-label": "Observed frequency against predicted probability" },
    ticks.flatMap((t) => [shape("line", { x1: x(0), x2: x(1), y1: y(t), y2: y(t) }), shape("line", { x1: x(t), x2: x(t), y1: y(0), y2: y(1) }),
      shape("text", { x: x(t), y: 265 }, percent(t)), shape("text", { x: 28, y: y(t) + 4 }, percent(t))]),
    shape("line", { class: "ideal", x1: x(0), y1: y(0), x2: x(1), y2: y(1) }),
    shape("text", { x: x(0.5), y: 283 }, "predicted"), shape("text", { transform: `translate(9 ${y(0.5)}) rotate(-90)` }, "observed"),
    bands.map((b) => shape("circle", { cx: x(b.predicted), cy: y(b.observed), r: 3 + 4 * Math.sqrt(b.count / largest) },
      shape("title", {}, `predicted ${percent(b.predicted)}, observed ${percent(b.observed)}, ${count(b.count)} cases`))));
}

function showCard() {
  const card = manifest.report_card;
  if (!card) return $("card").append(quiet("No rows were held out for this run, so it has no report card."));
  const asked = card.questions.count > 0, points = (error) => asked && (100 * error).toFixed(2);
  const parts = [...(card.variables ?? [])].sort((a, b) => b.gain - a.gain);
  $("card").append(
    quiet(`Learned on ${count(card.train_rows)} rows and tested on ${count(card.held_out_rows)} others. Log-loss is in nats a row.` +
      (asked ? ` Errors are mean percentage points over ${count(card.questions.count)} random questions.` : "")),
    el("dl", {}, figures([["Log-loss", card.log_loss.toFixed(2)], ["With independent columns", card.baseline_log_loss.toFixed(2)],
      ["Error of answers", points(card.questions.error)], ["Of the network alone", points(card.questions.network_error)],
      ["Of counting alone", points(card.questions.counting_error)]])),
    el("div", { class: "halves" },
      el("div", {}, el("h3", {}, "Calibration"), calibrationPlot(card.calibration ?? []), quiet("On the dashed line, things happen as often as predicted.")),
      el("div", {}, el("h3", {}, "Share of each variable's log-loss that its parents remove"),
        el("div", { class: "grid" }, parts.map((part) => bar(part.name).set(part.gain, undefined, 1))))));
}

function showColumns() {
  const rows = (manifest.columns ?? []).map((c) => [variables.has(c.column) ? link(c.column) : c.column, c.sql_type, c.action,
    String(variables.get(c.column)?.states.length ?? ""), c.reason]);
  const reasons = edges.filter((e) => e.justification).map((e) => [link(e.parent), link(e.child), e.justification]);
  fill($("columns"), {}, [
    rows.length ? table(["Column", "Type", "Treatment", "States", "Why"], rows) : quiet("This network was imported, so no table was read."),
    manifest.notes && [el("h3", {}, "Notes"), el("ul", {}, manifest.notes.map((note) => el("li", {}, note)))],
    reasons.length > 0 && [el("h3", {}, "Reasons given for edges"), table(["Parent", "Child", "Justification"], reasons)],
  ]);
}

$("run").textContent = `Run ${manifest.run_id}`;
$("figures").append(...figures([["Rows", manifest.total_rows && count(manifest.total_rows)], ["Variables", count(variables.size)],
  ["Edges", count(edges.length)], ["Log-loss removed", manifest.report_card && percent(manifest.report_card.gain)]]));
showNetwork();
showInsights();
showCard();
showColumns();
