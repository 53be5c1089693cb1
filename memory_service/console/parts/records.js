// A record, as lists show it.

import { h, marked } from "../lib/dom.js";
import { KINDS, ago, counted } from "../lib/format.js";
import { current, href } from "../lib/route.js";
import { icon } from "./icons.js";
import { badge } from "./layout.js";

const PREVIEW_CHARS = 600;

export const recordHref = (id) => href("record", { id });
export const factHref = ({ project, key }) => href("fact", { of: project, key });
export const sessionHref = (memory) => href("session", { of: memory.project, id: memory.session_id, at: memory.id });

export function kindOf(memory) {
  const [picture, label] = memory.fact_key ? ["facts", "Fact"] : [memory.kind, KINDS[memory.kind] ?? memory.kind];
  return h("span.kind", { class: memory.tier }, icon(picture), label);
}

export function standing(memory) {
  return [
    memory.noise ? badge("noise", "noise") : badge(memory.tier, memory.tier),
    memory.superseded_by && badge("superseded"),
  ];
}

/** `marks` join the badges, `query` is marked in the text, and `footer` takes the place of the record's origin. */
export function recordItem(memory, { query = "", marks, footer = origin(memory), time = ago, attributes = {} } = {}) {
  const text = (memory.passage ?? memory.content).trim();
  const preview = text.length > PREVIEW_CHARS ? `${text.slice(0, PREVIEW_CHARS)}…` : text;
  return h(
    "li.record",
    { "data-noise": memory.noise, "data-kind": memory.kind, ...attributes },
    h("div.labels", kindOf(memory), standing(memory), marks, time?.(memory.occurred_at)),
    h("a.text.step", { href: recordHref(memory.id), dir: "auto" }, marked(preview.replace(/\n\s*\n/g, "\n"), query)),
    footer,
  );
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
    ownTags(memory).length > 0 &&
      h(
        "span",
        ownTags(memory)
          .slice(0, 4)
          .map((tag) => `#${tag}`)
          .join(" "),
      ),
  );
}
