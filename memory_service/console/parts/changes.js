// What happened to something, and what differs between two texts.

import { h } from "../lib/dom.js";
import { exactTime } from "../lib/format.js";

const MOST_COMPARED = 2_000_000; // pairs of words

export function event(tone, at, text, remark) {
  return h(
    "li",
    h("i", { class: tone }),
    h("div", h("p", text), remark && h("div.small", { dir: "auto" }, remark)),
    exactTime(at),
  );
}

/** All of `after`, with what is new in it marked, and what `before` had instead struck out. */
export function difference(before, after) {
  const [old, fresh] = [before, after].map((text) => text.match(/\s+|[\p{sc=Latin}\p{sc=Cyrillic}\p{N}_]+|./gsu) ?? []);
  let [head, tail] = [0, 0];
  const shortest = Math.min(old.length, fresh.length);
  while (head < shortest && old[head] === fresh[head]) head++;
  while (head + tail < shortest && old.at(-1 - tail) === fresh.at(-1 - tail)) tail++;
  const middle = (words) => words.slice(head, words.length - tail);
  const runs = aligned(middle(old), middle(fresh)).map(([tag, text]) => (tag ? text && h(tag, text) : text));
  return [fresh.slice(0, head).join(""), runs, fresh.slice(fresh.length - tail).join("")];
}

/** Pairs of `del`, `ins` or null and a text, by the longest common subsequence. */
function aligned(old, fresh) {
  if (old.length * fresh.length > MOST_COMPARED) return Object.entries({ del: old.join(""), ins: fresh.join("") });
  const common = Array.from({ length: old.length + 1 }, () => new Uint16Array(fresh.length + 1));
  for (let i = old.length - 1; i >= 0; i--) {
    for (let j = fresh.length - 1; j >= 0; j--) {
      common[i][j] = old[i] === fresh[j] ? common[i + 1][j + 1] + 1 : Math.max(common[i + 1][j], common[i][j + 1]);
    }
  }
  const runs = [];
  const add = (tag, word) => (runs.at(-1)?.[0] === tag ? (runs.at(-1)[1] += word) : runs.push([tag, word]));
  for (let [i, j] = [0, 0]; i < old.length || j < fresh.length;) {
    if (old[i] === fresh[j]) {
      add(null, old[i++]);
      j++;
    } else if (i < old.length && (j === fresh.length || common[i + 1][j] >= common[i][j + 1])) add("del", old[i++]);
    else add("ins", fresh[j++]);
  }
  return runs;
}
