// Written by `make openapi`, from the API's description. Do not edit.

import type { CallOptions, Route } from "./exchange.js";

/** Context, as Claude Code, Codex and Gemini CLI take it. */
export type AddedContext = {
  /** The event that this answers. */
  hookEventName: string;
  /** Text for the agent. */
  additionalContext: string;
};

/** A search that names a fact, which a lookup of `key` would have answered. */
export type Answerable = {
  /** The text that was searched for. */
  query: string;
  /** The project. */
  project: string;
  /** The fact's key. */
  key: string;
  /** How often it was asked. */
  times: number;
  /** When it was last asked. */
  last_at: string;
};

/** A fact, with the first ten records of its evidence. */
export type BackedFact = {
  /** The project. */
  project: string;
  /** The fact's key. */
  key: string;
  /** Any JSON. */
  value: unknown;
  /** From 1, and never used twice. */
  version: number;
  /** Whose it is; null if it is shared. */
  user_id?: string | null;
  /** The person or program on whose behalf it was done. */
  principal: string;
  /** The agent that wrote it. */
  agent_id: string;
  /** Where it comes from, such as `ci` or `hook:Stop`. */
  source: string | null;
  /** A remark to keep with it. */
  note: string | null;
  /** The records that back it. */
  evidence: string[];
  /** When this version was set. */
  valid_from: string;
  /** When it was replaced or retracted; null while it holds. */
  valid_to: string | null;
  /** From then on it should be checked again. */
  stale_after: string | null;
  /** Whether `stale_after` has passed. */
  stale: boolean;
  /** The latest check of this version, if any. */
  verification: Verification | null;
  /** Up to 200 checks of this version before the latest, the newest first. */
  earlier_verifications?: Verification[];
  /** What the caller should know, though the request was carried out. */
  warnings?: Notice[];
  /** The openings of the first ten records of its evidence. */
  backing: Excerpt[];
};

/** What decided a placement. */
export type Basis = "content" | "correction" | "default" | "explicit" | "outcomes" | "source" | "thought_type";

/** One result for each item, in order. */
export type BatchReply = {
  /** The list, in the order that its type describes. */
  results: BatchResult[];
};

/** The fields of a receipt, or `error` alone. */
export type BatchResult = {
  /** `duplicate` if it was stored before. */
  status?: "duplicate" | "stored";
  /** The record as it is stored. */
  memory?: Memory;
  /** The tags that were dropped, as they contradict a field. */
  removed_tags?: string[];
  /** What the caller should know, though the request was carried out. */
  warnings?: Notice[];
  /** Why this item was refused. */
  error?: Problem;
};

/** Something to remember. Only `content` is needed; the kind and the tier are inferred unless given. The receipt is sent after the commit, and the record can then be found by its words. A single capture of up to 8,000 characters that is not noise can be found by meaning at once. Other records are embedded in the background. A `durable_memory` with the same text, project, track, branch, user, principal and agent as an earlier one is merged into it, and the reply is 200. Records of other kinds are all kept, and so is text that is merely similar. A repeat with the same `idempotency_key`, or `Idempotency-Key` header, returns the first record. The same key with another body is 409, and a repeat after the record was deleted is 410. `project`, `track`, `agent_id` and `tags` are normalised to NFC and lower case, trimmed, and get `-` for inner white space. `branch` keeps its case and loses `refs/heads/`, and `principal` is trimmed. Filters are normalised in the same way. The tags `project:…`, `track:…` and `branch:…` are rebuilt from those fields, and one that contradicts its field is listed in `removed_tags`. Content is stored exactly as sent, with these exceptions, each of which gives a warning. Secrets and `<private>` text become `[REDACTED:<type>]`, NUL and lone surrogates become U+FFFD, and a `<memory-context>` block is removed. A name that holds a secret is refused. An `occurred_at` more than two minutes ahead becomes the time of capture, with the warning `future_time`. The stated time is kept as `metadata.stated_occurred_at`. */
export type Capture = {
  /** At most 1 MiB of UTF-8. */
  content: string;
  /** Inferred unless given. */
  kind?: Kind | null;
  /** By default, the kind's own. A tier that you choose is never changed. */
  tier?: Tier | null;
  /** Where it comes from, such as `ci` or `prompt`. */
  source?: string | null;
  /** Such as `decision`, `lesson` or `result`. */
  thought_type?: string | null;
  /** By default, `default`. */
  project?: string | null;
  /** A line of work within the project. */
  track?: string | null;
  /** The git branch. */
  branch?: string | null;
  /** Its tags. Those for its project, track and branch are added by the service. */
  tags?: string[] | string | null;
  /** By default, `unknown-agent`. */
  agent_id?: string | null;
  /** Who writes it. By default, the key's principal, or `local`. */
  principal?: string | null;
  /** The session. */
  session_id?: string | null;
  /** Any JSON object of the caller's. */
  metadata?: { [name: string]: unknown } | null;
  /** When it happened. */
  occurred_at?: string | null;
  /** An older record that this one replaces and hides. */
  supersedes?: string | null;
  /** A repeat with this key stores nothing twice. */
  idempotency_key?: string | null;
  /** From then on it is hidden, and `prune` deletes it. */
  expires_at?: string | null;
  /** For everyone or for its user alone, whatever its type. */
  shared?: boolean | null;
  /** For a user's preference: it holds in all their projects. */
  all_projects?: boolean;
  /** The user that this is for. */
  user_id?: string | null;
};

/** Captures that succeed or fail one by one. An `Idempotency-Key` header covers each item that has no key of its own, by its position. */
export type CaptureBatch = {
  /** Each item is a `Capture`. */
  items: Capture[];
  /** The user that this is for. */
  user_id?: string | null;
};

/** A conversation, whole or in part. A message that its session already has is not stored again. What the user or the assistant said becomes a warm `durable_memory` with `metadata.role`. System messages, tool calls, their results and small talk become noise, but not a "yes" or "no" that answers a question. Images, attached files and a model's reasoning are not stored. A message of another format is refused. Send the whole conversation, its last messages, or only the new ones. A message is known by its role, text, `name` and `occurred_at`, and by its place in the session. An edited message is added beside the earlier one. A forgotten message stays forgotten, and so does an erased user's under the `session_id` that it had. Without a `session_id`, the messages join the conversation that they repeat and continue, or else begin a new one. */
export type CaptureMessages = {
  /** As the OpenAI or the Anthropic API takes them. One may also have `occurred_at`. */
  messages: { [name: string]: unknown }[];
  /** By default, worked out from the messages. */
  session_id?: string | null;
  /** The project. */
  project?: string | null;
  /** The agent that wrote it. */
  agent_id?: string | null;
  /** Its tags. Those for its project, track and branch are added by the service. */
  tags?: string[] | string | null;
  /** Any JSON object of the caller's. */
  metadata?: { [name: string]: unknown } | null;
  /** When it happened. */
  occurred_at?: string | null;
  /** When it expires, if ever. */
  expires_at?: string | null;
  /** The user that this is for. */
  user_id?: string | null;
};

/** `stored` has the new records in order. `known` counts those that were there already, or were forgotten. */
export type CapturedMessages = {
  /** The session. */
  session_id: string;
  /** The new records, in order. */
  stored: Memory[];
  /** How many were there already, or were forgotten. */
  known: number;
  /** What the caller should know, though the request was carried out. */
  warnings: Notice[];
};

/** A `removed` line is only in `id`, an `added` one only in `other`. `line` counts from 1 in that text. */
export type ChangedLine = {
  /** Which of the two texts alone has it. */
  change: "added" | "removed";
  /** Its number in that text, from 1. */
  line: number;
  /** The line. */
  text: string;
};

/** A git checkout, or a folder without git, as its own machine describes it. `marks` identify it, the weightiest first. `long_name` is for when `name` belongs to another. `declared` is the name in its `.memory-project` file, which was written at `declared_at`. */
export type Checkout = {
  /** The name that it would like. */
  name: string;
  /** The name to take if `name` is another's. */
  long_name: string;
  /** Its remotes, clone or folder, the weightiest first. */
  marks: string[];
  /** The name in its `.memory-project` file. */
  declared?: string | null;
  /** RFC 3339, a bare date, or epoch seconds or milliseconds. UTC without an offset. */
  declared_at?: string | null;
};

/** Where a record is, or would be, placed. */
export type Classification = {
  /** What the record is for. */
  kind: Kind;
  /** How long the record is expected to matter. */
  tier: Tier;
  /** `long_term` for the durable tier, else `working`. */
  layer: Layer;
  /** Whether ordinary recall leaves it out as noise. */
  noise: boolean;
  /** Why it has its kind and tier. */
  placement: Placement;
};

/** The lines that differ. */
export type Comparison = {
  /** The id of the record. */
  id: string;
  /** The id of the record to compare it with. */
  other: string;
  /** The lines that only one of them has. */
  lines: ChangedLine[];
};

/** `text` is never over any cap, and is empty when there is nothing to say. `omitted` counts what was left out. `route` says how the query was answered: - `briefing`: there was no query. - `fact`: the query is a fact's key. The text has the fact and its evidence, and says if it is stale or unverified. - `skip`: the query is small talk, such as "ok, thanks", and nothing was searched. - `search`: any other query. */
export type Context = {
  /** Ready for a prompt. */
  text: string;
  /** Its size, at three bytes a token. */
  tokens: number;
  /** The way in which it was answered. */
  route: "briefing" | "fact" | "search" | "skip";
  /** The records that the text cites. */
  sources: Source[];
  /** How many records were left out. */
  omitted: number;
  /** About how many noise records match too, up to 100. */
  withheld: number;
  /** What the caller should know, though the request was carried out. */
  warnings: Notice[];
};

/** A memory after a change, with what the change dropped or repaired. */
export type Corrected = {
  /** The id of the record. */
  id: string;
  /** The text. */
  content: string;
  /** What the record is for. */
  kind: Kind;
  /** How long the record is expected to matter. */
  tier: Tier;
  /** `long_term` for the durable tier, else `working`. */
  layer: Layer;
  /** Whether ordinary recall leaves it out as noise. */
  noise: boolean;
  /** Why it has its kind and tier. */
  placement: Placement;
  /** The project. */
  project: string;
  /** A line of work within the project. */
  track: string | null;
  /** The git branch. */
  branch: string | null;
  /** Its tags. Those for its project, track and branch are added by the service. */
  tags: string[];
  /** The agent that wrote it. */
  agent_id: string;
  /** The person or program on whose behalf it was done. */
  principal: string;
  /** Whose it is; null if it is shared. */
  user_id?: string | null;
  /** The session. */
  session_id: string | null;
  /** Where it comes from, such as `ci` or `hook:Stop`. */
  source: string | null;
  /** Such as `decision`, `preference`, `lesson` or `result`. It implies a kind. */
  thought_type: string | null;
  /** Any JSON object of the caller's. */
  metadata: { [name: string]: unknown };
  /** The SHA-256 of the whole text. */
  checksum: string;
  /** The record that replaced it, if any. */
  superseded_by?: string | null;
  /** The key of the fact that it stands for, if any. */
  fact_key?: string | null;
  /** How acting on it ended, if anyone said. */
  outcomes?: Outcomes | null;
  /** When it happened. */
  occurred_at: string;
  /** When it was stored. */
  created_at: string;
  /** When it expires, if ever. */
  expires_at?: string | null;
  /** In lists, `content` is cut at 4,000 characters. */
  content_truncated?: boolean;
  /** The tags that were dropped, as they contradict a field. */
  removed_tags: string[];
  /** What the caller should know, though the request was carried out. */
  warnings: Notice[];
};

/** A key for the caller's workspace. An `application`'s may act for any user; any other is its principal's. */
export type CreateKey = {
  /** Whose key it is. */
  principal: string;
  /** What the key may do. */
  role: Role;
  /** The only projects that it opens. Without them, all of the caller's. */
  projects?: string[] | null;
  /** Whether it may act for any user. */
  application?: boolean;
  /** When it expires, if ever. */
  expires_at?: string | null;
};

/** The recalls of one day, in the caller's time zone. */
export type Day = {
  /** The date. */
  day: string;
  /** How many recalls there were. */
  recalls: number;
  /** How many of them sought something and found nothing. */
  empty: number;
};

/** How much to bring: the best passages, wider ones, or those and the records linked to them. - `light`: 3 to 5 records within 7,500 tokens. A commit or a brief answer counts as half a record. - `medium`: 6 to 10 records of up to 4,000 characters, within 15,000 tokens. - `deep`: 10 to 16 records of up to 6,000 characters and up to 20 linked ones, within 52,500 tokens. */
export type Depth = "deep" | "light" | "medium";

/** Who ruled that a suspect is noise after all, and when. */
export type Dismissal = {
  /** The principal. */
  dismissed_by: string;
  /** When. */
  dismissed_at: string;
};

