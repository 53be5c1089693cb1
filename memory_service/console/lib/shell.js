// Commands that work as they are shown: with this address, this key's project, and the program's whole path.

import { key } from "./api.js";
import { me } from "./caller.js";

/** It keeps the key off the page and out of the shell's history. */
export const READ_KEY = "printf 'Key: '; read -rs MEMORY_API_KEY; export MEMORY_API_KEY";

/** Also for whoever reads the reference without signing in. */
export const needsKey = () => Boolean(key.get()) || !me;

const address = () => new URL(".", location).href.replace(/\/$/, "");

const inQuotes = (text) => `'${text.replaceAll("'", "'\\''")}'`;

function quoted(text) {
  return /^[\w@%+=:,./-]+$/.test(text) ? text : inQuotes(text);
}

/** `words` follow the program's name, and `settings` are variables for it. */
export function cli(words, settings = {}) {
  const variables = Object.entries({ MEMORY_URL: address(), ...settings }).map(
    ([name, one]) => `${name}=${quoted(one)}`,
  );
  return `${variables.join(" ")} \\\n  ${[me.command ?? "memory-service", ...words].map(quoted).join(" ")}`;
}

/** In `path`, `query` and `body`, each of `variables` is the shell's to fill in. */
export function curl({ method = "post", path, query, body, file, headers = [] }, variables = []) {
  const filled = (text) =>
    variables
      .reduce(
        (line, name) => line.replace(new RegExp(`(\\$|%24)${name}\\b`, "g"), () => `'"$${name}"'`),
        inQuotes(text),
      )
      .replace(/(?<=")''$/, "");
  const url = `${address()}${path}${query ? `?${new URLSearchParams(query)}` : ""}`;
  const lines = [
    `curl -s ${method === "get" ? "" : `-X ${method.toUpperCase()} `}${filled(url)}`,
    needsKey() && '-H "Authorization: Bearer $MEMORY_API_KEY"',
    ...headers.map((header) => `-H ${quoted(header)}`),
    body && ["-H 'Content-Type: application/json'", `-d ${filled(JSON.stringify(body))}`],
    file && `-H 'Content-Type: application/x-ndjson' --data-binary @${file}`,
  ];
  return lines.flat().filter(Boolean).join(" \\\n  ");
}
