// The queue of noise that looks worth keeping.

import { get, post } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { sentence } from "../lib/format.js";
import { reload } from "../lib/route.js";
import { action, toast } from "../parts/actions.js";
import { icon } from "../parts/icons.js";
import { badge, empty, heading, tabs } from "../parts/layout.js";
import { origin, recordItem } from "../parts/records.js";

const CHOICES = [
  ["", "All"],
  ["user_prompt", "Prompts"],
  ["hook_event", "Hook events"],
];

export async function suspects({ project, kind }) {
  const reply = await get("v1/audit/suspects", { project, kinds: kind });
  return [
    heading(
      "Suspects",
      "Noise that looks worth keeping, the likeliest first. Promote it into recall, or dismiss it for good.",
    ),
    tabs("Kind", "kind", kind, CHOICES),
    reply.results.length
      ? h("ol.records.suspects", reply.results.map(item))
      : empty(
          "check",
          "Nothing to review",
          "Standing rules, decisions, repeated prompts and failures among the noise appear here.",
        ),
    reply.more && h("p.small", "More follow once these are reviewed."),
  ];
}

function item(suspect) {
  const decide = (verb, told) => async () => {
    toast(told(await post(`v1/audit/suspects/${suspect.id}/${verb}`)));
    const neighbour = element.nextElementSibling ?? element.previousElementSibling;
    element.remove();
    // On its text, not on a button: a key that is held down must not decide the next one too.
    if (neighbour) neighbour.querySelector(".step").focus();
    else reload();
  };
  const meter = h(
    "span.meter",
    { title: `Weight ${suspect.weight} of 100` },
    h("i", { "--share": suspect.weight / 100 }),
  );
  const buttons = h(
    "div.actions",
    action(
      "button.button.inviting",
      [icon("up"), "Promote"],
      decide("promote", ({ tier }) => `Promoted to ${tier}. Ordinary recall now finds it.`),
    ),
    action(
      "button.button",
      [icon("cross"), "Dismiss"],
      decide("dismiss", () => "Dismissed. It stays stored, as noise."),
    ),
  );
  const element = recordItem(suspect, {
    marks: suspect.copies > 1 && badge(`${suspect.copies} copies`),
    footer: h("div.verdict", h("div", h("p.why", meter, sentence(suspect.why)), origin(suspect)), buttons),
  });
  return element;
}
