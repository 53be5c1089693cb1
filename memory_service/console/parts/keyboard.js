// Shortcuts. They only save steps: Tab and Enter reach everything without them.

import { h } from "../lib/dom.js";
import { go, href } from "../lib/route.js";
import { ask } from "./actions.js";

const SHORTCUTS = [
  { key: "/", does: "Search", run: focusSearch },
  { key: "j", does: "Next item", run: () => step(1) },
  { key: "k", does: "Previous item", run: () => step(-1) },
  { key: "m", does: "The menu", run: () => document.querySelector(".sections a").focus() },
  { key: "?", does: "This list", run: showShortcuts },
];

export function listenToKeys() {
  addEventListener("keydown", (event) => {
    const typing = event.target.matches?.("input:not([type=checkbox]), select, textarea");
    if (event.ctrlKey || event.metaKey || event.altKey || document.querySelector("dialog")) return;
    if (typing && event.key === "Escape") {
      event.preventDefault(); // or the browser would clear a search box
      document.getElementById("view").focus({ preventScroll: true });
    }
    const shortcut = !typing && SHORTCUTS.find(({ key }) => key === event.key);
    if (shortcut) {
      event.preventDefault();
      shortcut.run();
    }
  });
}

export function showShortcuts() {
  const rows = [...SHORTCUTS, { key: "Esc", does: "Leave a field, or close a dialog" }];
  const body = h(
    "dl.fields",
    rows.map(({ key, does }) => [h("dt", h("kbd", key)), h("dd", does)]),
  );
  ask({ title: "Keyboard shortcuts", body });
}

function focusSearch() {
  const box = document.querySelector("input[type=search]");
  if (box) {
    box.focus();
    box.select();
  } else {
    addEventListener("drawn", () => document.querySelector("input[type=search]")?.focus(), { once: true });
    go(href("search"));
  }
}

function step(direction) {
  const items = [...document.querySelectorAll("#view .step")].filter((item) => item.checkVisibility());
  const side = direction > 0 ? Node.DOCUMENT_POSITION_FOLLOWING : Node.DOCUMENT_POSITION_PRECEDING;
  const from = document.activeElement;
  items
    .filter((item) => from.compareDocumentPosition(item) & side)
    .at(direction > 0 ? 0 : -1)
    ?.focus();
}
