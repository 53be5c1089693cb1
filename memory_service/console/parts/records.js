// A record, as lists show it.

import { me } from "../lib/caller.js";
import { h } from "../lib/dom.js";
import { KINDS, ago, counted, shownTags } from "../lib/format.js";
import { plain } from "../lib/markdown.js";
import { around, exactly, marked, wordsOf } from "../lib/marks.js";
import { current, href } from "../lib/route.js";
import { icon } from "./icons.js";
import { badge } from "./layout.js";
import { whose } from "./sharing.js";

const PREVIEW_CHARS = 600;
const SHORT_CHARS = 200;
const TYPES = new Map(
  Object.entries({ handoff: "Answer", plan: "Plan", commit: "Commit", pull_request: "Pull request" }),
);

export const recordHref = (id) => href("record", { id });

/** Without a `user_id`, not even a null one, it is the reader's own fact or else the shared one. */
export function factHref({ project, key, user_id }) {
  return href("fact", { of: project, key, user: user_id, shared: user_id === null && 1 });
}

export function sessionHref({ project, session_id, id, user_id }) {
  const isAnothers = user_id && user_id !== me.user_id;
  return href("session", { of: project, id: session_id, at: id, ...(isAnothers && { users: "all" }) });
}

export function kindOf(memory) {
  const [picture, label] = memory.fact_key ? ["facts", "Fact"] : [memory.kind, KINDS[memory.kind] ?? memory.kind];
  const type = memory.session_id && memory.placement.basis !== "correction" && TYPES.get(memory.thought_type);
  return h("span.kind", { class: memory.tier }, icon(picture), type || label);
}

export function verdict(result) {
  return result === "failure" ? badge("failed", "bad") : result === "success" && badge("succeeded", "good");
}

export function standing(memory) {
  return [
    memory.noise ? badge("noise", "noise") : badge(memory.tier, memory.tier),
    verdict(memory.kind === "execution_fact" && memory.metadata.outcome),
    memory.superseded_by && badge("superseded"),
    memory.copies > 1 && badge(counted(memory.copies, "copy", "copies")),
    whose(memory),
  ];
}

/** `marks` join the badges, `query` is marked in the text, and `footer` takes the place of the record's origin. */
export function recordItem(memory, { query = "", marks, footer = origin(memory), time = ago, attributes = {} } = {}) {
  return h(
    "li.record",
    { "data-noise": memory.noise, "data-kind": memory.kind, ...attributes },
    h("div.labels", kindOf(memory), standing(memory), marks, time?.(memory.occurred_at)),
    h("a.text.step", { href: recordHref(memory.id), dir: "auto" }, preview(memory, query)),
    footer,
  );
}

/** The part that holds the words which matched, or which made it a suspect. */
function preview({ content, passage, words, kind }, query) {
  const pattern = words?.length ? exactly(words) : wordsOf(query);
  const holdsOne = (text) => pattern && text.search(pattern) >= 0;
  const isWhole = !passage || content.length <= SHORT_CHARS || (!holdsOne(passage) && holdsOne(content));
  const start = isWhole ? 0 : content.indexOf(passage);
  const tidy = (text) => (kind === "dispatch_summary" ? plain(text) : text).trim().replace(/\n\s*\n/g, "\n");
  const text = tidy(start < 0 ? passage : content.slice(start));
  return marked(around(text, pattern, PREVIEW_CHARS, isWhole ? text.length : tidy(passage).length), pattern);
}

export function ownTags(memory) {
  return memory.tags.filter((tag) => !/^(project|track|branch):/.test(tag));
}

export function origin(memory) {
  const { successes = 0, failures = 0 } = memory.outcomes ?? {};
  return h(
    "div.origin",
    !current().params.project && h("span", memory.project),
    h("span", memory.agent_id),
    memory.session_id && h("span", h("a", { href: sessionHref(memory), title: memory.session_id }, "session")),
    successes > 0 && h("span.good", counted(successes, "success", "successes")),
    failures > 0 && h("span.bad", counted(failures, "failure")),
    ownTags(memory).length > 0 && h("span", shownTags(ownTags(memory).slice(0, 4))),
  );
}
