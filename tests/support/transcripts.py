"""Rows of transcripts, in the shapes that the agents write."""

import json
from datetime import UTC, datetime, timedelta

ANSWER = "The lock test passes again: the queue now takes an advisory lock. The retry path is still without a test."
START = datetime(2026, 3, 3, 9, tzinfo=UTC)


def minute(number):
    return (START + timedelta(minutes=number)).isoformat().replace("+00:00", "Z")


def lines(rows, first=0, **shared):
    """A minute apart."""
    return "".join(
        json.dumps(shared | {"timestamp": minute(number), "uuid": f"u-{number}"} | row) + "\n"
        for number, row in enumerate(rows, first)
    )


def said(role, content, message=None, **fields):
    return {"type": role, "message": {"role": role, "content": content, **(message or {})}, **fields}


def used(call_id, name, given, shown, **fields):
    result = {"type": "tool_result", "tool_use_id": call_id, "content": shown, "is_error": shown.startswith("Exit")}
    return said("assistant", [{"type": "tool_use", "id": call_id, "name": name, "input": given}]), said(
        "user", [result], **fields
    )


def passing(call_id):
    response = {"stdout": "3 passed", "stderr": "", "interrupted": False}
    return used(call_id, "Bash", {"command": "pytest"}, "3 passed", toolUseResult=response)


def item(kind, **fields):
    return {"type": "response_item", "payload": {"type": kind, **fields}}


def told(kind, **fields):
    return {"type": "event_msg", "payload": {"type": kind, **fields}}


def called(call_id, name, given, output, **fields):
    call = item("function_call", call_id=call_id, name=name, arguments=json.dumps(given), **fields)
    return call, item("function_call_output", call_id=call_id, output=output)


def rollout(rows, **meta):
    git = {"branch": "fix", "repository_url": "https://example.org/north/shop.git"}
    return lines([{"type": "session_meta", "payload": {"id": "c-1", "cwd": "/gone", "git": git} | meta}, *rows])


def ended(call_id, output, code):
    command = {"id": call_id, "command": ["/bin/bash", "-lc", "pytest"], "aggregated_output": output, "exit_code": code}
    return told(
        "item_completed", item={"type": "CommandExecution", "status": "failed" if code else "completed"} | command
    )


def message(role, text):
    return item("message", role=role, content=[{"type": "input_text", "text": text}])
