// Names, numbers and times, as a person reads them.

import { h } from "./dom.js";

export const KINDS = {
  durable_memory: "Memory",
  execution_fact: "Result",
  dispatch_summary: "Report",
  user_prompt: "Prompt",
  hook_event: "Hook event",
};
export const TIERS = { durable: "Durable", warm: "Warm", cold: "Cold" };
export const BASES = {
  explicit: "The caller",
  thought_type: "Thought type",
  source: "Source",
  content: "Content",
  default: "Default",
  correction: "A correction",
  outcomes: "Outcomes",
};

const UNITS = [
  ["day", 86_400],
  ["hour", 3_600],
  ["minute", 60],
];
const RELATIVE = new Intl.RelativeTimeFormat("en", { numeric: "auto" });

// These three give null for what was not measured.
export const number = (value) => value?.toLocaleString("en", { maximumFractionDigits: 1 }) ?? null;
export const milliseconds = (value) => (value == null ? null : `${number(value < 10 ? value : Math.round(value))} ms`);
export const percent = (share) =>
  share == null ? null : share && share < 0.005 ? "<1%" : `${Math.round(share * 100)}%`;

export const counted = (count, one, many = `${one}s`) => `${number(count)} ${count === 1 ? one : many}`;
export const sentence = (text) => `${text[0].toUpperCase()}${text.slice(1)}.`;
export const json = (value, indent) => JSON.stringify(value, null, indent);

export const through = ({ agent_id }) => (agent_id === "unknown-agent" ? "" : ` through ${agent_id}`);

export const shownTags = (tags) => tags.map((tag) => `#${tag}`).join(" ");

/** Tags as they are shown, or with commas between them. */
export function typedTags(text) {
  const tags = text.trim().split(text.trim().startsWith("#") ? /,?\s+|,(?=#)/ : /,|\s+(?=#)/);
  return tags.map((tag) => tag.trim().replace(/^#|,$/g, "")).filter(Boolean);
}

export function day(moment) {
  const date = new Date(moment);
  const year = date.getFullYear() === new Date().getFullYear() ? undefined : "numeric";
  return date.toLocaleDateString("en", { day: "numeric", month: "short", year });
}

/** When a day such as 2026-04-03 begins for the reader. Any other text is left for the service to read. */
export function midnight(text, daysLater = 0) {
  const date = new Date(`${text}T00:00`);
  date.setDate(date.getDate() + daysLater);
  return !/^\d{4}-\d\d-\d\d$/.test(text) || Number.isNaN(+date) ? text : date.toISOString();
}

export const clock = (moment) => new Date(moment).toLocaleTimeString("en-GB", { timeStyle: "short" });

export function exactTime(moment) {
  return h("time", { datetime: moment, title: moment }, `${day(moment)}, ${clock(moment)}`);
}

export function ago(moment) {
  const seconds = (new Date(moment) - Date.now()) / 1000;
  const [unit, length] = UNITS.find(([, length]) => Math.abs(seconds) >= length) ?? [];
  const recent = unit ? RELATIVE.format(Math.trunc(seconds / length), unit) : "just now";
  const title = `${day(moment)}, ${clock(moment)}`;
  return h("time", { datetime: moment, title }, Math.abs(seconds) < 14 * 86_400 ? recent : day(moment));
}
