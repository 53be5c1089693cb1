// Charts of what is stored and of how recall is doing.

import { get } from "../lib/api.js";
import { h, prose } from "../lib/dom.js";
import { BASES, KINDS, TIERS, counted, day, milliseconds, number, percent } from "../lib/format.js";
import { bars, dailyColumns, legend } from "../parts/charts.js";
import { empty, heading, nothing, panel, table, tabs, tiles } from "../parts/layout.js";

const PERIODS = [
  ["1", "24 hours"],
  ["7", "7 days"],
  ["30", "30 days"],
  ["", "Whole log"],
];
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

export async function indicators({ project, days }) {
  const since = days > 0 ? new Date(Date.now() - days * 86_400_000).toJSON() : null;
  const stats = await get("v1/stats", { project, since });
  return [
    heading(
      "Indicators",
      "How recall is doing for your agents. What you do in this console is not counted.",
      tabs("Period", "days", days, PERIODS),
    ),
    recalled(stats.recalls),
    stats.records.total > 0 && stored(stats),
  ];
}

function recalled(recalls) {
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
      ["Recalls", number(recalls.samples), `since ${day(recalls.since)}`],
      [
        "Median time",
        milliseconds(recalls.p50_ms),
        recalls.p95_ms != null && `95% within ${milliseconds(recalls.p95_ms)}`,
      ],
      [
        "Came back empty",
        percent(recalls.empty_rate),
        `${number(recalls.distinct_records)} records a reply on average`,
      ],
      ["Withheld noise", percent(recalls.withheld_rate), `${percent(recalls.noise_asked_rate)} asked for it`],
    ),
    panel("Recalls by day", legend({ Recalls: "accent", "Of them, empty": "caution" }), dailyColumns(recalls.days)),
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
  const columns = [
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
  return table("Indicators by route", columns, routes.map(row));
}

function stored({ records, corrections }) {
  const chart = (title, counts, names, toneOf) =>
    panel(
      title,
      null,
      bars(
        Object.entries(counts).map(([name, value]) => ({ label: names[name] ?? name, value, tone: toneOf?.(name) })),
      ),
    );
  const row = (rule) => [rule.reason, KINDS[rule.kind] ?? rule.kind, number(rule.corrected), number(rule.out_of_noise)];
  const summary = `${counted(records.total, "record")}, ${percent(records.noise / records.total)} noise, ${number(records.superseded)} superseded`;
  return [
    h("header.subheading", h("h2", "What is stored"), h("p", summary)),
    h(
      "div.trio",
      chart("By kind", records.by_kind, KINDS, (kind) => USUAL_TIERS[kind] ?? "cold"),
      chart("By tier", records.by_tier, TIERS, (tier) => tier),
      chart("By what placed it", records.by_basis, BASES),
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
