// What the reader did on a page, such as scrolling and unfolding, so that Back finds it as it was left.

const visits = new Map();

/** The notes of the history entry that is shown. They hold no stored text. */
export function visit() {
  if (history.state == null) history.replaceState(Math.random(), "");
  if (!visits.has(history.state)) visits.set(history.state, new Map());
  return visits.get(history.state);
}
