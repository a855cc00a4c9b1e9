// Questions to the server, and addresses of views.

let answers = new Map();
const MOST_KEPT = 300;

function query(values) {
  const given = Object.entries(values ?? {}).filter(([, value]) => value != null && value !== "");
  return given.length ? `?${new URLSearchParams(given)}` : "";
}

const problem = (message) => Object.assign(new Error(message), { expected: true });

/** Ask about the run that is shown or, with a name that starts with a slash, at that very path. */
export async function fresh(name, values, signal, how) {
  const path = name.startsWith("/") ? name : `api/${name}`;
  const response = await fetch(path + query(values), { signal, ...how }).catch((error) => {
    if (error.name === "AbortError") throw error;
    throw problem("The server does not answer. Is tourtrust inspect still running?");
  });
  if (response.ok) return response.json();
  if (response.status === 401) throw problem("The server has a new token. Reload the page to enter it.");
  if (response.status === 400) throw problem((await response.json()).error);
  throw problem(`The server failed (${response.status}). Its terminal says why.`);
}

/** The same, but answers are kept until the run goes on. */
export async function get(name, values, signal) {
  const key = name + query(values), kept = answers;
  const answer = kept.has(key) ? kept.get(key) : await fresh(name, values, signal);
  if (kept.size > MOST_KEPT) kept.clear();
  kept.set(key, answer); // so an answer that was under way at `forget` is forgotten too
  signal.throwIfAborted();
  return answer;
}

export function forget() {
  answers = new Map();
}

/** What has become of a run between two looks at it: "another run", "more" or null. */
export function newsOf(before, now) {
  const differs = (name) => before && before[name] !== now[name];
  if (differs("identity")) return "another run";
  return ["messages", "events", "pruned", "unfinished"].some(differs) ? "more" : null;
}

export const address = (view, values) => `#/${view}${query(values)}`;

export function here() {
  const [, view, values] = location.hash.match(/^#?\/?([^?]*)\??(.*)/s);
  return { view: view || "overview", params: Object.fromEntries(new URLSearchParams(values)) };
}

/** The present address with some values changed. */
export const changed = (values) => address(here().view, { ...here().params, ...values });

export function go(target) {
  location.hash = target;
}

/** Put a step within a view into the address, without drawing the view again. */
export const remember = (values) => history.replaceState(null, "", changed(values));
