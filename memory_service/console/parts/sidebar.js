// The frame around every view: the sections, the project, who is signed in, and the state of the service.

import { get, key } from "../lib/api.js";
import { inTeam, may, me } from "../lib/caller.js";
import { fill, h } from "../lib/dom.js";
import { number } from "../lib/format.js";
import { changed, current, go, href, reload } from "../lib/route.js";
import { options, toggle } from "./forms.js";
import { icon } from "./icons.js";
import { showShortcuts } from "./keyboard.js";

const SECTIONS = {
  search: "Search",
  compare: "Compare",
  sessions: "Sessions",
  rules: "Rules",
  suspects: "Suspects",
  facts: "Facts",
  indicators: "Indicators",
  keys: "Keys",
  api: "API",
};
const THEME = "memory-service.theme";

const picker = h("select", { id: "project", "aria-label": "Project" });
const links = h("nav.sections", { "aria-label": "Sections" });
const state = h("p.state");
const everyone = h("div.everyone");
const who = h("div.who");
let known = { caller: null, projects: [], hasUsers: false };

export function mountSidebar() {
  const brand = h(
    "a.brand",
    { href: "#/search" },
    h("img", { src: "console/icon.svg", alt: "" }),
    h("span", "memory-service"),
  );
  const tools = [
    tool("keyboard", "Keyboard shortcuts", showShortcuts),
    tool("theme", "Switch light and dark", switchTheme),
  ];
  fill(document.getElementById("sidebar"), brand, picker, everyone, links, who, h("footer", state, tools));
  picker.hidden = true;
  document.documentElement.dataset.theme = localStorage.getItem(THEME) ?? "";
}

export function updateSidebar(section) {
  const link = ([name, label]) =>
    h("a", { href: href(name), "aria-current": name === section && "page" }, icon(name), label);
  const offered = Object.entries(SECTIONS).filter(([name]) => name !== "keys" || may("admin"));
  // One record, session or fact is in one project, so choosing another leads back to the list.
  picker.onchange = () =>
    current().view === section ? choose({ project: picker.value }) : go(href(section, { project: picker.value }));
  fill(links, offered.map(link));
  if (!me || known.caller !== key.get()) known = { caller: key.get(), projects: [], hasUsers: false };
  showCaller();
  showScope();
  showHealth();
  if (me) survey();
}

/** What was typed into the page's search form, and not sent yet, comes along. */
function choose(scope) {
  const form = document.querySelector("#view form[role=search]");
  go(changed({ ...(form && Object.fromEntries(new FormData(form))), ...scope }));
}

/** No view waits for this. */
async function survey() {
  const asked = known;
  const replies = await Promise.all([get("v1/projects"), may("admin") && get("v1/users", { limit: 2 })]).catch(
    () => null,
  );
  if (!replies || asked !== known) return;
  const [projects, users] = replies;
  known.projects = projects.results.map(({ name }) => name);
  known.hasUsers = Boolean(users) && users.results.some(({ user_id }) => user_id !== me.user_id);
  showScope();
}

function showScope() {
  const { project = "", users } = current().params;
  const names = me ? [...new Set([...known.projects, ...(me.projects ?? []), project])].filter(Boolean) : [];
  fill(picker, options([["", "All projects"], ...names.map((name) => [name, name])], project));
  picker.hidden = !me;
  const onchange = (event) => choose({ users: event.target.checked && "all" });
  if (!may("admin") || !(known.hasUsers || users)) fill(everyone);
  else if (everyone.firstChild) everyone.querySelector("input").checked = users === "all";
  else fill(everyone, toggle("everyone", "All users", users === "all", onchange));
}

function showCaller() {
  const signOut = () => {
    key.drop();
    reload();
  };
  const role = me && `${me.role}${me.user_id ? "" : ", application"}`;
  fill(
    who,
    me &&
      inTeam() && [
        h(
          "p",
          { title: `Signed in as ${me.principal}, in the workspace ${me.workspace}` },
          h("strong", me.principal),
          h("span", role),
        ),
        tool("leave", "Sign out", signOut),
      ],
  );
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
