// The report card, and the table of columns.
const shape = (tag, attributes, ...children) => fill(document.createElementNS(svg.namespaceURI, tag), attributes, children);

function calibrationPlot(bands) {
  const x = (p) => 44 + 240 * p;
  const y = (p) => 250 - 240 * p;
  const largest = Math.max(...bands.map((b) => b.count));
  const tick = (t) => [
    shape("line", { x1: x(0), x2: x(1), y1: y(t), y2: y(t) }), shape("line", { x1: x(t), x2: x(t), y1: y(0), y2: y(1) }),
    shape("text", { x: x(t), y: 265 }, percent(t)), shape("text", { x: 28, y: y(t) + 4 }, percent(t))];
  const dot = (b) => shape("circle", { cx: x(b.predicted), cy: y(b.observed), r: 3 + 4 * Math.sqrt(b.count / largest) },
    shape("title", {}, `predicted ${percent(b.predicted)}, observed ${percent(b.observed)}, ${count(b.count)} cases`));
  return shape("svg", { class: "plot", viewBox: "0 0 304 288", role: "img", "aria-label": "Observed frequency against predicted probability" },
    [0, 0.25, 0.5, 0.75, 1].map(tick),
    shape("line", { class: "ideal", x1: x(0), y1: y(0), x2: x(1), y2: y(1) }),
    shape("text", { x: x(0.5), y: 283 }, "predicted"),
    shape("text", { transform: `translate(9 ${y(0.5)}) rotate(-90)` }, "observed"),
    bands.map(dot));
}

// networkVerdict judges by the gain over independent columns. Small errors and good calibration are no evidence of a
// pattern, since the overall rates achieve both on pure noise.
function networkVerdict(card) {
  const parts = card.variables ?? [];
  const told = parts.filter((part) => part.gain >= 0.01).length;
  if (told === 0 && card.gain < 0.005) {
    return "No pattern was found. The network does no better than each column's overall rates, and small errors " +
      "below only show that it repeats those.";
  }
  const strength = card.gain < 0.03 ? "Weak" : card.gain < 0.15 ? "Clear" : "Strong";
  return `${strength} patterns were found. On rows that it had not seen, the network removes ${percent(card.gain)} of the ` +
    `uncertainty that the overall rates leave, and ${told} of ${parts.length} variables are predicted better from others.`;
}

function targetVerdict(grade) {
  if (!isSet(grade.auc)) return "Its scores cannot be graded, since the held-out rows all have the same outcome.";
  // The standard error of an AUC under chance, by Mann and Whitney.
  const chance = Math.sqrt(1 / (12 * grade.held_out_rows * grade.rate * (1 - grade.rate)));
  const words = [[0.9, "very well"], [0.8, "well"], [0.7, "fairly well"], [0, "poorly"]].find(([least]) => grade.auc >= least)[1];
  const suspects = (grade.suspects ?? []).map((s) => s.column).join(", ");
  return `Its scores rank held-out rows ${grade.auc - 0.5 > 2 * chance ? words : "no better than chance"} (AUC ${grade.auc.toFixed(2)}).` +
    (suspects && ` These columns predict it so well that they may be known only afterwards: ${suspects}.`);
}

function showCard() {
  const card = manifest.report_card;
  if (!card) return fill($("card"), {}, quiet("No rows were held out for this run, so it has no report card."));
  const asked = card.questions.count > 0;
  const points = (error) => asked && (100 * error).toFixed(2);
  const parts = [...(card.variables ?? [])].sort((a, b) => b.gain - a.gain);
  const gainBar = (part) => bar(part.name).set({ value: Math.max(part.gain, 0), text: percent(part.gain) }, (x) => 100 * x);
  fill($("card"), {},
    el("p", { id: "verdict", class: "said" }, networkVerdict(card)),
    (card.targets ?? []).map((grade) => el("p", {}, el("strong", {}, grade.name), ": ", targetVerdict(grade))),
    quiet(`Learned on ${rowCount(card.train_rows)} and tested on ${count(card.held_out_rows)} others. Log-loss is in nats a row.`,
      asked && ` Errors are mean percentage points over ${count(card.questions.count)} random questions.`),
    figures([["Log-loss", card.log_loss.toFixed(2)], ["With independent columns", card.baseline_log_loss.toFixed(2)],
      ["Error of answers", points(card.questions.error)], ["Of the network alone", points(card.questions.network_error)],
      ["Of counting alone", points(card.questions.counting_error)]]),
    el("div", { class: "halves" },
      el("div", {}, el("h3", {}, "Calibration"), calibrationPlot(card.calibration ?? []),
        quiet("On the dashed line, things happen as often as predicted.")),
      el("div", {}, el("h3", {}, "Share of each variable's log-loss that its parents remove"),
        el("div", { class: "grid" }, parts.map(gainBar)))));
}

function showColumns() {
  const rows = (manifest.columns ?? []).map((c) => [variables.has(c.column) ? variableLink(c.column) : c.column,
    c.sql_type, c.action, String(variables.get(c.column)?.states.length ?? ""), c.reason]);
  const reasons = edges.filter((e) => e.justification).map((e) => [variableLink(e.parent), variableLink(e.child), e.justification]);
  fill($("columns"), {},
    rows.length ? table(["Column", "Type", "Treatment", "States", "Why"], rows) : quiet("This network was imported, so no table was read."),
    manifest.notes && [el("h3", {}, "Notes"), el("ul", {}, manifest.notes.map((note) => el("li", {}, note)))],
    reasons.length > 0 && [el("h3", {}, "Reasons given for edges"), table(["Parent", "Child", "Justification"], reasons)]);
}
