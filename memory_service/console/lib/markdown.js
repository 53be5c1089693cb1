// The Markdown that agents write, as elements. HTML stays text, and no image is loaded.

import { h } from "./dom.js";

const MOST_CHARS = 100_000;
const DEEPEST = 8;

const FENCE = /^ {0,8}(`{3,}(?=[^`]*$)|~{3,})/;
const HEADING = /^ {0,3}#{1,6} +(.*)/;
const RULE = /^ {0,3}(?:-{3,}|\*{3,}|_{3,})\s*$/;
const QUOTE = /^ {0,3}> ?/;
const ITEM = /^( {0,8})(?:[-*+]|(\d{1,9})[.)]) +/;
const TABLE_RULE = /^[\s|:-]+$/;
const INLINE = new RegExp(
  [
    "``(?<spacious>.{1,500}?)``|`(?<code>[^`\\n]{1,500})`",
    "!?\\[(?<label>[^\\]\\n]{1,300})\\]\\((?<target>[^\\s()]{1,1000})\\)",
    "\\*\\*(?<strong>[^\\s*].{0,500}?)\\*\\*",
    "(?<![\\w*/.])\\*(?<emphasis>[\\p{L}\\p{N}][^*\\n]{0,300})(?<![\\s/.])\\*(?![\\w*])",
    "(?<address>https?://[\\w\\-./~%?#=&+:@]{1,1000}[\\w/])",
  ].join("|"),
  "gu",
);

export function markdown(text) {
  return text.length > MOST_CHARS ? h("pre", text) : blocks(text.split(/\r?\n/), 0);
}

/** Without the marks that only clutter a preview. */
export function plain(text) {
  return text
    .replace(/^ {0,8}(?:```.*|#{1,6} +|[|: -]{3,}$)|\*\*(?![/*])/gm, "")
    .replace(/\[([^\]\n]{1,300})\]\([^\s()]{1,1000}\)/g, "$1");
}

function blocks(lines, depth) {
  const found = [];
  let at = 0;
  const take = (belongs) => {
    const start = at++;
    while (at < lines.length && belongs(lines[at])) at++;
    return lines.slice(start, at);
  };
  const opensTable = () => lines[at].includes("|") && lines[at + 1]?.includes("|") && TABLE_RULE.test(lines[at + 1]);
  const opensBlock = (line) => [FENCE, HEADING, RULE, QUOTE, ITEM].some((one) => one.test(line)) || opensTable();
  while (at < lines.length) {
    const line = lines[at];
    const [fence, heading] = [line.match(FENCE)?.[1], line.match(HEADING)?.[1]];
    if (!line.trim()) at++;
    else if (fence) {
      const [, ...code] = take((next) => !next.trimStart().startsWith(fence));
      at++;
      found.push(h("pre", code.join("\n")));
    } else if (heading || RULE.test(line)) {
      at++;
      found.push(heading ? h("h3", inline(heading)) : h("hr"));
    } else if (opensTable()) found.push(table(take((next) => next.includes("|"))));
    else if (QUOTE.test(line) && depth < DEEPEST) {
      const quoted = take((next) => QUOTE.test(next)).map((one) => one.replace(QUOTE, ""));
      found.push(h("blockquote", blocks(quoted, depth + 1)));
    } else if (ITEM.test(line) && depth < DEEPEST) {
      const isNumbered = (one) => Boolean(one.match(ITEM)[2]);
      const belongs = (next) => /^(\s|$)/.test(next) || (ITEM.test(next) && isNumbered(next) === isNumbered(line));
      found.push(list(take(belongs), depth));
    } else found.push(h("p", inline(take((next) => next.trim() && !opensBlock(next)).join("\n"))));
  }
  return found;
}

function list(lines, depth) {
  const [opening, { length: indent }, start] = lines[0].match(ITEM);
  const items = [];
  for (const line of lines) {
    const item = line.match(ITEM);
    if (item && item[1].length <= indent) items.push([line.slice(item[0].length)]);
    else items.at(-1).push(line.slice(Math.min(line.search(/\S|$/), opening.length)));
  }
  const drawn = items.map((item) => h("li", blocks(item, depth + 1)));
  return start ? h("ol", { start }, drawn) : h("ul", drawn);
}

function table([head, , ...rows]) {
  const cells = (line) =>
    line
      .trim()
      .replace(/^\||\|$/g, "")
      .split(/(?<!\\)\|/);
  const row = (line, tag) =>
    h(
      "tr",
      cells(line).map((cell) => h(tag, inline(cell.trim().replaceAll("\\|", "|")))),
    );
  const body = rows.map((line) => row(line, "td"));
  return h("div.scrolls", { tabindex: 0 }, h("table", h("thead", row(head, "th")), h("tbody", body)));
}

function inline(text) {
  const parts = [];
  let at = 0;
  for (const match of text.matchAll(INLINE)) {
    parts.push(text.slice(at, match.index), span(match.groups));
    at = match.index + match[0].length;
  }
  return [...parts, text.slice(at)];
}

/** Only a web address becomes a link. Any other target, such as a file, is shown on hovering. */
function span({ spacious, code = spacious, label, target, strong, emphasis, address }) {
  if (code) return h("code", code);
  if (strong) return h("strong", inline(strong));
  if (emphasis) return h("em", inline(emphasis));
  const [text, href] = address ? [address, address] : [inline(label), target];
  if (!/^https?:\/\//i.test(href)) return h("span", { title: href }, text);
  return h("a", { href, title: href, target: "_blank", rel: "noreferrer" }, text);
}
