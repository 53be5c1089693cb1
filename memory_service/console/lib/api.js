// The public API. Paths are relative, so the console also works below a proxy's prefix.

const KEY = "memory-service.key";

export class Refusal extends Error {
  constructor(status, code, detail) {
    super(detail);
    Object.assign(this, { status, code });
  }
}

/** The API key lasts as long as the tab, and is never put in a URL. */
export const key = {
  get: () => sessionStorage.getItem(KEY),
  set: (secret) => sessionStorage.setItem(KEY, secret),
  drop: () => sessionStorage.removeItem(KEY),
};

export function get(path, params = {}) {
  const query = new URLSearchParams(given(params)).toString();
  return send("GET", query ? `${path}?${query}` : path);
}

export function post(path, fields = {}) {
  return send("POST", path, given(fields));
}

export function memoryPath(id, part = "") {
  return `v1/memories/${encodeURIComponent(id)}${part}`;
}

export async function send(method, path, body) {
  const headers = { "Memory-Purpose": "investigation" }; // looking at the indicators must not move them
  if (key.get()) headers.Authorization = `Bearer ${key.get()}`;
  if (body) headers["Content-Type"] = "application/json";
  let response, text;
  try {
    response = await fetch(path, { method, headers, body: body && JSON.stringify(body), cache: "no-store" });
    text = await response.text();
  } catch {
    throw new Refusal(0, "unreachable", "The service does not answer. Is `memory-service serve` running?");
  }
  const reply = /json/.test(response.headers.get("Content-Type")) && text ? JSON.parse(text, exactly) : null;
  if (response.ok) return reply;
  throw new Refusal(response.status, reply?.code, reply?.detail ?? `The service answered ${response.status}.`);
}

function given(fields) {
  return Object.fromEntries(Object.entries(fields).filter(([, value]) => value != null && value !== ""));
}

/** A fact may hold an integer that a JavaScript number would round. */
function exactly(_, value, context) {
  return Math.abs(typeof value === "number" && value) > Number.MAX_SAFE_INTEGER && context
    ? JSON.rawJSON(context.source)
    : value;
}