/** A placement that was replaced, by whom and when. */
export type EarlierPlacement = {
  /** What the record is for. */
  kind: Kind;
  /** How long the record is expected to matter. */
  tier: Tier;
  /** Why it has its kind and tier. */
  placement: Placement;
  /** The principal who moved it. */
  replaced_by: string;
  /** When it was moved. */
  replaced_at: string;
};

/** A change to one field. A new text made a new record, and `earlier` is the one before it. */
export type Edit = {
  /** What changed. Tags are given with spaces between them. */
  field: "branch" | "content" | "tags" | "track";
  /** Null if there was none, or if that text is forgotten. */
  before: string | null;
  /** Null if it was cleared. */
  after: string | null;
  /** For a new text, the record that had the one before. */
  earlier?: string | null;
  /** The principal. */
  edited_by: string;
  /** When. */
  edited_at: string;
};

/** How much was deleted. */
export type Erased = {
  /** Their records. */
  records: number;
  /** Versions of their facts. */
  fact_versions: number;
  /** Their entries in the recall log. */
  queries: number;
  /** Their events that waited on the service's machine. */
  spooled: number;
};

/** The opening of a record. */
export type Excerpt = {
  /** The id of the record. */
  id: string;
  /** What the record is for. */
  kind: Kind;
  /** Whether ordinary recall leaves it out as noise. */
  noise: boolean;
  /** The opening of its text. */
  text: string;
};

/** One version of a fact. It holds from `valid_from` up to, but not at, `valid_to`. */
export type Fact = {
  /** The project. */
  project: string;
  /** The fact's key. */
  key: string;
  /** Any JSON. */
  value: unknown;
  /** From 1, and never used twice. */
  version: number;
  /** Whose it is; null if it is shared. */
  user_id?: string | null;
  /** The person or program on whose behalf it was done. */
  principal: string;
  /** The agent that wrote it. */
  agent_id: string;
  /** Where it comes from, such as `ci` or `hook:Stop`. */
  source: string | null;
  /** A remark to keep with it. */
  note: string | null;
  /** The records that back it. */
  evidence: string[];
  /** When this version was set. */
  valid_from: string;
  /** When it was replaced or retracted; null while it holds. */
  valid_to: string | null;
  /** From then on it should be checked again. */
  stale_after: string | null;
  /** Whether `stale_after` has passed. */
  stale: boolean;
  /** The latest check of this version, if any. */
  verification: Verification | null;
  /** Up to 200 checks of this version before the latest, the newest first. */
  earlier_verifications?: Verification[];
  /** What the caller should know, though the request was carried out. */
  warnings?: Notice[];
};

/** Current facts. One may be both stale and unverified. */
export type FactCounts = {
  /** Facts that have a value. */
  current: number;
  /** Those whose `stale_after` has passed. */
  stale: number;
  /** Those that nobody has checked. */
  unverified: number;
};

/** `counts` has the `total` that each `state` would give. */
export type FactList = {
  /** The list, in the order that its type describes. */
  results: BackedFact[];
  /** How many there are on all pages. */
  total: number;
  /** How many are in each state, under the other filters. */
  counts: { [name: string]: number };
  /** The `cursor` for the next page; null on the last. */
  next_cursor: string | null;
};

/** `next_cursor` is null on the last page. */
export type FactPage = {
  /** The list, in the order that its type describes. */
  results: Fact[];
  /** The `cursor` for the next page; null on the last. */
  next_cursor: string | null;
};

/** A current fact may also be stale, and is verified or unverified. A retracted one has no value now. */
export type FactState = "current" | "retracted" | "stale" | "unverified" | "verified";

/** Each fact is in the first of `stale`, `unverified` and `verified` that fits it, the oldest first. */
export type FactsAudit = {
  /** Searches that name a fact, the most asked first. */
  answerable: Answerable[];
  /** How many such searches there are. */
  answerable_total: number;
  /** Keys that were looked up in vain, the most asked first. */
  missed: MissedLookup[];
  /** How many such keys there are. */
  missed_total: number;
  /** Facts that should be checked again. */
  stale: BackedFact[];
  /** Other facts that nobody has checked. */
  unverified: BackedFact[];
  /** The rest. */
  verified: BackedFact[];
  /** All current facts. */
  counts: FactCounts;
  /** What the caller should know, though the request was carried out. */
  warnings: Notice[];
};

/** Among the idempotency keys of shared records and of the caller's own. `ingest` asks this so that what was deleted stays out, even if today's release makes other records of it. */
export type FindUsedKeys = {
  /** Idempotency keys. */
  keys: string[];
  /** The project. */
  project?: string | null;
  /** The user that this is for. */
  user_id?: string | null;
};

/** At least one filter. Noise and superseded records match too. Without `confirmation`, nothing is deleted. An admin deletes the records of all users, or with `user_id` of one. A writer names a session or a user, and deletes only their own. The first call returns a preview and a `confirmation`. The same request with that `confirmation` deletes, 500 records to a transaction. Records captured after the preview are left alone, and if the older matches have changed, nothing is deleted. A blank filter is refused. Facts and the records that they cite are spared. A request for the tier `cold` also spares a record that supersedes a warmer one. If it has no other filter than project, kind and `until`, it is a prune, and leaves the copy that an answer keeps of its prompt. Any other request removes that copy with the prompt. A prune also leaves records whose `source` is `history` until they expire. A logged query loses its text if a deleted record answered it best or holds half of its words, and when its project or session is deleted. */
export type ForgetMatching = {
  /** The user that this is for. */
  user_id?: string | null;
  /** Only this project. Without it, all that the caller may read; for a briefing, `default`. */
  project?: string | null;
  /** Several projects, in place of one. */
  projects?: string[] | null;
  /** Only this line of work. */
  track?: string | null;
  /** Only this branch. */
  branch?: string | null;
  /** Only this agent. */
  agent_id?: string | null;
  /** Only what was written for this principal. */
  principal?: string | null;
  /** Only this session. */
  session_id?: string | null;
  /** Only these: durable_memory, execution_fact, dispatch_summary, user_prompt, hook_event. */
  kinds?: Kind[] | null;
  /** Only these: durable, warm, cold. */
  tiers?: Tier[] | null;
  /** Only with all of these tags. */
  tags?: string[] | string | null;
  /** From this time on, or from an age such as 7d. */
  since?: string | null;
  /** Before this time, or an age such as 7d. */
  until?: string | null;
  /** Only with an outcome: success, failure or any. */
  outcome?: OutcomeFilter | null;
  /** Only with these values, as JSON: {"plan": "pro", "team": {"in": ["a", "b"]}, "age": {"gte": 18, "lt": 65}}. */
  metadata?: { [name: string]: unknown } | null;
  /** Also records that a version of a fact cites. */
  include_evidence?: boolean;
  /** Also the versions that the matches superseded. */
  earlier_versions?: boolean;
  /** Only records that have expired. */
  expired?: boolean;
  /** Only what was ingested from this file or folder: its path within its checkout, or else its whole path. */
  path?: string | null;
  /** From the preview, or from a reply that met `limit`. */
  confirmation?: string | null;
  /** The most results to give. */
  limit?: number | null;
};

/** The reply for a memory that had earlier versions. Both lists have the latest first. */
export type Forgotten = {
  /** Earlier versions that stay stored and hidden. */
  still_hidden: string[];
  /** Earlier versions that were deleted with it. */
  also_forgotten: string[];
};

/** Without a query, the project's briefing. A token is counted as three bytes of UTF-8. `max_tokens`, `max_chars` and `max_items` can only lower the budget of the `depth`. Under a tight cap, the best passages go in whole, and only the room that is left widens them. A record is left out as a repeat only if it differs from another in nothing but case, spacing and closing punctuation. Noise comes in through a link only if it was asked for. In a briefing, `branch` puts that branch's records first and hides no others, and `medium` and `deep` bring two and four times as much. */
export type GetContext = {
  /** The text that was searched for. */
  query?: string | null;
  /** How much a context brings. */
  depth?: Depth;
  /** The most tokens, within the depth's own budget. */
  max_tokens?: number | null;
  /** The most characters. */
  max_chars?: number | null;
  /** The most records. */
  max_items?: number | null;
  /** The user that this is for. */
  user_id?: string | null;
  /** Only this project. Without it, all that the caller may read; for a briefing, `default`. */
  project?: string | null;
  /** Several projects, in place of one. */
  projects?: string[] | null;
  /** Only this line of work. */
  track?: string | null;
  /** Only this branch. */
  branch?: string | null;
  /** Only this agent. */
  agent_id?: string | null;
  /** Only what was written for this principal. */
  principal?: string | null;
  /** Only this session. */
  session_id?: string | null;
  /** Only these: durable_memory, execution_fact, dispatch_summary, user_prompt, hook_event. */
  kinds?: Kind[] | null;
  /** Only these: durable, warm, cold. */
  tiers?: Tier[] | null;
  /** Only with all of these tags. */
  tags?: string[] | string | null;
  /** From this time on, or from an age such as 7d. */
  since?: string | null;
  /** Before this time, or an age such as 7d. */
  until?: string | null;
  /** Only with an outcome: success, failure or any. */
  outcome?: OutcomeFilter | null;
  /** Only with these values, as JSON: {"plan": "pro", "team": {"in": ["a", "b"]}, "age": {"gte": 18, "lt": 65}}. */
  metadata?: { [name: string]: unknown } | null;
  /** Also cold prompts and hook events. */
  include_noise?: boolean | null;
  /** Also earlier versions. */
  include_superseded?: boolean;
  /** For an admin: every user's records. */
  all_users?: boolean;
};

/** `ok` while the model is loaded and works. While `degraded`, search goes by words alone. Without the database the reply is 503. Once the service has keys, a caller without one is told of no pending records. */
export type Health = {
  /** `degraded` while search goes by words alone. */
  status: "degraded" | "ok";
  /** In the projects that the caller may read. */
  pending_embeddings: number;
  /** Those of them that ordinary search does not show. */
  pending_hidden?: number;
  /** The embedding model. */
  model: string;
  /** Whether it is ready. */
  model_state: "failed" | "loading" | "ready";
  /** What runs the model. */
  engine: string;
  /** The service's. */
  version: string;
};

/** What has happened to a memory, newest first. Placements and edits go back through corrections of its text. */
export type History = {
  /** The kinds and tiers that it had before. */
  placements: EarlierPlacement[];
  /** The changes to its text, tags, track and branch. */
  edits: Edit[];
  /** How acting on it ended. */
  outcomes: Outcome[];
  /** Who dismissed it as a suspect, if anyone. */
  dismissal?: Dismissal | null;
  /** Changes whenever the record does. For `if_revision`. */
  revision: string;
};

/** A memory that matched. `passage` is the part that did. */
export type Hit = {
  /** The id of the record. */
  id: string;
  /** The text. */
  content: string;
  /** What the record is for. */
  kind: Kind;
  /** How long the record is expected to matter. */
  tier: Tier;
  /** `long_term` for the durable tier, else `working`. */
  layer: Layer;
  /** Whether ordinary recall leaves it out as noise. */
  noise: boolean;
  /** Why it has its kind and tier. */
  placement: Placement;
  /** The project. */
  project: string;
  /** A line of work within the project. */
  track: string | null;
  /** The git branch. */
  branch: string | null;
  /** Its tags. Those for its project, track and branch are added by the service. */
  tags: string[];
  /** The agent that wrote it. */
  agent_id: string;
  /** The person or program on whose behalf it was done. */
  principal: string;
  /** Whose it is; null if it is shared. */
  user_id?: string | null;
  /** The session. */
  session_id: string | null;
  /** Where it comes from, such as `ci` or `hook:Stop`. */
  source: string | null;
  /** Such as `decision`, `preference`, `lesson` or `result`. It implies a kind. */
  thought_type: string | null;
  /** Any JSON object of the caller's. */
  metadata: { [name: string]: unknown };
  /** The SHA-256 of the whole text. */
  checksum: string;
  /** The record that replaced it, if any. */
  superseded_by?: string | null;
  /** The key of the fact that it stands for, if any. */
  fact_key?: string | null;
  /** How acting on it ended, if anyone said. */
  outcomes?: Outcomes | null;
  /** When it happened. */
  occurred_at: string;
  /** When it was stored. */
  created_at: string;
  /** When it expires, if ever. */
  expires_at?: string | null;
  /** In lists, `content` is cut at 4,000 characters. */
  content_truncated?: boolean;
  /** Higher is better, within one search. */
  score: number;
  /** The part that matched. */
  passage: string;
  /** How many records of this text it stands for, itself included. */
  copies?: number;
  /** The parts of the score, if they were asked for. */
  explain?: ScoreParts;
};

/** Valid hook output for the agent: empty, or context to inject. Cursor takes `additional_context`, and Copilot CLI `additionalContext`. */
export type HookOutput = {
  /** Text for Claude Code, Codex or Gemini CLI. */
  hookSpecificOutput?: AddedContext;
  /** Text for the agent, as Cursor takes it. */
  additional_context?: string;
  /** Text for the agent. */
  additionalContext?: string;
};

