// The facts, and the searches and lookups that facts should have answered.

import { get } from "../lib/api.js";
import { may, me, scopeOf } from "../lib/caller.js";
import { h } from "../lib/dom.js";
import { ago, counted, json, number } from "../lib/format.js";
import { changed, go, href } from "../lib/route.js";
import { cli } from "../lib/shell.js";
import { searchBox } from "../parts/forms.js";
import { attempt, badge, command, empty, heading, nothing, panel, table, tabs, warnings } from "../parts/layout.js";
import { factHref, recordHref } from "../parts/records.js";
import { whose } from "../parts/sharing.js";
import { byOffset, paged } from "../parts/unfolding.js";

const PAGE = 50;
const AUDITED = 20;
const STATES = {
  current: "Current",
  stale: "Stale",
  unverified: "Unverified",
  verified: "Verified",
  retracted: "Retracted",
};

export async function facts(params) {
  const filters = { ...scopeOf(params), contains: params.q };
  return [
    heading("Facts", "Values stored under an exact key. A lookup is quicker and surer than a search."),
    keyForm(params.q),
    await attempt(Promise.all([listed(filters, params.state), audited(filters)])),
  ];
}

async function listed(filters, state) {
  const columns = ["Key", "Value", "State", "Evidence", "Set by", "#Set"];
  const [{ counts }, list] = await paged("facts", {
    load: (cursor) => get("v1/facts", { ...filters, all_projects: !filters.project, state, limit: PAGE, cursor }),
    item: (fact) => row(fact, filters.project),
    frame: (rows) => h("div.panel", rows.length ? table("Facts", columns, rows) : nothing("No fact fits.")),
    label: "Show more facts",
  });
  if (!counts.current && !counts.retracted && !filters.contains) {
    const project = filters.project ?? me.projects?.[0];
    const example = cli(["fact", "set", "api.port", "7000", ...(project ? ["--project", project] : [])]);
    return empty("facts", "No facts yet", may("writer") && command(example));
  }
  const choice = ([value, label]) => [
    value === "current" ? "" : value,
    [label, h("span.count", number(counts[value]))],
  ];
  return [tabs("State", "state", state, Object.entries(STATES).map(choice)), list];
}

async function audited(filters) {
  const read = (offset) => get("v1/audit/facts", { ...filters, limit: AUDITED, offset });
  const first = await read(0);
  const section = async (name, title, columns, item) => {
    const load = byOffset(AUDITED, async (offset) => {
      const audit = offset ? await read(offset) : first;
      return { results: audit[name], total: audit[`${name}_total`] };
    });
    const frame = (rows) => (rows.length ? table(title, columns, rows) : nothing("None in the recall log."));
    const [{ total }, list] = await paged(name, { load, item, frame });
    return panel(title, total > 0 && number(total), list);
  };
  return [
    warnings(first.warnings),
    h(
      "div.pair.uneven",
      await section("answerable", "Searches that a fact would have answered", ["Search", "Fact", "#Asked"], answerable),
      await section("missed", "Lookups that missed", ["Key", "Near keys", "#Asked"], missed),
    ),
  ];
}

export function states({ valid_to, stale, verification }) {
  if (valid_to) return badge("retracted", "caution");
  return [stale && badge("stale", "bad"), verification ? badge("verified", "good") : badge("unverified")];
}

function keyForm(typed) {
  const onsubmit = (event) => {
    event.preventDefault();
    go(changed({ q: new FormData(event.target).get("q").trim() }));
  };
  const button = h("button.button.primary", { id: "submit" }, "Filter");
  return h("form.query", { role: "search", onsubmit }, searchBox("q", typed, "Any part of a key"), button);
}

function row(fact, project) {
  return [
    [h("a.step.key", { href: factHref(fact) }, fact.key), !project && h("p.small", fact.project)],
    h("code.clamped", json(fact.value)),
    h("span.labels", states(fact), fact.user_id && whose(fact)),
    evidence(fact),
    h("span.clamped.name", fact.principal),
    ago(fact.valid_from),
  ];
}

function evidence({ evidence: ids, backing: [first] }) {
  if (!first) return ids.length ? counted(ids.length, "record") : h("span.absent", "None");
  return [
    h("a.clamped.plain", { href: recordHref(first.id), dir: "auto" }, first.text),
    ids.length > 1 && h("p.small", `and ${ids.length - 1} more`),
  ];
}

function answerable(one) {
  return [
    h("a.clamped.plain", { href: href("search", { q: one.query, project: one.project }), dir: "auto" }, one.query),
    h("a.key", { href: factHref(one) }, one.key),
    number(one.times),
  ];
}

function missed({ key, project, suggestions, times }) {
  const near = suggestions
    .slice(0, 2)
    .map((other) => h("p", h("a.key", { href: factHref({ project, key: other }) }, other)));
  return [[h("code.key", key), h("p.small", project)], near.length ? near : h("span.absent", "None"), number(times)];
}
