"""Codex's hook payloads."""

from memory_service.agents import tools
from memory_service.agents.agent import Payload, event_of, text_in
from memory_service.agents.codex import calls
from memory_service.agents.events import Answer, Event, Other, Prompt, Report
from memory_service.agents.messages import split

_EDITOR, _REQUEST = "# Context from my IDE setup", "## My request for Codex:"


def events_of(payload: Payload) -> list[Event]:
    last = text_in(payload, "last_assistant_message")
    match event_of(payload):
        case "UserPromptSubmit":
            return of_prompt(text_in(payload, "prompt"))
        case "PostToolUse" if name := text_in(payload, "tool_name"):
            call = calls.call_of(text_in(payload, "tool_use_id"), name, payload.get("tool_input"))
            return calls.events_of(calls.answered(call, payload.get("tool_response")))
        case "Stop":
            return [Answer(last)]
        case "SubagentStop" if last:
            return [Report(last)]
    return [Other(payload)]


def of_prompt(prompt: str) -> list[Event]:
    if prompt.lstrip().startswith(_EDITOR) and _REQUEST in prompt:
        prompt = prompt.rpartition(_REQUEST)[2]
    rest, notices = split(prompt, "subagent_notification")
    reports = [text_in(tools.as_object(notice.strip()).get("status"), "completed") for notice in notices]
    events: list[Event] = [Report(said) if said else Other({"message": "A sub-agent ended"}) for said in reports]
    return [*events, Prompt(rest)] if rest.strip() or not events else events