/** The recalls of the hour from `start`, by the caller's clock. */
export type Hour = {
  /** When it began. */
  start: string;
  /** How many recalls there were. */
  recalls: number;
  /** How many of them sought something and found nothing. */
  empty: number;
};

/** Lines by their `type`: `added`, `present` in the store already, or `skipped` because they contradict it. */
export type Imported = {
  /** How many lines of each type were added. */
  added: { [name: string]: number };
  /** How many the store had already. */
  present: { [name: string]: number };
  /** How many contradict the store. */
  skipped: { [name: string]: number };
  /** What the caller should know, though the request was carried out. */
  warnings: Notice[];
};

/** `project` is null if the file is not known, or something has been deleted from its project since. */
export type Ingested = {
  /** Where its records are; null if it must be read again. */
  project: string | null;
  /** How many it gave. */
  records: number;
};

/** What is known of a key, which is all but its secret. `projects` is null for every project of the workspace. */
export type Key = {
  /** It names the key, and opens nothing. */
  id: string;
  /** The tenant. Nothing is shared between two. */
  workspace: string;
  /** Whose key it is. */
  principal: string;
  /** What the key may do. */
  role: Role;
  /** The only projects that it opens; null for all. */
  projects: string[] | null;
  /** When it was stored. */
  created_at: string;
  /** When it was revoked, if it was. */
  revoked_at?: string | null;
  /** Whether it may act for any user. */
  application?: boolean;
  /** When it expires, if ever. */
  expires_at?: string | null;
  /** When it was last used, if ever. */
  last_used_at?: string | null;
};

/** Revoked and expired ones too, the oldest first. */
export type KeyList = {
  /** The list, in the order that its type describes. */
  results: Key[];
};

/** What a record is for. */
export type Kind = "dispatch_summary" | "durable_memory" | "execution_fact" | "hook_event" | "user_prompt";

/** `long_term` for the durable tier, else `working`. */
export type Layer = "long_term" | "working";

/** What a memory supersedes or derives from, what came of it, and what it merely relates to. Nearest first. */
export type Lineage = {
  /** What it supersedes or derives from. */
  ancestors: Relative[];
  /** What supersedes it or derives from it. */
  descendants: Relative[];
  /** What it merely relates to. */
  related: Relative[];
  /** Whether a list was cut at 500. */
  truncated: boolean;
};

/** A link between two memories of one project. Removing a `supersedes` link makes the older record current again. */
export type Link = {
  /** The record that relates to, derives from or supersedes the other. */
  from_id: string;
  /** The other record. */
  to_id: string;
  /** How the one record stands to the other. */
  relation: Relation;
  /** The user that this is for. */
  user_id?: string | null;
};

/** The key that this machine's hooks and commands use, its file, and where the file that it replaced went. */
export type LocalKey = {
  /** The id of the key. */
  id: string;
  /** The file that holds it. */
  path: string;
  /** Where the file that it replaced went. */
  previous: string | null;
};

/** All the `records` of a file are in this project. */
export type MarkIngested = {
  /** Of the file and of how it was read. */
  digest: string;
  /** How many the file gave. */
  records: number;
  /** The project. */
  project?: string | null;
  /** The user that this is for. */
  user_id?: string | null;
};

/** Who is calling. `projects` is null for all, and `user_id` for an application. */
export type Me = {
  /** The tenant. Nothing is shared between two. */
  workspace: string;
  /** Whose key it is. */
  principal: string;
  /** What the key may do. */
  role: Role;
  /** The only projects that it opens; null for all. */
  projects: string[] | null;
  /** The user that it is bound to; null for an application. */
  user_id: string | null;
  /** The path of `memory-service`, for a caller on its machine. */
  command: string | null;
};

/** One record. An answer or a plan (`thought_type` `handoff` or `plan`, with a `session_id`) is linked `derived_from` the prompt before it, and can also be found by that prompt's words. Its `metadata.files` names up to 50 files that the agent's editing tools changed in that turn. A tool call has the agent's id for it in `metadata.call_id`. The result of a test or build has `outcome`, `command`, `folder` and `failing` in its `metadata`. */
export type Memory = {
  /** The id of the record. */
  id: string;
  /** The text. */
  content: string;
  /** What the record is for. */
  kind: Kind;
  /** How long the record is expected to matter. */
  tier: Tier;
  /** `long_term` for the durable tier, else `working`. */
  layer: Layer;
  /** Whether ordinary recall leaves it out as noise. */
  noise: boolean;
  /** Why it has its kind and tier. */
  placement: Placement;
  /** The project. */
  project: string;
  /** A line of work within the project. */
  track: string | null;
  /** The git branch. */
  branch: string | null;
  /** Its tags. Those for its project, track and branch are added by the service. */
  tags: string[];
  /** The agent that wrote it. */
  agent_id: string;
  /** The person or program on whose behalf it was done. */
  principal: string;
  /** Whose it is; null if it is shared. */
  user_id?: string | null;
  /** The session. */
  session_id: string | null;
  /** Where it comes from, such as `ci` or `hook:Stop`. */
  source: string | null;
  /** Such as `decision`, `preference`, `lesson` or `result`. It implies a kind. */
  thought_type: string | null;
  /** Any JSON object of the caller's. */
  metadata: { [name: string]: unknown };
  /** The SHA-256 of the whole text. */
  checksum: string;
  /** The record that replaced it, if any. */
  superseded_by?: string | null;
  /** The key of the fact that it stands for, if any. */
  fact_key?: string | null;
  /** How acting on it ended, if anyone said. */
  outcomes?: Outcomes | null;
  /** When it happened. */
  occurred_at: string;
  /** When it was stored. */
  created_at: string;
  /** When it expires, if ever. */
  expires_at?: string | null;
  /** In lists, `content` is cut at 4,000 characters. */
  content_truncated?: boolean;
};

/** `next_cursor` is null on the last page. */
export type MemoryPage = {
  /** The list, in the order that its type describes. */
  results: Memory[];
  /** The `cursor` for the next page; null on the last. */
  next_cursor: string | null;
};

/** A key that was looked up in vain, and that still has no value. */
export type MissedLookup = {
  /** The fact's key. */
  key: string;
  /** The project. */
  project: string;
  /** How often it was asked. */
  times: number;
  /** When it was last asked. */
  last_at: string;
  /** Near names that exist. */
  suggestions: string[];
};

/** All of `project` goes to the name `to`. It happens whole or not at all. Checkouts follow, and records keep their ids. Keys that are limited to the project follow a rename, but not a merge, where they would gain the other project's records. If both projects have a fact under one key, the one that moves becomes `KEY@PROJECT`. */
export type MoveProject = {
  /** The project. */
  project: string;
  /** The name that it goes to. */
  to: string;
};

/** The project that now holds the `records`. */
export type Moved = {
  /** The project. */
  project: string;
  /** How many were moved. */
  records: number;
  /** What the caller should know, though the request was carried out. */
  warnings: Notice[];
};

/** A key with its secret, which is shown this once. The `first` one closes the service. */
export type NewKey = {
  /** It names the key, and opens nothing. */
  id: string;
  /** The tenant. Nothing is shared between two. */
  workspace: string;
  /** Whose key it is. */
  principal: string;
  /** What the key may do. */
  role: Role;
  /** The only projects that it opens; null for all. */
  projects: string[] | null;
  /** When it was stored. */
  created_at: string;
  /** When it was revoked, if it was. */
  revoked_at?: string | null;
  /** Whether it may act for any user. */
  application?: boolean;
  /** When it expires, if ever. */
  expires_at?: string | null;
  /** When it was last used, if ever. */
  last_used_at?: string | null;
  /** The secret. It is never given again. */
  key: string;
  /** Whether it closed the service. */
  first: boolean;
  /** The key that the service's own machine got with the first one. */
  local_key: LocalKey | null;
};

/** One search, answered without noise and with it. `pushed_out` are the ordinary results whose places the `noise` takes. Both are in rank order. */
export type NoiseComparison = {
  /** The results without noise. */
  ordinary: Hit[];
  /** The results with noise. */
  everything: Hit[];
  /** The ids of the ordinary results that noise displaced. */
  pushed_out: string[];
  /** The ids of the noise in `everything`. */
  noise: string[];
  /** About how many noise records match too, up to 100. */
  withheld: number;
  /** What the caller should know, though the request was carried out. */
  warnings: Notice[];
};

/** A warning: the request was carried out, and the caller should know this about it. */
export type Notice = {
  /** A stable name for programs. */
  code: string;
  /** The same, in words. */
  message: string;
};

/** A capture that may belong to a series, such as the runs of one command. The latest `occurred_at` of a series supersedes the others, whatever the order of arrival, but never a durable record. It is refused if an idempotency key in `unless` is in use, and deletes the records whose keys it `replaces`. If it `ends` a background run, that run's result is stored in its place. With `if_forgotten`, a record that was deleted before is skipped (410 `forgotten`) or restored. A `checkout` decides the project. */
export type Observation = {
  /** At most 1 MiB of UTF-8. */
  content: string;
  /** Inferred unless given. */
  kind?: Kind | null;
  /** By default, the kind's own. A tier that you choose is never changed. */
  tier?: Tier | null;
  /** Where it comes from, such as `ci` or `prompt`. */
  source?: string | null;
  /** Such as `decision`, `lesson` or `result`. */
  thought_type?: string | null;
  /** By default, `default`. */
  project?: string | null;
  /** A line of work within the project. */
  track?: string | null;
  /** The git branch. */
  branch?: string | null;
  /** Its tags. Those for its project, track and branch are added by the service. */
  tags?: string[] | string | null;
  /** By default, `unknown-agent`. */
  agent_id?: string | null;
  /** Who writes it. By default, the key's principal, or `local`. */
  principal?: string | null;
  /** The session. */
  session_id?: string | null;
  /** Any JSON object of the caller's. */
  metadata?: { [name: string]: unknown } | null;
  /** When it happened. */
  occurred_at?: string | null;
  /** An older record that this one replaces and hides. */
  supersedes?: string | null;
  /** A repeat with this key stores nothing twice. */
  idempotency_key?: string | null;
  /** From then on it is hidden, and `prune` deletes it. */
  expires_at?: string | null;
  /** For everyone or for its user alone, whatever its type. */
  shared?: boolean | null;
  /** For a user's preference: it holds in all their projects. */
  all_projects?: boolean;
  /** In one series, the latest record supersedes the others. */
  series?: string | null;
  /** Idempotency keys that must not be in use. */
  unless?: string[];
  /** Idempotency keys whose records are deleted. */
  replaces?: string[];
  /** The background command whose end this is. */
  ends?: TaskEnd;
  /** The checkout, which decides the project. */
  checkout?: Checkout;
  /** What to do with a record that was deleted before. */
  if_forgotten?: "restore" | "skip";
  /** The user that this is for. */
  user_id?: string | null;
};

/** Observations that succeed or fail one by one, and are stored in their order. */
export type ObservationBatch = {
  /** Each item is an `Observation`. */
  items: unknown[];
  /** The user that this is for. */
  user_id?: string | null;
};

/** One report of how acting on a memory ended. */
export type Outcome = {
  /** Whether acting on the record worked. */
  result: Result;
  /** A remark to keep with it. */
  note: string | null;
  /** The session. */
  session_id: string | null;
  /** The person or program on whose behalf it was done. */
  principal: string;
  /** When. */
  at: string;
};

/** Records with a recorded success, a recorded failure, or either. */
export type OutcomeFilter = "any" | "failure" | "success";

/** How often a memory led to success and to failure, with the latest three reports. */
export type Outcomes = {
  /** How often acting on it worked. */
  successes: number;
  /** How often acting on it failed. */
  failures: number;
  /** The last three reports. */
  latest: Outcome[];
};

/** Why a record has its kind and tier. */
export type Placement = {
  /** What decided the placement. */
  basis: Basis;
  /** The rule that placed it, in words. */
  reason: string;
};

/** What went wrong. `code` is stable; `detail` names the field and the fix. */
export type Problem = {
  /** Always `about:blank`. */
  type?: string;
  /** The status, in words. */
  title: string;
  /** The HTTP status. */
  status: number;
  /** A stable name for programs. */
  code: string;
  /** The field at fault, and the fix. */
  detail: string;
  /** Near names that exist. */
  suggestions?: string[];
};

/** `records` counts noise and superseded ones too. `remotes` are those of its repositories. */
export type Project = {
  /** Its name. */
  name: string;
  /** How many it holds, with noise and superseded ones. */
  records: number;
  /** When its latest record occurred. */
  last_at: string;
  /** Those of its repositories. */
  remotes: string[];
};

/** The projects that hold records, by name. */
export type ProjectList = {
  /** The list, in the order that its type describes. */
  results: Project[];
};

/** A way of recalling. Context has one for each way in which it is answered; a hook looks up each prompt. */
export type RecallRoute = "context_briefing" | "context_fact" | "context_search" | "context_skip" | "fact_lookup" | "hook_prompt" | "recent" | "search";

