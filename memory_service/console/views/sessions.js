// The sessions that the newest records belong to.

import { get } from "../lib/api.js";
import { fill, h } from "../lib/dom.js";
import { ago, counted } from "../lib/format.js";
import { href } from "../lib/route.js";
import { more } from "../parts/actions.js";
import { icon } from "../parts/icons.js";
import { empty, heading } from "../parts/layout.js";

const PAGE = 200;
const PAGES_AT_ONCE = 5;
const SESSIONS_AT_ONCE = 15;
const MOST_TICKS = 60;

export async function sessions({ project }) {
  const found = new Map();
  const list = h("div");
  let cursor;
  const lookBack = async () => {
    const wanted = found.size + SESSIONS_AT_ONCE;
    for (let pages = 0; pages < PAGES_AT_ONCE && found.size < wanted && cursor !== null; pages++) {
      const page = await get("v1/recent", {
        project,
        include_noise: true,
        include_superseded: true,
        limit: PAGE,
        cursor,
      });
      for (const memory of page.results.filter((one) => one.session_id)) {
        const name = JSON.stringify([memory.project, memory.session_id]);
        if (!found.has(name)) found.set(name, []);
        found.get(name).unshift(memory);
      }
      cursor = page.next_cursor;
    }
    const none = empty(
      "sessions",
      cursor ? "No session among the newest records" : "No sessions yet",
      "A connected agent records one each time it works.",
    );
    fill(list, found.size ? h("ol.records", [...found.values()].map(item)) : none);
    return cursor;
  };
  await lookBack();
  return [
    heading("Sessions", "What each agent did, in order. The latest activity is first."),
    list,
    cursor && [
      h("p.small", "A session may hold earlier records than are counted here."),
      more("Look further back", lookBack),
    ],
  ];
}

/** `records` are the oldest first. */
function item(records) {
  const last = records.at(-1);
  const opening = records.find((one) => one.kind === "user_prompt") ?? records.find((one) => !one.noise) ?? records[0];
  const noise = records.filter((one) => one.noise).length;
  const ticks = records.slice(-MOST_TICKS).map((one) => h("i", { class: one.noise ? "faint" : one.tier }));
  return h(
    "li.record",
    h(
      "div.labels",
      h("span.kind", icon("sessions"), last.agent_id),
      h("code.id", last.session_id),
      ago(last.occurred_at),
    ),
    h(
      "a.text.step.short",
      { href: href("session", { of: last.project, id: last.session_id }), dir: "auto" },
      opening.content.slice(0, 300),
    ),
    h(
      "div.origin",
      h("span", last.project),
      last.branch && h("span", last.branch),
      h("span", `${counted(records.length - noise, "record")} in recall`),
      h("span", `${noise} noise`),
      h("div.ticks", { "aria-hidden": "true" }, ticks),
    ),
  );
}
