/** What to send for a call, and when to send it again. The rules are those of the Python client's exchange.py. */

import { ServiceError, Unreachable } from "./errors.js";

export interface Route {
  name: string;
  method: string;
  path: string;
  role: "reader" | "writer" | "admin";
  /** The input's fields are the body; or its `payload` is, with the others in the query. */
  body?: "fields" | "payload";
}

export interface CallOptions {
  /** Ends the call and its retries, with the signal's reason. */
  signal?: AbortSignal;
}

type Fields = Record<string, unknown>;

const BATCHES = ["captureBatch", "observeBatch"];
const STORED_ONCE = ["capture", "captureMessages", ...BATCHES];
const TURNED_AWAY = ["rate_limited", "overloaded"];
const LONGEST_PAUSE_MS = 10_000;

export function messageFor(route: Route, input: object): { target: string; body?: string } {
  const fields: Fields = route.name === "capture" ? keyed(input) : { ...input };
  if (BATCHES.includes(route.name) && Array.isArray(fields.items)) {
    fields.items = fields.items.map((item) => (item && typeof item === "object" ? keyed(item) : item));
  }
  const path = route.path.replace(/\{(\w+)\}/g, (_, name: string) => {
    const value = fields[name];
    delete fields[name];
    return segment(name, value);
  });
  if (route.body === "fields") return { target: path, body: json(fields) };
  if (route.body === undefined) return { target: path + queryOf(fields) };
  const { payload, ...others } = fields;
  return { target: path + queryOf(others), body: json(payload) };
}

export function queryOf(fields: object): string {
  const query = new URLSearchParams();
  for (const [name, value] of Object.entries(fields)) {
    if (value instanceof Date) query.set(name, value.toISOString());
    else if (value != null) query.set(name, typeof value === "object" ? json(value) : String(value));
  }
  return query.size ? `?${query}` : "";
}

/**
 * A call is repeated only if that cannot do anything twice. Reads can be, and so can captures, which get an idempotency
 * key. Other writes are repeated only when it is certain that the service did not carry them out.
 */
export function mayRepeat(route: Route, failure: ServiceError | Unreachable): boolean {
  const repeatable = route.role === "reader" || STORED_ONCE.includes(route.name);
  if (failure instanceof Unreachable) return repeatable || failure.neverSent;
  return TURNED_AWAY.includes(failure.code) || (repeatable && [429, 502, 503, 504].includes(failure.status));
}

export function pauseMs(attempt: number, failure: ServiceError | Unreachable): number {
  const asked = failure instanceof ServiceError ? (failure.retryAfter ?? 0) * 1000 : 0;
  return Math.min(Math.max(asked, 200 * 2 ** attempt) * (1 + Math.random() / 2), LONGEST_PAUSE_MS);
}

function keyed(capture: object): Fields {
  return { ...capture, idempotency_key: (capture as Fields).idempotency_key || crypto.randomUUID() };
}

/** `fetch` resolves dots in a path even when they are escaped, and the call would reach another route. */
function segment(name: string, value: unknown): string {
  const text = String(value ?? "");
  if (/^\.{0,2}$/.test(text)) throw new ServiceError(422, "invalid", `\`${name}\` cannot be empty, "." or "..".`);
  return encodeURIComponent(text.toWellFormed());
}

/** JSON would turn NaN and Infinity into null without a word. */
function json(value: unknown): string {
  return JSON.stringify(value, (name, item) => {
    if (typeof item !== "number" || Number.isFinite(item)) return item;
    throw new ServiceError(422, "invalid", `\`${name}\` is ${item}, which JSON cannot hold.`);
  });
}
