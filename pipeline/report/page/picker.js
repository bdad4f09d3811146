// The list of variables, each folded over the states that can be picked as givens.

// targetOf is the likeliest question about a variable: an average, the rarer of two states, or all its values.
function targetOf(variable) {
  const states = variable.states.filter((state) => !state.null);
  if (states.length === 2 && ["text", "boolean"].includes(variable.kind)) {
    return states[states[0].share <= states[1].share ? 0 : 1].condition;
  }
  const name = /^[a-z]+(_[a-z0-9]+)+$/i.test(variable.name) ? variable.name : quoteName(variable.name);
  return ["integer", "number"].includes(variable.kind) && !variable.clock ? `avg(${name})` : name;
}

// loadShares draws a variable's states under the other columns' givens, so that a second state can be judged.
function loadShares({ variable, rows, body, note }) {
  const fetch = async () => {
    const parts = await partsOf(view.given);
    const own = parts.find((part) => part.column === variable.name);
    rows.forEach((row, place) => row.setAttribute("aria-pressed", isPicked(own, variable, place)));
    const { given } = await joined(sqlOf(parts.filter((part) => part !== own)));
    return post("query", { kind: "states", target: quoteName(variable.name), given, do: view.do });
  };
  const show = (reply) => {
    const bars = reply.distribution.map((s, place) => (
      { ...s, value: s.probability, rows: reply.matched, overall: variable.states[place].share }));
    const axis = axisOf(bars);
    rows.forEach((row, place) => row.set(bars[place], axis));
    note.textContent = `Shares under the other givens: ${rowsText(reply)}.`;
  };
  const fail = (message) => {
    rows.forEach((row) => row.set({}, axisOf([])));
    note.textContent = message;
  };
  load(body, fetch, show, fail);
}

function foldOf(variable) {
  const rows = variable.states.map((state, place) => bar(stateName(variable, state), () => toggleState(variable, place)));
  const note = quiet();
  const body = el("div", { class: "states" }, rows);
  const toggle = (event) => {
    event.preventDefault();
    amend({ open: toggled(view.open, variable.name) });
  };
  const node = el("details", { "data-name": variable.name },
    el("summary", { click: toggle }, variable.name, " ", el("span", { class: "quiet" }, variable.description)),
    el("p", { class: "line" },
      button({ class: "link", click: () => go({ target: targetOf(variable), draft: "", by: "" }) }, "Make it the target"),
      button({ class: "link", click: () => go({ by: variable.name, order: "" }) }, "Group by it")),
    body, note);
  const text = [variableWords(variable), ...variable.states.map((state) => stateWords(variable, state))].join(" ");
  return { variable, rows, body, note, node, words: [...searchable(text)] };
}

function showPicker() {
  const folds = model.variables.map(foldOf);
  const none = quiet("No variable has those words.");
  fill($("picker"), {}, folds.map((fold) => fold.node), none);
  bindInput("find");
  watch(["find"], () => {
    const typed = wordsOf(view.find.toLowerCase());
    for (const { node, words } of folds) node.hidden = !typed.every((start) => words.some((word) => word.startsWith(start)));
    none.hidden = folds.some((fold) => !fold.node.hidden);
  });
  watch(["open", "given", "do"], () => {
    for (const fold of folds) {
      fold.node.open = view.open.includes(fold.variable.name);
      if (fold.node.open) loadShares(fold);
    }
  });
}
