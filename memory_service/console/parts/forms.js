// Controls, and the search form that holds them. An `id` lets a control keep the focus when its view is drawn again.

import { h } from "../lib/dom.js";
import { KINDS, TIERS } from "../lib/format.js";
import { changed, current, go, href } from "../lib/route.js";
import { icon } from "./icons.js";

const TEXTS = {
  tags: "Tags",
  agent_id: "Agent",
  branch: "Branch",
  track: "Track",
  session_id: "Session",
  principal: "Principal",
};
const OUTCOMES = { success: "Succeeded", failure: "Failed", any: "Either" };
const FOLDED = [...Object.keys(TEXTS), "outcome", "since", "until", "superseded"];

export function input(name, label, value, attributes = {}) {
  const control = h("input", { id: name, name, value, autocomplete: "off", spellcheck: "false", ...attributes });
  return h("label.field", h("span", label), control);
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
  const midnight = (text, daysLater) => {
    const date = new Date(`${text}T00:00`);
    date.setDate(date.getDate() + daysLater);
    return Number.isNaN(+date) ? text : date.toISOString();
  };
  return {
    ...Object.fromEntries(["project", "outcome", ...Object.keys(TEXTS)].map((name) => [name, params[name]])),
    kinds: params.kind ? [params.kind] : null,
    tiers: params.tier ? [params.tier] : null,
    since: params.since && midnight(params.since, 0),
    until: params.until && midnight(params.until, 1),
    include_superseded: params.superseded ? true : null,
  };
}

/** A `bare` form has no filters. */
export function searchForm(params, { placeholder, verb, noiseSwitch, bare }) {
  const submit = () => go(href(current().view, Object.fromEntries(new FormData(form))));
  const onsubmit = (event) => {
    event.preventDefault();
    submit();
  };
  const picker = (name, label, all, choices) =>
    h(
      "select",
      { id: name, name, "aria-label": label, onchange: submit },
      options([["", all], ...Object.entries(choices)], params[name]),
    );
  const [opener, folded] = foldedFilters(params, submit);
  const form = h(
    "form.searchform",
    { role: "search", onsubmit },
    h("div.query", searchBox("q", params.q, placeholder), h("button.button.primary", { id: "submit" }, verb)),
    !bare &&
      h(
        "div.filters",
        picker("kind", "Kind", "Any kind", KINDS),
        picker("tier", "Tier", "Any tier", TIERS),
        opener,
        noiseSwitch && toggle("noise", "Include noise", params.noise, submit),
      ),
    !bare && folded,
  );
  return form;
}

function foldedFilters(params, submit) {
  const inUse = FOLDED.filter((name) => params[name]).length;
  const folded = h(
    "div.folded",
    { id: "folded", hidden: !inUse },
    Object.entries(TEXTS).map(([name, label]) => input(name, label, params[name])),
    select("outcome", "Outcome", { "": "Any or none", ...OUTCOMES }, params.outcome),
    input("since", "From", params.since, { type: "date" }),
    input("until", "To", params.until, { type: "date" }),
    h(
      "footer.actions",
      toggle("superseded", "Include superseded", params.superseded, submit),
      h("a.button.quiet", { href: changed(Object.fromEntries(FOLDED.map((name) => [name, null]))) }, "Clear"),
      h("button.button", { id: "apply" }, "Apply"),
    ),
  );
  const onclick = () => (opener.ariaExpanded = String(!folded.toggleAttribute("hidden")));
  const attributes = {
    id: "opener",
    type: "button",
    "aria-controls": "folded",
    "aria-expanded": String(inUse > 0),
    onclick,
  };
  const opener = h("button.button", attributes, icon("filters"), "Filters", inUse > 0 && h("span.count", inUse));
  return [opener, folded];
}
