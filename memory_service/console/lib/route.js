// The URL holds the view: `#/search?q=locks&project=shop`. A fragment never reaches a server or its logs.

export function current() {
  const [, view, query] = location.hash.match(/^#?\/?([^?]*)\??(.*)$/s);
  return { view: view || "search", params: Object.fromEntries(new URLSearchParams(query)) };
}

/** The chosen project and users come along, unless `params` names others. */
export function href(view, params = {}) {
  const { project, users } = current().params;
  const given = Object.entries({ project, users, ...params }).filter(([, value]) => value);
  return `#/${view}${given.length ? `?${new URLSearchParams(given)}` : ""}`;
}

/** The present view, with some parameters changed. */
export function changed(params) {
  return href(current().view, { ...current().params, ...params });
}

/** Notes in the URL what the page already shows, without drawing it again. */
export function keep(params) {
  history.replaceState(history.state, "", changed(params));
}

export function go(target) {
  if (target === location.hash) reload();
  else location.hash = target;
}

export function reload() {
  dispatchEvent(new Event("hashchange"));
}
