// Charts made of plain elements: they follow the theme and the width, and their figures are text.

import { h } from "../lib/dom.js";
import { counted, number } from "../lib/format.js";

/** Rows of `{label, value, text, tone, beyond}`. `beyond` is a larger value, drawn paler. A null value has no bar. */
export function bars(rows, most = Math.max(...rows.map((row) => row.beyond ?? row.value ?? 0))) {
  const bar = (selector, value) => value > 0 && h(selector, { "--share": value / most });
  const row = ({ label, value, beyond, tone, text = number(value) }) => [
    h("dt", label),
    h(
      "dd",
      h("span.track", { class: tone }, bar("i.pale", beyond), bar("i", value)),
      h("span.value", text ?? h("span.absent", "too few")),
    ),
  ];
  return h("dl.bars", rows.map(row));
}

/** Each of `periods` is `{label, recalls, empty}`. */
export function columns(periods) {
  const top = roundedUp(Math.max(...periods.map(({ recalls }) => recalls)));
  const column = ({ label, recalls, empty }) => {
    const title = `${label}: ${counted(recalls, "recall")}, ${number(empty)} empty`;
    const parts = [h("i.caution", { "--share": empty / top }), h("i", { "--share": (recalls - empty) / top })];
    return h("span.column", { title, role: "img", "aria-label": title }, parts);
  };
  const scale = [top, top / 2, 0].map((value) => h("span", number(value)));
  const ends = [...new Set([periods[0], periods.at(-1)])].map(({ label }) => h("span", label));
  return h("div.daily", h("div.scale", scale), h("div.plot", periods.map(column)), h("div.dates", ends));
}

export function legend(entries) {
  return h(
    "span.legend",
    Object.entries(entries).map(([text, tone]) => h("span", h("i", { class: tone }), text)),
  );
}

/** To a round number whose half is whole. */
function roundedUp(value) {
  const step = 2 * 10 ** Math.max(Math.floor(Math.log10(value / 2)), 0);
  return Math.max(Math.ceil(value / step), 1) * step;
}
