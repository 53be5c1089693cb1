"""What a model may do with one user's memory, whichever framework runs it."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from uuid import UUID

from memory_service.client import Client, ServiceError
from memory_service.protocol.kinds import Kind

SEARCH = "Search what is remembered of this user, and of their earlier conversations. Each entry starts with its id."
REMEMBER = (
    "Keep something about this user for later conversations, as one statement that can be understood alone. "
    "If it makes a memory out of date, give the id of that as `replaces`."
)
FORGET = "Delete one of this user's memories for good, by the id that a search gave. Do it only when they ask."

_CONTEXT_TOKENS = 2_000
_MODELS_MISTAKES = (404, 409, 413, 422)


class Mistake(Exception):
    """The model asked for something that cannot be done. The message tells it why."""


@dataclass(frozen=True)
class Tools:
    """A failure that is not the model's, such as a wrong key, is raised to the application as it is."""

    client: Client
    user_id: str
    project: str

    def search(self, query: str) -> str:
        with _told_to_the_model():
            found = self.client.context(
                query=query, max_tokens=_CONTEXT_TOKENS, user_id=self.user_id, project=self.project
            )
        return found.text or "Nothing is remembered about that."

    def remember(self, text: str, replaces: str | None) -> str:
        with _told_to_the_model():
            receipt = self.client.capture(
                text,
                kind=Kind.DURABLE_MEMORY,
                supersedes=self._own(replaces) if replaces else None,
                user_id=self.user_id,
                project=self.project,
            )
        return " ".join([f"Remembered as {receipt.memory.id}.", *(one.message for one in receipt.warnings)])

    def forget(self, memory_id: str) -> str:
        with _told_to_the_model():
            self.client.forget(self._own(memory_id), earlier_versions=True, user_id=self.user_id)
        return "Forgotten."

    def _own(self, memory_id: str) -> UUID:
        try:
            wanted = UUID(memory_id.strip("[] "))
        except ValueError:
            raise Mistake("That is not the id of a memory; search for the memory first.") from None
        if self.client.get(wanted, user_id=self.user_id).user_id is None:
            raise Mistake("That memory is shared by all users, and cannot be changed here.")
        return wanted


@contextmanager
def _told_to_the_model() -> Iterator[None]:
    try:
        yield
    except ServiceError as refusal:
        if refusal.status in _MODELS_MISTAKES:
            raise Mistake(refusal.detail) from None
        raise
