// The served page's question: its forms, and the requests behind its answer, drivers and groups.
const declared = manifest.targets ?? [];

// With no target declared, the page starts from the first insight on a variable that is not nearly constant.
const isVaried = (variable) => variable.states.every((state) => state.share < 0.9);
const firstVariable = insights.map((insight) => variables.get(insight.target)).find(isVaried) ?? model.variables.at(-1);
const currentTarget = () => view.target || declared[0]?.condition || targetOf(firstVariable);

const targetName = () => declared.find((t) => t.condition === currentTarget())?.name ?? currentTarget();

function loadAnswer() {
  const target = currentTarget();
  const isNarrowed = Boolean(view.given || view.do.length) && !view.versus;
  const fetch = () => Promise.all([
    post("query", { target, given: view.given, versus: view.versus, do: view.do }),
    isNarrowed ? post("query", { target }) : undefined,
  ]);
  load($("answer"), fetch, ([result, overall]) => showAnswer(targetName(), result, overall),
    (message) => showNoAnswer(targetName(), message));
}

// A declared target goes by its name, which limits its drivers to its evidence.
const askWhy = () => post("query", { kind: "why", target: targetName(), given: view.given, do: view.do, exclude: view.exclude });

function loadDrivers() {
  const exclude = (column) => go({ exclude: toggled(view.exclude, column) });
  const leftOut = () => view.exclude.length > 0 && el("p", { class: "chips" },
    el("span", { class: "quiet" }, "left out"), view.exclude.map((column) => chip(column, () => exclude(column))));
  const show = (why) => {
    showDrivers(why, { canGroupBy: () => true, exclude, narrow });
    fill($("driver-list"), {}, leftOut());
  };
  load($("driver-list"), askWhy, show, (message) => replace($("driver-list"), quiet(message), leftOut()));
}

function loadGroups() {
  const fetch = async () => {
    const asked = { target: currentTarget(), given: view.given, do: view.do };
    let { by, order } = view;
    showGroupChoices([...variables.keys()], by);
    let whole = await post("query", asked);
    if (whole.distribution) { // a column has no one figure, so its groups show what its drivers explain
      asked.target = (await askWhy()).outcome;
      whole = await post("query", asked);
    }
    by ||= await askWhy().then((why) => why.drivers[0]?.column, () => "");
    if (!by) throw new Error("Choose a column to group by.");
    const variable = variables.get(by);
    order ||= variable && variable.kind !== "text" ? "group" : "desc";
    const result = await post("query", { ...asked, by: [variable ? quoteName(by) : by], order, limit: mostGroups });
    const isTotal = /^\s*(count|sum)\w*\s*\(/i.test(asked.target); // a total dwarfs its parts
    return { by, result, whole: isTotal ? undefined : valueOf(whole) };
  };
  load($("group-list"), fetch, ({ by, result, whole }) => {
    showGroupChoices([...variables.keys()], by);
    showGroups(result, whole, { narrowTo });
  });
}

const questionFields = ["target", "given", "versus", "do"];
const questionKey = (fields) => JSON.stringify(questionFields.map((name) => fields[name]));
// readingFor is the question that the last one in English became. Its reading is shown for as long as that stands.
let readingFor;

// askEnglish takes a question's target, and its givens in place of those on the same columns. The other givens stay.
async function askEnglish(parts) {
  const asked = await post("ask", { question: view.english });
  const { target, given = "", versus = "", by = [], order = "" } = asked.request;
  const stated = (await joined([given])).parts;
  const named = variablesIn([target, given, versus, ...by].join(" "));
  const isRestated = (part) => named.includes(part.column) || stated.some((s) => s.sql === part.sql);
  const kept = parts.filter((part) => !isRestated(part));
  const within = async (sql) => (await joined([...sqlOf(kept), sql])).given;
  const fields = {
    target, given: await within(given), versus: versus && (await within(versus)), do: asked.request.do ?? [],
    by: by.join(", "), order, draft: "",
  };
  readingFor = questionKey(fields);
  replace($("reading"),
    kept.length === 0 && el("p", {}, asked.answer), // otherwise it answers another question than the page does
    quiet(`Read as ${asked.reading}.`, kept.length > 0 && ` The answer also keeps ${kept.map(partName).join("; ")}.`,
      asked.passed_over.length > 0 && ` Passed over: ${asked.passed_over.join(", ")}.`),
    warningList(asked.warnings));
  return fields;
}

async function setTarget() {
  const typed = $("target").value.trim();
  const target = declared.find((t) => t.name === typed)?.condition ?? typed;
  if (target) await post("query", { target }); // a refusal leaves the question as it was
  return { target, draft: "" };
}

async function addTyped(parts) {
  const typed = view.sql;
  const conditions = await withAdded(parts, typed);
  return { conditions, sql: view.sql === typed ? "" : view.sql };
}

function showForms() {
  const submit = (change) => ({
    submit: (event) => {
      event.preventDefault();
      edit(change);
    },
  });
  fill($("ask-form"), submit(askEnglish));
  fill($("target-form"), submit(setTarget));
  fill($("sql-form"), submit(addTyped));
  bindInput("english");
  bindInput("sql");
  fill($("target"), { input: () => amend({ draft: $("target").value }) });
  watch(["target", "draft"], () => {
    const isBeingRetyped = document.activeElement === $("target") && $("target").value === view.draft;
    if (!isBeingRetyped) $("target").value = view.draft || currentTarget();
  });
  const suggested = [...declared.map((t) => t.name), ...Object.values(manifest.terms ?? {}), ...model.variables.map(targetOf)];
  fill($("targets"), {}, [...new Set(suggested)].map((value) => el("option", { value })));
}

function showQuestion() {
  showForms();
  showPicker();
  watch(questionFields, () => {
    if (questionKey(view) !== readingFor) replace($("reading"));
    load($("chips"), () => partsOf(view.given), showChips);
    loadAnswer();
  });
  watch(["target", "given", "do", "exclude"], loadDrivers);
  watch(["target", "given", "do", "exclude", "by", "order"], loadGroups);
  followRuns();
}
