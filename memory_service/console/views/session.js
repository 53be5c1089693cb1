// One session's timeline, with each run of noise folded.

import { get } from "../lib/api.js";
import { fill, h } from "../lib/dom.js";
import { clock, counted, day, exactTime } from "../lib/format.js";
import { changed, go, href } from "../lib/route.js";
import { more } from "../parts/actions.js";
import { toggle } from "../parts/forms.js";
import { icon } from "../parts/icons.js";
import { empty, heading } from "../parts/layout.js";
import { recordItem } from "../parts/records.js";

const PAGE = 200;
const MOST_PAGES_SOUGHT = 10;

export async function session(params) {
  const filters = {
    project: params.of,
    session_id: params.id,
    include_noise: true,
    include_superseded: true,
    limit: PAGE,
  };
  const records = [];
  const [timeline, summary] = [h("ol.timeline"), h("span")];
  let cursor;
  const earlier = async () => {
    const page = await get("v1/recent", { ...filters, cursor });
    records.unshift(...page.results.reverse());
    cursor = page.next_cursor;
    fill(timeline, entries(records, params));
    fill(summary, records.length > 0 && summarised(records, cursor));
    return cursor;
  };
  if (params.id?.trim()) await earlier();
  const isSought = () => params.at && !records.some((one) => one.id === params.at);
  while (cursor && isSought() && records.length < MOST_PAGES_SOUGHT * PAGE) await earlier();
  if (!records.length) {
    return [
      heading("Session"),
      empty("sessions", "This session has no records", h("a", { href: href("sessions") }, "See all sessions")),
    ];
  }
  const unfold = toggle("noise", "Unfold noise", params.noise, (event) =>
    go(changed({ noise: event.target.checked && 1, at: null })),
  );
  const within = h(
    "a.button",
    { href: href("search", { project: params.of, session_id: params.id, noise: 1 }) },
    icon("search"),
    "Search it",
  );
  return [
    heading(["Session ", h("code", params.id)], summary, unfold, within),
    cursor && more("Show earlier records", earlier),
    timeline,
  ];
}

function summarised(records, cursor) {
  const agents = [...new Set(records.map((one) => one.agent_id))].join(", ");
  const count = `${cursor ? "the last " : ""}${counted(records.length, "record")}`;
  const noise = records.filter((one) => one.noise).length;
  return [
    `${agents} in ${records[0].project}: ${count}, ${noise} of them noise, from `,
    exactTime(records[0].occurred_at),
    ".",
  ];
}

function entries(records, params) {
  const runs = [];
  for (const memory of records) {
    const previous = runs.at(-1)?.at(-1);
    if (memory.noise && previous?.noise && day(previous.occurred_at) === day(memory.occurred_at))
      runs.at(-1).push(memory);
    else runs.push([memory]);
  }
  return runs.map((run, index) => {
    const { noise, tier, occurred_at: at } = run[0];
    const newDay = index > 0 && day(runs[index - 1][0].occurred_at) !== day(at);
    const list = h(
      "ol.records",
      run.map((memory) => item(memory, params.at)),
    );
    const open = Boolean(params.noise) || run.some((memory) => memory.id === params.at);
    return [
      newDay && h("li.day", day(at)),
      h(
        "li",
        timeOfDay(at),
        h("i", { class: noise ? "hollow" : tier }),
        noise ? h("details.fold", { open }, foldLine(run), list) : list,
      ),
    ];
  });
}

function item(memory, sought) {
  const attributes = memory.id === sought ? { "aria-current": "true", tabindex: -1, "data-sought": true } : {};
  return recordItem(memory, { footer: null, time: memory.noise ? timeOfDay : null, attributes });
}

function foldLine(run) {
  const prompts = run.filter((memory) => memory.kind === "user_prompt");
  const counts = [
    [prompts.length, "prompt"],
    [run.length - prompts.length, "hook event"],
  ].filter(([count]) => count);
  const text = counts.map(([count, noun]) => counted(count, noun)).join(", ");
  return h(
    "summary.step",
    icon("right"),
    h("strong", text),
    prompts[0] && h("q", { dir: "auto" }, prompts[0].content.slice(0, 200)),
  );
}

const timeOfDay = (moment) => h("time", { datetime: moment, title: moment }, clock(moment));
