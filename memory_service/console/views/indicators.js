// Charts of what is stored and of how recall is doing.

import { get } from "../lib/api.js";
import { scopeOf } from "../lib/caller.js";
import { h, prose } from "../lib/dom.js";
import {
  BASES,
  KINDS,
  TIERS,
  clock,
  counted,
  day,
  exactTime,
  midnight,
  milliseconds,
  number,
  percent,
} from "../lib/format.js";
import { bars, columns, legend } from "../parts/charts.js";
import { empty, heading, nothing, panel, table, tabs, tiles } from "../parts/layout.js";

const PERIODS = [
  ["1", "24 hours"],
  ["7", "7 days"],
  ["30", "30 days"],
  ["", "Whole log"],
];
const HOUR_MILLISECONDS = 3_600_000;
const ROUTES = {
  search: "Search",
  recent: "Recent",
  fact_lookup: "Fact lookup",
  context_search: "Context",
  context_fact: "Context of a fact",
  context_briefing: "Briefing",
  context_skip: "Small talk",
  hook_prompt: "Hook, at a prompt",
};
const USUAL_TIERS = { durable_memory: "durable", execution_fact: "warm", dispatch_summary: "warm" };

export async function indicators({ days, ...params }) {
  const starts = PERIODS.some(([value]) => value && value === days) ? startsOf(Number(days)) : null;
  const stats = await get("v1/stats", { ...scopeOf(params), since: starts?.[0].toJSON() });
  return [
    heading(
      "Indicators",
      "How recall is doing for your agents. What you do in this console is not counted.",
      tabs("Period", "days", days, PERIODS),
    ),
    recalled(stats.recalls, starts, days === "1"),
    stats.records.total > 0 && stored(stats),
  ];
}

/** When each column begins by the reader's clock: 24 hours or so many days, of which the last is still running. */
function startsOf(days) {
  const now = new Date();
  const hour = now - (now.getMinutes() * 60 + now.getSeconds()) * 1000 - now.getMilliseconds();
  if (days === 1) return Array.from({ length: 24 }, (_, index) => new Date(hour - (23 - index) * HOUR_MILLISECONDS));
  return Array.from(
    { length: days },
    (_, index) => new Date(now.getFullYear(), now.getMonth(), now.getDate() - days + 1 + index),
  );
}

function chart(recalls, starts, hourly) {
  const logged = hourly ? recalls.hours : recalls.days.map((one) => ({ ...one, start: midnight(one.day) }));
  starts ??= startsOf(Math.max(Math.floor((Date.now() - new Date(logged[0].start)) / (24 * HOUR_MILLISECONDS)) + 2, 2));
  const label = (start) => (hourly ? `${day(start)}, ${clock(start)}` : day(start));
  const periods = starts.map((start) => ({ start, label: label(start), recalls: 0, empty: 0 }));
  for (const one of logged) {
    const period = periods.findLast(({ start }) => start <= new Date(one.start)) ?? periods[0];
    period.recalls += one.recalls;
    period.empty += one.empty;
  }
  const title = `Recalls by ${hourly ? "hour" : "day"}`;
  return panel(title, legend({ Recalls: "accent", "Of them, empty": "caution" }), columns(periods));
}

function recalled(recalls, starts, hourly) {
  if (!recalls)
    return empty(
      "indicators",
      "Recall is not measured",
      prose("The recall log is switched off. Set `MEMORY_RECALL_LOG=on` to measure it."),
    );
  if (!recalls.samples)
    return empty(
      "indicators",
      "No recall in this period",
      "Figures appear once agents search, look facts up or ask for context.",
    );
  const time = (one) =>
    one.p50_ms == null ? null : [number(one.p50_ms), h("span.absent", ` / ${number(one.p95_ms) ?? "–"}`)];
  return [
    tiles(
      ["Recalls", number(recalls.samples), ["since ", exactTime(starts?.[0].toJSON() ?? recalls.since)]],
      [
        "Median time",
        milliseconds(recalls.p50_ms),
        recalls.p95_ms != null && `95% within ${milliseconds(recalls.p95_ms)}`,
      ],
      [
        "Came back empty",
        percent(recalls.empty_rate),
        `${number(recalls.empty)} of the ${number(recalls.looking)} that sought something`,
      ],
      [
        "Withheld noise",
        percent(recalls.withheld_rate),
        `of searches; ${percent(recalls.noise_asked_rate)} of recalls asked for it`,
      ],
    ),
    chart(recalls, starts, hourly),
    h(
      "div.pair",
      panel(
        "Share of each route",
        null,
        bars(
          recalls.routes.map((one) => ({ label: routeName(one), value: one.share, text: percent(one.share) })),
          1,
        ),
      ),
      panel(
        "Time, in ms",
        legend({ p50: "accent", p95: "pale" }),
        bars(
          recalls.routes.map((one) => ({
            label: routeName(one),
            value: one.p50_ms,
            beyond: one.p95_ms,
            text: time(one),
          })),
        ),
      ),
    ),
    panel("By route and depth", "A dash does not apply, or has too few samples", routeTable(recalls.routes)),
  ];
}

function routeName({ route, depth }) {
  return [ROUTES[route] ?? route, depth && h("span.absent", ` ${depth}`)];
}

function routeTable(routes) {
  const names = [
    "Route",
    "#Recalls",
    "#Empty",
    "#Records",
    "#Budget used",
    "#Added by links",
    "#Withheld",
    "#Noise asked",
  ];
  const row = (one) => [
    h("span.unbroken", routeName(one)),
    number(one.samples),
    percent(one.empty_rate),
    number(one.distinct_records),
    percent(one.budget_use),
    number(one.link_gain),
    percent(one.withheld_rate),
    percent(one.noise_asked_rate),
  ];
  return table("Indicators by route", names, routes.map(row));
}

function stored({ records, corrections }) {
  const counts = (title, values, names, toneOf) =>
    panel(
      title,
      null,
      bars(
        Object.entries(values).map(([name, value]) => ({ label: names[name] ?? name, value, tone: toneOf?.(name) })),
      ),
    );
  const row = (rule) => [rule.reason, KINDS[rule.kind] ?? rule.kind, number(rule.corrected), number(rule.out_of_noise)];
  const summary = `${counted(records.total, "record")}, ${percent(records.noise / records.total)} noise, ${number(records.superseded)} superseded`;
  return [
    h("header.subheading", h("h2", "What is stored now"), h("p", summary)),
    h(
      "div.trio",
      counts("By kind", records.by_kind, KINDS, (kind) => USUAL_TIERS[kind] ?? "cold"),
      counts("By tier", records.by_tier, TIERS, (tier) => tier),
      counts("By what placed it", records.by_basis, BASES),
    ),
    panel(
      "Corrections by rule",
      "Rules whose records someone moved",
      corrections.length
        ? table("Corrections", ["Rule", "Placed as", "#Corrected", "#Out of noise"], corrections.map(row))
        : nothing("No record has been corrected."),
    ),
  ];
}
