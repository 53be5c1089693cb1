// Whose a record is, and the button that shares it or takes it back.

import { post } from "../lib/api.js";
import { OWNER, inTeam, isMine, may } from "../lib/caller.js";
import { counted } from "../lib/format.js";
import { reload } from "../lib/route.js";
import { action, toast } from "./actions.js";
import { icon } from "./icons.js";
import { badge } from "./layout.js";

/** For a record, a fact or a session. Someone who works alone is not named. */
export function whose({ user_id, principal }) {
  if ((user_id ?? principal) === OWNER && !inTeam()) return null;
  return user_id ? badge(`private to ${user_id}`, "person") : badge(`shared by ${principal}`, "person");
}

/** `what` names a record or a session to `POST /v1/share`. */
export function sharer(owned, what) {
  if (!inTeam() || !may("writer") || !isMine(owned)) return null;
  const shared = Boolean(owned.user_id);
  return action("button.button", [icon("share"), shared ? "Share" : "Take back"], async () => {
    const { records } = await post("v1/share", { ...what, shared });
    toast(
      shared ? `Shared ${counted(records, "record")} with the project.` : `Took back ${counted(records, "record")}.`,
    );
    reload();
  });
}
