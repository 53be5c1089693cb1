"""What differs between the agents: their names, the names of their events, and how they take context."""

Payload = dict[str, object]

AGENTS = ("claude-code", "codex", "gemini", "cursor")

SESSION_STARTS = ("SessionStart", "sessionStart")
PROMPTS = ("UserPromptSubmit", "BeforeAgent", "beforeSubmitPrompt")
TOOL_ENDS = ("PostToolUse", "AfterTool", "postToolUse", "afterShellExecution", "afterMCPExecution")
TOOL_FAILURES = ("PostToolUseFailure", "postToolUseFailure")
# Each event with the field that holds its text.
ANSWERS = {"Stop": "last_assistant_message", "AfterAgent": "prompt_response", "afterAgentResponse": "text"}
REPORTS = {"SubagentStop": "last_assistant_message", "subagentStop": "summary"}

# Bytes of UTF-8. The others move context of over 10,000 characters to a file, and Codex that of over 2,500 tokens.
CONTEXT_BYTES = dict.fromkeys(AGENTS, 9_000) | {"codex": 7_500}

_ALIASES = {"claude": "claude-code", "codex-cli": "codex", "gemini-cli": "gemini", "cursor-agent": "cursor"}


def agent_named(name: str) -> str | None:
    name = name.strip().lower().replace("_", "-")
    return name if name in AGENTS else _ALIASES.get(name)


def sender(agent: str, payload: Payload) -> str:
    """Cursor also runs the hooks that were set up for Claude Code."""
    return "cursor" if "cursor_version" in payload else agent


def text_in(payload: object, *names: str) -> str:
    """The first of these fields that holds text. Any field may be absent or of another type."""
    values = (payload.get(name) for name in names) if isinstance(payload, dict) else ()
    return next((value for value in values if isinstance(value, str) and value.strip()), "")


def event_of(payload: Payload) -> str:
    return text_in(payload, "hook_event_name")


def folder_of(payload: Payload) -> str | None:
    roots = payload.get("workspace_roots")
    root = roots[0] if isinstance(roots, list) and roots and isinstance(roots[0], str) else None
    return text_in(payload, "cwd") or root


def reply(agent: str, event: str, context: str) -> Payload:
    """Hook output that adds the context, and can neither block the agent nor keep it going."""
    if not context or event not in SESSION_STARTS + PROMPTS:
        return {}
    if agent == "cursor":
        return {"additional_context": context}
    return {"hookSpecificOutput": {"hookEventName": event, "additionalContext": context}}


def context_in(output: Payload) -> str:
    return text_in(output, "additional_context") or text_in(output.get("hookSpecificOutput"), "additionalContext")
