// The insights, and the search among them.
const insights = (model.insights ?? []).map((insight) => {
  const target = variables.get(insight.target);
  const gain = (place) => insight.distribution[place].probability - target.states[place].share;
  const favoured = [...target.states.keys()].reduce((best, place) => (gain(place) > gain(best) ? place : best));
  return { ...insight, favoured, givens: statesByVariable(insight.conditions) };
});

// statesByVariable lists each variable once, with the places of its states. A range has a condition for each state.
function statesByVariable(conditions) {
  const places = new Map();
  for (const condition of conditions) {
    const variable = variables.get(condition.variable);
    const place = variable.states.findIndex((state) => state.label === condition.state);
    places.set(variable, [...(places.get(variable) ?? []), place].sort((a, b) => a - b));
  }
  return [...places];
}

// sentenceOf is the stored sentence, with its weekdays, months and clock times worded as such.
function sentenceOf(insight) {
  const range = /^((at least|at most|under|up to) )?\d+( to \d+)?/;
  const reword = (text, variable) => text.split(` ${variable.name} is `)
    .map((piece, i) => (i === 0 ? piece : piece.replace(range, (label) => worded(variable, label))))
    .join(` ${variable.name} is `);
  return [...insight.givens.map(([variable]) => variable), variables.get(insight.target)].reduce(reword, insight.text_numeric);
}

// together makes one bar of several.
function together(label, bars) {
  const total = (field) => Math.min(bars.reduce((sum, b) => sum + b[field], 0), 1);
  return { label, value: total("value"), overall: total("overall"), rows: bars[0].rows, countText: rowCount };
}

// mostStates keeps a chart short: the states that matter least share one bar.
function mostStates(bars, most) {
  if (bars.length <= most + 1) return bars;
  const weight = (b) => Math.max(b.value, b.overall / 4) + (b.favoured ? 1 : 0);
  const kept = new Set([...bars].sort((a, b) => weight(b) - weight(a)).slice(0, most));
  const rest = bars.filter((b) => !kept.has(b));
  return [...bars.filter((b) => kept.has(b)), together(`(${rest.length} other states)`, rest)];
}

// cutAsSaid gives two bars if the sentence speaks of all the target's ranges above or below a cut, so that the chart
// shows the sentence's own figure.
function cutAsSaid(insight, target, bars) {
  const ranges = target.states.filter((state) => !state.null);
  const isSaid = (label) => insight.text_numeric.includes(`, ${target.name} is ${label} `);
  for (let cut = 1; cut < ranges.length; cut++) {
    const top = ranges[cut - 1].label.split(" to ").at(-1);
    const sides = [
      [`at least ${ranges[cut].label.split(" to ")[0]}`, bars.slice(cut, ranges.length)],
      [top.startsWith("under ") ? top : `at most ${top}`, bars.slice(0, cut)],
    ];
    const [label, said] = sides.find(([words]) => isSaid(words)) ?? [];
    if (said) return [together(worded(target, label), said), together("the rest", bars.filter((b) => !said.includes(b)))];
  }
  return undefined;
}

function insightCard(insight) {
  const target = variables.get(insight.target);
  const bars = target.states.map((state, place) => ({
    label: view.plain ? state.natural || state.label : stateName(target, state),
    value: insight.distribution[place].probability,
    overall: state.share,
    rows: insight.support || undefined,
    countText: rowCount,
    favoured: place === insight.favoured,
  }));
  const isCut = !view.plain && target.kind !== "text";
  return el("article", { class: "insight" },
    el("p", {}, el("span", { class: "quiet" }, `#${insight.rank} `), view.plain ? insight.text_natural : sentenceOf(insight)),
    chart((isCut && cutAsSaid(insight, target, bars)) || mostStates(bars, 6)));
}

// stateWords has what people may call a state: its label, its members and their names, and each month or day in it.
function stateWords(variable, state) {
  const members = [state.label, ...(state.members ?? [])];
  const days = (calendarNames[variable.clock] ?? []).filter((_, i) => i + 1 >= state.first && i + 1 <= state.last);
  const labels = members.filter((m) => Object.hasOwn(variable.labels ?? {}, m)).map((m) => variable.labels[m]);
  return [...members, ...labels, ...days, state.natural, days.length ? "" : worded(variable, state.label)].join(" ");
}

const variableWords = (variable) => [variable.name, variable.description, ...(variable.synonyms ?? [])].join(" ");

// searchable has each word both split at its capitals and whole, so that "jetblue" and "blue" find JetBlue.
const searchable = (text) => new Set([...wordsOf(text), ...wordsOf(text.toLowerCase())]);

function insightWords(insight) {
  const parts = [...insight.givens, [variables.get(insight.target), [insight.favoured]]];
  const texts = parts.flatMap(([variable, places]) => [variableWords(variable), ...places.map((p) => stateWords(variable, variable.states[p]))]);
  return searchable([sentenceOf(insight), ...texts].join(" "));
}

// matchingInsights has those with every word of the search, and first those on the question's target.
function matchingInsights() {
  const subject = wordsOf(manifest.subject ?? ""); // every insight is about that
  const wanted = wordsOf(view.search.toLowerCase());
  const telling = wanted.filter((word) => !subject.includes(word));
  const matches = (insight) => (telling.length ? telling : wanted).every((word) => (insight.words ??= insightWords(insight)).has(word));
  const about = variablesIn(currentTarget());
  const distance = (insight) => {
    if (about.includes(insight.target)) return 0;
    return insight.givens.some(([variable]) => about.includes(variable.name)) ? 1 : 2;
  };
  return insights.filter(matches).sort((a, b) => distance(a) - distance(b));
}

function showInsights() {
  const page = 6;
  let limit = page;
  const draw = (most) => {
    const found = matchingInsights();
    limit = most;
    $("found").textContent = insights.length
      ? `${count(found.length)} of ${count(insights.length)}, over the whole table. Marks show each state's share overall.`
      : "No condition moves a variable by more than chance would.";
    $("plain").checked = view.plain !== "";
    replace($("list"), found.slice(0, limit).map(insightCard));
    $("more").hidden = found.length <= limit;
  };
  fill($("more"), { click: () => draw(limit + 2 * page) });
  fill($("plain"), { change: () => amend({ plain: $("plain").checked ? "yes" : "" }) });
  bindInput("search");
  watch(["search", "plain", "target"], () => draw(page));
}
