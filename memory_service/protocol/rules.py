"""Rules: what people typed in their prompts that holds in later sessions."""

from datetime import datetime
from types import NoneType
from uuid import UUID

from msgspec import Struct

from memory_service.protocol.base import Limit, Offset, Operation, Role
from memory_service.protocol.memories import Memory, MemoryId
from memory_service.protocol.recall import Filters

RULE_CHARS = 400
QUOTED, REWORDED = "rule:quoted", "rule:reworded"
"""The `source` of a rule: in the user's own words, or in those of whoever reviewed a suspect."""


class Rule(Memory, kw_only=True):
    """It was said `times` times. `reverses` is an earlier rule that it seems to contradict, until that is reviewed.

    A rule is a durable `convention` or `preference` that is `derived_from` its prompt, and has that prompt's
    session, time and user. Its source is `rule:quoted` if it is in the user's own words, of at most 400 characters,
    and `rule:reworded` if someone kept a suspect in other words. Of several wordings of one rule, the fullest
    supersedes the others.
    """

    times: int
    last_said_at: datetime
    reverses: UUID | None


class Reversal(Struct):
    """Two rules that seem to contradict each other. Drop one, or dismiss the `later` to say that both hold."""

    later: Rule
    earlier: Rule


class ListRules(Filters, kw_only=True):
    """The rules that hold. The filters narrow them."""

    limit: Limit = 50
    offset: Offset = 0


class Rules(Struct):
    """Those that reverse another come first, then those said most often, then the latest."""

    results: list[Rule]
    more: bool
    total: int


def is_a_rule(memory: Memory) -> bool:
    return memory.source in (QUOTED, REWORDED)


RULES = Operation("rules", "GET", "/v1/rules", ListRules, Rules, Role.READER, "List the rules taken from prompts")
DROP_RULE = Operation(
    "drop_rule",
    "DELETE",
    "/v1/rules/{id}",
    MemoryId,
    NoneType,
    Role.WRITER,
    "Drop a rule for good",
    (204,),
    input_in_query=True,
)