/** The indicators of all logged recalls, of which the oldest is from `since`. Most prompts need nothing, so `hook_prompt` is left out of `empty_rate` and `distinct_records` here: `empty` of the `looking` recalls found nothing. `hours` has the latest 48 that had any. */
export type Recalls = {
  /** How many recalls these figures are of. */
  samples: number;
  /** The median time in the service, without HTTP. */
  p50_ms: number | null;
  /** The time that 95 in 100 were within. */
  p95_ms: number | null;
  /** How often nothing was found. */
  empty_rate: number | null;
  /** Records in a reply, on average. */
  distinct_records: number | null;
  /** The share of a context's token budget that was used, on average. */
  budget_use: number | null;
  /** Records that links added to a deep context, on average. */
  link_gain: number | null;
  /** How often matching noise was left out. */
  withheld_rate: number | null;
  /** How often noise was asked for. */
  noise_asked_rate: number | null;
  /** When the oldest was. */
  since: string | null;
  /** The same figures for each route and depth. */
  routes: RouteIndicators[];
  /** How many were meant to find something. */
  looking: number;
  /** How many of those found nothing. */
  empty: number;
  /** The recalls of each day that had any. */
  days: Day[];
  /** The recalls of the latest 48 hours that had any. */
  hours: Hour[];
};

/** Sent only after the commit. */
export type Receipt = {
  /** `duplicate` if it was stored before. */
  status: "duplicate" | "stored";
  /** The record as it is stored. */
  memory: Memory;
  /** The tags that were dropped, as they contradict a field. */
  removed_tags: string[];
  /** What the caller should know, though the request was carried out. */
  warnings: Notice[];
};

/** Every stored record, superseded ones and those of facts too. */
export type RecordCounts = {
  /** How many are stored. */
  total: number;
  /** How many are noise. */
  noise: number;
  /** How many are superseded. */
  superseded: number;
  /** How many of each kind. */
  by_kind: { [name: string]: number };
  /** How many in each tier. */
  by_tier: { [name: string]: number };
  /** How many each basis placed. */
  by_basis: { [name: string]: number };
  /** How many in each project. */
  by_project: { [name: string]: number };
};

/** Read as: `from_id` relates to, is derived from, or supersedes `to_id`. */
export type Relation = "derived_from" | "relates_to" | "supersedes";

/** A memory that is `distance` links away. `relation` is that of the last link on the way. */
export type Relative = {
  /** The id of the record. */
  id: string;
  /** The text. */
  content: string;
  /** What the record is for. */
  kind: Kind;
  /** How long the record is expected to matter. */
  tier: Tier;
  /** `long_term` for the durable tier, else `working`. */
  layer: Layer;
  /** Whether ordinary recall leaves it out as noise. */
  noise: boolean;
  /** Why it has its kind and tier. */
  placement: Placement;
  /** The project. */
  project: string;
  /** A line of work within the project. */
  track: string | null;
  /** The git branch. */
  branch: string | null;
  /** Its tags. Those for its project, track and branch are added by the service. */
  tags: string[];
  /** The agent that wrote it. */
  agent_id: string;
  /** The person or program on whose behalf it was done. */
  principal: string;
  /** Whose it is; null if it is shared. */
  user_id?: string | null;
  /** The session. */
  session_id: string | null;
  /** Where it comes from, such as `ci` or `hook:Stop`. */
  source: string | null;
  /** Such as `decision`, `preference`, `lesson` or `result`. It implies a kind. */
  thought_type: string | null;
  /** Any JSON object of the caller's. */
  metadata: { [name: string]: unknown };
  /** The SHA-256 of the whole text. */
  checksum: string;
  /** The record that replaced it, if any. */
  superseded_by?: string | null;
  /** The key of the fact that it stands for, if any. */
  fact_key?: string | null;
  /** How acting on it ended, if anyone said. */
  outcomes?: Outcomes | null;
  /** When it happened. */
  occurred_at: string;
  /** When it was stored. */
  created_at: string;
  /** When it expires, if ever. */
  expires_at?: string | null;
  /** In lists, `content` is cut at 4,000 characters. */
  content_truncated?: boolean;
  /** How the one record stands to the other. */
  relation: Relation;
  /** How many links away it is. */
  distance: number;
};

/** The records that would be deleted, or that were, with the newest as `examples`, and the matches that stay. */
export type Removal = {
  /** False for a preview. */
  deleted: boolean;
  /** How many. */
  records: number;
  /** How many in each project. */
  by_project: { [name: string]: number };
  /** How many of each kind. */
  by_kind: { [name: string]: number };
  /** The newest of them. */
  examples: Memory[];
  /** Matches that stay, as a fact cites them. */
  spared_evidence: number;
  /** Matches that stay, as they stand for facts. */
  spared_facts: number;
  /** They supersede a colleague's, or with `tiers` cold a warmer one. */
  spared_successors: number;
  /** Those that stay, and stay hidden. */
  earlier_versions: number;
  /** Logged ones that go with a whole project or session. */
  queries: number;
  /** Send it with the same filters to delete, or to go on. */
  confirmation: string | null;
};

/** `crowded` queries would lose a result to noise; `only_noise` ones find nothing without it. `noise_share` is of all results with noise included, and `pushed_out_share` of all ordinary ones. */
export type ReplayReport = {
  /** How many were replayed. */
  queries: number;
  /** The distinct queries of the period. The figures are of those replayed. */
  total: number;
  /** How many would lose a result to noise. */
  crowded: number;
  /** How many find nothing but noise. */
  only_noise: number;
  /** Of all results, with noise included. */
  noise_share: number | null;
  /** Of all ordinary results. */
  pushed_out_share: number | null;
  /** The list, in the order that its type describes. */
  results: Replayed[];
  /** What the caller should know, though the request was carried out. */
  warnings: Notice[];
};

/** A query that was asked `times` times, how many results it has now, and what noise would do to them. */
export type Replayed = {
  /** The text that was searched for. */
  query: string;
  /** The project. */
  project: string | null;
  /** Its other fields, such as `limit`, as a search takes them. */
  filters: { [name: string]: unknown };
  /** How often it was asked. */
  times: number;
  /** When it was last asked. */
  last_at: string;
  /** How many results it has without noise. */
  ordinary: number;
  /** How many results it has with noise. */
  everything: number;
  /** The ordinary results that noise displaced. */
  pushed_out: Excerpt[];
  /** The noise among those. */
  noise: Excerpt[];
};

/** Without `project`, every project that the caller may read. Without `apply`, nothing is changed. It applies today's rules for secrets to records with their metadata, tags and copies of prompts, to notes, to logged queries and to the spool of the service's machine. Unless `MEMORY_KEEP_OUTPUT` is on, it also drops the output that events hold. */
export type Rescan = {
  /** The project. */
  project?: string | null;
  /** Rewrite what is found. Without it, only count. */
  apply?: boolean;
};

/** What was changed, or would be. */
export type Rescanned = {
  /** False for a preview. */
  applied: boolean;
  /** How many records were read. */
  scanned?: number;
  /** How many records change. */
  records?: number;
  /** Of outcomes, facts, edits, what agents were told, and the spool. */
  notes?: number;
  /** In the recall log. */
  queries?: number;
  /** The first ten records, as they become. */
  examples?: Rewritten[];
  /** Facts that hold a secret, which are left to you. */
  facts?: SecretFact[];
};

/** With `claim` and a writer's key, the answer is kept. `allow` agrees to the project that the checkout declares. */
export type ResolveProject = {
  /** The checkout, which decides the project. */
  checkout: Checkout;
  /** Keep the answer. It needs a writer's key. */
  claim?: boolean;
  /** Agree to the project that the checkout declares. */
  allow?: boolean;
};

/** Without `claim`, `is_empty` says that it holds no records. `names` are those that the checkout has gone by. `not_allowed` is a project that it declares, and that is another's. */
export type Resolved = {
  /** The project. */
  project: string;
  /** Whether it holds no records. */
  is_empty?: boolean;
  /** Those that the checkout has gone by. */
  names?: string[];
  /** A project that the checkout declares, and that is another's. */
  not_allowed?: string | null;
};

/** How acting on a memory ended. */
export type Result = "failure" | "success";

/** Two rules that seem to contradict each other. Drop one, or dismiss the `later` to say that both hold. */
export type Reversal = {
  /** The rule that seems to reverse it. */
  later: Rule;
  /** The rule that seems to be reversed. */
  earlier: Rule;
};

/** A record, and the opening of its text after the change. */
export type Rewritten = {
  /** The id of the record. */
  id: string;
  /** The project. */
  project: string;
  /** The opening of its text. */
  text: string;
};

/** What a key may do. Each role includes those before it. */
export type Role = "admin" | "reader" | "writer";

/** The indicators of one route at one depth, and its share of all recalls. */
export type RouteIndicators = {
  /** How many recalls these figures are of. */
  samples: number;
  /** The median time in the service, without HTTP. */
  p50_ms: number | null;
  /** The time that 95 in 100 were within. */
  p95_ms: number | null;
  /** How often nothing was found. */
  empty_rate: number | null;
  /** Records in a reply, on average. */
  distinct_records: number | null;
  /** The share of a context's token budget that was used, on average. */
  budget_use: number | null;
  /** Records that links added to a deep context, on average. */
  link_gain: number | null;
  /** How often matching noise was left out. */
  withheld_rate: number | null;
  /** How often noise was asked for. */
  noise_asked_rate: number | null;
  /** The way in which it was answered. */
  route: RecallRoute;
  /** How much a context brings. */
  depth: Depth | null;
  /** Its part of all recalls. */
  share: number | null;
};

/** It was said `times` times. `reverses` is an earlier rule that it seems to contradict, until that is reviewed. A rule is a durable `convention` or `preference` that is `derived_from` its prompt, and has that prompt's session, time and user. Its source is `rule:quoted` if it is in the user's own words, of at most 400 characters, and `rule:reworded` if someone kept a suspect in other words. Of several wordings of one rule, the fullest supersedes the others. */
export type Rule = {
  /** The id of the record. */
  id: string;
  /** The text. */
  content: string;
  /** What the record is for. */
  kind: Kind;
  /** How long the record is expected to matter. */
  tier: Tier;
  /** `long_term` for the durable tier, else `working`. */
  layer: Layer;
  /** Whether ordinary recall leaves it out as noise. */
  noise: boolean;
  /** Why it has its kind and tier. */
  placement: Placement;
  /** The project. */
  project: string;
  /** A line of work within the project. */
  track: string | null;
  /** The git branch. */
  branch: string | null;
  /** Its tags. Those for its project, track and branch are added by the service. */
  tags: string[];
  /** The agent that wrote it. */
  agent_id: string;
  /** The person or program on whose behalf it was done. */
  principal: string;
  /** Whose it is; null if it is shared. */
  user_id?: string | null;
  /** The session. */
  session_id: string | null;
  /** Where it comes from, such as `ci` or `hook:Stop`. */
  source: string | null;
  /** Such as `decision`, `preference`, `lesson` or `result`. It implies a kind. */
  thought_type: string | null;
  /** Any JSON object of the caller's. */
  metadata: { [name: string]: unknown };
  /** The SHA-256 of the whole text. */
  checksum: string;
  /** The record that replaced it, if any. */
  superseded_by?: string | null;
  /** The key of the fact that it stands for, if any. */
  fact_key?: string | null;
  /** How acting on it ended, if anyone said. */
  outcomes?: Outcomes | null;
  /** When it happened. */
  occurred_at: string;
  /** When it was stored. */
  created_at: string;
  /** When it expires, if ever. */
  expires_at?: string | null;
  /** In lists, `content` is cut at 4,000 characters. */
  content_truncated?: boolean;
  /** How often it was said. */
  times: number;
  /** When it was last said. */
  last_said_at: string;
  /** An earlier rule that it seems to contradict. */
  reverses: string | null;
};

/** How many records that one rule placed were moved by someone, and how many of those out of noise. */
export type RuleCorrections = {
  /** What decided the placement. */
  basis: Basis;
  /** The rule that placed it, in words. */
  reason: string;
  /** What the record is for. */
  kind: Kind;
  /** How many of the rule's records someone moved. */
  corrected: number;
  /** How many of those left the noise. */
  out_of_noise: number;
};

/** Those that reverse another come first, then those said most often, then the latest. */
export type Rules = {
  /** The list, in the order that its type describes. */
  results: Rule[];
  /** Whether there is a later page. */
  more: boolean;
  /** How many there are on all pages. */
  total: number;
};

