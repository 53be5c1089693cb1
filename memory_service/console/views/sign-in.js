// What stands in for any view while the service answers 401.

import { key } from "../lib/api.js";
import { h, prose } from "../lib/dom.js";
import { reload } from "../lib/route.js";
import { input } from "../parts/forms.js";
import { icon } from "../parts/icons.js";
import { notice } from "../parts/layout.js";

const HOW_TO_GET_ONE = "This service needs one. On its machine, `memory-service keys create` makes a key.";

export function signIn(refusal) {
  const refused = key.get();
  key.drop();
  const onsubmit = (event) => {
    event.preventDefault();
    key.set(new FormData(event.target).get("key").trim());
    reload();
  };
  const visibleAscii = { pattern: "\\s*[!-~]+\\s*", title: "A key has no spaces or accents." };
  return h(
    "form.gate.stack",
    { onsubmit },
    icon("keys"),
    h("h1", "Enter an API key"),
    h("p", prose(refusal.code === "owner_only" ? refusal.message : HOW_TO_GET_ONE)),
    refused && notice("bad", "alert", "That key is not in force. It may be mistyped, revoked or expired."),
    input("key", "API key", null, { type: "password", required: true, "data-sought": true, ...visibleAscii }),
    h("button.button.primary", "Continue"),
    h("p.small", "The key stays in this tab, and is forgotten when you close it."),
  );
}
