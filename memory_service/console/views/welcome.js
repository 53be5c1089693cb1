// What an empty store shows.

import { inTeam, may, me } from "../lib/caller.js";
import { h } from "../lib/dom.js";
import { href, reload } from "../lib/route.js";
import { READ_KEY, cli, curl } from "../lib/shell.js";
import { command, heading } from "../parts/layout.js";

export function welcome() {
  const again = h("div.actions", h("button.button.primary", { type: "button", onclick: reload }, "Look again"));
  if (!may("writer"))
    return [heading("Nothing is stored yet", "Your key can only read. A writer's key adds records."), again];
  const project = me.projects?.[0];
  const step = (title, text, line) => h("li", h("h2", title), h("p", text), command(line));
  const installed = !me.command && " It needs memory-service installed on your machine.";
  return [
    heading("Nothing is stored yet", "The service is running. Any one of these gives it something to remember."),
    h(
      "ul.beginnings",
      inTeam() &&
        step("First, give your shell the key", "Run this, and paste the key that you signed in with.", READ_KEY),
      step(
        "Connect a coding agent",
        [
          project && `Run it in the checkout of ${project}. `,
          "Its prompts, results and reports are then recorded as it works.",
          installed,
        ],
        project
          ? cli(["connect", "claude-code", "--scope", "project"], { MEMORY_PROJECT: project })
          : cli(["connect", "claude-code"]),
      ),
      step(
        "Store a decision",
        [project ? "From a terminal." : "From a terminal, in any project's folder.", installed],
        cli(["capture", "We use advisory locks for the billing queue.", ...(project ? ["--project", project] : [])]),
      ),
      step(
        "Call the API",
        ["From any language; see the ", h("a", { href: href("api") }, "reference"), "."],
        curl({ path: "/v1/capture", body: { content: "Releases go out on Tuesdays.", project } }),
      ),
    ),
    again,
  ];
}
