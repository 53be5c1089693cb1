// The queue of noise that looks worth keeping. A decided record stays in its place, with a way back.

import { get, post } from "../lib/api.js";
import { may, scopeOf } from "../lib/caller.js";
import { fill, h } from "../lib/dom.js";
import { ago, counted, sentence } from "../lib/format.js";
import { href } from "../lib/route.js";
import { action, toast } from "../parts/actions.js";
import { icon } from "../parts/icons.js";
import { empty, heading, tabs } from "../parts/layout.js";
import { origin, recordItem } from "../parts/records.js";
import { paged } from "../parts/unfolding.js";

const CHOICES = [
  ["", "All"],
  ["user_prompt", "Prompts"],
  ["hook_event", "Hook events"],
  ["dismissed", "Dismissed"],
];

/** By the last part of their routes. */
const DECISIONS = {
  promote: { button: "button.button.inviting", picture: "up", label: "Promote", done: "Promoted" },
  dismiss: { button: "button.button", picture: "cross", label: "Dismiss", done: "Dismissed" },
  undo: { button: "button.button", picture: "undo", label: "Undo", done: "Put back" },
};

export async function suspects({ kind, ...params }) {
  const dismissed = kind === "dismissed";
  const filters = { ...scopeOf(params), dismissed, kinds: dismissed ? null : kind };
  const rows = [];
  const [first, list] = await paged("suspects", {
    load: (cursor) => get("v1/audit/suspects", { ...filters, cursor }),
    item: (suspect) => rows[rows.push(row(suspect)) - 1].element,
    frame: (items) => h("ol.records.suspects", items),
  });
  const none = dismissed
    ? empty("check", "Nothing is dismissed", "What you dismiss is listed here, and can be put back.")
    : empty("check", "Nothing to review", "Prompts that may hold a rule or a decision appear here.");
  return [
    heading("Suspects", "Noise that looks worth keeping, the likeliest first. Promote it into recall, or dismiss it."),
    first.reversals.length > 0 &&
      h("p.small", h("a", { href: href("rules") }, "Some rules seem to contradict each other. Review them.")),
    tabs("Kind", "kind", kind, CHOICES),
    first.total
      ? [may("writer") ? together(rows, first.total) : h("h2.caption", counted(first.total, "record")), list]
      : none,
  ];
}

function decider(name, suffix, work) {
  const { button, picture, label } = DECISIONS[name];
  return action(button, [icon(picture), label + suffix], work);
}

function row(suspect) {
  const box = h("input", { type: "checkbox", "aria-label": "Select" });
  const buttons = h("div.actions");
  const show = (outcome) => {
    state.offers = outcome ? ["undo"] : ["promote", "dismiss"];
    element.toggleAttribute("data-decided", Boolean(outcome));
    const offered = may("writer") && state.offers.map((name) => decider(name, "", () => decideAlone(name)));
    fill(buttons, outcome && h("span.outcome", outcome), offered);
  };
  const decide = async (name) => {
    const { tier } = await post(`v1/audit/suspects/${suspect.id}/${name}`);
    box.checked = false;
    show({ promote: `Promoted to ${tier}`, dismiss: "Dismissed" }[name]);
  };
  const decideAlone = async (name) => {
    await decide(name);
    element.querySelector(".step").focus({ preventScroll: true }); // a key that is held down must not press Undo
  };
  const meter = h(
    "span.meter",
    { title: `Weight ${suspect.weight} of 100` },
    h("i", { "--share": suspect.weight / 100 }),
  );
  const element = recordItem(suspect, {
    footer: h("div.verdict", h("div", h("p.why", meter, sentence(suspect.why)), origin(suspect)), buttons),
  });
  if (may("writer")) element.querySelector(".labels").prepend(box);
  const state = { element, box, decide };
  show(suspect.dismissal && [`Dismissed by ${suspect.dismissal.dismissed_by}, `, ago(suspect.dismissal.dismissed_at)]);
  return state;
}

/** Each button acts on the selected rows that offer it. They stay selected, so the next click can undo them all. */
function together(rows, total) {
  const all = h("input", { type: "checkbox", onchange: () => rows.forEach(({ box }) => (box.checked = all.checked)) });
  const decideAll = (name) => async () => {
    const chosen = rows.filter(({ box, offers }) => box.checked && offers.includes(name));
    for (const one of chosen) {
      await one.decide(name);
      one.box.checked = name !== "undo";
    }
    all.checked &&= name !== "undo";
    if (chosen.length) toast(`${DECISIONS[name].done}: ${counted(chosen.length, "record")}.`);
    else toast("First select the records that this is for.", "bad");
  };
  const buttons = Object.keys(DECISIONS).map((name) => decider(name, " selected", decideAll(name)));
  return h(
    "div.toolbar.together",
    h("label.choice", all, "Select all shown", h("span.small", `${counted(total, "record")} in all`)),
    h("div.actions", buttons),
  );
}
