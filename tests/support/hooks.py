"""Hook payloads in each agent's own shape, and the hook command."""

import asyncio
import json
import os
import re
import socket
import subprocess
import sys
from contextlib import asynccontextmanager, closing, contextmanager, suppress
from pathlib import Path

REPORT = "Moved the invoice export to the worker queue. Two retries are left in `export.py`, and its tests pass."


def event(name, session="s-1", **fields):
    return {"session_id": session, "cwd": "/code/shop", "hook_event_name": name, **fields}


def prompt(text, session="s-1"):
    return event("UserPromptSubmit", session, prompt=text)


def tool(name, given, response, **fields):
    return event("PostToolUse", tool_name=name, tool_input=given, tool_response=response, **fields)


def bash(command, output="", **fields):
    return tool("Bash", {"command": command}, {"stdout": output, "stderr": "", "interrupted": False}, **fields)


def failed_bash(command, output, code=1):
    error = f"Exit code {code}\n{output}"
    return event("PostToolUseFailure", tool_name="Bash", tool_input={"command": command}, error=error)


def cursor(name, **fields):
    shared = {
        "conversation_id": "c-1",
        "generation_id": "g-1",
        "cursor_version": "3.1",
        "workspace_roots": ["/code/shop"],
    }
    return shared | {"hook_event_name": name, "user_email": "dev@example.com"} | fields


def context_of(output):
    return output.get("additional_context") or output.get("hookSpecificOutput", {}).get("additionalContext", "")


async def post(api, payload, agent="claude-code", **params):
    return await api.ok("POST", f"/v1/hooks/{agent}", payload, **params)


async def everything(api, **params):
    page = await api.ok("GET", "/v1/recent", include_noise=True, include_superseded=True, limit=200, **params)
    return page["results"]


async def run_hook(env, payload, *arguments, cwd=None):
    """Run the installed `memory-hook`, insist that it could not block an agent, and return its output."""
    pipe = asyncio.subprocess.PIPE
    process = await asyncio.create_subprocess_exec(
        Path(sys.executable).with_name("memory-hook"), *arguments, env=env, cwd=cwd or "/",
        stdin=pipe, stdout=pipe, stderr=pipe,
    )  # fmt: skip
    output, _ = await process.communicate(payload if isinstance(payload, bytes) else json.dumps(payload).encode())
    assert process.returncode == 0
    return json.loads(output)


@contextmanager
def closed_port():
    """The address of a port that is ours, and on which nothing listens."""
    with socket.socket() as held:
        held.bind(("127.0.0.1", 0))
        yield f"http://127.0.0.1:{held.getsockname()[1]}"


def free_url():
    with closed_port() as url:
        return url


@asynccontextmanager
async def stand_in(answer):
    """A server whose `await answer(target, body)` gives a status and a reply, or `None` to hang up without one."""
    talks = set()

    async def talk(reader, writer):
        talks.add(asyncio.current_task())
        with closing(writer), suppress(asyncio.IncompleteReadError, ConnectionError, asyncio.CancelledError):
            head = (await reader.readuntil(b"\r\n\r\n")).decode()
            length = re.search(r"(?i)content-length: (\d+)", head)
            if reply := await answer(head.split()[1], await reader.readexactly(int(length[1]) if length else 0)):
                writer.write(b"HTTP/1.0 %d Any\r\n\r\n%s" % reply)
                await writer.drain()

    async with await asyncio.start_server(talk, "127.0.0.1", 0) as server:
        try:
            yield f"http://127.0.0.1:{server.sockets[0].getsockname()[1]}"
        finally:
            for task in talks:
                task.cancel()


def git(folder, *arguments):
    identity = ["-c", "user.name=test", "-c", "user.email=test@example.com", "-c", "init.defaultBranch=main"]
    env = {"PATH": os.environ["PATH"], "GIT_CONFIG_NOSYSTEM": "1"}
    subprocess.run(["git", "-C", folder, *identity, *arguments], check=True, capture_output=True, env=env)


def repository(folder, remote=None):
    folder.mkdir(parents=True)
    git(folder, "init")
    git(folder, "commit", "--allow-empty", "-m", "Start")
    if remote:
        git(folder, "remote", "add", "origin", remote)
    return folder
