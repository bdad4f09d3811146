// The answer to the question, its drivers and its groups, drawn from the JSON of the HTTP API. The served page asks
// for that, and report.html has it built in. Where a function takes actions, it may be given none.

const valueOf = (result) => result.probability ?? result.value;
const formatOf = (result) => ("probability" in result ? percent : amount);

function valueText(result) {
  return result.text ?? (isSet(valueOf(result)) ? formatOf(result)(valueOf(result)) : "no value");
}

function intervalText({ low, high, text }, format) {
  if (!isSet(low) || !isSet(high) || low === high || text) return "";
  const finer = format === percent ? (p) => (100 * p).toFixed(high < 0.01 ? 3 : 1) + "%" : format;
  const write = format(low) === format(high) ? finer : format;
  return `90% interval ${write(low)} to ${write(high)}`;
}

function rowsText({ hits, matched }) {
  if (!isSet(matched)) return "from the network alone";
  return isSet(hits) ? `${count(hits)} of ${matchedCount(matched)}` : matchedCount(matched);
}

// headlineOf reduces a result of any kind to a figure, what that is the figure of, and the facts behind it.
function headlineOf(result, overall) {
  if (result.versus) {
    const format = formatOf(result.groups[0]);
    const gap = result.difference;
    const points = format === percent ? (x) => `${(100 * x).toFixed(1)} points` : format;
    return {
      figure: result.groups.map(valueText).join(" versus "),
      facts: [isSet(gap.value) && `a difference of ${points(gap.value)}`, intervalText(gap, points),
        result.groups.map(rowsText).join(" versus ")],
    };
  }
  if (result.distribution) {
    const top = result.distribution.reduce((a, b) => (b.probability > a.probability ? b : a));
    const column = variables.get(variablesIn(result.target)[0]);
    const same = overall?.distribution.find((s) => s.state === top.state);
    return { ...headlineOf({ ...top, matched: result.matched }, same), of: ` is ${valueName(column, top.state)}` };
  }
  return {
    figure: valueText(result),
    against: overall && `against ${valueText(overall)} overall`,
    facts: [intervalText(result, formatOf(result)), rowsText(result)],
  };
}

// showAnswer draws the answer. overall is the same question's with no given, if it has one.
function showAnswer(name, result, overall) {
  const { figure, of = "", against, facts } = headlineOf(result, overall);
  const isThin = isSet(result.matched) && result.matched < fewRows;
  const showWarnings = () => $("detail").scrollIntoView();
  replace($("answer"),
    el("strong", { class: isThin ? "headline thin" : "headline" }, figure),
    el("div", {},
      el("p", { class: "said" }, el("span", { class: "target" }, name + of), against && `, ${against}`),
      quiet(facts.filter(Boolean).join(" · "), result.warnings.length > 0 && [" · ",
        button({ class: "link bad", click: showWarnings }, result.warnings.length > 1 ? "see the warnings" : "see the warning")])));
  replace($("detail"), warningList(result.warnings), result.distribution && distributionChart(result, overall));
}

function showNoAnswer(name, message) {
  replace($("answer"), el("div", {}, el("p", { class: "said" }, name), el("p", { class: "bad" }, message)));
  replace($("detail"));
}

function distributionChart(result, overall) {
  const column = variables.get(variablesIn(result.target)[0]);
  const overallShares = new Map(overall?.distribution.map((s) => [s.state, s.probability]));
  const bars = result.distribution.map((s) => ({
    ...s, label: valueName(column, s.state), value: s.probability, rows: result.matched, overall: overallShares.get(s.state),
  }));
  return el("div", { class: "tall", tabindex: 0 }, chart(bars));
}

const mostDrivers = 6;

function driverRow(driver, strongest, format, actions) {
  const variable = variables.get(driver.column);
  const end = (e) => `${valueName(variable, e.value)} (${format(e.rate)})`;
  const groupBy = actions.canGroupBy?.(driver.column) && (() => go({ by: driver.column, order: "" }));
  const leaveOut = actions.exclude && button(
    { class: "link", "aria-label": `Leave ${driver.column} out`, click: () => actions.exclude(driver.column) }, "leave out");
  return el("div", { class: "driver" },
    bar(driver.column, groupBy).set({ value: driver.importance }, (x) => (100 * x) / strongest),
    quiet(`Highest: ${end(driver.highest)}. Lowest: ${end(driver.lowest)}`, driver.only_with && `, only with ${driver.only_with}`, ". ", leaveOut));
}

function showDrivers(why, actions) {
  const format = why.measure === "rate" ? percent : amount;
  const drivers = why.drivers.filter((d) => !d.echoes);
  const others = (list) => list.map((d) => (d.echoes ? `${d.column} (repeats ${d.echoes})` : d.column)).join(", ");
  const lesser = [...drivers.slice(mostDrivers), ...why.drivers.filter((d) => d.echoes)];
  const strongest = Math.max(...drivers.map((d) => d.importance)) || 1;
  const segments = why.segments.slice(0, 3).map((s) => ({
    label: s.condition, value: s.rate, overall: s.overall, rows: s.rows, note: isSet(s.rows) && matchedCount(s.rows),
    click: actions.narrow && (() => actions.narrow(s.condition)),
  }));
  replace($("driver-list"),
    quiet(drivers.length
      ? `The share of the variation in ${why.outcome} that each column explains. A driver need not be a cause.`
      : `No column tells more of ${why.outcome} than chance would.`),
    drivers.slice(0, mostDrivers).map((d) => driverRow(d, strongest, format, actions)),
    lesser.length > 0 && el("details", { class: "quiet" }, el("summary", {}, `${lesser.length} more`), others(lesser)),
    segments.length > 0 && [el("h3", {}, "Where it is highest"), el("div", { class: "segments" }, chart(segments, format))],
    warningList(why.warnings));
}

const mostGroups = 200;

// showGroups draws a result of the kind "groups". whole is the value over all its rows, if that can be compared.
function showGroups(result, whole, actions) {
  const nameOf = (group) => result.by.map((key) => valueName(variables.get(key), String(group.by[key] ?? "NULL"))).join(", ");
  const bars = result.groups.map((group) => ({
    ...group, label: nameOf(group), rows: group.matched, overall: whole, note: isSet(group.matched) && matchedCount(group.matched),
    click: actions.narrowTo && result.by.every((key) => variables.has(key)) && (() => actions.narrowTo(group.by)),
  }));
  const left = result.group_count - bars.length;
  replace($("group-list"),
    quiet(`${result.target} in each group. Whiskers are 90% intervals`, isSet(whole) && ", the mark is all the groups together",
      `, and a hollow bar has under ${fewRows} rows.`),
    bars.length ? el("div", { class: "tall", tabindex: 0 }, chart(bars, formatOf(result.groups[0]))) : quiet("There are no groups to show."),
    left > 0 && quiet(`${count(left)} more ${left > 1 ? "are" : "is"} not shown.`),
    warningList(result.warnings));
}

function showGroupChoices(names, chosen) {
  replace($("by"), [...new Set([...names, chosen])].filter(Boolean).map((name) => el("option", { value: name }, name)));
  $("by").value = chosen;
}

fill($("by"), { change: () => go({ by: $("by").value, order: "" }) });
