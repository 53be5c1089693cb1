// Charts made of plain elements: they follow the theme and the width, and their figures are text.

import { h } from "../lib/dom.js";
import { counted, day, number } from "../lib/format.js";

const DAY_MILLISECONDS = 86_400_000;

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

/** Recalls on each UTC day, for a week at least and `mostDays` at most, up to today. */
export function dailyColumns(days, mostDays = 60) {
  const byDay = new Map(days.map((one) => [Date.parse(one.day), one]));
  const today = Date.now() - (Date.now() % DAY_MILLISECONDS);
  const last = Math.max(today, ...byDay.keys());
  const length = Math.min(Math.max((last - Math.min(...byDay.keys())) / DAY_MILLISECONDS + 1, 7), mostDays);
  const dates = Array.from({ length }, (_, index) => last - (length - 1 - index) * DAY_MILLISECONDS);
  const top = roundedUp(Math.max(...dates.map((date) => byDay.get(date)?.recalls ?? 0)));
  const column = (date) => {
    const { recalls = 0, empty = 0 } = byDay.get(date) ?? {};
    const title = `${day(date, "UTC")}: ${counted(recalls, "recall")}, ${number(empty)} empty`;
    const parts = [h("i.caution", { "--share": empty / top }), h("i", { "--share": (recalls - empty) / top })];
    return h("span.column", { title, role: "img", "aria-label": title }, parts);
  };
  return h(
    "div.daily",
    h(
      "div.scale",
      [top, top / 2, 0].map((value) => h("span", number(value))),
    ),
    h("div.plot", dates.map(column)),
    h(
      "div.dates",
      [dates[0], last].map((date) => h("span", day(date, "UTC"))),
    ),
  );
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
