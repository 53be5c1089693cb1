// The workspace's API keys, for an admin.

import { get, key, post, send } from "../lib/api.js";
import { OWNER, inTeam, may, me } from "../lib/caller.js";
import { h } from "../lib/dom.js";
import { ago, day, midnight } from "../lib/format.js";
import { reload } from "../lib/route.js";
import { ask, toast } from "../parts/actions.js";
import { input, select, toggle } from "../parts/forms.js";
import { icon } from "../parts/icons.js";
import { badge, command, empty, heading, notice, table } from "../parts/layout.js";

const ROLES = {
  reader: "Reader: searches and reads",
  writer: "Writer: also stores and corrects",
  admin: "Admin: everything",
};
const COLUMNS = ["Principal", "Role", "Projects", "Expires", "Last used", "Made", "State"];

export async function keys() {
  if (!may("admin")) return [heading("Keys"), empty("keys", "Only an admin manages keys", "Ask one for another key.")];
  const { results } = await get("v1/keys");
  const maker = h("button.button.primary", { id: "make", type: "button", onclick: make }, icon("keys"), "Make a key");
  const inForceFirst = results.toReversed().sort((one, other) => Boolean(endOf(one)) - Boolean(endOf(other)));
  return [
    heading("Keys", "Who may use this service, and for what.", maker),
    results.length
      ? h("div.panel", table("Keys", COLUMNS, inForceFirst.map(row)))
      : empty("keys", "No keys yet", "Only you can use the service, on this machine. Make keys to let others in."),
  ];
}

function endOf({ revoked_at, expires_at }) {
  return revoked_at ? "revoked" : expires_at && new Date(expires_at) <= Date.now() && "expired";
}

const isInUse = ({ id }) => key.get()?.startsWith(`msk_${id}_`);

function row(one) {
  const never = () => h("span.absent", "Never");
  const revoker = h("button.button.danger", { type: "button", onclick: () => revoke(one) }, "Revoke");
  return [
    [
      h("span.clamped.name", one.principal),
      h("p.small", h("code.unbroken", one.id)),
      isInUse(one) && h("p.small", "this tab's"),
    ],
    [h("p", one.role), one.application && badge("application", "accent")],
    one.projects ? h("span.clamped.name", one.projects.join(", ")) : "All",
    one.expires_at ? h("span.unbroken", day(one.expires_at)) : never(),
    one.last_used_at ? ago(one.last_used_at) : never(),
    ago(one.created_at),
    endOf(one) ? badge(endOf(one), "bad") : revoker,
  ];
}

function make() {
  const isFirst = !inTeam();
  const submit = async ({ principal, role, projects, application, expires }) => {
    const names = projects.split(",").filter((name) => name.trim());
    const made = await post("v1/keys", {
      principal: principal,
      role,
      projects: names.length ? names : null,
      application: Boolean(application),
      expires_at: expires && midnight(expires),
    });
    showSecret(made);
  };
  const body = [
    isFirst &&
      notice(
        "caution",
        "alert",
        "From the first key on, everyone needs one, and this console asks for it. Your hooks and commands get their own.",
      ),
    h(
      "div.pair",
      input("principal", "Whose it is", isFirst ? OWNER : null, { required: true }),
      select("role", "Role", ROLES, isFirst ? "admin" : "writer"),
      input("projects", "Projects, with commas", me.projects?.join(", "), { placeholder: "All" }),
      input("expires", "Expires on (optional)", null, { type: "date" }),
    ),
    toggle("application", "For an application, which acts for any user"),
  ];
  ask({ title: "Make a key", body, confirm: "Make it", submit });
}

function showSecret(made) {
  const signsIn = made.first && made.role === "admin" && !made.application;
  if (signsIn) key.set(made.key);
  const body = [
    h("p", "Copy it now. Only its hash is stored, so it is never shown again."),
    command(made.key, "Copy the key"),
    signsIn && h("p", "This tab now uses it."),
    made.local_key && h("p", "The admin key of the service's own machine is in ", h("code", made.local_key.path), "."),
  ];
  ask({ title: `The key of ${made.principal}`, body }).addEventListener("close", reload);
}

function revoke(one) {
  const submit = async () => {
    await send("DELETE", `v1/keys/${one.id}`);
    toast("Revoked.");
    reload();
  };
  const body = h(
    "p",
    "It stops working at once, and for good.",
    isInUse(one) && " This tab uses it, and is signed out.",
  );
  ask({ title: `Revoke the key of ${one.principal}?`, body, confirm: "Revoke it", tone: "destructive", submit });
}
