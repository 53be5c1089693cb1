// The API reference, drawn from the service's own description.

import { get } from "../lib/api.js";
import { may, me } from "../lib/caller.js";
import { h, prose } from "../lib/dom.js";
import { json } from "../lib/format.js";
import { href, keep } from "../lib/route.js";
import { READ_KEY, curl, needsKey } from "../lib/shell.js";
import { icon } from "../parts/icons.js";
import { badge, command, heading, panel, table } from "../parts/layout.js";
import { fold } from "../parts/unfolding.js";

// A route is in the first group that fits it.
const GROUPS = [
  ["Capture", /^\/v1\/(capture|classify|ingested)/],
  ["Recall", /^\/v1\/(search|recent|context)/],
  ["Sessions and rules", /^\/v1\/(sessions|rules)/],
  ["Records", /^\/v1\/(memories|links|forget)/],
  ["Facts", /^\/v1\/facts/],
  ["Investigation", /^\/v1\/(audit|stats)/],
  ["Agents", /^\/(v1\/hooks|v1\/observations|mcp)/],
  ["Users and keys", /^\/v1\/(users|share|me$|keys)/],
  ["Operation", /./],
];
const EXAMPLES = "example"; // their project
const FIRST_ID = `grep -o '"id":"[^"]*' | sed -n '1s/.*"//p'`;
const METHOD_TONES = { get: "cold", post: "durable", put: "warm", patch: "warm", delete: "bad" };

export async function reference({ at }) {
  const { info, paths, components } = await get("openapi.json");
  const resolve = (node) =>
    node?.$ref
      ? node.$ref
          .split("/")
          .slice(2)
          .reduce((parent, name) => parent[name], components)
      : node;
  const operations = Object.entries(paths).flatMap(([path, methods]) =>
    Object.entries(methods).map(([method, described]) => ({
      ...described,
      path,
      method,
      group: GROUPS.find(([, pattern]) => pattern.test(path))[0],
    })),
  );
  const entry = (name, line, body) => {
    const summary = h(
      "summary.step",
      { "data-sought": name === at, onclick: () => keep({ at: name }) },
      line,
      icon("right"),
    );
    return fold("details.entry", name, summary, () => h("div.stack", body()), name === at);
  };
  const operation = (one) =>
    entry(
      one.operationId,
      [badge(one.method.toUpperCase(), METHOD_TONES[one.method]), h("code", one.path), h("span", one.summary)],
      () => explained(one, resolve),
    );
  const type = ([name, schema]) =>
    entry(name, [h("code", name)], () => [
      h("p", prose(schema.description ?? "")),
      schema.properties ? fieldTable(propertiesOf(schema)) : h("p", typeOf(schema)),
    ]);
  const summary = `Version ${info.version}. Bodies are JSON, and every error is a problem with a stable code. This console uses nothing else.`;
  return [
    heading("API reference", summary, h("a.button", { href: "openapi.json" }, icon("api"), "openapi.json")),
    h(
      "p",
      "The examples write to the project ",
      h("code", exampleProject()),
      ".",
      needsKey() && " First run this, and paste your key:",
    ),
    needsKey() && command(READ_KEY),
    GROUPS.map(([group]) => panel(group, null, operations.filter((one) => one.group === group).map(operation))),
    panel("Types", null, Object.entries(components.schemas).map(type)),
  ];
}

function explained(operation, resolve) {
  const { description, parameters = [], requestBody, responses = {} } = operation;
  const body = resolve(requestBody?.content["application/json"]?.schema);
  const inputs = [...parameters, ...propertiesOf(body).map((field) => ({ ...field, in: "body" }))];
  const reply = ([status, response]) => {
    const [[mediaType, { schema } = {}] = []] = Object.entries(resolve(response).content ?? {});
    return [badge(status, "good"), h("span", schema?.$ref ? typeOf(schema) : (mediaType ?? "No content"))];
  };
  return [
    h(
      "p",
      prose(description ?? ""),
      operation["x-role"] && [" With keys, it needs the role ", h("code", operation["x-role"]), "."],
    ),
    inputs.length > 0 && fieldTable(inputs),
    h(
      "p.labels",
      h("strong", "Reply"),
      Object.entries(responses)
        .filter(([status]) => status.startsWith("2"))
        .map(reply),
    ),
    example(operation),
  ];
}

function propertiesOf(schema) {
  const properties = Object.entries(schema?.properties ?? {});
  const all = properties.map(([name, one]) => ({
    name,
    schema: one,
    required: Boolean(schema.required?.includes(name)),
  }));
  return all.sort((one, other) => other.required - one.required);
}

function fieldTable(inputs) {
  const row = ({ name, schema = {}, required, in: place, description }) => {
    const detail = { ...schema.anyOf?.[0], ...schema };
    const notes = [
      ...new Set([description, schema.description, schema.anyOf?.[0].description]),
      detail.default != null && `Default: \`${json(detail.default)}\`.`,
    ];
    return [
      h(
        "span.labels",
        h("code.key", name),
        place && required && badge("required", "caution"),
        place && place !== "body" && badge(place),
      ),
      typeOf(schema),
      prose(notes.filter(Boolean).join(" ")),
    ];
  };
  return h("div.panel", table("Fields", ["Field", "Type", "Notes"], inputs.map(row)));
}

function typeOf(schema) {
  const either = (parts) => parts.flatMap((part, index) => (index ? [" or ", part] : [part]));
  if (schema.$ref)
    return h("a", { href: href("api", { at: schema.$ref.split("/").pop() }) }, schema.$ref.split("/").pop());
  if (schema.anyOf) return either(schema.anyOf.map(typeOf));
  if (schema.enum) return either(schema.enum.map((value) => h("code", String(value))));
  if (schema.type === "array") return ["list of ", typeOf(schema.items ?? {})];
  return schema.format ?? schema.type ?? "any JSON";
}

function example({ "x-example": { steps, role, remark, reply } }) {
  const variables = steps.flatMap(({ keeps }) => keeps ?? []);
  const inProject = (_, value) => (value === EXAMPLES ? exampleProject() : value);
  const line = (step) => {
    if (step.shell) return `${step.keeps}=$(${step.shell})`;
    const call = curl(JSON.parse(JSON.stringify(step), inProject), variables);
    if (step.keeps) return `${step.keeps}=$(${call} \\\n  | ${FIRST_ID})`;
    return step === steps.at(-1) ? call : `${call} > ${step.saves ?? "/dev/null"}`;
  };
  const remarks = [me && !may(role) && `It needs a key with the role ${role}.`, remark].filter(Boolean);
  return [
    h(
      "p",
      h("strong", "Example"),
      remarks.map((text) => [" ", prose(text)]),
    ),
    command(steps.map(line).join("\n")),
    h("pre.reply", { tabindex: 0, "aria-label": "Its reply" }, reply || "The reply has no content."),
  ];
}

const exampleProject = () => me?.projects?.[0] ?? EXAMPLES;
