"""What the hook command has to know of an agent. Nothing slow is imported here, not even `re` or `typing`."""

Payload = dict[str, object]


class Agent:
    """The defaults are Claude Code's names and shapes, which most other agents have taken over."""

    name: str
    aliases: tuple[str, ...] = ()
    start_event = "SessionStart"
    prompt_event = "UserPromptSubmit"
    end_event = "SessionEnd"
    # Bytes of UTF-8. Most agents move context of over 10,000 characters to a file.
    context_bytes = 9_000
    database = ""  # the name of the SQLite file that holds its sessions, as a glob, if it has one

    def wrote(self, payload: Payload) -> bool:
        """Whether a payload that came by another agent's hook is this one's. Some run Claude Code's hooks too."""
        return False

    def session_of(self, payload: Payload) -> str:
        return text_in(payload, "session_id")

    def folder_of(self, payload: Payload) -> str:
        return text_in(payload, "cwd")

    def identity_of(self, payload: Payload) -> str:
        """What tells an event from a repeat of it, for an agent that may send one event to two hooks."""
        return ""

    def from_files(self, payload: Payload) -> dict[str, str]:
        """Fields to set in a payload, read from the files that it names. Only the hook command may call this."""
        return {}

    def folder_now(self) -> str:
        """For its MCP server: where the session works by now, if it may have left the folder that it began in."""
        return ""

    def starts(self, payload: Payload) -> bool:
        return event_of(payload).lower() == self.start_event.lower()

    def takes_context(self, payload: Payload) -> bool:
        return self.starts(payload) or event_of(payload) == self.prompt_event

    def reply(self, payload: Payload, context: str) -> Payload:
        """Hook output that adds the context, and can neither block the agent nor keep it going."""
        return {"hookSpecificOutput": {"hookEventName": event_of(payload), "additionalContext": context}}

    def context_in(self, reply: Payload) -> str:
        return text_in(reply.get("hookSpecificOutput"), "additionalContext")


def event_of(payload: Payload) -> str:
    return text_in(payload, "hook_event_name")


def text_in(value: object, *names: str) -> str:
    """The first of these fields that holds text. No format is promised to stay, so any field may be of any type."""
    found = (value.get(name) for name in names) if isinstance(value, dict) else ()
    return next((one for one in found if isinstance(one, str) and one.strip()), "")


def object_in(value: object, name: str) -> Payload:
    found = value.get(name) if isinstance(value, dict) else None
    return found if isinstance(found, dict) else {}


def objects_in(value: object, name: str) -> list[Payload]:
    found = value.get(name) if isinstance(value, dict) else None
    return [one for one in found if isinstance(one, dict)] if isinstance(found, list) else []


def code_in(value: object, *names: str) -> int | None:
    """The first of these fields that holds an exit code."""
    found = (value.get(name) for name in names) if isinstance(value, dict) else ()
    return next((one for one in found if type(one) is int and abs(one) < 1 << 32), None)
