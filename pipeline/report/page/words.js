// How numbers, states and conditions are worded.
const count = (n) => n.toLocaleString("en-US");
const rowCount = (n) => `${count(n)} ${n === 1 ? "row" : "rows"}`;
// In a survey, an answer's counts are sums of weights.
const matchedCount = (n) => (manifest.weight?.kind === "survey" ? `${count(n)} by weight` : rowCount(n));
const isSet = (value) => value !== null && value !== undefined;

function percent(p) {
  if (p <= 0 && p > -0.005) return "0%";
  if (p > 0 && p < 0.0005) return "<0.1%";
  if (p < 1 && p >= 0.9995) return ">99.9%";
  const isExtreme = (p > 0 && p < 0.1) || (p > 0.99 && p < 1);
  return (100 * p).toFixed(isExtreme ? 1 : 0) + "%";
}

function amount(x) {
  return x.toLocaleString("en-US", Math.abs(x) >= 1000 ? { maximumFractionDigits: 0 } : { maximumSignificantDigits: 4 });
}

const calendarNames = {
  weekday: "Monday Tuesday Wednesday Thursday Friday Saturday Sunday".split(" "),
  month: "January February March April May June July August September October November December".split(" "),
};

// clockTime writes a bound of a range of times. A bound such as 1175 is no time, so it moves inwards to one.
function clockTime(clock, number, isUpper) {
  let hour = clock === "hour" ? number : Math.floor(number / 100);
  let minute = clock === "hour" ? (isUpper ? 59 : 0) : number % 100;
  if (minute > 59) [hour, minute] = isUpper ? [hour, 59] : [hour + 1, 0];
  return `${hour}:${String(minute).padStart(2, "0")}`;
}

// worded writes a label of a variable's value or range with the names of weekdays and months, and with clock times.
function worded(variable, label) {
  if (!variable?.clock) return label;
  const names = calendarNames[variable.clock];
  const named = label.replace(/(to |most )?(\d+)/g, (whole, upper = "", digits) =>
    upper + (names ? names[digits - 1] ?? digits : clockTime(variable.clock, Number(digits), upper !== "")));
  return named.replace(/^under /, "before ").replace(/^at least (.*)/, "$1 or later");
}

function valueName(variable, label) {
  const known = variable?.labels && !variable.clock && Object.hasOwn(variable.labels, label);
  return known ? `${label} · ${variable.labels[label].split(" / ")[0]}` : worded(variable, label);
}

const stateName = (variable, state) => valueName(variable, state.label);

// rangeLabel joins the labels of the first and last of some neighbouring ranges.
function rangeLabel(first, last) {
  const low = first.split(" to ")[0];
  const high = last.split(" to ").at(-1);
  const opensBelow = /^(under|up to|at most|before) /.test(first);
  const opensAbove = /^(at least|over|from|after) | or later$/.test(last);
  if (opensBelow && opensAbove) return "any value";
  if (opensBelow) return high.startsWith("under ") ? high : `up to ${high}`;
  if (opensAbove) return low.startsWith("over ") ? low : `at least ${low}`;
  return `${low} to ${high}`;
}

// statesName words some of a variable's states, given by their places in rising order.
function statesName(variable, places) {
  const runs = [];
  for (const place of places) {
    const isRange = ["integer", "number"].includes(variable.kind) && !variable.states[place].null;
    if (isRange && runs.at(-1)?.at(-1) === place - 1) runs.at(-1).push(place);
    else runs.push([place]);
  }
  const label = (place) => variable.states[place].label;
  const name = (run) => valueName(variable, run.length > 1 ? rangeLabel(label(run[0]), label(run.at(-1))) : label(run[0]));
  return runs.map(name).join(" or ");
}

// wordsOf splits text into whole words in lower case, without the s of a plural.
function wordsOf(text) {
  const words = text.replace(/(\p{Ll})(\p{Lu})/gu, "$1 $2").toLowerCase().match(/[\p{L}\p{M}\p{N}]+/gu) ?? [];
  return words.map((word) => (word.length > 3 ? word.replace(/s$/, "") : word));
}

// variablesIn lists the variables that some SQL names.
function variablesIn(sql) {
  const tokens = sql.match(/'[^']*'|"(?:[^"]|"")*"|[\p{L}\p{N}_.]+/gu) ?? [];
  const names = tokens.map((token) => token.replace(/^"(.*)"$/s, "$1").replaceAll('""', '"').toLowerCase());
  return [...variables.keys()].filter((name) => name === sql || names.includes(name.toLowerCase()));
}