/** The parts of a score, which add up to it, and the raw measures behind the first two. A turn is a `durable_memory` of at most 500 bytes with a `session_id` and no `thought_type`. Among the records of coding sessions, `words` counts for up to 0.55 and `meaning` for up to 0.45, because they are all near in meaning. */
export type ScoreParts = {
  /** Up to 0.65 for the passage's vector, and 0.25 for that of an answer's prompt. */
  meaning?: number;
  /** Up to 0.35 for the query's words in the passage and the record. */
  words?: number;
  /** Up to 0.6 for a rare code or path, or all words of a very short query. */
  exact?: number;
  /** For a turn: a share of the match of the turns beside it. */
  neighbours?: number;
  /** For a turn: a share of the best match in its session. */
  session?: number;
  /** For a turn: its length, and a date or speaker that the query asks for. */
  turn?: number;
  /** Added to move a decision, a later report or a clear match ahead. */
  lead?: number;
  /** From 0.7 to 1.2 for lying in a period that the query names. */
  period?: number;
  /** Minus 2% if warm, 10% if cold, and 20% for a sub-agent's report. */
  tier?: number;
  /** The reranker's verdict. */
  rerank?: number;
  /** The raw measure behind `meaning`. */
  cosine?: number | null;
  /** The raw measure behind `words`. */
  bm25?: number;
  /** The share of the query's word weight that the record holds. */
  coverage?: number;
};

/** A search by meaning and by words. Without `project`, it covers every project that the caller may read. Noise is left out unless `include_noise` is true, or is absent while `kinds` names a noise kind. The amount of noise that is stored changes neither the results of an ordinary search nor their order. Weak matches are left out, so there may be fewer results than `limit`. A `metadata` filter takes the operators `eq`, `in`, `gt`, `gte`, `lt` and `lte`, and paths such as `place.city`. In a URL it is given as JSON. If the query names a period that holds nothing, the reply has the warning `empty_period`. If it asks only for a period and `limit` leaves sessions out, `more_sessions` counts them. If the reranker is skipped, for its language or its deadline, the order is the ordinary one and the warning is `rerank_skipped`. */
export type Search = {
  /** Plain text; never syntax. */
  query: string;
  /** The most results to give. */
  limit?: number;
  /** Have a second model reorder the best 20. */
  rerank?: boolean;
  /** Add the parts of each score, and the time of each stage. */
  explain?: boolean;
  /** The user that this is for. */
  user_id?: string | null;
  /** Only this project. Without it, all that the caller may read; for a briefing, `default`. */
  project?: string | null;
  /** Several projects, in place of one. */
  projects?: string[] | null;
  /** Only this line of work. */
  track?: string | null;
  /** Only this branch. */
  branch?: string | null;
  /** Only this agent. */
  agent_id?: string | null;
  /** Only what was written for this principal. */
  principal?: string | null;
  /** Only this session. */
  session_id?: string | null;
  /** Only these: durable_memory, execution_fact, dispatch_summary, user_prompt, hook_event. */
  kinds?: Kind[] | null;
  /** Only these: durable, warm, cold. */
  tiers?: Tier[] | null;
  /** Only with all of these tags. */
  tags?: string[] | string | null;
  /** From this time on, or from an age such as 7d. */
  since?: string | null;
  /** Before this time, or an age such as 7d. */
  until?: string | null;
  /** Only with an outcome: success, failure or any. */
  outcome?: OutcomeFilter | null;
  /** Only with these values, as JSON: {"plan": "pro", "team": {"in": ["a", "b"]}, "age": {"gte": 18, "lt": 65}}. */
  metadata?: { [name: string]: unknown } | null;
  /** Also cold prompts and hook events. */
  include_noise?: boolean | null;
  /** Also earlier versions. */
  include_superseded?: boolean;
  /** For an admin: every user's records. */
  all_users?: boolean;
};

/** `withheld` estimates, up to 100, the noise records that an investigation would find. */
export type SearchReply = {
  /** The list, in the order that its type describes. */
  results: Hit[];
  /** About how many noise records match too, up to 100. */
  withheld: number;
  /** What the caller should know, though the request was carried out. */
  warnings: Notice[];
  /** The time of each stage, with `explain`. */
  timings_ms?: { [name: string]: number };
};

/** A fact with a secret in its key or in a value, now or earlier. Values are exact, so they are not changed. */
export type SecretFact = {
  /** The project. */
  project: string;
  /** The fact's key. */
  key: string;
};

/** `title` is its first request. `ending` is the opening of its last answer, and null if it gave none. */
export type Session = {
  /** The session. */
  session_id: string;
  /** The project. */
  project: string;
  /** Its first request. */
  title: string | null;
  /** When its first record occurred. */
  started_at: string;
  /** When its last record occurred. */
  ended_at: string;
  /** The agent that wrote it. */
  agent_id: string;
  /** The git branch. */
  branch: string | null;
  /** The opening of its last answer, if it gave one. */
  ending: string | null;
  /** Its last answer, or else its last record: for opening its turns. */
  last_id: string;
  /** The person or program on whose behalf it was done. */
  principal: string;
  /** Whose its prompts are; null if they are shared. */
  user_id: string | null;
  /** How many prompts it has. */
  prompts: number;
  /** How many of its runs and tool calls failed. */
  failures: number;
  /** How many of its records ordinary recall finds. */
  in_recall: number;
  /** How many of its records are noise. */
  noise: number;
};

/** `next_cursor` is null on the last page. */
export type SessionPage = {
  /** The list, in the order that its type describes. */
  results: Session[];
  /** How many there are on all pages. */
  total: number;
  /** The `cursor` for the next page; null on the last. */
  next_cursor: string | null;
};

/** A value for a key. With `if_version`, only if that version is current (0: only if none is). Another `if_version` is 409. A new value is unverified. The same value again makes no new version, and updates `note`, `evidence` and `stale_after`. A key or value that holds a secret is refused. The current value also appears in searches and lists, as an `execution_fact` with a `fact_key`. That record changes only through the routes for facts. A new value gets a new record, which supersedes what the old one did, and has none of its other links or outcomes. */
export type SetFact = {
  /** Trimmed and case-sensitive. */
  key: string;
  /** Any JSON. */
  value: unknown;
  /** The project. */
  project?: string | null;
  /** The person or program on whose behalf it was done. */
  principal?: string | null;
  /** The agent that wrote it. */
  agent_id?: string | null;
  /** Where it comes from, such as `ci` or `hook:Stop`. */
  source?: string | null;
  /** A remark to keep with it. */
  note?: string | null;
  /** The records that back it. */
  evidence?: string[] | null;
  /** Only if this version is current; 0 for only if none is. */
  if_version?: number | null;
  /** From then on it should be checked again. */
  stale_after?: string | null;
  /** The user that this is for. */
  user_id?: string | null;
};

/** One of the user's records, one of their sessions in a project, or all of those. `shared: false` takes it back. */
export type Share = {
  /** The user that this is for. */
  user_id?: string | null;
  /** One record. */
  id?: string | null;
  /** One session, also as it goes on. */
  session_id?: string | null;
  /** All of the user's sessions in the project, later ones too. */
  all_sessions?: boolean;
  /** The project. */
  project?: string | null;
  /** False takes it back. */
  shared?: boolean;
};

/** How many records changed. */
export type Shared = {
  /** How many changed hands. */
  records: number;
};

/** A record that the text cites, and how it got there. */
export type Source = {
  /** The id of the record. */
  id: string;
  /** Whether it matched, was linked, or is evidence. */
  via: "evidence" | "link" | "match";
};

/** `since` and `until` apply to `recalls`, which is null while the recall log is switched off. `database_bytes` spans all workspaces, so it is null except for an admin of all of the workspace `default`. Days and hours are those of the caller's time zone. */
export type Stats = {
  /** What is stored now. */
  records: RecordCounts;
  /** The current facts. */
  facts: FactCounts;
  /** The rules whose records were moved most. */
  corrections: RuleCorrections[];
  /** The indicators of the period; null while the recall log is off. */
  recalls: Recalls | null;
  /** The size of the database, for the admin of the whole service. */
  database_bytes?: number | null;
};

/** A record in its session. An `answer` is the agent's own, and a `report` a sub-agent's. */
export type Step = {
  /** The id of the record. */
  id: string;
  /** The text. */
  content: string;
  /** What the record is for. */
  kind: Kind;
  /** How long the record is expected to matter. */
  tier: Tier;
  /** `long_term` for the durable tier, else `working`. */
  layer: Layer;
  /** Whether ordinary recall leaves it out as noise. */
  noise: boolean;
  /** Why it has its kind and tier. */
  placement: Placement;
  /** The project. */
  project: string;
  /** A line of work within the project. */
  track: string | null;
  /** The git branch. */
  branch: string | null;
  /** Its tags. Those for its project, track and branch are added by the service. */
  tags: string[];
  /** The agent that wrote it. */
  agent_id: string;
  /** The person or program on whose behalf it was done. */
  principal: string;
  /** Whose it is; null if it is shared. */
  user_id?: string | null;
  /** The session. */
  session_id: string | null;
  /** Where it comes from, such as `ci` or `hook:Stop`. */
  source: string | null;
  /** Such as `decision`, `preference`, `lesson` or `result`. It implies a kind. */
  thought_type: string | null;
  /** Any JSON object of the caller's. */
  metadata: { [name: string]: unknown };
  /** The SHA-256 of the whole text. */
  checksum: string;
  /** The record that replaced it, if any. */
  superseded_by?: string | null;
  /** The key of the fact that it stands for, if any. */
  fact_key?: string | null;
  /** How acting on it ended, if anyone said. */
  outcomes?: Outcomes | null;
  /** When it happened. */
  occurred_at: string;
  /** When it was stored. */
  created_at: string;
  /** When it expires, if ever. */
  expires_at?: string | null;
  /** In lists, `content` is cut at 4,000 characters. */
  content_truncated?: boolean;
  /** What it is in its session. */
  role: "answer" | "choice" | "commit" | "event" | "note" | "plan" | "prompt" | "pull_request" | "report" | "run";
  /** How a run ended, or that a tool call failed. */
  result: Result | null;
  /** An answer's copy of its prompt, if that was pruned. */
  prompt: string | null;
  /** The entries that a hook gave the agent here. One that quoted a forgotten record is null. */
  told: (string | null)[];
};

/** A noise record that looks worth keeping. `why` says in words what `signs` name; `weight`, up to 100, ranks it. `passage` is the sentence that speaks for it, and `words` are those that decided. */
export type Suspect = {
  /** The id of the record. */
  id: string;
  /** The text. */
  content: string;
  /** What the record is for. */
  kind: Kind;
  /** How long the record is expected to matter. */
  tier: Tier;
  /** `long_term` for the durable tier, else `working`. */
  layer: Layer;
  /** Whether ordinary recall leaves it out as noise. */
  noise: boolean;
  /** Why it has its kind and tier. */
  placement: Placement;
  /** The project. */
  project: string;
  /** A line of work within the project. */
  track: string | null;
  /** The git branch. */
  branch: string | null;
  /** Its tags. Those for its project, track and branch are added by the service. */
  tags: string[];
  /** The agent that wrote it. */
  agent_id: string;
  /** The person or program on whose behalf it was done. */
  principal: string;
  /** Whose it is; null if it is shared. */
  user_id?: string | null;
  /** The session. */
  session_id: string | null;
  /** Where it comes from, such as `ci` or `hook:Stop`. */
  source: string | null;
  /** Such as `decision`, `preference`, `lesson` or `result`. It implies a kind. */
  thought_type: string | null;
  /** Any JSON object of the caller's. */
  metadata: { [name: string]: unknown };
  /** The SHA-256 of the whole text. */
  checksum: string;
  /** The record that replaced it, if any. */
  superseded_by?: string | null;
  /** The key of the fact that it stands for, if any. */
  fact_key?: string | null;
  /** How acting on it ended, if anyone said. */
  outcomes?: Outcomes | null;
  /** When it happened. */
  occurred_at: string;
  /** When it was stored. */
  created_at: string;
  /** When it expires, if ever. */
  expires_at?: string | null;
  /** In lists, `content` is cut at 4,000 characters. */
  content_truncated?: boolean;
  /** The reasons, in words. */
  why: string;
  /** The names of the reasons. */
  signs: ("close_call" | "decision" | "failure" | "lesson" | "opened" | "preference" | "repeated" | "rule")[];
  /** Up to 100. It orders the list. */
  weight: number;
  /** How many records say the same. */
  copies: number;
  /** The sentence that speaks for it. */
  passage?: string | null;
  /** The words that decided. */
  words?: string[];
  /** Who dismissed it as a suspect, if anyone. */
  dismissal?: Dismissal | null;
};

/** The likeliest first. Records that say the same appear once, as the newest of their `copies`. */
export type Suspects = {
  /** The list, in the order that its type describes. */
  results: Suspect[];
  /** Whether there is a later page. */
  more: boolean;
  /** How many there are on all pages. */
  total: number;
  /** The `cursor` for the next page; null on the last. */
  next_cursor: string | null;
  /** Rules that seem to contradict each other. */
  reversals?: Reversal[];
};

/** How a background command ended. `start` is the idempotency key of the record of its start. */
export type TaskEnd = {
  /** The idempotency key of the record of its start. */
  start: string;
  /** What it printed. */
  output?: string | null;
  /** The command's. */
  exit_code?: number | null;
  /** Whether it failed, where no exit code is known. */
  failed?: boolean | null;
};

