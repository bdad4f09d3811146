// The question panel, which the server adds to the page above.
const picked = new Map(), charts = new Map();
let latest = 0, typed = "";
// The token stays in the page's address, so that a reload keeps it. Without one, a proxy's own sign-in passes through.
const token = new URLSearchParams(location.search).get("token");
const api = (path) => token ? `${path}?${new URLSearchParams({ token })}` : path;

async function post(path, body) {
  const response = await fetch(api(path), { method: "POST", headers: { "Content-Type": "application/json" }, body: JSON.stringify(body) })
    .catch(() => { throw new Error("The server does not answer; is pipeline serve still running?"); });
  const reply = await response.json().catch(() => ({ error: `The server refused the request (${response.status}).` }));
  if (!response.ok) throw new Error(reply.error);
  return reply;
}

// latestOnly runs a request, and shows its result or its error unless a later one has started since.
async function latestOnly(request, show) {
  const turn = ++latest;
  try {
    const reply = await request();
    if (turn === latest) show(reply);
  } catch (error) {
    if (turn !== latest) return;
    $("answer").replaceChildren(el("p", { class: "bad" }, error.message));
    $("live").classList.add("unanswered"); // its bars answer an earlier question, but its states can still be unpicked
  }
}

function showDistributions(reply, ...said) {
  if (reply.run_id !== manifest.run_id) return reloadWithGiven();
  for (const { column, probabilities } of reply.distributions) {
    const states = variables.get(column).states, scale = Math.max(...probabilities, ...states.map((s) => s.share));
    charts.get(column).forEach((row, i) => row.set(probabilities[i], states[i].share, scale));
  }
  const matched = reply.matched === null ? "" : `${count(reply.matched)} of ${count(manifest.kept_rows)} kept rows match. `;
  $("answer").replaceChildren(...said, quiet(matched + "Bars show the best estimate; marks show the share overall. Click states to set conditions."),
    ...reply.warnings.map((warning) => el("p", { class: "bad" }, warning)));
  $("live").classList.remove("unanswered");
}

const applyGiven = () => latestOnly(() => post("api/distributions", { given: $("given").value }), showDistributions);

// forgetPicks leaves the given as it stands, for later picks to add to.
function forgetPicks() {
  typed = $("given").value.trim();
  picked.clear();
  for (const row of [...charts.values()].flat()) row.setAttribute("aria-pressed", false);
}

function pick(variable, state, row) {
  const states = picked.get(variable) ?? new Set();
  if (!states.delete(state)) states.add(state);
  picked.set(variable, states);
  row.setAttribute("aria-pressed", states.has(state));
  const parts = [...picked.values()].filter((set) => set.size).map((set) => {
    const conditions = [...set].map((s) => s.condition);
    return set.size > 1 ? `(${conditions.join(" OR ")})` : conditions[0];
  });
  if (typed) parts.unshift(parts.length && /\bor\b/i.test(typed) ? `(${typed})` : typed);
  $("given").value = parts.join(" AND ");
  applyGiven();
}

function askEnglish() {
  latestOnly(async () => {
    const asked = await post("api/ask", { question: $("question").value });
    return { asked, reply: await post("api/distributions", { given: asked.given }) };
  }, ({ asked, reply }) => {
    $("given").value = asked.given;
    forgetPicks();
    showDistributions(reply, el("p", { class: "said" }, asked.answer), quiet(`Read as P(${asked.target}${asked.given ? " | " + asked.given : ""})`));
  });
}

function reloadWithGiven() {
  sessionStorage.setItem("given", $("given").value);
  location.reload();
}

function showPanel() {
  for (const variable of model.variables) {
    const rows = variable.states.map((state) => bar(stateName(variable, state, false), "button",
      { type: "button", "aria-pressed": false, click: (event) => pick(variable, state, event.currentTarget) }));
    charts.set(variable.name, rows);
    $("live").append(el("div", { role: "group", "aria-label": variable.name }, el("h3", {}, variable.name), el("div", { class: "states" }, rows)));
  }
  const submit = (action) => ({ submit: (event) => { event.preventDefault(); action(); } });
  fill($("english"), submit(askEnglish), []);
  fill($("conditions"), submit(() => { forgetPicks(); applyGiven(); }), []);
  fill($("clear"), { click: () => { $("given").value = $("question").value = ""; forgetPicks(); applyGiven(); } }, []);
  $("given").value = sessionStorage.getItem("given") ?? "";
  sessionStorage.removeItem("given");
  forgetPicks();
  applyGiven();
  setInterval(async () => {
    const run = await fetch(api("api/run")).then((response) => response.json()).catch(() => ({}));
    if (run.run_id && run.run_id !== manifest.run_id) reloadWithGiven();
  }, 5000);
}
showPanel();
