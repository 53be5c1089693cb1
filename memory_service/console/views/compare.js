// One search answered with and without the noise, and without a query the latest real queries replayed like that.

import { get, post } from "../lib/api.js";
import { scopeOf } from "../lib/caller.js";
import { h } from "../lib/dom.js";
import { ago, counted, number, percent } from "../lib/format.js";
import { href } from "../lib/route.js";
import { legend } from "../parts/charts.js";
import { filtersOf, paramsOf, searchForm } from "../parts/forms.js";
import { attempt, badge, empty, heading, nothing, notice, panel, table, tiles, warnings } from "../parts/layout.js";
import { recordItem } from "../parts/records.js";
import { byOffset, paged } from "../parts/unfolding.js";

const REPLAYED = 20;

export async function compare(params) {
  return [
    heading("Compare", "One search, answered the ordinary way and with everything that is stored."),
    searchForm(params, { placeholder: "Search with and without noise", verb: "Compare", bare: !params.q?.trim() }),
    await attempt(params.q?.trim() ? bothWays(params) : replay(params)),
  ];
}

async function bothWays(params) {
  const asked = { query: params.q, limit: Number(params.limit) || params.limit, rerank: Boolean(params.rerank) };
  const both = await post("v1/audit/compare", { ...filtersOf(params), ...asked });
  if (!both.everything.length && !both.ordinary.length) {
    return [
      warnings(both.warnings),
      empty("search", "Nothing matches, either way", "Try other words, or fewer filters."),
    ];
  }
  const ranksWithNoise = new Map(both.everything.map((hit, index) => [hit.id, index + 1]));
  const fate = (hit, rank) => {
    if (both.pushed_out.includes(hit.id)) return badge("pushed out", "bad");
    if (!ranksWithNoise.has(hit.id)) return badge("gives way to another result");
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

async function replay(params) {
  const read = (offset) => get("v1/audit/replay", { ...scopeOf(params), limit: REPLAYED, offset });
  const [first, list] = await paged("replay", {
    load: byOffset(REPLAYED, read),
    frame: report,
    label: "Replay earlier queries",
  });
  return [
    warnings(first.warnings),
    first.total
      ? list
      : empty("compare", "No query to replay", "Your agents' searches appear here. Or type one above."),
  ];
}

/** The figures are counted from the rows, so they agree however many are shown. */
function report(searches) {
  const sum = (part) => searches.reduce((total, one) => total + part(one), 0);
  const share = (part, whole) => (sum(whole) ? percent(sum(part) / sum(whole)) : null);
  const among = (fits) => `${sum(fits)} of ${searches.length}`;
  const lost = (one) => one.pushed_out.length;
  const noise = (one) => one.noise.length;
  const columns = ["Query", "With everything", "#Pushed out", "#Asked", "#Last asked"];
  return [
    tiles(
      ["Crowded queries", among((one) => lost(one) > 0), "would lose a result to noise"],
      ["Pushed out", share(lost, (one) => one.ordinary), "of all ordinary results"],
      ["Noise", share(noise, (one) => one.everything), "of results, if it were included"],
      ["Found only with noise", among((one) => noise(one) > 0 && !one.ordinary), "may need a record promoted"],
    ),
    panel(
      "Recent queries, replayed",
      legend({ Records: "accent", Noise: "cold" }),
      table("Recent queries", columns, searches.map(row)),
    ),
  ];
}

function row(one) {
  const asked = { project: one.project, ...paramsOf(one.filters) };
  const filters = Object.entries(asked).filter(([, value]) => value);
  const unfound = one.noise.length ? badge("found only with noise", "caution") : "no results";
  return [
    [
      h("a.step.clamped", { href: href("compare", { q: one.query, ...asked }), dir: "auto" }, one.query),
      h("p.small.clamped", filters.map(([name, value]) => `${name.replace("_id", "")}: ${value}`).join(" · ")),
    ],
    places(one),
    one.ordinary ? `${one.pushed_out.length} of ${one.ordinary}` : unfound,
    number(one.times),
    ago(one.last_at),
  ];
}

function places({ everything, noise }) {
  const title = `${noise.length} of ${counted(everything, "result")} would be noise`;
  const cells = Array.from({ length: everything }, (_, index) => h(index < everything - noise.length ? "i" : "i.cold"));
  return h("span.places", { title, role: "img", "aria-label": title }, cells);
}
