// The API names routes and fields. Here a refusal speaks of what is on the page.

const BY_CODE = {
  memory_not_found: "There is no such record. It may have been forgotten.",
  fact_not_found: "This fact has no current value.",
  fact_record: "This record stands for a fact. Open the fact to change it.",
  not_noise: "This record is no longer noise: someone has promoted it. Reload the page to see it.",
  not_a_rule: "This record is not a rule.",
  not_decided: "There is nothing to undo: someone has changed this record since.",
  session_not_found: "There is no such session in this project. It may have been forgotten.",
  not_yours: "This belongs to someone else, so your key cannot do that.",
  already_superseded: "This record has a newer version. Open that one, and correct it.",
  superseded: "This record has a newer version, so recall would still leave it out. Open that one.",
  expired: "This record has expired, so recall would still leave it out.",
  record_changed: "Someone changed this record after you opened it.",
  version_conflict: "The fact has changed since you opened it. Reload the page to see its value.",
  project_forbidden: "Your key is not for this project. Choose another.",
  user_forbidden: "Your key does not open other people's records.",
  role_forbidden: "Your key's role does not allow this.",
  key_not_found: "There is no such key.",
};
const LABELS = {
  agent_id: "Agent",
  content: "The text",
  contains: "The key",
  expires_at: "The expiry",
  id: "The id in this page's address",
  kinds: "Kind",
  query: "The search",
  session_id: "Session",
  since: "From",
  stale_after: "The next check",
  tiers: "Tier",
  until: "To",
  user_id: "User",
};

export function inPageWords({ code, detail }) {
  const label = (_, name) => LABELS[name] ?? `${name[0].toUpperCase()}${name.slice(1).replaceAll("_", " ")}`;
  return BY_CODE[code] ?? detail.replace(/^`(\w+)`/, label);
}
