"""Which records are their user's own, unless the caller says otherwise."""

from memory_service.protocol.kinds import Kind
from memory_service.protocol.memories import Memory

_RECORDED = ("hook:", "transcript:")
FOR_THE_TEAM = ("result", "commit", "pull_request")
_RULES = ("preference", "convention")


def is_personal(memory: Memory) -> bool:
    """A person's prompts, the answers to them, their agent's tool calls, and their preferences."""
    thought_type = (memory.thought_type or "").lower()
    if is_recorded(memory.source):
        return thought_type not in FOR_THE_TEAM
    if "ingest" in memory.metadata:  # a document is the project's, whatever it says
        return False
    is_of_a_turn = thought_type in ("handoff", "plan") or memory.kind is Kind.HOOK_EVENT
    return memory.kind is Kind.USER_PROMPT or thought_type == "preference" or (is_of_a_turn and bool(memory.session_id))


def is_recorded(source: str | None) -> bool:
    """By hooks, or from a transcript."""
    return (source or "").startswith(_RECORDED)


def goes_with_its_session(memory: Memory) -> bool:
    """When a session is shared or taken back. A rule stays its user's, and a run the team's."""
    return is_personal(memory) and (memory.thought_type or "").lower() not in _RULES
