// One search answered both ways, and without a query the latest real queries replayed like that.

import { get, post } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { ago, counted, number, percent } from "../lib/format.js";
import { href } from "../lib/route.js";
import { legend } from "../parts/charts.js";
import { filtersOf, searchForm } from "../parts/forms.js";
import { attempt, badge, empty, heading, nothing, notice, panel, table, tiles, warnings } from "../parts/layout.js";
import { recordItem } from "../parts/records.js";

export async function compare(params) {
  return [
    heading("Compare", "One search, answered the ordinary way and with everything that is stored."),
    searchForm(params, { placeholder: "Search both ways", verb: "Compare", bare: !params.q?.trim() }),
    await attempt(params.q?.trim() ? bothWays(params) : replay(params)),
  ];
}

async function bothWays(params) {
  const both = await post("v1/audit/compare", { ...filtersOf(params), query: params.q });
  if (!both.everything.length && !both.ordinary.length) {
    return [
      warnings(both.warnings),
      empty("search", "Nothing matches, either way", "Try other words, or fewer filters."),
    ];
  }
  const ranksWithNoise = new Map(both.everything.map((hit, index) => [hit.id, index + 1]));
  const fate = (hit, rank) => {
    if (both.pushed_out.includes(hit.id)) return badge("pushed out", "bad");
    return ranksWithNoise.get(hit.id) > rank && badge(`falls to ${ranksWithNoise.get(hit.id)}`, "caution");
  };
  const side = (title, remark, hits, marks) => {
    const items = hits.map((hit, index) =>
      recordItem(hit, { query: params.q, marks: marks?.(hit, index + 1), footer: null }),
    );
    return panel(title, remark, items.length ? h("ol.records.ranked", items) : nothing("Nothing matches."));
  };
  return [
    warnings(both.warnings),
    notice("noise", "hidden", verdict(both)),
    h(
      "div.pair",
      side("Ordinary recall", "What an agent gets", both.ordinary, fate),
      side("With everything", "Prompts and hook events too", both.everything),
    ),
  ];
}

function verdict({ ordinary, everything, noise, pushed_out }) {
  if (!noise.length) return "No noise ranks among the best results of this search.";
  if (!ordinary.length) return [h("strong", "Only noise matches."), " If it holds the answer, open it and promote it."];
  const places = h("strong", `${noise.length} of ${counted(everything.length, "place")}`);
  const lost = h("strong", `${pushed_out.length} of ${counted(ordinary.length, "ordinary result")}`);
  return ["Noise would take ", places, pushed_out.length ? [" and push out ", lost] : " and push nothing out", "."];
}

async function replay({ project }) {
  const report = await get("v1/audit/replay", { project });
  if (!report.queries) {
    return [
      warnings(report.warnings),
      empty("compare", "No query to replay", "Your agents' searches appear here. Or type one above."),
    ];
  }
  const row = (one) => [
    h("a.step.clamped", { href: href("compare", { q: one.query, project: one.project }), dir: "auto" }, one.query),
    places(one),
    one.ordinary
      ? `${one.pushed_out.length} of ${one.ordinary}`
      : one.noise.length
        ? badge("found only with noise", "caution")
        : "no results",
    number(one.times),
    ago(one.last_at),
  ];
  return [
    warnings(report.warnings),
    tiles(
      ["Crowded queries", `${report.crowded} of ${report.queries}`, "would lose a result to noise"],
      ["Pushed out", percent(report.pushed_out_share), "of all ordinary results"],
      ["Noise", percent(report.noise_share), "of results, if it were included"],
      ["Found only with noise", `${report.only_noise} of ${report.queries}`, "may need a record promoted"],
    ),
    panel(
      "Recent queries, replayed",
      legend({ Records: "accent", Noise: "cold" }),
      table(
        "Recent queries",
        ["Query", "With everything", "#Pushed out", "#Asked", "#Last asked"],
        report.results.map(row),
      ),
    ),
  ];
}

function places({ everything, noise }) {
  const title = `${noise.length} of ${counted(everything, "result")} would be noise`;
  const cells = Array.from({ length: everything }, (_, index) => h(index < everything - noise.length ? "i" : "i.cold"));
  return h("span.places", { title, role: "img", "aria-label": title }, cells);
}
