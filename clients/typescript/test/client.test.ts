/** Run by tests/client/test_typescript.py, which starts a service and names it in MEMORY_URL. */

import assert from "node:assert/strict";
import { once } from "node:events";
import { type IncomingMessage, type ServerResponse, createServer, request } from "node:http";
import type { AddressInfo } from "node:net";
import { type TestContext, test } from "node:test";

import { Client, type ClientOptions, ServiceError, Unreachable } from "memory-service-client";

const memory = new Client();

type Fault = "lose the reply" | "hang" | [status: number, body: string, headers?: Record<string, string>];

/** A client whose first requests meet these faults on their way to the real service. */
async function meeting(t: TestContext, faults: Fault[], options: ClientOptions = {}) {
  const sent: IncomingMessage[] = [];
  const relay = createServer((incoming: IncomingMessage, outgoing: ServerResponse) => {
    const fault = faults[sent.push(incoming) - 1];
    if (fault === "hang") return;
    if (Array.isArray(fault)) return void outgoing.writeHead(fault[0], fault[2]).end(fault[1]);
    const { method, headers } = incoming;
    const onward = request(memory.url + incoming.url, { method, headers }, (reply) => {
      if (fault) return void reply.resume().on("end", () => outgoing.destroy());
      reply.pipe(outgoing.writeHead(reply.statusCode!, reply.headers));
    });
    incoming.pipe(onward);
  });
  await once(relay.listen(0, "127.0.0.1"), "listening");
  t.after(() => relay.close().closeAllConnections());
  const { port } = relay.address() as AddressInfo;
  return { client: new Client({ url: `http://127.0.0.1:${port}`, ...options }), sent, relay, port };
}

const problem = (code: string) => JSON.stringify({ code, detail: "Not now." });
const listed = async (project: string) => (await memory.recent({ project })).results.map((one) => one.content);

test("names, lists and objects arrive whole in the path, the query and the body", async () => {
  const content = "We use advisory locks. 🔒";
  const { memory: kept } = await memory.capture({ content, project: "c++ & co", tags: ["a,b"], metadata: { n: 1 } });
  const project = kept.project;
  assert.equal((await memory.get({ id: kept.id })).content, content);
  assert.equal((await memory.search({ query: "locks", project })).results[0]?.id, kept.id);
  assert.equal((await memory.recent({ project, tags: ["a,b"], metadata: { n: 1 } })).results[0]?.id, kept.id);
  assert.deepEqual((await memory.recent({ project, metadata: { n: 2 } })).results, []);

  await memory.setFact({ key: "a/b c?", value: null, project });
  assert.equal((await memory.getFact({ key: "a/b c?", project })).value, null);
  assert.equal(await memory.retractFact({ key: "a/b c?", project }), null);

  await memory.capture({ content: "Likes green tea.", user_id: "team/ada?#", project: "users" });
  await memory.eraseUser({ user_id: "team/ada?#" });
  assert.deepEqual((await memory.users({ project: "users" })).results, []);

  const payload = { hook_event_name: "UserPromptSubmit", session_id: "s", prompt: "cut \ud83d" };
  await memory.hook({ agent: "claude-code", project: "hooked", payload });
  assert.equal((await memory.recent({ project: "hooked", include_noise: true })).results[0]?.content, "cut \ufffd");
});

test("a wrong call is a type error, and a refusal if it is made all the same", async () => {
  // @ts-expect-error: there is no such kind
  await assert.rejects(memory.capture({ content: "x", kind: "diary" }), { status: 422, message: /kind/ });
  // @ts-expect-error: there is no such field
  await assert.rejects(memory.search({ query: "x", projcet: "shop" }), { code: "unknown_field" });
  // @ts-expect-error: the id is missing
  await assert.rejects(memory.forget({}), { status: 422, message: /`id`/ });
  await assert.rejects(memory.eraseUser({ user_id: ".." }), { status: 422, message: /`user_id`/ });
  await assert.rejects(memory.setFact({ key: "ratio", value: NaN }), { status: 422, message: /NaN/ });
});

test("a refusal is thrown with its problem, and not tried again", async (t) => {
  await memory.setFact({ key: "api.port", value: 1 });
  const { client, sent } = await meeting(t, []);
  const refusal = { name: "ServiceError", status: 404, code: "fact_not_found", suggestions: ["api.port"] };
  await assert.rejects(client.getFact({ key: "api.prot" }), refusal);
  assert.equal(sent.length, 1);
});

