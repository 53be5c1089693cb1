// The dialog that corrects a record.

import { get, memoryPath, send } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { KINDS, TIERS, shownTags, typedTags } from "../lib/format.js";
import { go } from "../lib/route.js";
import { ask, toast } from "../parts/actions.js";
import { difference } from "../parts/changes.js";
import { input, select, textarea } from "../parts/forms.js";
import { ownTags, recordHref } from "../parts/records.js";

const LABELS = { content: "Text", kind: "Kind", tier: "Tier", track: "Track", branch: "Branch", tags: "Tags" };

/** The history is read first: a change that comes between the two is then refused, and not missed. */
export async function withHistory(id) {
  const history = await get(memoryPath(id, "/history"));
  return { history, memory: await get(memoryPath(id)) };
}

export function correct(opened) {
  const shown = { ...valuesOf(opened.memory), tier: "" };
  let { memory, history } = opened;
  const submit = async (values) => {
    const changes = Object.entries(values).filter(([name, value]) => lines(value) !== lines(shown[name]));
    const body = Object.fromEntries(changes.map(([name, value]) => [name, asSent(name, value)]));
    if (body.kind) body.tier ??= memory.tier; // or the tier would follow the kind
    try {
      saved(await send("PATCH", memoryPath(memory.id), { ...body, if_revision: history.revision }), memory);
    } catch (refusal) {
      if (refusal.code !== "record_changed") throw refusal;
      const before = memory;
      ({ memory, history } = await newestOf(memory.id));
      throw Object.assign(refusal, {
        more: [" Save again to put your changes over theirs.", differences(before, memory)],
      });
    }
  };
  const body = [
    textarea("content", LABELS.content, shown.content),
    h(
      "p.small",
      "A new text makes a new version, and the history keeps this one. A cold prompt or hook event is noise.",
    ),
    h(
      "div.pair",
      select("kind", LABELS.kind, KINDS, shown.kind),
      select("tier", LABELS.tier, { "": `Leave it (${memory.tier})`, ...TIERS }, ""),
      input("track", LABELS.track, shown.track),
      input("branch", LABELS.branch, shown.branch),
    ),
    input("tags", LABELS.tags, shown.tags, { placeholder: "#payments #queue" }),
  ];
  ask({ title: "Correct this record", body, confirm: "Save", submit });
}

function valuesOf(memory) {
  const { content, kind, tier, track, branch } = memory;
  return { content, kind, tier, track: track ?? "", branch: branch ?? "", tags: shownTags(ownTags(memory)) };
}

/** A browser changes the line ends of a text field by itself. */
const lines = (text) => text.replace(/\r\n?/g, "\n");

function asSent(name, value) {
  if (name === "content") return lines(value);
  return name === "tags" ? typedTags(value) : value.trim() || null;
}

function saved(reply, before) {
  const dropped = reply.removed_tags.map((tag) => `The tag ${tag} contradicts a field, and was dropped.`);
  const done = reply.id === before.id ? "Corrected." : "Corrected, as a new version.";
  toast([done, ...dropped, ...reply.warnings.map((one) => one.message)].join(" "));
  go(recordHref(reply.id));
}

async function newestOf(id) {
  const found = await withHistory(id);
  return found.memory.superseded_by ? newestOf(found.memory.superseded_by) : found;
}

function differences(before, after) {
  const [old, fresh] = [before, after].map(valuesOf);
  const line = ([name, label]) =>
    old[name] !== fresh[name] && h("span.difference", `${label}: `, difference(old[name], fresh[name]));
  return Object.entries(LABELS).map(line);
}
