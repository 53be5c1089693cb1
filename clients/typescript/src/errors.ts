import type { Problem } from "./api.js";

/** A refusal. `code` is stable, and the message names the field and the fix. */
export class ServiceError extends Error {
  override readonly name = "ServiceError";

  constructor(
    readonly status: number,
    readonly code: string,
    detail: string,
    readonly suggestions: string[] = [],
    /** The seconds that the service asked us to wait. */
    readonly retryAfter?: number,
  ) {
    super(detail);
  }
}

/** No answer came from the service. */
export class Unreachable extends Error {
  override readonly name = "Unreachable";

  constructor(url: string, cause: unknown) {
    const reason = rootOf(cause);
    super(`No answer from memory-service at ${url} (${reason.message || reason.code}).`, { cause });
  }

  /** Whether the connection never opened, so that the service cannot have acted. */
  get neverSent(): boolean {
    const { code, syscall } = rootOf(this.cause);
    return ["connect", "getaddrinfo"].includes(syscall ?? "") || code === "UND_ERR_CONNECT_TIMEOUT";
  }
}

/** `fetch` wraps the system's error, and has one for each address of a host. */
function rootOf(error: unknown): { message?: string; code?: string; syscall?: string } {
  const inner = error instanceof AggregateError ? error.errors[0] : error instanceof Error ? error.cause : undefined;
  return inner ? rootOf(inner) : Object(error);
}

export function refusalIn(response: Response, text: string): ServiceError {
  const seconds = response.headers.get("retry-after") ?? "";
  const retryAfter = /^\d+$/.test(seconds) ? Number(seconds) : undefined;
  const { code, detail, suggestions } = Object(parsed(text)) as Partial<Problem>;
  if (typeof code === "string" && typeof detail === "string") {
    return new ServiceError(response.status, code, detail, suggestions, retryAfter);
  }
  const said = `${response.url} answered ${response.status}, and not as memory-service does.`;
  return new ServiceError(response.status, "unexpected_reply", said, [], retryAfter);
}

export function replyIn<Reply>(response: Response, text: string): Reply {
  if (!response.ok) throw refusalIn(response, text);
  const reply = response.status === 204 ? null : parsed(text);
  if (typeof reply !== "object") {
    throw new ServiceError(502, "unexpected_reply", `${response.url} did not answer as memory-service does.`);
  }
  return reply as Reply;
}

function parsed(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}
