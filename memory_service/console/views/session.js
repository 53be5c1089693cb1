// One session as it happened: what was asked, what the agent was told, what ran, and how it ended.

import { get } from "../lib/api.js";
import { scopeOf } from "../lib/caller.js";
import { h } from "../lib/dom.js";
import { clock, counted, day, exactTime } from "../lib/format.js";
import { markdown } from "../lib/markdown.js";
import { changed, go, href } from "../lib/route.js";
import { toggle } from "../parts/forms.js";
import { icon } from "../parts/icons.js";
import { heading } from "../parts/layout.js";
import { recordHref, recordItem, verdict } from "../parts/records.js";
import { sharer, whose } from "../parts/sharing.js";
import { clipped, fold, paged } from "../parts/unfolding.js";
import { failuresOf, sizeOf, titleOf } from "./sessions.js";

const PAGE = 200;
const LOADED_UNASKED = 2_000;
const LONG = { chars: 900, lines: 12 };

/** A label, an icon, and whether the text is Markdown. */
const ROLES = {
  prompt: ["Prompt", "user_prompt"],
  answer: ["Answer", "answer", true],
  plan: ["Approved plan", "rules", true],
  report: ["Sub-agent's report", "dispatch_summary", true],
  choice: ["Choice", "check"],
  run: ["Run", "execution_fact"],
  commit: ["Commit", "commit"],
  pull_request: ["Pull request", "commit", true],
  note: ["Kept in memory", "durable_memory", true],
  event: ["Tool call", "hook_event"],
};

export async function session(params) {
  const asked = {
    ...scopeOf(params),
    project: params.of ?? params.project,
    session_id: params.id ?? " ",
    include_events: true,
  };
  const [{ session: about, results }, timeline] = await paged("timeline", {
    load: (cursor) => get("v1/sessions/timeline", { ...asked, limit: PAGE, cursor }),
    frame: (steps) => h("ol.timeline", entries(steps, params)),
    label: "Show what followed",
    wantsMore: (steps) => steps.length < LOADED_UNASKED || (params.at && !steps.some(({ id }) => id === params.at)),
  });
  const { project, session_id } = about;
  const unfold = (event) => go(changed({ noise: event.target.checked && 1, at: null }));
  const within = href("search", { project, session_id, noise: 1 });
  return [
    h(
      "div.session",
      heading(
        titleOf(about),
        null,
        toggle("noise", "Unfold tool calls", params.noise, unfold),
        h("a.button", { href: within }, icon("search"), "Search it"),
        sharer(about, { project, session_id }),
      ),
      h("div.origin", h("span", about.agent_id), h("span", exactTime(about.started_at)), sizeOf(about)),
      h("div.labels", failuresOf(about), whose(about), h("code.id", session_id)),
    ),
    results[0]?.source?.startsWith("transcript:") &&
      h("p.small", "It was read from a transcript, so what the agent was told is not known."),
    timeline,
  ];
}

const isMachinery = ({ role, result, told }) => role === "event" && !result && !told.length;

function entries(steps, params) {
  const runs = [];
  for (const step of steps) {
    const previous = runs.at(-1)?.at(-1);
    const goesOn = previous && isMachinery(step) && isMachinery(previous) && dayOf(previous) === dayOf(step);
    if (goesOn) runs.at(-1).push(step);
    else runs.push([step]);
  }
  const copied = new Set();
  return runs.map((run, index) => {
    const [step] = run;
    const entry = (tone, content) => h("li", timeOfDay(step.occurred_at), h("i", { class: tone }), content);
    const isPruned = step.prompt && !copied.has(step.prompt) && copied.add(step.prompt);
    const tone = step.result === "failure" ? "bad" : step.result ? "good" : step.role === "prompt" ? "cold" : "plain";
    return [
      index > 0 && dayOf(runs[index - 1][0]) !== dayOf(step) && h("li.day", dayOf(step)),
      isPruned &&
        entry("cold", said({ ...step, role: "prompt", content: step.prompt }, "Prompt, as its answer keeps it")),
      isMachinery(step) && entry("hollow", machinery(run, params)),
      (step.role !== "event" || step.result) && entry(tone, said(step, null, params.at)),
      step.told.length > 0 && entry("caution", told(step)),
    ];
  });
}

const isCall = ({ content }) => /^\w*(tool|shell)\w*: /i.test(content);
const dayOf = (step) => day(step.occurred_at);
const timeOfDay = (moment) => h("time", { datetime: moment, title: moment }, clock(moment));
const soughtIf = (isSought) => (isSought ? { "aria-current": "true", tabindex: -1, "data-sought": true } : {});

function said(step, otherLabel, sought) {
  const [label, picture, isMarkdown] = ROLES[step.role];
  const text = withoutHookName(step).trim();
  const content = h(isMarkdown ? "div.markdown" : "pre", { dir: "auto" }, isMarkdown ? markdown(text) : text);
  const whole = step.content_truncated && h("p", h("a", { href: recordHref(step.id) }, "Read the rest"));
  const name = otherLabel ?? (step.source?.startsWith("rule:") ? "Kept as a rule" : label);
  return h(
    "article.said",
    { "data-role": step.role, "data-result": step.result, ...soughtIf(step.id === sought) },
    h("div.labels", h("a.kind.step", { href: recordHref(step.id) }, icon(picture), name), verdict(step.result)),
    shortened(`${step.role} ${step.id}`, text, [content, whole]),
  );
}

/** A tool call and a short answer are stored under the name of their hook. */
function withoutHookName({ role, content, metadata, thought_type }) {
  if (thought_type === "changes") return content.replace(/\n\w+: /, "\n\n");
  return role === "event" || metadata.ends_turn ? content.replace(/^\w+: /, "") : content;
}

function shortened(name, text, content) {
  return text.length > LONG.chars || text.split("\n").length > LONG.lines ? clipped(name, content) : content;
}

function told({ id, role, told: parts }) {
  const part = (text) => {
    if (text == null) return h("p.absent", "What stood here has since been forgotten or taken back.");
    const [, cited, rest] = text.match(/^\[([\da-f-]{36})\](.*)/s) ?? [];
    return h("pre", { dir: "auto" }, cited ? ["[", h("a", { href: recordHref(cited) }, cited), "]", rest] : text);
  };
  const label = role === "prompt" ? "The agent was told, with this prompt" : "The agent was told, at the start";
  return h(
    "article.said",
    { "data-role": "told" },
    h("div.labels", h("span.kind", icon("info"), label)),
    shortened(`told ${id}`, parts.join("\n\n"), parts.map(part)),
  );
}

function machinery(run, { noise, at }) {
  const tools = Map.groupBy(run, (step) => (isCall(step) ? withoutHookName(step) : step.content).split(/[\s:]/)[0]);
  const names = [...tools].map(([name, { length }]) => (length > 1 ? `${name} ×${length}` : name));
  const count = counted(run.length, run.every(isCall) ? "tool call" : "event");
  const summary = h("summary.step", icon("right"), h("strong", count), h("span", names.join(", ")));
  const item = (step) => recordItem(step, { footer: null, time: timeOfDay, attributes: soughtIf(step.id === at) });
  const open = Boolean(noise) || run.some(({ id }) => id === at);
  return fold("details.fold", `fold ${run[0].id}`, summary, () => h("ol.records", run.map(item)), open);
}
