// Controls, and the search form that holds them. An `id` lets a control keep the focus when its view is drawn again.

import { scopeOf } from "../lib/caller.js";
import { h } from "../lib/dom.js";
import { KINDS, TIERS, midnight, shownTags, typedTags } from "../lib/format.js";
import { changed, current, go, href } from "../lib/route.js";
import { visit } from "../lib/visit.js";
import { icon } from "./icons.js";

const TEXTS = {
  tags: "Tags",
  agent_id: "Agent",
  branch: "Branch",
  track: "Track",
  session_id: "Session",
  principal: "Principal",
};
// These have a field only where the URL has them, as that of a replayed search may.
const RARE = { projects: "Projects", user_id: "User", metadata: "Metadata", limit: "Results each way" };
const OUTCOMES = { success: "Succeeded", failure: "Failed", any: "Either" };
const FOLDED = [...Object.keys(TEXTS), ...Object.keys(RARE), "outcome", "since", "until", "superseded", "rerank"];

export function input(name, label, value, attributes = {}) {
  const control = h("input", { id: name, name, value, autocomplete: "off", spellcheck: "false", ...attributes });
  return h("label.field", h("span", label), control);
}

export function textarea(name, label, value) {
  return h(
    "label.field",
    h("span", label),
    h("textarea", { id: name, name, rows: 7, dir: "auto", required: true }, value),
  );
}

export function options(choices, chosen) {
  return [...choices].map(([value, text]) => h("option", { value, selected: value === chosen }, text));
}

export function select(name, label, choices, chosen) {
  return h("label.field", h("span", label), h("select", { id: name, name }, options(Object.entries(choices), chosen)));
}

export function toggle(name, label, on, onchange) {
  const control = h("input", {
    id: name,
    name,
    type: "checkbox",
    role: "switch",
    value: 1,
    checked: Boolean(on),
    onchange,
  });
  return h("label.switch", control, label);
}

export function searchBox(name, value, placeholder) {
  const attributes = {
    id: name,
    name,
    type: "search",
    value,
    placeholder,
    "aria-label": placeholder,
    autocomplete: "off",
  };
  return h("div.searchbox", icon("search"), h("input", attributes), h("kbd", { "aria-hidden": "true" }, "/"));
}

/** The API's filters, from the URL's parameters. A day is the reader's own, and `until` includes its day. */
export function filtersOf(params) {
  const plain = ["outcome", "user_id", ...Object.keys(TEXTS)].map((name) => [name, params[name]?.trim()]);
  return {
    ...scopeOf(params),
    ...Object.fromEntries(plain),
    projects: params.projects && !params.project ? params.projects.split(",") : null,
    tags: params.tags && typedTags(params.tags),
    kinds: params.kind,
    tiers: params.tier,
    metadata: params.metadata && parsedIfJson(params.metadata),
    since: params.since && midnight(params.since),
    until: params.until && midnight(params.until, 1),
    include_superseded: params.superseded ? true : null,
  };
}

/** The other way round, for a search that an agent made. */
export function paramsOf({ all_users, projects, tags, kinds, tiers, metadata, include_superseded, ...others }) {
  return {
    users: all_users && "all",
    projects: projects?.join(","),
    tags: tags && shownTags(tags),
    kind: kinds?.join(","),
    tier: tiers?.join(","),
    metadata: metadata && JSON.stringify(metadata),
    superseded: include_superseded && 1,
    ...others,
  };
}

function parsedIfJson(text) {
  try {
    return JSON.parse(text);
  } catch {
    return text; // which the service explains
  }
}

/** A `bare` form has no filters. `switches` has the label of each parameter that is on or off. */
export function searchForm(params, { placeholder, verb, switches = {}, bare, pickers = true }) {
  const submit = () => go(href(current().view, Object.fromEntries(new FormData(form))));
  const onsubmit = (event) => {
    event.preventDefault();
    submit();
  };
  const picker = (name, label, all, choices) => {
    const chosen = params[name];
    const several = chosen && { [chosen]: chosen.replace(/\w+/g, (one) => choices[one] ?? one).replaceAll(",", ", ") };
    const offered = [["", all], ...Object.entries({ ...choices, ...several })];
    return h("select", { id: name, name, "aria-label": label, onchange: submit }, options(offered, chosen));
  };
  const [opener, folded] = foldedFilters(params, submit);
  const form = h(
    "form.searchform",
    { role: "search", onsubmit },
    h("div.query", searchBox("q", params.q, placeholder), h("button.button.primary", { id: "submit" }, verb)),
    !bare &&
      h(
        "div.filters",
        pickers && [picker("kind", "Kind", "Any kind", KINDS), picker("tier", "Tier", "Any tier", TIERS)],
        opener,
        Object.entries(switches).map(([name, label]) => toggle(name, label, params[name], submit)),
      ),
    !bare && folded,
  );
  return form;
}

function foldedFilters(params, submit) {
  const inUse = FOLDED.filter((name) => params[name]).length;
  const notes = visit();
  const open = notes.get("filters") ?? inUse > 0;
  const date = (name, label) =>
    input(name, label, params[name], /^([\d-]{10})?$/.test(params[name] ?? "") ? { type: "date" } : {});
  const folded = h(
    "div.folded",
    { id: "folded", hidden: !open },
    Object.entries(TEXTS).map(([name, label]) => input(name, label, params[name])),
    select("outcome", "Outcome", { "": "Any or none", ...OUTCOMES }, params.outcome),
    date("since", "From"),
    date("until", "To"),
    Object.entries(RARE).map(([name, label]) => params[name] && input(name, label, params[name])),
    h(
      "footer.actions",
      toggle("superseded", "Include superseded", params.superseded, submit),
      params.rerank && toggle("rerank", "Rerank", true, submit),
      h("a.button.quiet", { href: changed(Object.fromEntries(FOLDED.map((name) => [name, null]))) }, "Clear"),
      h("button.button", { id: "apply" }, "Apply"),
    ),
  );
  const onclick = () => {
    notes.set("filters", !folded.toggleAttribute("hidden"));
    opener.ariaExpanded = String(!folded.hidden);
  };
  const attributes = {
    id: "opener",
    type: "button",
    "aria-controls": "folded",
    "aria-expanded": String(open),
    onclick,
  };
  const opener = h("button.button", attributes, icon("filters"), "Filters", inUse > 0 && h("span.count", inUse));
  return [opener, folded];
}
