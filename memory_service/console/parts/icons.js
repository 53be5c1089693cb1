// Line drawings on a grid of 20.

const circle = (x, y, r) => `M${x - r} ${y}a${r} ${r} 0 1 0 ${2 * r} 0a${r} ${r} 0 1 0 ${-2 * r} 0`;

const PATHS = {
  search: `${circle(9, 9, 5.5)}M13 13l4 4`,
  compare: "M3 4h5.5v12H3zM11.5 4H17v12h-5.5z",
  sessions: `${circle(5, 5, 2)}${circle(5, 15, 2)}M5 7v6M10 5h7M10 15h7M10 10h4`,
  rules: "M3 5.5l1.5 1.5L7 4M3 13.5L4.5 15L7 12M10 5.5h7M10 13.5h7",
  suspects: "M5 17.5V3M5 4h11l-2.5 3.5L16 11H5",
  facts: "M8 3.5l-1.5 13M13.5 3.5l-1.5 13M4 7.5h13M3 12.5h13",
  indicators: "M4.5 16.5v-6M10 16.5v-13M15.5 16.5v-9",
  api: "M7 5.5L2.5 10L7 14.5M13 5.5l4.5 4.5l-4.5 4.5",
  durable_memory: "M5.5 3h9v14L10 13.5L5.5 17z",
  execution_fact: "M2.5 10.5H6l2.5-6l3 11l2.5-5h3.5",
  dispatch_summary: "M5 2.5h6.5L15 6v11.5H5zM8 10h4M8 13.5h4",
  user_prompt: "M3 4h14v9.5H9L5.5 17v-3.5H3z",
  hook_event: "M11 2.5l-6.5 9H10l-1 6l6.5-9H10z",
  answer: "M3 4h14v9.5h-2.5V17L11 13.5H3zM6.5 7.5h7M6.5 10h4",
  commit: `${circle(10, 10, 3)}M2 10h5M13 10h5`,
  hidden: `M2 10q3-5.5 8-5.5t8 5.5q-3 5.5-8 5.5T2 10${circle(10, 10, 2.2)}M4 17L16 3`,
  info: `${circle(10, 10, 7.5)}M10 9.5v4M10 6.5v.01`,
  alert: "M10 3l8 14H2zM10 8.5V12M10 14.5v.01",
  check: "M4 10.5l4 4l8-9",
  cross: "M5 5l10 10M15 5L5 15",
  up: "M10 16V4M5 9l5-5l5 5",
  right: "M7.5 4.5L13 10l-5.5 5.5",
  filters: "M3 5.5h14M6 10h8M8.5 14.5h3",
  edit: "M3.5 16.5l1-4l9-9l3 3l-9 9zM11.5 5.5l3 3",
  trash: "M3.5 5.5h13M8 5.5V3h4v2.5M5.5 5.5l.8 11.5h7.4l.8-11.5",
  copy: "M7 7h10v10H7zM13 7V3H3v10h4",
  leave: "M8 3.5H4v13h4M8 10h9M13.5 6.5L17 10l-3.5 3.5",
  share: `${circle(7, 7, 2.7)}M2 16.5q.5-4.5 5-4.5t5 4.5M13 4.5a2.7 2.7 0 0 1 0 5M14.5 12.3q3 .9 3.5 4.2`,
  undo: "M7 4L3.5 7.5L7 11M3.5 7.5H12a4.5 4.5 0 0 1 0 9H8",
  keys: `${circle(6.5, 13.5, 3.5)}M9 11l8-8M14 6l2.5 2.5`,
  theme: `${circle(10, 10, 7)}M10 3v14M10 6.5h5.5M10 10h7M10 13.5h5.5`,
  keyboard: "M2 5h16v10H2zM7 12h6M5.5 8.5h.01M8.5 8.5h.01M11.5 8.5h.01M14.5 8.5h.01",
};

export function icon(name) {
  const [svg, path] = ["svg", "path"].map((tag) => document.createElementNS("http://www.w3.org/2000/svg", tag));
  svg.setAttribute("viewBox", "0 0 20 20");
  svg.setAttribute("class", "icon");
  svg.setAttribute("aria-hidden", "true");
  path.setAttribute("d", PATHS[name] ?? PATHS.info);
  svg.append(path);
  return svg;
}
