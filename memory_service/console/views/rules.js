// The rules that were taken from prompts.

import { get, post, send } from "../lib/api.js";
import { may, mayDelete, scopeOf } from "../lib/caller.js";
import { h } from "../lib/dom.js";
import { counted, sentence } from "../lib/format.js";
import { reload } from "../lib/route.js";
import { action, toast } from "../parts/actions.js";
import { icon } from "../parts/icons.js";
import { badge, empty, heading } from "../parts/layout.js";
import { origin, recordItem } from "../parts/records.js";
import { byOffset, paged } from "../parts/unfolding.js";

const PAGE = 200;

export async function rules(params) {
  const texts = new Map();
  const read = async (offset) => {
    const page = await get("v1/rules", { ...scopeOf(params), limit: PAGE, offset });
    for (const rule of page.results) texts.set(rule.id, rule.content);
    return page;
  };
  const frame = (found) =>
    h(
      "ol.records.suspects",
      found.map((rule) => item(rule, texts.get(rule.reverses))),
    );
  const [{ total }, list] = await paged("rules", { load: byOffset(PAGE, read), frame });
  return [
    heading("Rules", "What was typed in prompts and holds in later sessions. Every briefing opens with them."),
    total
      ? [h("h2.caption", counted(total, "rule")), list]
      : empty("check", "No rules yet", "Tell an agent something that should last, such as “always use pnpm here”."),
  ];
}

function item(rule, reversed) {
  const decide = (call, told) => async () => {
    await call();
    toast(told);
    reload();
  };
  const keepBoth = decide(() => post(`v1/audit/suspects/${rule.id}/dismiss`), "Both rules stay.");
  const drop = decide(() => send("DELETE", `v1/rules/${rule.id}`), "Dropped. These words are not taken again.");
  const why = reversed ? `It seems to reverse “${reversed}”` : sentence(rule.placement.reason);
  const buttons = h(
    "div.actions",
    rule.reverses && may("writer") && action("button.button", [icon("check"), "Both hold"], keepBoth),
    mayDelete(rule) && action("button.button.danger", [icon("trash"), "Drop"], drop),
  );
  return recordItem(rule, {
    marks: rule.times > 1 && badge(`said ${rule.times} times`),
    footer: h("div.verdict", h("div", h(reversed ? "p.why" : "p.small", why), origin(rule)), buttons),
  });
}
