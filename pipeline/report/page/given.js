// The givens. Clicks, typed SQL and English all edit the same parts, one for each column, and the server splits and
// joins them, so no SQL is parsed here.
const joined = (conditions) => post("conditions", { conditions });

// partsOf splits a given. One that the model refuses stays whole, so that it can still be edited or removed.
const partsOf = (given) => joined([given]).then((reply) => reply.parts, () => [{ sql: given }]);

let lastEdit = Promise.resolve();

// edit changes the question. Edits take turns, so that quick clicks all count. change is given the present parts, and
// returns the view's new fields, with conditions in place of a given.
function edit(change) {
  lastEdit = lastEdit.then(async () => {
    const { conditions, ...fields } = await change(await partsOf(view.given));
    if (conditions) fields.given = (await joined(conditions)).given;
    $("refusal").textContent = "";
    go(fields);
  }).catch((error) => {
    $("refusal").textContent = error.message;
    $("refusal").scrollIntoView({ block: "nearest" });
  });
}

const sqlOf = (parts) => parts.map((part) => part.sql);

// withPart puts a condition in the place of a column's part, or at the end. An empty one removes the part.
function withPart(parts, column, sql) {
  const conditions = parts.map((part) => (part.column === column ? sql : part.sql));
  return parts.some((part) => part.column === column) ? conditions : [...conditions, sql];
}

// isPicked tells whether a part selects a state. In a part that cuts other states, only a click's own ending counts.
function isPicked(part, variable, place) {
  if (part?.states) return part.states.includes(place);
  return Boolean(part?.sql.includes(` OR ${variable.states[place].condition}`));
}

function toggleState(variable, place) {
  edit((parts) => {
    const part = parts.find((p) => p.column === variable.name);
    const alternative = ` OR ${variable.states[place].condition}`;
    let sql;
    if (!part || part.states) {
      const places = toggled(part?.states ?? [], place).sort((a, b) => a - b);
      sql = places.map((p) => variable.states[p].condition).join(" OR ");
    } else {
      sql = isPicked(part, variable, place) ? part.sql.replace(alternative, "") : part.sql + alternative;
    }
    return { conditions: withPart(parts, variable.name, sql) };
  });
}

// withAdded narrows the given by some SQL. Where a column cannot meet both its old part and its new one, as with two
// months, either will do.
async function withAdded(parts, sql) {
  const added = (await joined([sql])).parts;
  const both = (await joined([...sqlOf(parts), sql])).parts;
  return both.map((part) => {
    const sides = [parts, added].map((side) => side.find((p) => p.column === part.column));
    return part.impossible && sides.every(Boolean) ? sqlOf(sides).join(" OR ") : part.sql;
  });
}

const narrow = (sql) => edit(async (parts) => ({ conditions: await withAdded(parts, sql) }));
const quoteName = (name) => `"${name.replaceAll('"', '""')}"`;

// groupCondition selects a group's value, which is a state's label where the column was grouped by its states.
function groupCondition(variable, value) {
  if (value === null) return `${quoteName(variable.name)} IS NULL`;
  if (typeof value !== "string") return `${quoteName(variable.name)} = ${value}`;
  const state = variable.states.find((s) => s.label === value && !s.null);
  return state?.condition ?? `${quoteName(variable.name)} = '${value.replaceAll("'", "''")}'`;
}

function narrowTo(values) {
  narrow(Object.entries(values).map(([name, value]) => groupCondition(variables.get(name), value)).join(" AND "));
}

// A part is worded by its states, unless they are so many that its SQL is shorter.
function partName(part) {
  const byStates = part.states && `${part.column}: ${statesName(variables.get(part.column), part.states)}`;
  return byStates && byStates.length <= Math.max(part.sql.length, 60) ? byStates : part.sql;
}

function chip(name, remove, open) {
  return el("span", { class: "chip" },
    open ? button({ title: "Edit as SQL", click: open }, name) : el("span", {}, name),
    button({ "aria-label": `Remove ${name}`, click: remove }, "×"));
}

function partChip(part) {
  const others = (parts) => sqlOf(parts).filter((sql) => sql !== part.sql);
  const open = () => edit((parts) => {
    $("sql").focus();
    return { conditions: others(parts), sql: [part.sql, view.sql].filter(Boolean).join(" AND ") };
  });
  return chip(partName(part), () => edit((parts) => ({ conditions: others(parts) })), open);
}

function showChips(parts) {
  const chips = [
    parts.map(partChip),
    view.do.map((setting) => chip(`do(${setting})`, () => go({ do: toggled(view.do, setting) }))),
    view.versus && chip(`versus ${view.versus}`, () => go({ versus: "" })),
  ].flat().filter(Boolean);
  const clear = () => edit(() => ({ given: "", versus: "", do: [] }));
  replace($("chips"), el("span", { class: "quiet" }, chips.length ? "given" : "over all rows"), chips,
    chips.length > 0 && button({ id: "clear", class: "link", click: clear }, "Clear"));
}
