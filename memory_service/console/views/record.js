// One record: why it is where it is, what has happened to it, and what it is linked to.

import { get, memoryPath, post, send } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { BASES, KINDS, TIERS, counted, exactTime, json, sentence } from "../lib/format.js";
import { go, href, reload } from "../lib/route.js";
import { action, ask, toast } from "../parts/actions.js";
import { input, select } from "../parts/forms.js";
import { icon } from "../parts/icons.js";
import { badge, copier, fields, heading, nothing, notice, panel } from "../parts/layout.js";
import { factHref, kindOf, ownTags, recordHref, recordItem, sessionHref, standing } from "../parts/records.js";

const RELATIONS = {
  ancestors: { supersedes: "earlier version", derived_from: "source" },
  descendants: { supersedes: "later version", derived_from: "derived from this" },
  related: {},
};

export async function record({ id = "none" }) {
  const [memory, history, lineage] = await Promise.all(
    ["", "/history", "/lineage"].map((part) => get(memoryPath(id, part))),
  );
  const text = h("pre.content", { dir: "auto", "data-kind": memory.kind, tabindex: 0 }, memory.content);
  const newer = memory.superseded_by && h("a.button", { href: recordHref(memory.superseded_by) }, "Open the newer one");
  return [
    heading("Record", null, buttons(memory)),
    newer && notice("caution", "info", "This record was superseded, so ordinary recall leaves it out.", newer),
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
        panel("History", null, events(memory, history)),
      ),
      panel("Details", null, details(memory)),
    ),
  ];
}

function buttons(memory) {
  if (memory.fact_key)
    return h(
      "a.button",
      { href: factHref({ project: memory.project, key: memory.fact_key }) },
      icon("facts"),
      "Open the fact",
    );
  const promote = async () => {
    const { tier } = await post(`v1/audit/suspects/${memory.id}/promote`);
    toast(`Promoted to ${tier}. Ordinary recall now finds it.`);
    reload();
  };
  return [
    memory.noise && action("button.button.primary", [icon("up"), "Promote"], promote),
    h("button.button", { id: "correct", type: "button", onclick: () => correct(memory) }, icon("edit"), "Correct"),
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

function events(memory, { placements, dismissal }) {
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
  if (dismissal) moves.push(["cold", dismissal.dismissed_at, `${dismissal.dismissed_by} dismissed it as a suspect`]);
  moves.sort((one, other) => new Date(other[1]) - new Date(one[1]));
  const first = placements.at(-1) ?? memory;
  const captured = [
    first.tier,
    memory.created_at,
    [`${memory.agent_id} captured it as `, place(first)],
    first !== memory && sentence(first.placement.reason),
  ];
  return h(
    "ol.events",
    [...moves, captured].map((one) => event(...one)),
  );
}

function event(tone, at, text, remark) {
  return h(
    "li",
    h("i", { class: tone }),
    h("div", h("p", text), remark && h("p.small", { dir: "auto" }, remark)),
    exactTime(at),
  );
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
    Session: memory.session_id && h("a", { href: sessionHref(memory) }, memory.session_id),
    Tags:
      tags.length > 0 &&
      h(
        "span.tags",
        tags.map((tag) => filter("tags", tag)),
      ),
    "Placed by": BASES[memory.placement.basis] ?? memory.placement.basis,
    Source: memory.source,
    Type: memory.thought_type,
    Occurred: exactTime(memory.occurred_at),
    ID: h("code.id", memory.id),
    Metadata: Object.keys(memory.metadata).length > 0 && h("pre.json", json(memory.metadata, 2)),
  });
}

function correct(memory) {
  const before = {
    kind: memory.kind,
    tier: "",
    track: memory.track ?? "",
    branch: memory.branch ?? "",
    tags: ownTags(memory).join(", "),
  };
  const submit = async (values) => {
    // Only what was changed is sent: a tier that is sent counts as chosen, and no longer follows the kind.
    const changes = Object.entries(values).filter(([name, value]) => value !== before[name]);
    const body = Object.fromEntries(
      changes.map(([name, value]) => [name, name === "tags" ? value : value.trim() || null]),
    );
    const reply = await send("PATCH", memoryPath(memory.id), body);
    const dropped = reply.removed_tags.map((tag) => `The tag ${tag} contradicts a field, and was dropped.`);
    toast(["Corrected.", ...dropped, ...reply.warnings.map((one) => one.message)].join(" "));
    reload();
  };
  const body = [
    h(
      "p",
      "The text stays as it is, and the history keeps the earlier placement. A prompt or a hook event is noise while it is cold.",
    ),
    h(
      "div.pair",
      select("kind", "Kind", KINDS, before.kind),
      select("tier", "Tier", { "": `Leave it (${memory.tier})`, ...TIERS }, ""),
      input("track", "Track", before.track),
      input("branch", "Branch", before.branch),
    ),
    input("tags", "Tags, with commas between them", before.tags),
  ];
  ask({ title: "Correct this record", body, confirm: "Save", submit });
}

function forget(memory) {
  const submit = async () => {
    await send("DELETE", memoryPath(memory.id));
    toast("Forgotten.");
    go(href("search"));
  };
  const body = h("p", "Its text, links, outcomes and history are deleted. This cannot be undone.");
  ask({ title: "Forget this record?", body, confirm: "Forget for good", tone: "destructive", submit });
}
