// Current facts, the doubtful first, and the searches and lookups that facts should have answered.

import { get } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { ago, counted, json, number } from "../lib/format.js";
import { changed, go, href } from "../lib/route.js";
import { searchBox } from "../parts/forms.js";
import { badge, command, empty, heading, nothing, panel, table, tabs, warnings } from "../parts/layout.js";
import { factHref, recordHref } from "../parts/records.js";

const MOST = 200;
const MOST_MISSES = 20;
const STATES = { stale: (fact) => fact.stale, unverified: (fact) => !fact.verification };

export async function facts({ project, state, prefix }) {
  const audit = await get("v1/audit/facts", { project, limit: MOST });
  const { counts } = audit;
  const page = project && prefix ? await get("v1/facts", { project, prefix, limit: MOST }) : null;
  const known = page?.results ?? [...audit.stale, ...audit.unverified, ...audit.verified];
  const shown = known.filter((fact) => fact.key.startsWith(prefix ?? "") && (STATES[state]?.(fact) ?? true));
  const choice = (value, label, count) => [value, [label, h("span.count", number(count))]];
  const choices = [
    choice("", "All", counts.current),
    choice("stale", "Stale", counts.stale),
    choice("unverified", "Unverified", counts.unverified),
  ];
  const cut = page ? page.next_cursor : known.length < counts.current;
  return [
    heading("Facts", "Values stored under an exact key. A lookup is quicker and surer than a search."),
    warnings(audit.warnings),
    counts.current
      ? [h("div.toolbar", tabs("State", "state", state, choices), prefixForm(prefix)), list(shown, project)]
      : empty("facts", "No facts yet", command("memory-service fact set api.port 7000")),
    cut && h("p.small", "There are more. To find one, choose its project and type how its key begins."),
    h("div.pair", answerable(audit.answerable), missed(audit.missed)),
  ];
}

export function states(fact) {
  return [fact.stale && badge("stale", "bad"), fact.verification ? badge("verified", "good") : badge("unverified")];
}

function prefixForm(prefix) {
  const onsubmit = (event) => {
    event.preventDefault();
    go(changed({ prefix: new FormData(event.target).get("prefix").trim() }));
  };
  return h("form", { role: "search", onsubmit }, searchBox("prefix", prefix, "Keys that begin with"));
}

function list(shown, project) {
  const row = (fact) => [
    [h("a.step.key", { href: factHref(fact) }, fact.key), !project && h("p.small", fact.project)],
    h("code.clamped", json(fact.value).slice(0, 200)),
    h("span.labels", states(fact)),
    evidence(fact),
    ago(fact.valid_from),
  ];
  const columns = ["Key", "Value", "State", "Evidence", "#Set"];
  return h("div.panel", shown.length ? table("Current facts", columns, shown.map(row)) : nothing("No fact fits."));
}

function evidence({ evidence: ids, backing: [first] = [] }) {
  if (!first) return ids.length ? counted(ids.length, "record") : h("span.absent", "None");
  return [
    h("a.clamped.plain", { href: recordHref(first.id), dir: "auto" }, first.text),
    ids.length > 1 && h("p.small", `and ${ids.length - 1} more`),
  ];
}

function answerable(searches) {
  const row = (one) => [
    h("a.clamped.plain", { href: href("search", { q: one.query, project: one.project }), dir: "auto" }, one.query),
    h("a.key", { href: factHref(one) }, one.key),
    number(one.times),
  ];
  const title = "Searches that a fact would have answered";
  const rows = searches.slice(0, MOST_MISSES).map(row);
  return panel(
    title,
    null,
    rows.length ? table(title, ["Search", "Fact", "#Asked"], rows) : nothing("None among the logged searches."),
  );
}

function missed(lookups) {
  const near = ({ project, suggestions }) =>
    suggestions.slice(0, 2).map((key) => h("p", h("a.key", { href: factHref({ project, key }) }, key)));
  const row = (one) => [
    [h("code.key", one.key), h("p.small", one.project)],
    one.suggestions.length ? near(one) : h("span.absent", "None"),
    number(one.times),
  ];
  const title = "Lookups that missed";
  const rows = lookups.slice(0, MOST_MISSES).map(row);
  return panel(
    title,
    null,
    rows.length ? table(title, ["Key", "Near keys", "#Asked"], rows) : nothing("None among the logged lookups."),
  );
}
