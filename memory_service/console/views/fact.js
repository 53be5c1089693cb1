// One fact: its value, its evidence, and who set and verified each version.

import { get, post } from "../lib/api.js";
import { may } from "../lib/caller.js";
import { h } from "../lib/dom.js";
import { exactTime, json, midnight, through } from "../lib/format.js";
import { href, reload } from "../lib/route.js";
import { ask, toast } from "../parts/actions.js";
import { difference, event } from "../parts/changes.js";
import { input } from "../parts/forms.js";
import { icon } from "../parts/icons.js";
import { copier, empty, fields, heading, nothing, notice, panel } from "../parts/layout.js";
import { recordItem } from "../parts/records.js";
import { whose } from "../parts/sharing.js";
import { byOffset, paged } from "../parts/unfolding.js";
import { states } from "./facts.js";

const EVIDENCE = 20;
const DAYS_TO_NEXT_CHECK = 30;

export async function fact({ of: project, key = "", user, shared }) {
  const load = (cursor) => get("v1/facts/history", { project, key, user_id: user, shared: Boolean(shared), cursor });
  const frame = (versions) =>
    h(
      "ol.events",
      versions.map((one, index) => changes(one, versions[index - 1], versions[index + 1])),
    );
  const [page, history] = await paged("versions", { load, frame, label: "Show earlier versions" });
  const [latest] = page.results;
  if (!latest) {
    const all = h("a", { href: href("facts") }, "See all facts");
    return [heading("Not found"), empty("facts", "This key has no value and no history", all)];
  }
  const value = json(latest.value, 2);
  const verifier = h(
    "button.button.primary",
    { id: "verify", type: "button", onclick: () => verify(latest) },
    icon("check"),
    "Verify",
  );
  return [
    heading(["Fact ", h("code", latest.key)], null, !latest.valid_to && may("writer") && verifier),
    latest.valid_to &&
      notice("caution", "info", [
        "This fact was retracted on ",
        exactTime(latest.valid_to),
        ", and has no current value.",
      ]),
    h(
      "div.with-aside",
      h(
        "div.stack",
        h(
          "article.panel",
          h(
            "header",
            h("div.labels", h("h2", `Version ${latest.version}`), states(latest), whose(latest)),
            copier(value, "Copy the value"),
          ),
          h("pre.content.json", { tabindex: 0 }, value),
          latest.note && h("footer.reason", h("h2", "Note"), h("p", { dir: "auto" }, latest.note)),
        ),
        panel(
          "Evidence",
          null,
          latest.evidence.length ? await evidence(latest) : nothing("No record backs this value."),
        ),
        panel("History", null, history),
      ),
      panel("Details", null, details(latest)),
    ),
  ];
}

/** As a list: noise that is read by its id counts as opened, and in time becomes a suspect. */
async function evidence({ project, user_id, evidence: ids }) {
  const filters = { project, user_id, include_noise: true, include_superseded: true, limit: EVIDENCE };
  const read = async (offset) => ({
    ...(await get("v1/recent", { ...filters, ids: ids.slice(offset, offset + EVIDENCE) })),
    total: ids.length,
  });
  const frame = (items) =>
    items.length ? h("ol.records", items) : nothing("It is private to someone else, or has expired.");
  return (await paged("evidence", { load: byOffset(EVIDENCE, read), item: (one) => recordItem(one), frame }))[1];
}

function details(fact) {
  const { verification } = fact;
  return fields({
    Project: fact.project,
    "Set by": fact.principal + through(fact),
    Source: fact.source,
    Set: exactTime(fact.valid_from),
    "Stale from": fact.stale_after && exactTime(fact.stale_after),
    Verified: verification && [exactTime(verification.at), ` by ${verification.principal}`],
  });
}

/** What happened to one version, the newest first. */
function changes(one, later, earlier) {
  const value = json(one.value, 2);
  const checks = [one.verification, ...one.earlier_verifications].filter(Boolean);
  return [
    one.valid_to && one.valid_to !== later?.valid_from && event("caution", one.valid_to, "It was retracted"),
    checks.map(({ principal, at, note }) =>
      event("good", at, [h("strong", principal), ` verified version ${one.version}`], note),
    ),
    event(
      "plain",
      one.valid_from,
      [h("strong", one.principal), ` set version ${one.version}${through(one)}`],
      [
        h("pre.difference.json", { tabindex: 0 }, earlier ? difference(json(earlier.value, 2), value) : value),
        one.note,
      ],
    ),
  ];
}

function verify({ project, key, version, user_id, stale }) {
  const submit = async ({ note, next }) => {
    await post("v1/facts/verify", { project, key, version, note, user_id, stale_after: next && midnight(next) });
    toast(`Version ${version} is verified.`);
    reload();
  };
  const inDays = (days) => new Date(Date.now() + days * 86_400_000).toLocaleDateString("sv");
  const body = [
    h(
      "p",
      "This records that you checked the value",
      stale && ", and ends its staleness",
      ". A new value is unverified again.",
    ),
    input("note", "How you checked it (optional)"),
    stale &&
      input("next", "Check it again on (empty for never)", inDays(DAYS_TO_NEXT_CHECK), {
        type: "date",
        min: inDays(1),
      }),
  ];
  ask({ title: `Verify version ${version}`, body, confirm: "Verify", submit });
}
