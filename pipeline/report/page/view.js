// The view is all that the reader has chosen or typed. It lives in the address's fragment, so reload, Back and a
// shared link show the same page, and none of it reaches a server's log.
const blankView = {
  target: "", given: "", versus: "", do: [], by: "", order: "", exclude: [], // the question
  english: "", sql: "", draft: "", // what is typed
  open: [], find: "", search: "", plain: "", node: "",
};
const watchers = [];
let view = readView();

function readView() {
  const fields = new URLSearchParams(location.hash.slice(1));
  const read = (name) => (Array.isArray(blankView[name]) ? fields.getAll(name) : fields.get(name) ?? "");
  return Object.fromEntries(Object.keys(blankView).map((name) => [name, read(name)]));
}

function addressOf(someView) {
  const pairs = Object.entries(someView).flatMap(([name, value]) => [value].flat().filter(Boolean).map((v) => [name, v]));
  return "#" + new URLSearchParams(pairs);
}

// watch calls draw now, and again whenever one of the named fields changes.
function watch(names, draw) {
  let drawn;
  const check = () => {
    const fields = JSON.stringify(names.map((name) => view[name]));
    if (fields === drawn) return;
    drawn = fields;
    draw();
  };
  watchers.push(check);
  check();
}

function showView(next) {
  view = next;
  watchers.forEach((check) => check());
}

// go changes the view as a step that Back undoes.
function go(changes) {
  const next = { ...view, ...changes };
  if (addressOf(next) !== addressOf(view)) history.pushState(null, "", addressOf(next));
  showView(next);
}

// amend changes the view with no step in the history.
function amend(changes) {
  showView({ ...view, ...changes });
  history.replaceState(null, "", addressOf(view));
}

// bindInput keeps a text box and the field of the same name alike.
function bindInput(name) {
  $(name).addEventListener("input", () => amend({ [name]: $(name).value }));
  watch([name], () => {
    if ($(name).value !== view[name]) $(name).value = view[name];
  });
}

const toggled = (list, item) => (list.includes(item) ? list.filter((other) => other !== item) : [...list, item]);

addEventListener("popstate", () => showView(readView()));
