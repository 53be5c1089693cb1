// The frame around every view: the sections, the project, and the state of the service.

import { get, key } from "../lib/api.js";
import { fill, h } from "../lib/dom.js";
import { number } from "../lib/format.js";
import { changed, go, href } from "../lib/route.js";
import { options } from "./forms.js";
import { icon } from "./icons.js";
import { showShortcuts } from "./keyboard.js";

const SECTIONS = {
  search: "Search",
  compare: "Compare",
  sessions: "Sessions",
  suspects: "Suspects",
  facts: "Facts",
  indicators: "Indicators",
  api: "API",
};
const THEME = "memory-service.theme";
const FRESH_MILLISECONDS = 30_000;

const picker = h("select", { id: "project", "aria-label": "Project" });
const links = h("nav.sections", { "aria-label": "Sections" });
const state = h("p.state");
const signOut = tool("key", "Forget the API key", () => {
  key.drop();
  location.reload();
});
let projects = [];
let surveyedAt = 0;

export function mountSidebar() {
  const brand = h(
    "a.brand",
    { href: "#/search" },
    h("img", { src: "console/icon.svg", alt: "" }),
    h("span", "memory-service"),
  );
  const tools = [
    signOut,
    tool("keyboard", "Keyboard shortcuts", showShortcuts),
    tool("theme", "Switch light and dark", switchTheme),
  ];
  fill(document.getElementById("sidebar"), brand, picker, links, h("footer", state, tools));
  signOut.hidden = true;
  addEventListener("drawn", () => (signOut.hidden = !key.get()));
  document.documentElement.dataset.theme = localStorage.getItem(THEME) ?? "";
}

export function updateSidebar(section, view, project = "") {
  const link = ([name, label]) =>
    h("a", { href: href(name), "aria-current": name === section && "page" }, icon(name), label);
  const showProjects = () => {
    const names = [...new Set([...projects, project])].filter(Boolean);
    fill(picker, options([["", "All projects"], ...names.map((name) => [name, name])], project));
  };
  // One record, session or fact is in one project, so choosing another leads back to the list.
  picker.onchange = () =>
    go(view === section ? changed({ project: picker.value }) : href(section, { project: picker.value }));
  fill(links, Object.entries(SECTIONS).map(link));
  showProjects();
  showHealth();
  survey().then((renewed) => renewed && showProjects());
}

/** Counting reads the whole store, so it is not done for each view, and no view waits for it. */
async function survey() {
  if (projects.length && Date.now() - surveyedAt < FRESH_MILLISECONDS) return false;
  surveyedAt = Date.now();
  const stats = await get("v1/stats", { since: new Date().toISOString() }).catch(() => null);
  projects = Object.keys(stats?.records.by_project ?? {});
  return true;
}

async function showHealth() {
  const health = await get("health").catch(() => null);
  const [tone, text] = describe(health);
  state.title = health ? `Version ${health.version}, model ${health.model}` : "";
  fill(state, h("i", { class: tone }), text);
}

function describe(health) {
  if (!health) return ["bad", "Not available"];
  if (health.model_state === "loading") return ["caution", "Model loading"];
  if (health.model_state === "failed") return ["bad", "No model"];
  return health.pending_embeddings ? ["caution", `${number(health.pending_embeddings)} to index`] : ["good", "Ready"];
}

/** Choosing what the system prefers goes back to following the system. */
function switchTheme() {
  const { dataset } = document.documentElement;
  const system = matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light";
  const next = (dataset.theme || system) === "dark" ? "light" : "dark";
  dataset.theme = next === system ? "" : next;
  localStorage.setItem(THEME, dataset.theme);
}

function tool(picture, label, onclick) {
  return h(
    "button.button.quiet.square",
    { type: "button", "data-tool": picture, "aria-label": label, title: label, onclick },
    icon(picture),
  );
}
