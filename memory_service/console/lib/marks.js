// Finding the words that matter in a text, and marking them.

import { h } from "./dom.js";

const LEAD_CHARS = 50;
const NEAR_CHARS = 140; // about what a phone shows of a preview
const UNSPACED = /[\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}\p{sc=Thai}\p{sc=Hangul}]+/gu;
const FILLERS = new Set(
  `a an as at be by do i if in is it of on or to we the and for are was not you our how why who what when where which
  does did with that this from have can should`.split(/\s+/),
);
const ALIKE = ["aàáâãäå", "cç", "eèéêë", "iìíîï", "nñ", "oòóôõö", "uùúûü"];

/** Finds the words that begin like a word of the query. A script without spaces goes by pairs of characters. */
export function wordsOf(query) {
  const pairs = (query.match(UNSPACED) ?? []).flatMap((run) =>
    [...run].map((char, at, chars) => char + (chars[at + 1] ?? "")).slice(0, Math.max([...run].length - 1, 1)),
  );
  const words =
    query
      .replace(UNSPACED, " ")
      .toLowerCase()
      .match(/[\p{L}\p{N}]{2,64}/gu) ?? [];
  const stems = words
    .filter((word) => !FILLERS.has(word))
    .map((word) => (word.length > 4 ? word.replace(/(ing|ies|ied|ed|es|e|s)$/, "") : word))
    .map((stem) => [...stem].map(anyAccent).join("") + (stem.length > 2 ? "[a-zà-ÿа-я]{0,5}" : ""));
  const spaced = stems.length > 0 && `(?<![a-zà-ÿа-я\\d])(?:${stems.slice(0, 32).join("|")})(?![a-zà-ÿа-я])`;
  const parts = [spaced, ...pairs.slice(0, 64)].filter(Boolean);
  return parts.length ? new RegExp(parts.join("|"), "giu") : null;
}

const anyAccent = (char) => `[${ALIKE.find((alike) => alike.includes(char)) ?? char}]`;

/** Finds exactly these wordings. In Latin letters they are whole words. */
export function exactly(wordings) {
  const longestFirst = wordings.toSorted((one, other) => other.length - one.length);
  const any = longestFirst.map((wording) => wording.replace(/[^\p{L}\p{N} ]/gu, ".")).join("|");
  return new RegExp(`(?:(?<![a-z])|(?![a-z]))(?:${any})(?:(?![a-z])|(?<![a-z]))`, "giu");
}

export function marked(text, pattern) {
  if (!pattern) return text;
  const found = text.match(pattern) ?? [];
  return text.split(pattern).map((part, index) => [part, found[index] && h("mark", found[index])]);
}

/** At most so much of the text, from just before the place that has the most distinct matches `within`. */
export function around(text, pattern, chars, within = text.length) {
  const matches = pattern ? [...text.slice(0, within).matchAll(pattern)].slice(0, 200) : [];
  const distinct = ({ index }) =>
    new Set(
      matches.filter((one) => one.index >= index && one.index < index + NEAR_CHARS).map(([word]) => word.toLowerCase()),
    ).size;
  const best = matches.reduce((one, other) => (distinct(other) > distinct(one) ? other : one), matches[0])?.index ?? 0;
  const lead = text.slice(Math.max(best - LEAD_CHARS, 0), best);
  const before = text.slice(0, best);
  const width = best + (before.match(UNSPACED) ?? []).join("").length;
  const isEarly = width <= (text.length <= NEAR_CHARS ? 2 : 1) * LEAD_CHARS && !before.includes("\n");
  const start = isEarly ? 0 : best - lead.length + (lead.lastIndexOf("\n") + 1 || lead.indexOf(" ") + 1);
  return `${start ? "…" : ""}${text.slice(start, start + chars)}${start + chars < text.length ? "…" : ""}`;
}
