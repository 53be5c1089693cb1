// One record: why it is where it is, what has happened to it, and what it is linked to.

import { get, memoryPath, post, send } from "../lib/api.js";
import { OWNER, inTeam, may, mayDelete } from "../lib/caller.js";
import { h } from "../lib/dom.js";
import { BASES, KINDS, TIERS, counted, exactTime, json, sentence, shownTags, through } from "../lib/format.js";
import { markdown } from "../lib/markdown.js";
import { go, href, reload } from "../lib/route.js";
import { action, ask, toast } from "../parts/actions.js";
import { difference, event } from "../parts/changes.js";
import { icon } from "../parts/icons.js";
import { badge, copier, fields, heading, nothing, notice, panel } from "../parts/layout.js";
import { factHref, kindOf, ownTags, recordHref, recordItem, sessionHref, standing } from "../parts/records.js";
import { sharer } from "../parts/sharing.js";
import { correct, withHistory } from "./correcting.js";

const PROSE = ["durable_memory", "dispatch_summary"];
const RELATIONS = {
  ancestors: { supersedes: "earlier version", derived_from: "source" },
  descendants: { supersedes: "later version", derived_from: "derived from this" },
  related: {},
};

export async function record({ id = "none" }) {
  const [opened, lineage] = await Promise.all([withHistory(id), get(memoryPath(id, "/lineage"))]);
  const { memory, history } = opened;
  const firstId = history.edits.findLast((edit) => edit.earlier)?.earlier;
  const original = firstId ? lineage.ancestors.find((one) => one.id === firstId) : memory;
  const attributes = { dir: "auto", "data-kind": memory.kind, tabindex: 0 };
  const text = PROSE.includes(memory.kind)
    ? h("div.content.markdown", attributes, markdown(memory.content))
    : h("pre.content", attributes, memory.content);
  const hasNewer = lineage.descendants.some((one) => one.id === memory.superseded_by);
  const newer = hasNewer
    ? h("a.button", { href: recordHref(memory.superseded_by) }, "Open the newer one")
    : memory.superseded_by && "The newer one was forgotten.";
  return [
    heading("Record", null, buttons(opened)),
    newer &&
      notice(
        "caution",
        "info",
        `This record was superseded, so ordinary recall leaves it out${memory.noise ? ", and would if it were promoted" : ""}.`,
        newer,
      ),
    h(
      "div.with-aside",
      h(
        "div.stack",
        h(
          "article.panel",
          h("header", h("div.labels", kindOf(memory), standing(memory)), copier(memory.content, "Copy the text")),
          text,
          reason(memory),
        ),
        panel("Links", lineage.truncated && "The nearest ones", links(lineage)),
        panel("Outcomes", memory.outcomes && tally(memory.outcomes), outcomes(history.outcomes)),
        panel("History", null, events(memory, original, history)),
      ),
      panel("Details", null, details(memory)),
    ),
  ];
}

function buttons(opened) {
  const { memory } = opened;
  if (memory.fact_key)
    return h(
      "a.button",
      { href: factHref({ project: memory.project, key: memory.fact_key, user_id: memory.user_id }) },
      icon("facts"),
      "Open the fact",
    );
  if (!may("writer")) return null;
  const promote = async () => {
    const { tier } = await post(`v1/audit/suspects/${memory.id}/promote`);
    toast(`Promoted to ${tier}. Ordinary recall now finds it.`);
    reload();
  };
  return [
    memory.noise && !memory.superseded_by && action("button.button.primary", [icon("up"), "Promote"], promote),
    h("button.button", { id: "correct", type: "button", onclick: () => correct(opened) }, icon("edit"), "Correct"),
    memory.project !== "*" && sharer(memory, { id: memory.id }),
    mayDelete(memory) &&
      h("button.button.danger", { type: "button", onclick: () => forget(memory) }, icon("trash"), "Forget"),
  ];
}

function reason({ placement, noise }) {
  const effect = noise && " It is stored, but ordinary recall leaves it out.";
  // A correction's reason starts with a principal, whose case matters.
  const why = placement.basis === "correction" ? `${placement.reason}.` : sentence(placement.reason);
  return h("footer.reason", h("h2", "Why it is here"), h("p", why, effect));
}

