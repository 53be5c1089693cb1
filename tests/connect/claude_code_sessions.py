"""Two sessions of the real Claude Code against a scripted model. Run inside a network namespace, by its test.

    python claude_code_sessions.py CLAUDE_PROGRAM

Prints what the service stored, and the first request of the second session, as JSON.
"""

import json
import socket
import subprocess
import sys
import threading
import uuid
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

PROMPT = "Run the tests, and settle how we keep prices."
NEXT_PROMPT = "Where were we?"
DECISION = "We keep prices as integer cents, because floats lost a cent in refunds."
TEST_RUN = "python -m unittest"
ERRAND = "Find out where prices are rounded."
REPORT = "Prices are rounded in one place only, in `total` of cart.py, and nothing else in the checkout touches them."
ANSWER = "The one test passes, and I have recorded that prices are kept as integer cents. Refunds are still to be done."
CALLS = [
    ("Bash", {"command": "python -m unittest missing"}),
    ("Bash", {"command": TEST_RUN}),
    ("Agent", {"description": "Find rounding", "prompt": ERRAND, "subagent_type": "general-purpose"}),
    ("mcp__memory__memory_capture", {"content": DECISION}),
]

requests = []


def next_block(request):
    said = json.dumps(request["messages"])
    if not request.get("tools") or NEXT_PROMPT in said:
        return {"type": "text", "text": "OK"}
    if PROMPT not in said:
        return {"type": "text", "text": REPORT}
    made = said.count('"type": "tool_use"')
    if made >= len(CALLS):
        return {"type": "text", "text": ANSWER}
    return {"type": "tool_use", "id": f"toolu_{uuid.uuid4().hex}", "name": CALLS[made][0], "input": CALLS[made][1]}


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


def main(claude):
    if [name for _, name in socket.if_nameindex()] != ["lo"]:
        sys.exit("This runs only where loopback is the whole network.")
    run("ip", "link", "set", "lo", "up")
    model = ThreadingHTTPServer(("127.0.0.1", 0), Model)
    threading.Thread(target=model.serve_forever, daemon=True).start()
    run("memory-service", "connect", "claude-code")
    # Without our variables, so that the agent has only what `connect` wrote.
    agent = ["env", "-u", "MEMORY_HOME", "-u", "MEMORY_URL", "-u", "MEMORY_MODEL"]
    agent += [f"ANTHROPIC_BASE_URL=http://127.0.0.1:{model.server_port}", claude]
    try:
        run(*agent, "-p", PROMPT, "--allowedTools", "Bash(python -m unittest:*)", "Agent", "mcp__memory")
        run(*agent, "-p", NEXT_PROMPT)
        stored = json.loads(run("memory-service", "recent", "--include-noise", "--limit", "200", "--json"))["results"]
    finally:
        run("memory-service", "stop")
    second = next(request for request in requests if request.get("tools") and NEXT_PROMPT in json.dumps(request))
    print(json.dumps({"stored": stored, "second_request": second}))


if __name__ == "__main__":
    main(sys.argv[1])