test("a capture whose reply was lost is stored once", async (t) => {
  const { client, sent } = await meeting(t, ["lose the reply", "lose the reply"]);
  const run = { content: "Build passed", source: "ci", project: "once" };
  await client.capture(run);
  assert.equal(sent.length, 3);
  await (await meeting(t, ["lose the reply"])).client.captureBatch({ items: [run, run] });
  assert.equal((await listed("once")).length, 3);
});

test("a write that may have happened is not repeated", async (t) => {
  const { id } = (await memory.capture({ content: "Restart the worker.", source: "ci" })).memory;
  const { client, sent } = await meeting(t, ["lose the reply", [503, problem("database_unavailable")]]);
  await assert.rejects(client.recordOutcome({ id, result: "success" }), Unreachable);
  await assert.rejects(client.recordOutcome({ id, result: "success" }), { status: 503 });
  assert.deepEqual([sent.length, (await memory.get({ id })).outcomes?.successes], [2, 1]);
});

test("any write is repeated after it was turned away", async (t) => {
  const { client, sent } = await meeting(t, [
    [429, problem("rate_limited"), { "Retry-After": "0" }],
    [503, problem("overloaded")],
  ]);
  assert.equal((await client.setFact({ key: "turned.away", value: 1 })).version, 1);
  assert.equal(sent.length, 3);
});

test("any write is repeated after a connection that never opened", async (t) => {
  const { client, relay, port } = await meeting(t, []);
  await once(relay.close(), "close");
  const real = fetch;
  t.mock.method(globalThis, "fetch", (...call: Parameters<typeof fetch>) =>
    real(...call).catch(async (refused) => {
      await once(relay.listen(port, "127.0.0.1"), "listening");
      throw refused;
    }),
  );
  assert.equal((await client.setFact({ key: "never.opened", value: 1 })).version, 1);
});

test("a read outlasts a proxy's errors, and its retries end", async (t) => {
  const gateway = (status: number): Fault => [status, "<h1>Bad gateway</h1>"];
  assert.ok(await (await meeting(t, [gateway(502), gateway(504)])).client.health());
  const { client, sent } = await meeting(t, Array(9).fill(gateway(503)));
  await assert.rejects(client.health(), { status: 503, code: "unexpected_reply" });
  assert.equal(sent.length, 4);
});

test("a silent service ends in a timeout, and a caller can give up at any point", async (t) => {
  await assert.rejects((await meeting(t, ["hang"], { timeoutMs: 50, retries: 0 })).client.health(), Unreachable);
  const { client, sent, relay } = await meeting(t, ["hang"]);
  const caller = new AbortController();
  relay.on("request", () => caller.abort(new Error("enough")));
  await assert.rejects(client.health({}, caller), { message: "enough" });
  assert.equal(sent.length, 1);
});

test("another program's page or redirection is not taken for a reply", async (t) => {
  const { client } = await meeting(t, [[200, "<html>"], [302, "", { Location: `${memory.url}/health` }]], { retries: 0 });
  await assert.rejects(client.health(), { code: "unexpected_reply" });
  await assert.rejects(client.health(), { status: 302 });
});

test("an export can be imported, and one that is cut off says so", async (t) => {
  const { id } = (await memory.capture({ content: "We ship on Tuesdays.", project: "moved" })).memory;
  const pieces = [];
  for await (const piece of memory.export({ project: "moved" })) pieces.push(piece);
  const whole = Buffer.concat(pieces);
  await memory.forget({ id });
  await memory.import(whole, { restore: true });
  assert.deepEqual(await listed("moved"), ["We ship on Tuesdays."]);
  assert.ok(await memory.import(memory.export({ project: "moved" })));

  const { client } = await meeting(t, [[200, whole.subarray(0, -10).toString()]]);
  await assert.rejects(async () => {
    for await (const _ of client.export());
  }, { code: "cut_off" });
});

test("the key, the owner's key from the home folder and the time zone are sent", async (t) => {
  const { client, sent, port } = await meeting(t, [[200, "{}"]], { apiKey: "msk_1", timeZone: "Asia/Tokyo" });
  process.getBuiltinModule("node:fs").writeFileSync(`${process.env.MEMORY_HOME}/owner-key-${port}`, "mine\n");
  await client.health();
  const { authorization, "memory-owner-key": owner, "memory-time-zone": zone } = sent[0]!.headers;
  assert.deepEqual([authorization, owner, zone], ["Bearer msk_1", "mine", "Asia/Tokyo"]);
});

test("a badly pasted key is refused without being shown", () => {
  const isDiscreet = (error: unknown) => error instanceof ServiceError && !error.message.includes("msk_");
  for (const apiKey of ["“msk_pasted”", "msk_two\nlines"]) assert.throws(() => new Client({ apiKey }), isDiscreet);
});