function links(lineage) {
  const items = Object.entries(RELATIONS).flatMap(([group, labels]) =>
    lineage[group].map((one) => {
      const label = `${labels[one.relation] ?? "related"}${one.distance > 1 ? `, ${one.distance} steps away` : ""}`;
      return recordItem(one, { marks: badge(label, "accent"), footer: null });
    }),
  );
  return items.length ? h("ol.records", items) : nothing("It is not linked to any record.");
}

function tally({ successes, failures }) {
  return `${counted(successes, "success", "successes")}, ${counted(failures, "failure")}`;
}

function outcomes(reports) {
  const item = ({ result, note, principal, session_id, at }) =>
    event(
      result === "success" ? "good" : "bad",
      at,
      [
        h("strong", result === "success" ? "Success" : "Failure"),
        `, reported by ${principal}`,
        session_id && ` in session ${session_id}`,
      ],
      note,
    );
  return reports.length ? h("ol.events", reports.map(item)) : nothing("No agent has reported how acting on it ended.");
}

function events(memory, original, { placements, edits, dismissal }) {
  const place = ({ kind, tier }) => h("strong", `${KINDS[kind] ?? kind}, ${tier}`);
  const moves = placements.map((before, index) => {
    const after = placements[index - 1] ?? memory;
    const why = after.placement.basis !== "correction" && sentence(after.placement.reason);
    return [
      after.tier,
      before.replaced_at,
      [`${before.replaced_by} moved it from `, place(before), " to ", place(after)],
      why,
    ];
  });
  const changes = [...moves, ...edits.map(edited)];
  if (dismissal) changes.push(["cold", dismissal.dismissed_at, `${dismissal.dismissed_by} dismissed it as a suspect`]);
  changes.sort((one, other) => new Date(other[1]) - new Date(one[1]));
  const first = placements.at(-1) ?? memory;
  const captured = original && [
    first.tier,
    original.created_at,
    [`${original.principal} captured it${through(original)} as `, place(first)],
    first !== memory && sentence(first.placement.reason),
  ];
  return h(
    "ol.events",
    [...changes, captured].map((one) => one && event(...one)),
  );
}

function edited({ field, before, after, earlier, edited_by, edited_at }) {
  const what = `${edited_by} changed the ${field === "content" ? "text" : field}`;
  if (earlier && before == null) return ["plain", edited_at, what, "The earlier text is forgotten."];
  const shown = (value) => (value == null ? "none" : field === "tags" ? shownTags(value.split(" ")) : value);
  if (!earlier)
    return ["plain", edited_at, [what, " from ", h("strong", shown(before)), " to ", h("strong", shown(after))]];
  return ["plain", edited_at, what, h("span.difference", difference(before, after))];
}

function details(memory) {
  const filter = (name, value) =>
    value &&
    h("a", { href: href("search", { project: memory.project, [name]: value, noise: memory.noise && 1 }) }, value);
  const tags = ownTags(memory);
  return fields({
    Project: filter("project", memory.project),
    Track: filter("track", memory.track),
    Branch: filter("branch", memory.branch),
    Agent: filter("agent_id", memory.agent_id),
    Principal: filter("principal", memory.principal),
    "Seen by": (inTeam() || (memory.user_id ?? OWNER) !== OWNER) && (memory.user_id ?? "Everyone in the project"),
    Session: memory.session_id && h("a", { href: sessionHref(memory) }, memory.session_id),
    Tags:
      tags.length > 0 &&
      h(
        "span.tags",
        tags.map((tag) => filter("tags", `#${tag}`)),
      ),
    "Placed by": BASES[memory.placement.basis] ?? memory.placement.basis,
    Source: memory.source,
    Type: memory.thought_type,
    Occurred: exactTime(memory.occurred_at),
    ID: h("code.id", memory.id),
    Metadata: Object.keys(memory.metadata).length > 0 && h("pre.json", json(memory.metadata, 2)),
  });
}

function forget(memory) {
  const submit = async () => {
    const reply = await send("DELETE", memoryPath(memory.id));
    toast(
      reply?.still_hidden.length ? "Forgotten. Its earlier versions are still stored, and stay hidden." : "Forgotten.",
    );
    go(href("search"));
  };
  const body = h("p", "Its text, links, outcomes and history are deleted. This cannot be undone.");
  ask({ title: "Forget this record?", body, confirm: "Forget for good", tone: "destructive", submit });
}