/** How long a record is expected to matter. */
export type Tier = "cold" | "durable" | "warm";

/** The oldest first. `next_cursor` is null on the last page. */
export type Timeline = {
  /** The whole session in brief. */
  session: Session;
  /** The list, in the order that its type describes. */
  results: Step[];
  /** The `cursor` for the next page; null on the last. */
  next_cursor: string | null;
};

/** A prompt and what followed it, in order. `prompt` is its text, or the answer's copy if it was pruned. */
export type Turn = {
  /** The text of its prompt. */
  prompt: string | null;
  /** The prompt and what followed it. */
  records: Memory[];
};

/** `earlier` and `later` are the nearest records that were left out, to go on from; null where the session ends. */
export type Turns = {
  /** The session. */
  session_id: string | null;
  /** In order. */
  turns: Turn[];
  /** The id to go back from; null at the session's start. */
  earlier: string | null;
  /** The id to go on from; null at the session's end. */
  later: string | null;
};

export type UsedKeys = {
  /** Those whose record is stored. */
  stored: string[];
  /** Those whose record was deleted. */
  deleted: string[];
};

/** `records` counts noise and superseded ones too. */
export type User = {
  /** The user. */
  user_id: string;
  /** How many they have, with noise and superseded ones. */
  records: number;
  /** Those that hold their records. */
  projects: string[];
};

/** `next_cursor` is null on the last page. */
export type UserPage = {
  /** The list, in the order that its type describes. */
  results: User[];
  /** The `cursor` for the next page; null on the last. */
  next_cursor: string | null;
};

/** Who checked this version, and when. */
export type Verification = {
  /** The person or program on whose behalf it was done. */
  principal: string;
  /** When. */
  at: string;
  /** A remark to keep with it. */
  note: string | null;
};

/** A statement that this version was checked. Its `evidence` is added to the fact's, and it is no longer stale. */
export type VerifyFact = {
  /** Trimmed and case-sensitive. */
  key: string;
  /** The version that was checked. It must be the current one. */
  version: number;
  /** The project. */
  project?: string | null;
  /** The person or program on whose behalf it was done. */
  principal?: string | null;
  /** A remark to keep with it. */
  note?: string | null;
  /** The records that back it. */
  evidence?: string[] | null;
  /** When it should be checked next. */
  stale_after?: string | null;
  /** The user that this is for. */
  user_id?: string | null;
};

/** No input. */
export type HealthInput = {
};

/** A search by meaning and by words. Without `project`, it covers every project that the caller may read. Noise is left out unless `include_noise` is true, or is absent while `kinds` names a noise kind. The amount of noise that is stored changes neither the results of an ordinary search nor their order. Weak matches are left out, so there may be fewer results than `limit`. A `metadata` filter takes the operators `eq`, `in`, `gt`, `gte`, `lt` and `lte`, and paths such as `place.city`. In a URL it is given as JSON. If the query names a period that holds nothing, the reply has the warning `empty_period`. If it asks only for a period and `limit` leaves sessions out, `more_sessions` counts them. If the reranker is skipped, for its language or its deadline, the order is the ordinary one and the warning is `rerank_skipped`. */
export type AuditCompareInput = Search;

/** `limit` bounds each list. `since` and `until` apply to searches and lookups. */
export type AuditFactsInput = {
  user_id?: string;
  project?: string;
  /** RFC 3339, a bare date, or epoch seconds or milliseconds. UTC without an offset. */
  since?: string;
  /** RFC 3339, a bare date, or epoch seconds or milliseconds. UTC without an offset. */
  until?: string;
  /** For an admin: every user's records. */
  all_users?: boolean;
  /** Trimmed and case-sensitive. */
  contains?: string;
  /** The most results to give. */
  limit?: number;
  /** How many to pass over, for a later page. */
  offset?: number;
};

/** The latest `limit` distinct queries of the recall log, each answered with and without the noise. */
export type AuditReplayInput = {
  user_id?: string;
  project?: string;
  /** RFC 3339, a bare date, or epoch seconds or milliseconds. UTC without an offset. */
  since?: string;
  /** RFC 3339, a bare date, or epoch seconds or milliseconds. UTC without an offset. */
  until?: string;
  /** For an admin: every user's records. */
  all_users?: boolean;
  /** The most results to give. */
  limit?: number;
  /** How many to pass over, for a later page. */
  offset?: number;
};

/** Noise that may have been cooled wrongly. The filters narrow it; noise is always included. */
export type SuspectsInput = {
  user_id?: string;
  project?: string;
  projects?: string[];
  track?: string;
  branch?: string;
  agent_id?: string;
  principal?: string;
  session_id?: string;
  kinds?: Kind[];
  tiers?: Tier[];
  tags?: string[];
  /** RFC 3339, a bare date, or epoch seconds or milliseconds. UTC without an offset. */
  since?: string;
  /** RFC 3339, a bare date, or epoch seconds or milliseconds. UTC without an offset. */
  until?: string;
  outcome?: OutcomeFilter;
  metadata?: { [name: string]: unknown };
  include_noise?: boolean;
  /** Also earlier versions. */
  include_superseded?: boolean;
  /** For an admin: every user's records. */
  all_users?: boolean;
  /** List the dismissed ones instead, the newest first. */
  dismissed?: boolean;
  /** The most results to give. */
  limit?: number;
  /** The `next_cursor` of the page before. */
  cursor?: string;
};

/** Names one memory. */
export type DismissInput = {
  /** The id of the record. */
  id: string;
  /** The user that this is for. */
  user_id?: string | null;
};

/** Brings noise into ordinary recall: by default a prompt as `durable`, and an event as `warm`. With `content` it stays noise, and those words are kept as a rule that derives from it. */
export type PromoteInput = {
  /** The id of the record. */
  id: string;
  /** Another kind. Without it, the record keeps its own. */
  kind?: Kind | null;
  /** How long the record is expected to matter. */
  tier?: Tier | null;
  /** Words to keep as a rule, in place of the record. */
  content?: string | null;
  /** That of the rule, with `content`. */
  thought_type?: "convention" | "decision" | "lesson" | "preference" | null;
  /** The user that this is for. */
  user_id?: string | null;
};

/** Names one memory. */
export type UndoReviewInput = {
  /** The id of the record. */
  id: string;
  /** The user that this is for. */
  user_id?: string | null;
};

/** Something to remember. Only `content` is needed; the kind and the tier are inferred unless given. The receipt is sent after the commit, and the record can then be found by its words. A single capture of up to 8,000 characters that is not noise can be found by meaning at once. Other records are embedded in the background. A `durable_memory` with the same text, project, track, branch, user, principal and agent as an earlier one is merged into it, and the reply is 200. Records of other kinds are all kept, and so is text that is merely similar. A repeat with the same `idempotency_key`, or `Idempotency-Key` header, returns the first record. The same key with another body is 409, and a repeat after the record was deleted is 410. `project`, `track`, `agent_id` and `tags` are normalised to NFC and lower case, trimmed, and get `-` for inner white space. `branch` keeps its case and loses `refs/heads/`, and `principal` is trimmed. Filters are normalised in the same way. The tags `project:…`, `track:…` and `branch:…` are rebuilt from those fields, and one that contradicts its field is listed in `removed_tags`. Content is stored exactly as sent, with these exceptions, each of which gives a warning. Secrets and `<private>` text become `[REDACTED:<type>]`, NUL and lone surrogates become U+FFFD, and a `<memory-context>` block is removed. A name that holds a secret is refused. An `occurred_at` more than two minutes ahead becomes the time of capture, with the warning `future_time`. The stated time is kept as `metadata.stated_occurred_at`. */
export type CaptureInput = Capture;

/** Captures that succeed or fail one by one. An `Idempotency-Key` header covers each item that has no key of its own, by its position. */
export type CaptureBatchInput = CaptureBatch;

/** A conversation, whole or in part. A message that its session already has is not stored again. What the user or the assistant said becomes a warm `durable_memory` with `metadata.role`. System messages, tool calls, their results and small talk become noise, but not a "yes" or "no" that answers a question. Images, attached files and a model's reasoning are not stored. A message of another format is refused. Send the whole conversation, its last messages, or only the new ones. A message is known by its role, text, `name` and `occurred_at`, and by its place in the session. An edited message is added beside the earlier one. A forgotten message stays forgotten, and so does an erased user's under the `session_id` that it had. Without a `session_id`, the messages join the conversation that they repeat and continue, or else begin a new one. */
export type CaptureMessagesInput = CaptureMessages;

/** Something to remember. Only `content` is needed; the kind and the tier are inferred unless given. The receipt is sent after the commit, and the record can then be found by its words. A single capture of up to 8,000 characters that is not noise can be found by meaning at once. Other records are embedded in the background. A `durable_memory` with the same text, project, track, branch, user, principal and agent as an earlier one is merged into it, and the reply is 200. Records of other kinds are all kept, and so is text that is merely similar. A repeat with the same `idempotency_key`, or `Idempotency-Key` header, returns the first record. The same key with another body is 409, and a repeat after the record was deleted is 410. `project`, `track`, `agent_id` and `tags` are normalised to NFC and lower case, trimmed, and get `-` for inner white space. `branch` keeps its case and loses `refs/heads/`, and `principal` is trimmed. Filters are normalised in the same way. The tags `project:…`, `track:…` and `branch:…` are rebuilt from those fields, and one that contradicts its field is listed in `removed_tags`. Content is stored exactly as sent, with these exceptions, each of which gives a warning. Secrets and `<private>` text become `[REDACTED:<type>]`, NUL and lone surrogates become U+FFFD, and a `<memory-context>` block is removed. A name that holds a secret is refused. An `occurred_at` more than two minutes ahead becomes the time of capture, with the warning `future_time`. The stated time is kept as `metadata.stated_occurred_at`. */
export type ClassifyInput = Capture;

/** Without a query, the project's briefing. A token is counted as three bytes of UTF-8. `max_tokens`, `max_chars` and `max_items` can only lower the budget of the `depth`. Under a tight cap, the best passages go in whole, and only the room that is left widens them. A record is left out as a repeat only if it differs from another in nothing but case, spacing and closing punctuation. Noise comes in through a link only if it was asked for. In a briefing, `branch` puts that branch's records first and hides no others, and `medium` and `deep` bring two and four times as much. */
export type ContextInput = GetContext;

/** Ends the current value. `purge` deletes the history too. */
export type RetractFactInput = {
  /** Trimmed and case-sensitive. */
  key: string;
  project?: string;
  /** Delete its history too. */
  purge?: boolean;
  user_id?: string;
};

/** A project's facts, by key. A retracted one is listed as its last version. */
export type ListFactsInput = {
  project?: string;
  /** Every project that the caller may read. */
  all_projects?: boolean;
  /** For an admin: every user's records. */
  all_users?: boolean;
  /** Trimmed and case-sensitive. */
  prefix?: string;
  /** Trimmed and case-sensitive. */
  contains?: string;
  /** Only facts in this state. */
  state?: FactState;
  /** The most results to give. */
  limit?: number;
  /** The `next_cursor` of the page before. */
  cursor?: string;
  user_id?: string;
};

/** A value for a key. With `if_version`, only if that version is current (0: only if none is). Another `if_version` is 409. A new value is unverified. The same value again makes no new version, and updates `note`, `evidence` and `stale_after`. A key or value that holds a secret is refused. The current value also appears in searches and lists, as an `execution_fact` with a `fact_key`. That record changes only through the routes for facts. A new value gets a new record, which supersedes what the old one did, and has none of its other links or outcomes. */
export type SetFactInput = SetFact;

/** Every version of a fact, newest first. */
export type FactHistoryInput = {
  /** Trimmed and case-sensitive. */
  key: string;
  project?: string;
  /** The shared fact, even if the user has their own with this key. */
  shared?: boolean;
  /** The most results to give. */
  limit?: number;
  /** The `next_cursor` of the page before. */
  cursor?: string;
  user_id?: string;
};

/** The value that holds now, or that held at `as_of`. A user's own fact comes before a shared one. An unknown key is 404, with similar keys in `suggestions`. */
export type GetFactInput = {
  /** Trimmed and case-sensitive. */
  key: string;
  project?: string;
  /** RFC 3339, a bare date, or epoch seconds or milliseconds. UTC without an offset. */
  as_of?: string;
  user_id?: string;
};

/** A statement that this version was checked. Its `evidence` is added to the fact's, and it is no longer stale. */
export type VerifyFactInput = VerifyFact;

