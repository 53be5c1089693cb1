// Who is signed in, and what they may do. A view offers only that.

import { get, key } from "./api.js";

const ROLES = ["reader", "writer", "admin"];

/** The principal, and the user, of whoever runs the service. */
export const OWNER = "local";

/** What `GET /v1/me` last said, or null while nobody is signed in. */
export let me = null;

export async function identify() {
  try {
    me = await get("v1/me");
  } catch (error) {
    if (error.status === 401) me = null;
    throw error;
  }
}

export const may = (role) => ROLES.indexOf(me?.role) >= ROLES.indexOf(role);

/** Someone who works without keys has nobody to share with. */
export const inTeam = () => Boolean(key.get());

export const isMine = ({ user_id, principal }) => (user_id ?? principal) === me?.user_id;

export const mayDelete = ({ user_id, principal }) =>
  may("admin") || (may("writer") && (user_id != null || principal === me.principal));

/** The project and the users that the URL asks for, as the API takes them. */
export function scopeOf({ project, users }) {
  return { project, all_users: users === "all" && may("admin") ? true : null };
}
