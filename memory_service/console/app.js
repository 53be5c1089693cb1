// Draws the view that the URL names. A view is a function from the URL's parameters to its content.

import { Refusal, key } from "./lib/api.js";
import { identify } from "./lib/caller.js";
import { fill, h } from "./lib/dom.js";
import { current, href, reload } from "./lib/route.js";
import { visit } from "./lib/visit.js";
import { listenToKeys } from "./parts/keyboard.js";
import { empty, failure, heading } from "./parts/layout.js";
import { mountSidebar, updateSidebar } from "./parts/sidebar.js";
import { compare } from "./views/compare.js";
import { fact } from "./views/fact.js";
import { facts } from "./views/facts.js";
import { indicators } from "./views/indicators.js";
import { keys } from "./views/keys.js";
import { record } from "./views/record.js";
import { reference } from "./views/reference.js";
import { rules } from "./views/rules.js";
import { search } from "./views/search.js";
import { session } from "./views/session.js";
import { sessions } from "./views/sessions.js";
import { signIn } from "./views/sign-in.js";
import { suspects } from "./views/suspects.js";

const VIEWS = new Map(
  Object.entries({
    search,
    record,
    compare,
    sessions,
    session,
    rules,
    suspects,
    facts,
    fact,
    indicators,
    keys,
    api: reference,
  }),
);
const SECTION_OF = new Map(Object.entries({ record: "search", session: "sessions", fact: "facts" }));

const KEY_CHECK_MILLISECONDS = 10_000;

const main = document.getElementById("view");
let latest, shown;

async function draw() {
  const route = (latest = current());
  const typed = document.activeElement.value;
  main.ariaBusy = "true";
  document.querySelector("dialog")?.close();
  const content = await contentOf(route);
  if (route !== latest) return;
  const before = document.activeElement;
  fill(main, content);
  document.title = `${main.querySelector("h1").textContent} · memory-service`;
  settle(route.view, before, typed);
  main.ariaBusy = "false";
  dispatchEvent(new Event("drawn"));
}

async function contentOf({ view, params }) {
  try {
    try {
      await identify();
    } catch (error) {
      if (view !== "api") throw error; // which anyone may read
    } finally {
      updateSidebar(SECTION_OF.get(current().view) ?? current().view);
    }
    return await (VIEWS.get(view) ?? notFound)(params);
  } catch (error) {
    if (error.status === 401) return signIn(error);
    if (!(error instanceof Refusal)) reportError(error);
    return [heading(error.status === 404 ? "Not found" : "This cannot be shown"), failure(error)];
  }
}

function notFound() {
  return [
    heading("Not found"),
    empty("search", "There is no such page", h("a", { href: href("search") }, "Go to search")),
  ];
}

/** Puts the focus and the scroll where the reader expects: kept within a view, restored on Back, else at the top. */
function settle(view, before, typed) {
  const twin = view === shown?.view && before.id && document.getElementById(before.id);
  if (twin && before.type === "search" && before.value !== typed) twin.value = before.value; // typed on while it loaded
  const sought = main.querySelector("[data-sought]");
  (sought || twin || (shown && main))?.focus({ preventScroll: true });
  if (twin?.type === "search") twin.setSelectionRange(twin.value.length, twin.value.length);

  const notes = visit();
  if (notes.has("scroll")) scrollTo(0, notes.get("scroll"));
  else if (sought) sought.scrollIntoView({ block: "center" });
  else if (!twin) scrollTo(0, 0);
  shown = { view, notes };
}

/** A page that is left open does not go on showing what a revoked key once read. */
function checkKey() {
  if (key.get() && !document.hidden) identify().catch((error) => error.status === 401 && reload());
}

history.scrollRestoration = "manual";
addEventListener("hashchange", () => {
  shown?.notes.set("scroll", scrollY);
  draw();
});
addEventListener("pageshow", (event) => {
  if (!event.persisted) return;
  fill(main); // the browser kept it, and its reader may have signed out since
  draw();
});
// The first click of two may have put another button under the pointer.
addEventListener(
  "click",
  (event) => {
    if (event.detail < 2 || !event.target.closest("button, a")) return;
    event.preventDefault();
    event.stopPropagation();
  },
  { capture: true },
);
document.addEventListener("visibilitychange", checkKey);
setInterval(checkKey, KEY_CHECK_MILLISECONDS);
document.getElementById("skip").addEventListener("click", () => main.focus());
mountSidebar();
listenToKeys();
draw();