/** At least one filter. Noise and superseded records match too. Without `confirmation`, nothing is deleted. An admin deletes the records of all users, or with `user_id` of one. A writer names a session or a user, and deletes only their own. The first call returns a preview and a `confirmation`. The same request with that `confirmation` deletes, 500 records to a transaction. Records captured after the preview are left alone, and if the older matches have changed, nothing is deleted. A blank filter is refused. Facts and the records that they cite are spared. A request for the tier `cold` also spares a record that supersedes a warmer one. If it has no other filter than project, kind and `until`, it is a prune, and leaves the copy that an answer keeps of its prompt. Any other request removes that copy with the prompt. A prune also leaves records whose `source` is `history` until they expire. A logged query loses its text if a deleted record answered it best or holds half of its words, and when its project or session is deleted. */
export type ForgetMatchingInput = ForgetMatching;

/** The body is the agent's own hook payload, unchanged. The parameters add what a payload does not say. The reply is what the agent expects from its hook, so a script can stand in for `memory-hook`. */
export type HookInput = {
  /** The agent that wrote the payload. */
  agent: "claude-code" | "codex" | "gemini" | "cursor" | "copilot" | "opencode";
  project?: string;
  branch?: string;
  /** RFC 3339, a bare date, or epoch seconds or milliseconds. UTC without an offset. */
  occurred_at?: string;
  /** A payload that is sent again with this id is stored once. */
  event_id?: string;
  /** The top of the checkout that holds the payload's folder. */
  root?: string;
  checkout?: Checkout;
  /** False stores nothing, and still gives the briefing. */
  record?: boolean;
  user_id?: string;
  /** The agent's own hook payload. */
  payload: { [name: string]: unknown };
};

/** In one project, or in any that the caller may read. `ingest` asks this before it reads a transcript, and passes over one that is stored whole. */
export type FindIngestedInput = {
  /** Of the file and of how it was read. */
  digest: string;
  project?: string;
  user_id?: string;
};

/** All the `records` of a file are in this project. */
export type MarkIngestedInput = MarkIngested;

/** Among the idempotency keys of shared records and of the caller's own. `ingest` asks this so that what was deleted stays out, even if today's release makes other records of it. */
export type FindUsedKeysInput = FindUsedKeys;

/** No input. */
export type ListKeysInput = {
};

/** A key for the caller's workspace. An `application`'s may act for any user; any other is its principal's. */
export type CreateKeyInput = CreateKey;

/** Names one key. */
export type RevokeKeyInput = {
  /** The id of the key. */
  id: string;
};

/** A link between two memories of one project. Removing a `supersedes` link makes the older record current again. */
export type UnlinkInput = Link;

/** A link between two memories of one project. Removing a `supersedes` link makes the older record current again. */
export type LinkInput = Link;

/** No input. */
export type MeInput = {
};

/** The versions that a memory superseded stay hidden, unless they are forgotten with it. The reply is 204, or 200 with the ids of those versions if there are any. To make the latest of them current again, remove the `supersedes` link from the deleted id. */
export type ForgetInput = {
  /** The id of the record. */
  id: string;
  /** Forget the versions that it superseded too. */
  earlier_versions?: boolean;
  user_id?: string;
};

/** Names one memory. */
export type GetInput = {
  /** The id of the record. */
  id: string;
  user_id?: string;
};

/** Changes to a memory. `null` clears a field; `tags` and `metadata` replace. `content` makes a new version. The new version supersedes the record and keeps its other fields. */
export type CorrectInput = {
  /** The id of the record. */
  id: string;
  /** What the record is for. */
  kind?: Kind;
  /** Without it, a tier that nobody chose follows a new kind. */
  tier?: Tier;
  /** A line of work within the project. */
  track?: string | null;
  /** The git branch. */
  branch?: string | null;
  /** A list, or one string with commas or holding a JSON list. */
  tags?: string[] | string;
  /** Any JSON object of the caller's. */
  metadata?: { [name: string]: unknown };
  /** A new text, which makes a new version. */
  content?: string;
  /** When it expires, if ever. */
  expires_at?: string | null;
  /** Only if its history still has this `revision`. */
  if_revision?: string | null;
  /** The user that this is for. */
  user_id?: string | null;
};

/** Two memories to compare, line by line. */
export type CompareInput = {
  /** The id of the record. */
  id: string;
  /** The id of the record to compare it with. */
  other: string;
  user_id?: string;
};

/** Names one memory. */
export type HistoryInput = {
  /** The id of the record. */
  id: string;
  user_id?: string;
};

/** Names one memory. */
export type LineageInput = {
  /** The id of the record. */
  id: string;
  user_id?: string;
};

/** How acting on a memory ended. A record that is `warm` by default becomes `durable` once three different sessions have recorded a success for it. Nothing else moves a tier by itself. */
export type RecordOutcomeInput = {
  /** The id of the record. */
  id: string;
  /** Whether acting on the record worked. */
  result: Result;
  /** A remark to keep with it. */
  note?: string | null;
  /** The session. */
  session_id?: string | null;
  /** The user that this is for. */
  user_id?: string | null;
};

/** The turn of a record, with so many turns `before` and `after` it. It reads up to 200 records in each direction. */
export type TurnsInput = {
  /** The id of the record. */
  id: string;
  /** How many turns before the record's own. */
  before?: number;
  /** How many turns after the record's own. */
  after?: number;
  /** Also tool calls and other hook events. */
  include_events?: boolean;
  user_id?: string;
};

/** A capture that may belong to a series, such as the runs of one command. The latest `occurred_at` of a series supersedes the others, whatever the order of arrival, but never a durable record. It is refused if an idempotency key in `unless` is in use, and deletes the records whose keys it `replaces`. If it `ends` a background run, that run's result is stored in its place. With `if_forgotten`, a record that was deleted before is skipped (410 `forgotten`) or restored. A `checkout` decides the project. */
export type ObserveInput = Observation;

/** Observations that succeed or fail one by one, and are stored in their order. */
export type ObserveBatchInput = ObservationBatch;

/** No input. */
export type ProjectsInput = {
};

/** All of `project` goes to the name `to`. It happens whole or not at all. Checkouts follow, and records keep their ids. Keys that are limited to the project follow a rename, but not a merge, where they would gain the other project's records. If both projects have a fact under one key, the one that moves becomes `KEY@PROJECT`. */
export type MergeProjectInput = MoveProject;

/** All of `project` goes to the name `to`. It happens whole or not at all. Checkouts follow, and records keep their ids. Keys that are limited to the project follow a rename, but not a merge, where they would gain the other project's records. If both projects have a fact under one key, the one that moves becomes `KEY@PROJECT`. */
export type RenameProjectInput = MoveProject;

/** With `claim` and a writer's key, the answer is kept. `allow` agrees to the project that the checkout declares. */
export type ResolveProjectInput = ResolveProject;

/** The newest records, by `occurred_at`. The filters work as in a search, but every copy of a text is listed. */
export type RecentInput = {
  user_id?: string;
  project?: string;
  projects?: string[];
  track?: string;
  branch?: string;
  agent_id?: string;
  principal?: string;
  session_id?: string;
  kinds?: Kind[];
  tiers?: Tier[];
  tags?: string[];
  /** RFC 3339, a bare date, or epoch seconds or milliseconds. UTC without an offset. */
  since?: string;
  /** RFC 3339, a bare date, or epoch seconds or milliseconds. UTC without an offset. */
  until?: string;
  outcome?: OutcomeFilter;
  metadata?: { [name: string]: unknown };
  include_noise?: boolean;
  /** Also earlier versions. */
  include_superseded?: boolean;
  /** For an admin: every user's records. */
  all_users?: boolean;
  ids?: string[];
  /** The most results to give. */
  limit?: number;
  /** The `next_cursor` of the page before. */
  cursor?: string;
};

/** Without `project`, every project that the caller may read. Without `apply`, nothing is changed. It applies today's rules for secrets to records with their metadata, tags and copies of prompts, to notes, to logged queries and to the spool of the service's machine. Unless `MEMORY_KEEP_OUTPUT` is on, it also drops the output that events hold. */
export type RescanInput = Rescan;

/** The rules that hold. The filters narrow them. */
export type RulesInput = {
  user_id?: string;
  project?: string;
  projects?: string[];
  track?: string;
  branch?: string;
  agent_id?: string;
  principal?: string;
  session_id?: string;
  kinds?: Kind[];
  tiers?: Tier[];
  tags?: string[];
  /** RFC 3339, a bare date, or epoch seconds or milliseconds. UTC without an offset. */
  since?: string;
  /** RFC 3339, a bare date, or epoch seconds or milliseconds. UTC without an offset. */
  until?: string;
  outcome?: OutcomeFilter;
  metadata?: { [name: string]: unknown };
  include_noise?: boolean;
  /** Also earlier versions. */
  include_superseded?: boolean;
  /** For an admin: every user's records. */
  all_users?: boolean;
  /** The most results to give. */
  limit?: number;
  /** How many to pass over, for a later page. */
  offset?: number;
};

/** Names one memory. */
export type DropRuleInput = {
  /** The id of the record. */
  id: string;
  user_id?: string;
};

/** A search by meaning and by words. Without `project`, it covers every project that the caller may read. Noise is left out unless `include_noise` is true, or is absent while `kinds` names a noise kind. The amount of noise that is stored changes neither the results of an ordinary search nor their order. Weak matches are left out, so there may be fewer results than `limit`. A `metadata` filter takes the operators `eq`, `in`, `gt`, `gte`, `lt` and `lte`, and paths such as `place.city`. In a URL it is given as JSON. If the query names a period that holds nothing, the reply has the warning `empty_period`. If it asks only for a period and `limit` leaves sessions out, `more_sessions` counts them. If the reranker is skipped, for its language or its deadline, the order is the ordinary one and the warning is `rerank_skipped`. */
export type SearchInput = Search;

/** The sessions that have a record under these filters, by the latest such record. A session that holds only prompts and events is listed with `include_noise`. */
export type SessionsInput = {
  user_id?: string;
  project?: string;
  projects?: string[];
  track?: string;
  branch?: string;
  agent_id?: string;
  principal?: string;
  session_id?: string;
  kinds?: Kind[];
  tiers?: Tier[];
  tags?: string[];
  /** RFC 3339, a bare date, or epoch seconds or milliseconds. UTC without an offset. */
  since?: string;
  /** RFC 3339, a bare date, or epoch seconds or milliseconds. UTC without an offset. */
  until?: string;
  outcome?: OutcomeFilter;
  metadata?: { [name: string]: unknown };
  include_noise?: boolean;
  /** Also earlier versions. */
  include_superseded?: boolean;
  /** For an admin: every user's records. */
  all_users?: boolean;
  query?: string;
  /** Only sessions in which a run or a tool call failed. */
  failed?: boolean;
  /** The most results to give. */
  limit?: number;
  /** The `next_cursor` of the page before. */
  cursor?: string;
};

/** One session from its start, with what hooks told its agent. */
export type TimelineInput = {
  /** The session. */
  session_id: string;
  project?: string;
  /** For an admin: every user's records. */
  all_users?: boolean;
  /** Also the tool calls and events that did not fail. */
  include_events?: boolean;
  /** The most results to give. */
  limit?: number;
  /** The `next_cursor` of the page before. */
  cursor?: string;
  user_id?: string;
};

/** One of the user's records, one of their sessions in a project, or all of those. `shared: false` takes it back. */
export type ShareInput = Share;

/** A part of the recall log. Without `project`, every project that the caller may read. */
export type StatsInput = {
  user_id?: string;
  project?: string;
  /** RFC 3339, a bare date, or epoch seconds or milliseconds. UTC without an offset. */
  since?: string;
  /** RFC 3339, a bare date, or epoch seconds or milliseconds. UTC without an offset. */
  until?: string;
  /** For an admin: every user's records. */
  all_users?: boolean;
};

/** The users who have records, by id. A person's key lists only that person. */
export type UsersInput = {
  user_id?: string;
  project?: string;
  /** The most results to give. */
  limit?: number;
  /** The `next_cursor` of the page before. */
  cursor?: string;
};

/** Deletes all that is this user's, in every project of the caller's. That is their records, every version of their facts, their logged queries, and their events in the spool of the service's machine. What they had shared stays. A hash of the id is kept, so that neither an older export nor another machine's spool brings the rest back. */
export type EraseUserInput = {
  /** The user. */
  user_id: string;
};

/** A method for each route. */
export abstract class Methods {
  protected abstract call<Reply>(route: Route, input: object, options?: CallOptions): Promise<Reply>;

  /** Check the service; needs no key. */
  health(input: HealthInput = {}, options?: CallOptions): Promise<Health> {
    return this.call({ name: "health", method: "GET", path: "/health", role: "reader" }, input, options);
  }

  /** Search without noise and with it. */
  auditCompare(input: AuditCompareInput, options?: CallOptions): Promise<NoiseComparison> {
    return this.call({ name: "auditCompare", method: "POST", path: "/v1/audit/compare", role: "reader", body: "fields" }, input, options);
  }

  /** See how well facts are serving. */
  auditFacts(input: AuditFactsInput = {}, options?: CallOptions): Promise<FactsAudit> {
    return this.call({ name: "auditFacts", method: "GET", path: "/v1/audit/facts", role: "reader" }, input, options);
  }

