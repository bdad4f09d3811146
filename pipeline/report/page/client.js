// The served page's calls to the HTTP API.

// The token stays in the page's address, so that a reload keeps it. Without one, a proxy's own sign-in passes through.
const token = new URLSearchParams(location.search).get("token");
const endpoint = (name) => (token ? `v1/${name}?${new URLSearchParams({ token })}` : `v1/${name}`);

async function request(name, options) {
  const response = await fetch(endpoint(name), options).catch(() => {
    throw new Error("The server does not answer; is pipeline serve still running?");
  });
  const reply = await response.json().catch(() => ({ error: `The server refused the request (${response.status}).` }));
  if (!response.ok) throw new Error(reply.error);
  if (reply.run_id && reply.run_id !== manifest.run_id) {
    location.reload(); // the address has the whole view
    throw new Error("A new run is being loaded.");
  }
  return reply;
}

// A run's answers never change, so the last few hundred are kept.
const replies = new Map();
const mostReplies = 300;

function post(name, fields) {
  const body = JSON.stringify(fields);
  const key = name + body;
  if (!replies.has(key)) {
    const reply = request(name, { method: "POST", headers: { "Content-Type": "application/json" }, body });
    reply.catch(() => replies.delete(key));
    if (replies.size >= mostReplies) replies.delete(replies.keys().next().value);
    replies.set(key, reply);
  }
  return replies.get(key);
}

// load shows in a node what fetch gives, or why it failed, unless a later load for that node has begun by then.
async function load(node, fetch, show, fail = (message) => replace(node, quiet(message))) {
  const turn = (node.turn = Symbol());
  node.setAttribute("aria-busy", true);
  const finish = await fetch().then((reply) => () => show(reply), (error) => () => fail(error.message));
  if (node.turn !== turn) return;
  node.removeAttribute("aria-busy");
  finish();
}

function followRuns() {
  setInterval(() => request("run").catch(() => {}), 5000); // a failure shows at the next question
}
