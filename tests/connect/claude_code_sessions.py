"""Two sessions of the real Claude Code against a scripted model. Run inside a network namespace, by its test.

    python claude_code_sessions.py CLAUDE_PROGRAM [connect] [plugin]

The first has three turns, and the second asks about the middle one.
Prints what the service stored, the first request of the second session and the servers with our tools, as JSON.
"""

import json
import socket
import subprocess
import sys
import threading
import uuid
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

CHECKOUT = Path(__file__).parents[2]
SERVERS = ("mcp__memory", "mcp__plugin_memory-service_memory")
PROMPT = "Run the tests, and settle how we keep prices."
NEXT_PROMPT = "Why did some customers get their invoice email twice?"
RULE = "From now on never use emojis in headings."
DECISION = "We keep prices as integer cents, because floats lost a cent in refunds."
TEST_RUN = "python -m unittest"
WAIT = "sleep 1"
ERRAND = "Find out where prices are rounded."
REPORT = "Prices are rounded in one place only, in `total` of cart.py, and nothing else in the checkout touches them."
ANSWER = "The one test passes, and I have recorded that prices are kept as integer cents. Refunds are still to be done."
CAUSE = "the mail worker's lease of 30 seconds ran out during slow PDF rendering, so a second worker took the job"
LATER_TURNS = {
    "Look into the complaints about the mailer.": (
        "I read the mailer and last week's log.\n\n"
        "## Bounces\n\nEleven addresses bounce, all at one provider that has closed. They are harmless.\n\n"
        f"## Duplicates\n\nSome customers got their invoice email twice, because {CAUSE}."
    ),
    f"Tidy up. {RULE}": "The README now opens with how to install the shop, and its dead links are gone for good.",
}
CALLS = [
    ("Bash", {"command": "python -m unittest missing"}),
    ("Bash", {"command": TEST_RUN}),
    ("Agent", {"description": "Find rounding", "prompt": ERRAND, "subagent_type": "general-purpose"}),
    ("memory_capture", {"content": DECISION}),
    ("memory_sessions", {}),
]

requests = []


def next_block(request):
    said = json.dumps(request["messages"])
    if not request.get("tools") or NEXT_PROMPT in said:
        return {"type": "text", "text": "OK"}
    if PROMPT not in said:
        return {"type": "text", "text": REPORT}
    if later := [answer for prompt, answer in LATER_TURNS.items() if prompt in said]:
        return {"type": "text", "text": later[-1]}
    made = said.count('"type": "tool_use"') - said.count(f'"command": "{WAIT}"')
    if made >= len(CALLS):
        return {"type": "text", "text": ANSWER}
    name, given = CALLS[made]
    if name.startswith("memory_"):
        if servers := servers_in(request):
            name = f"{servers[0]}__{name}"
        elif said.count(WAIT) < 60:  # a session does not wait for its servers
            name, given = "Bash", {"command": WAIT}
    return {"type": "tool_use", "id": f"toolu_{uuid.uuid4().hex}", "name": name, "input": given}


def servers_in(asked):
    """Those that offer our tools, which Claude Code may name in a message and not among the request's tools."""
    return [server for server in SERVERS if f"{server}__memory_capture" in json.dumps(asked)]


def events_of(block, model):
    usage = {"input_tokens": 1, "output_tokens": 1}
    message = {"id": f"msg_{uuid.uuid4().hex}", "type": "message", "role": "assistant", "model": model, "content": []}
    if block["type"] == "text":
        empty, delta, reason = {"text": ""}, {"type": "text_delta", "text": block["text"]}, "end_turn"
    else:
        delta = {"type": "input_json_delta", "partial_json": json.dumps(block["input"])}
        empty, reason = {"input": {}}, "tool_use"
    yield "message_start", {"message": message | {"usage": usage}}
    yield "content_block_start", {"index": 0, "content_block": block | empty}
    yield "content_block_delta", {"index": 0, "delta": delta}
    yield "content_block_stop", {"index": 0}
    yield "message_delta", {"delta": {"stop_reason": reason}, "usage": usage}
    yield "message_stop", {}


class Model(BaseHTTPRequestHandler):
    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["content-length"])))
        if self.path.partition("?")[0] != "/v1/messages":
            self.send_error(404)
            return
        requests.append(request)
        self.send_response(200)
        self.send_header("content-type", "text/event-stream")
        self.end_headers()
        for name, fields in events_of(next_block(request), request["model"]):
            self.wfile.write(f"event: {name}\ndata: {json.dumps({'type': name} | fields)}\n\n".encode())


def run(*command):
    return subprocess.run(command, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, check=True, timeout=300).stdout


def main(claude, *ways):
    if [name for _, name in socket.if_nameindex()] != ["lo"]:
        sys.exit("This runs only where loopback is the whole network.")
    run("ip", "link", "set", "lo", "up")
    model = ThreadingHTTPServer(("127.0.0.1", 0), Model)
    threading.Thread(target=model.serve_forever, daemon=True).start()
    agent = ["env"]
    if "plugin" in ways:  # the commands behind `/plugin`
        run(claude, "plugin", "validate", "--strict", CHECKOUT / "clients" / "claude-code")
        run(claude, "plugin", "marketplace", "add", CHECKOUT)
        run(claude, "plugin", "install", "memory-service@memory-service")
    if "connect" in ways:
        run("memory-service", "connect", "claude-code")
        # Without our variables, so that the agent has only what `connect` wrote.
        agent += ["-u", "MEMORY_HOME", "-u", "MEMORY_URL", "-u", "MEMORY_MODEL"]
    agent += [f"ANTHROPIC_BASE_URL=http://127.0.0.1:{model.server_port}", claude]
    try:
        run(*agent, "-p", PROMPT, "--allowedTools", "Bash(python -m unittest:*)", "Agent", *SERVERS)
        for prompt in LATER_TURNS:
            run(*agent, "--continue", "-p", prompt)
        run(*agent, "-p", NEXT_PROMPT)
        stored = json.loads(run("memory-service", "recent", "--include-noise", "--limit", "200", "--json"))["results"]
    finally:
        run("memory-service", "stop")
    second = next(request for request in requests if request.get("tools") and NEXT_PROMPT in json.dumps(request))
    print(json.dumps({"stored": stored, "second_request": second, "servers": servers_in(requests)}))


if __name__ == "__main__":
    main(*sys.argv[1:])
