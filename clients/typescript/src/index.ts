export type * from "./api.js";
export { Client, type ClientOptions, type Imported } from "./client.js";
export { ServiceError, Unreachable } from "./errors.js";
export type { CallOptions } from "./exchange.js";
