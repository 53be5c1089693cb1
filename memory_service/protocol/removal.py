"""Deleting many records: first a preview, then the same request with the preview's confirmation."""

from typing import Annotated

from msgspec import Meta, Struct

from memory_service.protocol.base import Name, Operation, Role
from memory_service.protocol.kinds import Kind
from memory_service.protocol.memories import Memory
from memory_service.protocol.recall import Narrowing

HISTORY = "history"
"""The `source` of noise that a program reads back, such as the tool calls of a conversation. Pruning leaves it."""

_PATH = "Only what was ingested from this file or folder: its path within its checkout, or else its whole path."


class ForgetMatching(Narrowing, kw_only=True):
    """At least one filter. Noise and superseded records match too. Without `confirmation`, nothing is deleted.

    An admin deletes the records of all users, or with `user_id` of one. A writer names a session or a user, and deletes
    only their own.

    The first call returns a preview and a `confirmation`. The same request with that `confirmation` deletes, 500
    records to a transaction. Records captured after the preview are left alone, and if the older matches have
    changed, nothing is deleted. A blank filter is refused.

    Facts and the records that they cite are spared. A request for the tier `cold` also spares a record that
    supersedes a warmer one. If it has no other filter than project, kind and `until`, it is a prune, and leaves the
    copy that an answer keeps of its prompt. Any other request removes that copy with the prompt. A prune also
    leaves records whose `source` is `history` until they expire.

    A logged query loses its text if a deleted record answered it best or holds half of its words, and when its
    project or session is deleted.
    """

    include_evidence: Annotated[bool, Meta(description="Also records that a version of a fact cites.")] = False
    earlier_versions: Annotated[bool, Meta(description="Also the versions that the matches superseded.")] = False
    expired: Annotated[bool, Meta(description="Only records that have expired.")] = False
    path: Annotated[str, Meta(max_length=4096, description=_PATH)] | None = None
    confirmation: Annotated[Name, Meta(description="From the preview, or from a reply that met `limit`.")] | None = None
    limit: Annotated[int, Meta(ge=1, description="With `confirmation`: stop after about so many.")] | None = None


class Removal(Struct, kw_only=True):
    """The records that would be deleted, or that were, with the newest as `examples`, and the matches that stay."""

    deleted: bool
    records: int
    by_project: dict[str, int]
    by_kind: dict[Kind, int]
    examples: list[Memory]
    spared_evidence: int
    spared_facts: int
    spared_successors: Annotated[
        int, Meta(description="They supersede a colleague's, or with `tiers` cold a warmer one.")
    ]
    earlier_versions: Annotated[int, Meta(description="Those that stay, and stay hidden.")]
    queries: Annotated[int, Meta(description="Logged ones that go with a whole project or session.")]
    confirmation: str | None


FORGET_MATCHING = Operation(
    "forget_matching", "POST", "/v1/forget", ForgetMatching, Removal, Role.WRITER, "Preview, then delete what matches"
)