  /** Replay recent queries with noise. */
  auditReplay(input: AuditReplayInput = {}, options?: CallOptions): Promise<ReplayReport> {
    return this.call({ name: "auditReplay", method: "GET", path: "/v1/audit/replay", role: "reader" }, input, options);
  }

  /** List noise that looks worth keeping. */
  suspects(input: SuspectsInput = {}, options?: CallOptions): Promise<Suspects> {
    return this.call({ name: "suspects", method: "GET", path: "/v1/audit/suspects", role: "reader" }, input, options);
  }

  /** Take a suspect off the list. */
  dismiss(input: DismissInput, options?: CallOptions): Promise<Dismissal> {
    return this.call({ name: "dismiss", method: "POST", path: "/v1/audit/suspects/{id}/dismiss", role: "writer", body: "fields" }, input, options);
  }

  /** Bring noise into recall. */
  promote(input: PromoteInput, options?: CallOptions): Promise<Corrected> {
    return this.call({ name: "promote", method: "POST", path: "/v1/audit/suspects/{id}/promote", role: "writer", body: "fields" }, input, options);
  }

  /** Undo a dismissal or a promotion. */
  undoReview(input: UndoReviewInput, options?: CallOptions): Promise<Corrected> {
    return this.call({ name: "undoReview", method: "POST", path: "/v1/audit/suspects/{id}/undo", role: "writer", body: "fields" }, input, options);
  }

  /** Store a record. */
  capture(input: CaptureInput, options?: CallOptions): Promise<Receipt> {
    return this.call({ name: "capture", method: "POST", path: "/v1/capture", role: "writer", body: "fields" }, input, options);
  }

  /** Store up to 1,000 records. */
  captureBatch(input: CaptureBatchInput, options?: CallOptions): Promise<BatchReply> {
    return this.call({ name: "captureBatch", method: "POST", path: "/v1/capture/batch", role: "writer", body: "fields" }, input, options);
  }

  /** Store a conversation. */
  captureMessages(input: CaptureMessagesInput, options?: CallOptions): Promise<CapturedMessages> {
    return this.call({ name: "captureMessages", method: "POST", path: "/v1/capture/messages", role: "writer", body: "fields" }, input, options);
  }

  /** Place a record without storing it. */
  classify(input: ClassifyInput, options?: CallOptions): Promise<Classification> {
    return this.call({ name: "classify", method: "POST", path: "/v1/classify", role: "reader", body: "fields" }, input, options);
  }

  /** Get text for a prompt. */
  context(input: ContextInput = {}, options?: CallOptions): Promise<Context> {
    return this.call({ name: "context", method: "POST", path: "/v1/context", role: "reader", body: "fields" }, input, options);
  }

  /** Retract a fact. */
  retractFact(input: RetractFactInput, options?: CallOptions): Promise<null> {
    return this.call({ name: "retractFact", method: "DELETE", path: "/v1/facts", role: "writer" }, input, options);
  }

  /** List facts. */
  listFacts(input: ListFactsInput = {}, options?: CallOptions): Promise<FactList> {
    return this.call({ name: "listFacts", method: "GET", path: "/v1/facts", role: "reader" }, input, options);
  }

  /** Set a fact. */
  setFact(input: SetFactInput, options?: CallOptions): Promise<Fact> {
    return this.call({ name: "setFact", method: "PUT", path: "/v1/facts", role: "writer", body: "fields" }, input, options);
  }

  /** List the versions of a fact. */
  factHistory(input: FactHistoryInput, options?: CallOptions): Promise<FactPage> {
    return this.call({ name: "factHistory", method: "GET", path: "/v1/facts/history", role: "reader" }, input, options);
  }

  /** Look a fact up by its key. */
  getFact(input: GetFactInput, options?: CallOptions): Promise<Fact> {
    return this.call({ name: "getFact", method: "GET", path: "/v1/facts/lookup", role: "reader" }, input, options);
  }

  /** Verify a fact. */
  verifyFact(input: VerifyFactInput, options?: CallOptions): Promise<Fact> {
    return this.call({ name: "verifyFact", method: "POST", path: "/v1/facts/verify", role: "writer", body: "fields" }, input, options);
  }

  /** Preview, then delete what matches. */
  forgetMatching(input: ForgetMatchingInput = {}, options?: CallOptions): Promise<Removal> {
    return this.call({ name: "forgetMatching", method: "POST", path: "/v1/forget", role: "writer", body: "fields" }, input, options);
  }

  /** Take an agent's hook event. */
  hook(input: HookInput, options?: CallOptions): Promise<HookOutput> {
    return this.call({ name: "hook", method: "POST", path: "/v1/hooks/{agent}", role: "writer", body: "payload" }, input, options);
  }

  /** Ask whether a file was ingested. */
  findIngested(input: FindIngestedInput, options?: CallOptions): Promise<Ingested> {
    return this.call({ name: "findIngested", method: "GET", path: "/v1/ingested", role: "reader" }, input, options);
  }

  /** Note that a file was ingested. */
  markIngested(input: MarkIngestedInput, options?: CallOptions): Promise<null> {
    return this.call({ name: "markIngested", method: "PUT", path: "/v1/ingested", role: "writer", body: "fields" }, input, options);
  }

  /** Ask which keys were used. */
  findUsedKeys(input: FindUsedKeysInput, options?: CallOptions): Promise<UsedKeys> {
    return this.call({ name: "findUsedKeys", method: "POST", path: "/v1/ingested/keys", role: "writer", body: "fields" }, input, options);
  }

  /** List the keys. */
  listKeys(input: ListKeysInput = {}, options?: CallOptions): Promise<KeyList> {
    return this.call({ name: "listKeys", method: "GET", path: "/v1/keys", role: "admin" }, input, options);
  }

  /** Make a key. */
  createKey(input: CreateKeyInput, options?: CallOptions): Promise<NewKey> {
    return this.call({ name: "createKey", method: "POST", path: "/v1/keys", role: "admin", body: "fields" }, input, options);
  }

  /** Revoke a key. */
  revokeKey(input: RevokeKeyInput, options?: CallOptions): Promise<Key> {
    return this.call({ name: "revokeKey", method: "DELETE", path: "/v1/keys/{id}", role: "admin" }, input, options);
  }

  /** Remove a link. */
  unlink(input: UnlinkInput, options?: CallOptions): Promise<null> {
    return this.call({ name: "unlink", method: "DELETE", path: "/v1/links", role: "writer", body: "fields" }, input, options);
  }

  /** Link two memories. */
  link(input: LinkInput, options?: CallOptions): Promise<Link> {
    return this.call({ name: "link", method: "POST", path: "/v1/links", role: "writer", body: "fields" }, input, options);
  }

  /** Say who is calling. */
  me(input: MeInput = {}, options?: CallOptions): Promise<Me> {
    return this.call({ name: "me", method: "GET", path: "/v1/me", role: "reader" }, input, options);
  }

  /** Delete a memory for good. */
  forget(input: ForgetInput, options?: CallOptions): Promise<Forgotten | null> {
    return this.call({ name: "forget", method: "DELETE", path: "/v1/memories/{id}", role: "writer" }, input, options);
  }

  /** Read a whole memory, noise too. */
  get(input: GetInput, options?: CallOptions): Promise<Memory> {
    return this.call({ name: "get", method: "GET", path: "/v1/memories/{id}", role: "reader" }, input, options);
  }

  /** Change its text, placement or tags. */
  correct(input: CorrectInput, options?: CallOptions): Promise<Corrected> {
    return this.call({ name: "correct", method: "PATCH", path: "/v1/memories/{id}", role: "writer", body: "fields" }, input, options);
  }

  /** Show the lines that differ. */
  compare(input: CompareInput, options?: CallOptions): Promise<Comparison> {
    return this.call({ name: "compare", method: "GET", path: "/v1/memories/{id}/compare", role: "reader" }, input, options);
  }

  /** List its changes and outcomes. */
  history(input: HistoryInput, options?: CallOptions): Promise<History> {
    return this.call({ name: "history", method: "GET", path: "/v1/memories/{id}/history", role: "reader" }, input, options);
  }

  /** List ancestors and descendants. */
  lineage(input: LineageInput, options?: CallOptions): Promise<Lineage> {
    return this.call({ name: "lineage", method: "GET", path: "/v1/memories/{id}/lineage", role: "reader" }, input, options);
  }

  /** Record a success or a failure. */
  recordOutcome(input: RecordOutcomeInput, options?: CallOptions): Promise<Corrected> {
    return this.call({ name: "recordOutcome", method: "POST", path: "/v1/memories/{id}/outcomes", role: "writer", body: "fields" }, input, options);
  }

  /** Open the turns around a memory. */
  turns(input: TurnsInput, options?: CallOptions): Promise<Turns> {
    return this.call({ name: "turns", method: "GET", path: "/v1/memories/{id}/turns", role: "reader" }, input, options);
  }

  /** Store a record of a series. */
  observe(input: ObserveInput, options?: CallOptions): Promise<Receipt> {
    return this.call({ name: "observe", method: "POST", path: "/v1/observations", role: "writer", body: "fields" }, input, options);
  }

  /** Store up to 1,000 observations. */
  observeBatch(input: ObserveBatchInput, options?: CallOptions): Promise<BatchReply> {
    return this.call({ name: "observeBatch", method: "POST", path: "/v1/observations/batch", role: "writer", body: "fields" }, input, options);
  }

  /** List the projects. */
  projects(input: ProjectsInput = {}, options?: CallOptions): Promise<ProjectList> {
    return this.call({ name: "projects", method: "GET", path: "/v1/projects", role: "reader" }, input, options);
  }

  /** Move a project into another. */
  mergeProject(input: MergeProjectInput, options?: CallOptions): Promise<Moved> {
    return this.call({ name: "mergeProject", method: "POST", path: "/v1/projects/merge", role: "admin", body: "fields" }, input, options);
  }

  /** Give a project an unused name. */
  renameProject(input: RenameProjectInput, options?: CallOptions): Promise<Moved> {
    return this.call({ name: "renameProject", method: "POST", path: "/v1/projects/rename", role: "admin", body: "fields" }, input, options);
  }

  /** Find a checkout's project. */
  resolveProject(input: ResolveProjectInput, options?: CallOptions): Promise<Resolved> {
    return this.call({ name: "resolveProject", method: "POST", path: "/v1/projects/resolve", role: "reader", body: "fields" }, input, options);
  }

  /** List the newest records. */
  recent(input: RecentInput = {}, options?: CallOptions): Promise<MemoryPage> {
    return this.call({ name: "recent", method: "GET", path: "/v1/recent", role: "reader" }, input, options);
  }

  /** Preview, or apply, today's rules for secrets. */
  rescan(input: RescanInput = {}, options?: CallOptions): Promise<Rescanned> {
    return this.call({ name: "rescan", method: "POST", path: "/v1/rescan", role: "admin", body: "fields" }, input, options);
  }

  /** List the rules taken from prompts. */
  rules(input: RulesInput = {}, options?: CallOptions): Promise<Rules> {
    return this.call({ name: "rules", method: "GET", path: "/v1/rules", role: "reader" }, input, options);
  }

  /** Drop a rule for good. */
  dropRule(input: DropRuleInput, options?: CallOptions): Promise<null> {
    return this.call({ name: "dropRule", method: "DELETE", path: "/v1/rules/{id}", role: "writer" }, input, options);
  }

  /** Search by meaning and words. */
  search(input: SearchInput, options?: CallOptions): Promise<SearchReply> {
    return this.call({ name: "search", method: "POST", path: "/v1/search", role: "reader", body: "fields" }, input, options);
  }

  /** List sessions. */
  sessions(input: SessionsInput = {}, options?: CallOptions): Promise<SessionPage> {
    return this.call({ name: "sessions", method: "GET", path: "/v1/sessions", role: "reader" }, input, options);
  }

  /** Read a session from its start. */
  timeline(input: TimelineInput, options?: CallOptions): Promise<Timeline> {
    return this.call({ name: "timeline", method: "GET", path: "/v1/sessions/timeline", role: "reader" }, input, options);
  }

  /** Share a record or sessions. */
  share(input: ShareInput = {}, options?: CallOptions): Promise<Shared> {
    return this.call({ name: "share", method: "POST", path: "/v1/share", role: "writer", body: "fields" }, input, options);
  }

  /** Get counts and recall indicators. */
  stats(input: StatsInput = {}, options?: CallOptions): Promise<Stats> {
    return this.call({ name: "stats", method: "GET", path: "/v1/stats", role: "reader" }, input, options);
  }

  /** List the users. */
  users(input: UsersInput = {}, options?: CallOptions): Promise<UserPage> {
    return this.call({ name: "users", method: "GET", path: "/v1/users", role: "reader" }, input, options);
  }

  /** Erase a user. */
  eraseUser(input: EraseUserInput, options?: CallOptions): Promise<Erased> {
    return this.call({ name: "eraseUser", method: "DELETE", path: "/v1/users/{user_id}", role: "writer" }, input, options);
  }
}
