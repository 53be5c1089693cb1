// The public API. Paths are relative, so the console also works below a proxy's prefix.

import { inPageWords } from "./refusals.js";

const KEY = "memory-service.key";
const STORED = new Set(["value", "metadata"]);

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
  const asText = ([name, value]) => [name, typeof value === "object" ? JSON.stringify(value) : value];
  const query = new URLSearchParams(Object.entries(given(params)).map(asText)).toString();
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
  headers["Memory-Time-Zone"] = ownZone();
  if (key.get()) headers.Authorization = `Bearer ${key.get()}`;
  if (body) headers["Content-Type"] = "application/json";
  let response, text;
  try {
    response = await fetch(path, { method, headers, body: body && JSON.stringify(body), cache: "no-store" });
    text = await response.text();
  } catch {
    throw new Refusal(0, "unreachable", "The service does not answer. Is `memory-service serve` running?");
  }
  const reply = /json/.test(response.headers.get("Content-Type")) && text ? parsed(text) : null;
  if (response.ok) return reply;
  const message = reply?.detail ? inPageWords(reply) : `The service answered ${response.status}.`;
  throw new Refusal(response.status, reply?.code, message);
}

/** Its name, then its offset for a service that does not know the name. */
function ownZone() {
  const minutes = -new Date().getTimezoneOffset();
  const clock = new Date(Math.abs(minutes) * 60_000).toISOString().slice(11, 16);
  return `${Intl.DateTimeFormat().resolvedOptions().timeZone}, ${minutes < 0 ? "-" : "+"}${clock}`;
}

function given(fields) {
  return Object.fromEntries(Object.entries(fields).filter(([, value]) => value != null && value !== ""));
}

/** What a caller stored keeps its digits: JavaScript would round a long number, and show 2.0 as 2. */
function parsed(text) {
  const asWritten = (_, value, context) =>
    typeof value === "number" && context && String(value) !== context.source ? JSON.rawJSON(context.source) : value;
  const counted = (node) => {
    if (JSON.isRawJSON?.(node)) return Number(node.rawJSON);
    for (const name of node && typeof node === "object" ? Object.keys(node) : []) {
      if (!STORED.has(name)) node[name] = counted(node[name]);
    }
    return node;
  };
  return counted(JSON.parse(text, asWritten));
}
