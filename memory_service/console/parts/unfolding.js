// What shows more when it is asked to: further pages, folds and long texts. Back finds each as it was left.

import { fill, h } from "../lib/dom.js";
import { number } from "../lib/format.js";
import { visit } from "../lib/visit.js";
import { action } from "./actions.js";
import { icon } from "./icons.js";

/**
 * `load(cursor)` gives a page: `{results, next_cursor, total}`. `item` draws a result once, and `frame` lays out all
 * that are drawn. Pages are loaded unasked while `wantsMore(results)`. Resolves to the first page and the content.
 */
export async function paged(name, { load, item = (one) => one, frame, label = "Show more", wantsMore }) {
  const [notes, items, list, footer] = [visit(), [], h("div.stack"), h("footer.more")];
  let [page, pages] = [null, 0];
  const next = async () => {
    page = await load(page?.next_cursor);
    items.push(...page.results.map(item));
    pages += 1;
  };
  const button = action("button.button", label, async () => {
    const seen = list.querySelectorAll(".step").length;
    await next();
    notes.set(name, pages);
    draw();
    list.querySelectorAll(".step")[seen]?.focus({ preventScroll: true });
  });
  const draw = () => {
    const total = first.total != null && h("span.small", `${number(items.length)} of ${number(first.total)}`);
    fill(list, frame(items), page.next_cursor && fill(footer, total, button));
  };
  await next();
  const first = page;
  while (page.next_cursor && (pages < notes.get(name) || wantsMore?.(items))) await next();
  draw();
  return [first, list];
}

/** For `paged`, from a list that is paged by `offset`. `read(offset)` gives its results and its total. */
export function byOffset(size, read) {
  return async (offset = 0) => {
    const page = await read(offset);
    return { ...page, next_cursor: offset + size < page.total ? offset + size : null };
  };
}

/** `body` is a function, as most folds are never opened. */
export function fold(selector, name, summary, body, open = false) {
  const notes = visit();
  const show = () => element.open && element.children.length < 2 && element.append(body());
  const ontoggle = () => {
    notes.set(name, element.open);
    show();
  };
  const element = h(selector, { open: notes.get(name) ?? open, ontoggle }, summary);
  show();
  return element;
}

/** Shows only the top of the content until all is asked for. */
export function clipped(name, content) {
  const notes = visit();
  const show = (whole) => {
    notes.set(name, whole);
    frame.classList.toggle("clipped", !whole);
    fill(button, icon("right"), whole ? "Show less" : "Show all").ariaExpanded = String(whole);
  };
  const button = h("button.button.quiet.unclip", { type: "button", onclick: () => show(!notes.get(name)) });
  const frame = h("div", content);
  show(notes.get(name) ?? false);
  return [frame, button];
}
