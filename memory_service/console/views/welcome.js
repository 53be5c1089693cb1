// What an empty store shows.

import { key } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { href, reload } from "../lib/route.js";
import { command, heading } from "../parts/layout.js";

export function welcome() {
  const curl = [
    `curl ${new URL("v1/capture", location)}`,
    ...(key.get() ? ['-H "Authorization: Bearer $MEMORY_API_KEY"'] : []),
    "-H 'Content-Type: application/json'",
    `-d '{"content": "Releases go out on Tuesdays."}'`,
  ];
  const step = (title, text, line) => h("li", h("h2", title), h("p", text), command(line));
  return [
    heading("Nothing is stored yet", "The service is running. Any one of these gives it something to remember."),
    h(
      "ul.beginnings",
      step(
        "Connect a coding agent",
        "Its prompts, results and reports are then recorded as it works.",
        "memory-service connect claude-code",
      ),
      step(
        "Store a decision",
        "From a terminal, in any project's folder.",
        'memory-service capture "We use advisory locks for the billing queue."',
      ),
      step(
        "Call the API",
        ["From any language; see the ", h("a", { href: href("api") }, "reference"), "."],
        curl.join(" \\\n  "),
      ),
    ),
    h("div.actions", h("button.button.primary", { type: "button", onclick: reload }, "Look again")),
  ];
}
