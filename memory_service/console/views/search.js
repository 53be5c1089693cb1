// Search, and without a query the newest records.

import { get, post } from "../lib/api.js";
import { scopeOf } from "../lib/caller.js";
import { h } from "../lib/dom.js";
import { counted } from "../lib/format.js";
import { changed, href } from "../lib/route.js";
import { filtersOf, searchForm } from "../parts/forms.js";
import { attempt, empty, heading, notice, warnings } from "../parts/layout.js";
import { recordItem } from "../parts/records.js";
import { paged } from "../parts/unfolding.js";
import { welcome } from "./welcome.js";

const RESULTS = 30;
const MOST_RESULTS = 200;
const MOST_WITHHELD = 100;

export async function search(params) {
  // Left absent, the service includes noise when the kind asks for it.
  const filters = { ...filtersOf(params), include_noise: params.noise ? true : null };
  const body = await attempt(params.q?.trim() ? matches(params, filters) : newest(filters));
  if (!body) return welcome();
  return [
    heading("Search", "What your agents find when they ask. Prompts and hook events are kept, and stay quiet."),
    searchForm(params, {
      placeholder: "Search by meaning or by words",
      verb: "Search",
      switches: { noise: "Include noise" },
    }),
    body,
  ];
}

async function matches(params, filters) {
  const limit = Math.min(Number(params.top) || RESULTS, MOST_RESULTS);
  const reply = await post("v1/search", { ...filters, query: params.q, limit });
  const count = reply.results.length;
  const items = reply.results.map((hit) => recordItem(hit, { query: params.q }));
  const further = h("a.button", { id: "further", href: changed({ top: 2 * limit }) }, "Show more results");
  return [
    warnings(reply.warnings),
    reply.withheld > 0 && withheld(reply.withheld, params),
    count
      ? [
          h("h2.caption", count < limit ? counted(count, "result") : `The best ${count} results`),
          h("ol.records", items),
          count >= limit && h("footer.more", limit < MOST_RESULTS ? further : "Narrow the search to find others."),
        ]
      : empty("search", "Nothing matches", "Try other words, or fewer filters."),
  ];
}

function withheld(count, params) {
  const records = count < MOST_WITHHELD ? counted(count, "noise record") : `${count} or more noise records`;
  return notice(
    "noise",
    "hidden",
    [h("strong", records), count === 1 ? " matches, and was withheld." : " match, and were withheld."],
    h("a.button", { href: changed({ noise: 1 }) }, "Show noise"),
    h("a.button", { href: href("compare", params) }, "Compare"),
  );
}

/** Null if nothing at all is stored. */
async function newest(filters) {
  const [first, list] = await paged("newest", {
    load: (cursor) => get("v1/recent", { ...filters, limit: RESULTS, cursor }),
    item: (memory) => recordItem(memory),
    frame: (items) => h("ol.records", items),
    label: "Show older records",
  });
  if (first.results.length) return [h("h2.caption", "Newest first"), list];
  const anything = async (wider) =>
    (await get("v1/recent", { ...wider, include_noise: true, limit: 1 })).results.length;
  if (await anything(filters)) {
    return empty(
      "hidden",
      "Only noise so far",
      h("a", { href: changed({ noise: 1 }) }, "Show prompts and hook events"),
    );
  }
  const isEmpty = !(await anything(scopeOf({ users: "all" })));
  return isEmpty ? null : empty("filters", "No record passes these filters", "Try fewer, or another project.");
}
