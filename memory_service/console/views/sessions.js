// The sessions, each known by its request.

import { get } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { ago, counted, number } from "../lib/format.js";
import { plain } from "../lib/markdown.js";
import { marked, wordsOf } from "../lib/marks.js";
import { href } from "../lib/route.js";
import { filtersOf, searchForm } from "../parts/forms.js";
import { icon } from "../parts/icons.js";
import { attempt, badge, empty, heading } from "../parts/layout.js";
import { whose } from "../parts/sharing.js";
import { paged } from "../parts/unfolding.js";

const PAGE = 30;

export async function sessions(params) {
  const switches = { failed: "Only with failures" };
  return [
    heading("Sessions", "What each agent was asked and told, and what it did. The latest activity is first."),
    searchForm(params, { placeholder: "Words of a prompt or an answer", verb: "Search", switches, pickers: false }),
    await attempt(listed(params)),
  ];
}

async function listed({ q = "", failed, ...params }) {
  const filters = {
    ...filtersOf(params),
    query: q,
    failed: Boolean(failed),
    include_noise: true,
    include_superseded: true,
  };
  const [{ total }, list] = await paged("sessions", {
    load: (cursor) => get("v1/sessions", { ...filters, limit: PAGE, cursor }),
    item: (one) => item(one, wordsOf(q)),
    frame: (items) => h("ol.records", items),
    label: "Show earlier sessions",
  });
  if (total) return [h("h2.caption", counted(total, "session")), list];
  return q || failed || Object.keys(params).length
    ? empty("filters", "No session fits", "Try other words, fewer filters, or another project.")
    : empty("sessions", "No sessions yet", "A connected agent records one each time it works.");
}

export const titleOf = ({ title, session_id }) => title ?? `Session ${session_id}`;

export const failuresOf = ({ failures }) => failures > 0 && badge(counted(failures, "failure"), "bad");

export function sizeOf({ project, branch, prompts, in_recall, noise }) {
  const parts = [
    project,
    branch,
    counted(prompts, "prompt"),
    `${counted(in_recall, "record")} in recall`,
    `${number(noise)} noise`,
  ];
  return parts.map((part) => part && h("span", part));
}

function item(one, pattern) {
  const target = href("session", { of: one.project, id: one.session_id });
  return h(
    "li.record",
    h("div.labels", h("span.kind", icon("sessions"), one.agent_id), failuresOf(one), whose(one), ago(one.ended_at)),
    h("a.text.step.short", { href: target, dir: "auto" }, marked(titleOf(one), pattern)),
    h(
      "p.small.clamped",
      { dir: "auto" },
      one.ending ? marked(plain(one.ending), pattern) : "No answer to show.",
    ),
    h("div.origin", sizeOf(one)),
  );
}
