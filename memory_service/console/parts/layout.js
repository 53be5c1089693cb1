// What pages are laid out with.

import { Refusal } from "../lib/api.js";
import { h, prose } from "../lib/dom.js";
import { changed, reload } from "../lib/route.js";
import { icon } from "./icons.js";

export function heading(title, summary, ...actions) {
  return h("header.heading", h("div", h("h1", title), summary && h("p", summary)), h("div.actions", actions));
}

export function panel(title, remark, ...body) {
  return h("section.panel", { "aria-label": title }, h("header", h("h2", title), remark && h("p", remark)), body);
}

export function empty(picture, title, ...advice) {
  return h("div.empty", icon(picture), h("h2", title), h("p", advice));
}

export const nothing = (text) => h("p.nothing", text);

/** `tone` is a class: good, bad, caution, noise, or a tier. */
export const badge = (text, tone = "plain") => h("span.badge", { class: tone }, text);

export function notice(tone, picture, text, ...actions) {
  const role = tone === "bad" && "alert";
  return h("div.notice", { class: tone, role }, icon(picture), h("p", text), h("div.actions", actions));
}

export const warnings = (list) => list.map(({ message }) => notice("caution", "alert", prose(message)));

export function failure(refusal) {
  const passing = !refusal.status || refusal.status >= 429;
  const retry = passing && h("button.button", { type: "button", onclick: reload }, "Try again");
  return notice("bad", "alert", prose(refusal.message), retry);
}

/** A part of a page that may be refused while the rest, such as the form that caused it, stays. */
export async function attempt(building) {
  try {
    return await building;
  } catch (error) {
    if (error instanceof Refusal && error.status !== 401) return failure(error);
    throw error;
  }
}

/** `[label, value, remark]` each. A null value was not measured. */
export function tiles(...figures) {
  const tile = ([label, value, remark]) =>
    h(
      "div.tile",
      h("dt", label),
      value == null ? h("dd.figure.absent", "–") : h("dd.figure", value),
      h("dd.remark", value == null ? "Too few samples" : remark),
    );
  return h("dl.tiles", figures.map(tile));
}

/** Pairs of a label and a value; those without a value are left out. */
export function fields(pairs) {
  return h(
    "dl.fields",
    Object.entries(pairs).map(([label, value]) => value && [h("dt", label), h("dd", value)]),
  );
}

/** A column whose name starts with `#` holds numbers. A null value was not measured. */
export function table(name, columns, rows) {
  const kind = (index) => ({ class: columns[index].startsWith("#") && "number" });
  const cell = (value, index) =>
    h(
      "td",
      { "data-column": columns[index].replace("#", ""), ...kind(index) },
      h("div", value ?? h("span.absent", { title: "Not measured" }, "–")),
    );
  const head = columns.map((column, index) => h("th", { scope: "col", ...kind(index) }, column.replace("#", "")));
  return h(
    "div.scrolls",
    { role: "group", "aria-label": name, tabindex: 0 },
    h(
      "table.rows",
      h("thead", h("tr", head)),
      h(
        "tbody",
        rows.map((row) => h("tr", row.map(cell))),
      ),
    ),
  );
}

/** Links that set one parameter of the URL. `choices` holds pairs of a value and its label. */
export function tabs(label, name, chosen, choices) {
  const tab = ([value, text]) =>
    h(
      "a",
      { id: `${name}-${value}`, href: changed({ [name]: value }), "aria-current": value === (chosen ?? "") && "true" },
      text,
    );
  return h("nav.tabs", { "aria-label": label }, choices.map(tab));
}

export function command(text, label = "Copy the command") {
  return h("div.command", h("pre", { tabindex: 0 }, text), copier(text, label));
}

/** Browsers offer the clipboard only on HTTPS and on this machine. */
export function copier(text, label) {
  const onclick = async () => {
    await navigator.clipboard.writeText(text);
    button.replaceChildren(icon("check"));
    setTimeout(() => button.replaceChildren(icon("copy")), 1500);
  };
  const button = h(
    "button.button.quiet.square",
    { type: "button", "aria-label": label, title: label, onclick },
    icon("copy"),
  );
  return navigator.clipboard && button;
}
