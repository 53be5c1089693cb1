// One fact: its value, its evidence and its versions.

import { get, memoryPath, post } from "../lib/api.js";
import { fill, h } from "../lib/dom.js";
import { exactTime, json } from "../lib/format.js";
import { href, reload } from "../lib/route.js";
import { ask, more, toast } from "../parts/actions.js";
import { input } from "../parts/forms.js";
import { icon } from "../parts/icons.js";
import { badge, copier, empty, fields, heading, nothing, notice, panel, table } from "../parts/layout.js";
import { recordItem } from "../parts/records.js";
import { states } from "./facts.js";

const MOST_EVIDENCE = 20;

export async function fact({ of: project, key = "" }) {
  const page = await get("v1/facts/history", { project, key });
  const [latest] = page.results;
  if (!latest)
    return [
      heading("Not found"),
      empty("facts", "This key has no value and no history", h("a", { href: href("facts") }, "See all facts")),
    ];
  const evidence = await Promise.all(latest.evidence.slice(0, MOST_EVIDENCE).map((id) => get(memoryPath(id))));
  const cut = latest.evidence.length > MOST_EVIDENCE && `The first ${MOST_EVIDENCE} of ${latest.evidence.length}`;
  const value = json(latest.value, 2);
  const verifier = h(
    "button.button.primary",
    { id: "verify", type: "button", onclick: () => verify(latest) },
    icon("check"),
    "Verify",
  );
  return [
    heading(["Fact ", h("code", latest.key)], null, !latest.valid_to && verifier),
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
            h("div.labels", h("h2", `Version ${latest.version}`), states(latest)),
            copier(value, "Copy the value"),
          ),
          h("pre.content.json", { tabindex: 0 }, value),
          latest.note && h("footer.reason", h("h2", "Note"), h("p", { dir: "auto" }, latest.note)),
        ),
        panel(
          "Evidence",
          cut,
          evidence.length
            ? h(
                "ol.records",
                evidence.map((one) => recordItem(one)),
              )
            : nothing("No record backs this value."),
        ),
        history(page),
      ),
      panel("Details", null, details(latest)),
    ),
  ];
}

function details({ project, principal, agent_id, source, valid_from, stale_after, verification }) {
  return fields({
    Project: project,
    "Set by": `${agent_id}, for ${principal}`,
    Source: source,
    Set: exactTime(valid_from),
    "Stale from": stale_after && exactTime(stale_after),
    Verified: verification && [
      exactTime(verification.at),
      ` by ${verification.principal}`,
      verification.note && h("p.small", verification.note),
    ],
  });
}

function history(page) {
  const versions = [...page.results];
  const row = (one) => [
    h("span.labels", one.version, one.verification && badge("verified", "good")),
    [h("code.clamped", json(one.value).slice(0, 400)), one.note && h("p.small.clamped", one.note)],
    h("span.unbroken", one.agent_id),
    [h("p", "from ", exactTime(one.valid_from)), one.valid_to && h("p", "until ", exactTime(one.valid_to))],
  ];
  const drawn = () => table("Versions", ["Version", "Value", "Set by", "#Held"], versions.map(row));
  const frame = h("div", drawn());
  const earlier = async () => {
    page = await get("v1/facts/history", {
      project: versions[0].project,
      key: versions[0].key,
      cursor: page.next_cursor,
    });
    versions.push(...page.results);
    fill(frame, drawn());
    return page.next_cursor;
  };
  return [panel("History", null, frame), page.next_cursor && more("Show earlier versions", earlier)];
}

function verify({ project, key, version }) {
  const submit = async ({ note }) => {
    await post("v1/facts/verify", { project, key, version, note });
    toast(`Version ${version} is verified.`);
    reload();
  };
  const body = [
    h("p", "This records that you checked the value. A new value is unverified again."),
    input("note", "How you checked it (optional)"),
  ];
  ask({ title: `Verify version ${version}`, body, confirm: "Verify", submit });
}
