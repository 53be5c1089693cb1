import { Methods, type Notice } from "./api.js";
import { ServiceError, Unreachable, refusalIn, replyIn } from "./errors.js";
import { type CallOptions, type Route, mayRepeat, messageFor, pauseMs, queryOf } from "./exchange.js";
import { ownerKey, savedKey, serviceUrl, setting } from "./local.js";

export interface ClientOptions {
  /** By default `MEMORY_URL`, or the service on this machine. */
  url?: string;
  /** By default `MEMORY_API_KEY`. */
  apiKey?: string;
  /** For each try: 60,000. An export or an import takes as long as it needs. */
  timeoutMs?: number;
  /** How often a call may be tried again: 3. */
  retries?: number;
  /** The zone in which "yesterday" is meant, such as `Asia/Tokyo`. By default, this machine's. */
  timeZone?: string;
}

/** Lines by their `type`: `added`, `present` in the store already, or `skipped` because they contradict it. */
export type Imported = Record<"added" | "present" | "skipped", Record<string, number>> & { warnings: Notice[] };

const NEWLINE = 10;
const TAIL_BYTES = 64;
const END = /\n\{"type":"end","lines":(\d+)\}\n$/;

export class Client extends Methods {
  readonly url: string;
  readonly #address: URL;
  readonly #headers: Record<string, string>;
  readonly #timeoutMs: number;
  readonly #retries: number;

  constructor({ url, apiKey, timeoutMs = 60_000, retries = 3, timeZone }: ClientOptions = {}) {
    super();
    this.url = serviceUrl(url);
    this.#address = new URL(this.url);
    const key = apiKey || setting("MEMORY_API_KEY") || savedKey(this.#address);
    if (key && !/^[ -~]+$/.test(key)) {
      throw new ServiceError(401, "invalid_key", "The API key holds a character that no key has; copy it again.");
    }
    this.#headers = { "Memory-Time-Zone": timeZone ?? ownZone(), ...(key && { Authorization: `Bearer ${key}` }) };
    this.#timeoutMs = timeoutMs;
    this.#retries = retries;
  }

  protected async call<Reply>(route: Route, input: object, { signal }: CallOptions = {}): Promise<Reply> {
    const { target, body } = messageFor(route, input);
    for (let attempt = 0; ; attempt++) {
      const timeout = AbortSignal.timeout(this.#timeoutMs);
      const either = signal ? AbortSignal.any([signal, timeout]) : timeout;
      try {
        return await this.#ask<Reply>(target, { method: route.method, body, signal: either }, "application/json");
      } catch (failure) {
        signal?.throwIfAborted();
        const isOurs = failure instanceof ServiceError || failure instanceof Unreachable;
        if (!isOurs || attempt >= this.#retries || !mayRepeat(route, failure)) throw failure;
        await pause(pauseMs(attempt, failure), signal);
      }
    }
  }

  /** The pieces of a snapshot. It throws if that broke off. */
  async *export(input: { project?: string; user_id?: string } = {}, { signal }: CallOptions = {}) {
    let [lines, tail] = [0, ""];
    try {
      const response = await this.#send(`/v1/export${queryOf(input)}`, { signal });
      if (!response.ok) throw refusalIn(response, await response.text());
      for await (const piece of (response.body ?? []) as AsyncIterable<Uint8Array>) {
        lines += piece.reduce((count, byte) => count + Number(byte === NEWLINE), 0);
        tail = (tail + String.fromCharCode(...piece.subarray(-TAIL_BYTES))).slice(-TAIL_BYTES);
        yield piece;
      }
    } catch (error) {
      signal?.throwIfAborted();
      throw error instanceof ServiceError ? error : new Unreachable(this.url, error);
    }
    if (Number(END.exec(tail)?.[1]) !== lines) {
      throw new ServiceError(502, "cut_off", `The export broke off after ${lines} lines; run it again.`);
    }
  }

  /** Add what an export holds and the store lacks; with `restore`, what was deleted too. */
  async import(
    data: string | Uint8Array | Blob | AsyncIterable<Uint8Array>,
    { restore, signal }: { restore?: boolean } & CallOptions = {},
  ): Promise<Imported> {
    const request = { method: "POST", body: data, duplex: "half", signal } as RequestInit;
    try {
      return await this.#ask<Imported>(`/v1/import${queryOf({ restore })}`, request, "application/x-ndjson");
    } catch (failure) {
      signal?.throwIfAborted();
      throw failure;
    }
  }

  async #ask<Reply>(target: string, request: RequestInit, mediaType: string): Promise<Reply> {
    let response: Response, text: string;
    try {
      response = await this.#send(target, request, { "Content-Type": mediaType });
      text = await response.text();
    } catch (error) {
      throw new Unreachable(this.url, error);
    }
    return replyIn(response, text);
  }

  /** The owner's key is read each time, as a client may outlive the service. No redirection takes it elsewhere. */
  #send(target: string, request: RequestInit, more = {}): Promise<Response> {
    const owner = ownerKey(this.#address);
    const headers = { ...this.#headers, ...more, ...(owner && { "Memory-Owner-Key": owner }) };
    return fetch(this.url + target, { ...request, headers, redirect: "manual" });
  }
}

/** Its name, then today's offset for a service that does not know the name: `Asia/Tokyo, +09:00`. */
function ownZone(): string {
  const minutes = -new Date().getTimezoneOffset();
  const offset = (minutes < 0 ? "-" : "+") + new Date(Math.abs(minutes) * 60_000).toISOString().slice(11, 16);
  const name = Intl.DateTimeFormat().resolvedOptions().timeZone;
  return name?.includes("/") ? `${name}, ${offset}` : offset;
}

/** An abort cuts it short, and then fails the next try before that is sent. */
function pause(ms: number, signal?: AbortSignal): Promise<void> {
  return new Promise((resolve) => {
    const end = () => {
      clearTimeout(timer);
      signal?.removeEventListener("abort", end);
      resolve();
    };
    const timer = setTimeout(end, ms);
    signal?.addEventListener("abort", end);
  });
}
