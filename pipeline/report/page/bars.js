// Bar charts. A bar's figures are its value, and perhaps its interval (low, high), its rows, and an overall value.

// A bar with fewer rows than this behind it is drawn hollow.
const fewRows = 30;

// axisOf spans zero and all of some bars' figures.
function axisOf(bars) {
  const values = bars.flatMap((b) => [b.value, b.low, b.high, b.overall]).filter(isSet);
  const least = Math.min(0, ...values);
  const span = Math.max(0, ...values) - least || 1;
  return (x) => (100 * (x - least)) / span;
}

function stretch(node, axis, from, to) {
  node.hidden = !isSet(from) || !isSet(to);
  node.style.left = axis(Math.min(from, to)) + "%";
  node.style.width = Math.abs(axis(to) - axis(from)) + "%";
}

// bar makes one row of a chart, which is a button if it has a click. Its set method draws its figures.
function bar(label, click) {
  const [filled, whisker, mark] = ["fill", "whisker", "base"].map((name) => el("span", { class: name, hidden: "" }));
  const figure = el("span", { class: "figure" });
  const parts = [el("span", { class: "label" }, label), el("span", { class: "track" }, filled, whisker, mark), figure];
  const row = click ? button({ class: "bar", click }, parts) : el("div", { class: "bar" }, parts);
  row.set = ({ value, low, high, rows, overall, text, countText = matchedCount }, axis, format = percent) => {
    stretch(filled, axis, 0, value);
    stretch(whisker, axis, low === high ? null : low, high);
    stretch(mark, axis, overall, overall);
    row.classList.toggle("thin", isSet(rows) && rows < fewRows);
    figure.textContent = text ?? (isSet(value) ? format(value) : "–");
    row.title = [`${label}: ${figure.textContent}`, !whisker.hidden && `90% interval ${format(low)} to ${format(high)}`,
      isSet(rows) && countText(rows), isSet(overall) && `${format(overall)} overall`].filter(Boolean).join(", ");
    return row;
  };
  return row;
}

// chart draws bars on one axis. Each has a label, its figures, and perhaps a click and a note.
function chart(bars, format = percent) {
  const axis = axisOf(bars);
  const rows = bars.map((b) => fill(bar(b.label, b.click).set(b, axis, format), {}, b.note && el("span", { class: "note" }, b.note)));
  return el("div", { class: bars.some((b) => b.note) ? "chart noted" : "chart" }, rows);
}
