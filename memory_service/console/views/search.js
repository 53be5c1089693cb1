// Search, and without a query the newest records.

import { get, post } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { counted } from "../lib/format.js";
import { changed, href } from "../lib/route.js";
import { more } from "../parts/actions.js";
import { filtersOf, searchForm } from "../parts/forms.js";
import { attempt, empty, heading, notice, warnings } from "../parts/layout.js";
import { recordItem } from "../parts/records.js";
import { welcome } from "./welcome.js";

const RESULTS = 30;
const MOST_WITHHELD = 100;

export async function search(params) {
  // Left absent, the service includes noise when the kind asks for it.
  const filters = { ...filtersOf(params), include_noise: params.noise ? true : null };
  const body = await attempt(params.q?.trim() ? matches(params, filters) : newest(filters));
  if (!body) return welcome();
  return [
    heading("Search", "What your agents find when they ask. Prompts and hook events are kept, and stay quiet."),
    searchForm(params, { placeholder: "Search by meaning or by words", verb: "Search", noiseSwitch: true }),
    body,
  ];
}

async function matches(params, filters) {
  const reply = await post("v1/search", { ...filters, query: params.q, limit: RESULTS });
  const count = reply.results.length;
  const items = reply.results.map((hit) => recordItem(hit, { query: params.q }));
  return [
    warnings(reply.warnings),
    reply.withheld > 0 && withheld(reply.withheld, params),
    count
      ? [
          h("h2.caption", count < RESULTS ? counted(count, "result") : `The best ${count} results`),
          h("ol.records", items),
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
  let page = await get("v1/recent", { ...filters, limit: RESULTS });
  if (!page.results.length) {
    const anything = async (wider) =>
      (await get("v1/recent", { ...wider, include_noise: true, limit: 1 })).results.length;
    if (await anything(filters)) {
      return empty(
        "hidden",
        "Only noise so far",
        h("a", { href: changed({ noise: 1 }) }, "Show prompts and hook events"),
      );
    }
    return (await anything({}))
      ? empty("filters", "No record passes these filters", "Try fewer, or another project.")
      : null;
  }
  const list = h(
    "ol.records",
    page.results.map((memory) => recordItem(memory)),
  );
  const older = async () => {
    page = await get("v1/recent", { ...filters, limit: RESULTS, cursor: page.next_cursor });
    const items = page.results.map((memory) => recordItem(memory));
    list.append(...items);
    items[0]?.querySelector(".step").focus();
    return page.next_cursor;
  };
  return [h("h2.caption", "Newest first"), list, page.next_cursor && more("Show older records", older)];
}
