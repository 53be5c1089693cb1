"""Capturing the conversation of an application's user."""

import asyncio
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from uuid import UUID

from memory_service.capture import names
from memory_service.capture.clean import Cleaner
from memory_service.capture.messages import SPEAKERS, Part, captures_of, parts_of
from memory_service.capture.pipeline import key_hash
from memory_service.capture.resending import OPENING, UNNAMED, Conversation, Session, key_of, keys_in
from memory_service.capture.tombstones import of_user
from memory_service.protocol import limits
from memory_service.protocol.errors import ServiceError, invalid
from memory_service.protocol.hooks import NOTHING_NEW
from memory_service.protocol.memories import Receipt
from memory_service.protocol.users import CAPTURE_MESSAGES, CapturedMessages, CaptureMessages
from memory_service.recall.cues import MESSAGES
from memory_service.service.runtime.callers import Caller
from memory_service.service.runtime.service import Service, serves
from memory_service.service.write.capture import capture_all
from memory_service.store import memories, reads, tombstones
from memory_service.store.scopes import Scope
from memory_service.store.selection import Selection
from memory_service.store.sql import Connection

_LATEST_SESSIONS = 8  # in which a conversation may go on that has dropped its opening
_LATEST_MESSAGES = 2 * limits.BATCH_ITEMS


@serves(CAPTURE_MESSAGES)
async def capture_messages(service: Service, caller: Caller, request: CaptureMessages) -> CapturedMessages:
    """A conversation is always someone's: without `user_id` it is the caller's own."""
    if (user := caller.user) is None:
        raise invalid("user_id", "is required: a conversation is one user's", "missing_field")
    caller, parts = caller.for_user(user), await asyncio.to_thread(parts_of, request)
    named = names.trimmed(Cleaner().exact("session_id", request.session_id))
    scope = await service.projects.ensure(caller, Cleaner().exact("project", request.project))
    async with service.database.connection() as connection:
        past = _Past(connection, scope, user)
        session, keys = await (past.place_in(named, parts) if named else past.place(parts))
        before = await past.said_last(session)
    captures = await asyncio.to_thread(captures_of, request, session, parts, keys, before)
    results = await capture_all(service, caller, captures)
    for result in results:
        if isinstance(result, ServiceError) and result.code not in NOTHING_NEW:
            raise result
    stored = [one for one in results if isinstance(one, Receipt) and one.status == "stored"]
    return CapturedMessages(
        session_id=session,
        stored=[receipt.memory for receipt in stored],
        known=len(parts) - len(stored),
        warnings=list(dict.fromkeys(warning for receipt in stored for warning in receipt.warnings)),
    )


@dataclass
class _Past:
    """One user's conversations in one project. A request that overtakes another arrives at the same keys."""

    connection: Connection
    scope: Scope
    user: str

    async def place_in(self, session: str, parts: Sequence[Part]) -> tuple[str, list[str | None]]:
        return session, await asyncio.to_thread(keys_in, await self._session(session, parts), parts)

    async def place(self, parts: Sequence[Part]) -> tuple[str, list[str | None]]:
        erased = await tombstones.among(self.connection, self.scope, [of_user(self.user)])
        conversation = Conversation(parts, self.user, erased.get(of_user(self.user)))
        unnamed = Selection((self.scope.id,), (self.user,)).where(source=MESSAGES, session_start=UNNAMED)
        latest = [session for _, session in await reads.latest_of_sessions(self.connection, unnamed, _LATEST_SESSIONS)]
        opening = [*[part for part in parts if part.is_said][:OPENING], *conversation.body[:OPENING]]
        likely = dict.fromkeys([*latest, *conversation.names, conversation.greeted])
        held = await self._records({(session, part.mark, 1) for session in likely for part in opening})
        used = {session for session, _, _ in held}
        sessions = {session: await self._session(session, parts) for session in likely if session in used}
        return await asyncio.to_thread(conversation.placed_among, sessions)

    async def said_last(self, session: str) -> Part | None:
        for record in (await reads.by_id(self.connection, self.scope, await self._said(session, 1))).values():
            return Part(0, record.memory.metadata["role"], record.memory.content, is_said=True)
        return None

    async def _session(self, session: str, parts: Sequence[Part]) -> Session:
        records: dict[str, list[UUID | None]] = {part.mark: [] for part in parts}
        marks, numbers = set(records), range(1, 3)
        while marks:
            found = await self._records({(session, mark, number) for mark in marks for number in numbers})
            for (_, mark, _), memory_id in found.items():
                records[mark].append(memory_id)
            marks = {mark for mark in marks if (session, mark, numbers[-1]) in found}
            numbers = range(numbers.stop, 2 * numbers.stop)
        return Session.of(session, records, await self._said(session, _LATEST_MESSAGES))

    async def _said(self, session: str, most: int) -> list[UUID]:
        said = Selection.everything([self.scope.id], self.scope.users).where(
            session_id=session, own_to=self.user, source=MESSAGES, metadata=[("role", "in", SPEAKERS)]
        )
        return [memory_id for _, memory_id in reversed(await reads.newest(self.connection, said, most))]

    async def _records(self, asked: Collection[tuple[str, str, int]]) -> dict[tuple[str, str, int], UUID | None]:
        """Of those sessions, marks and numbers whose key is in use."""
        keys = {key_hash(key_of(*one), self.user): one for one in asked}
        used = await memories.used_keys(self.connection, self.scope, keys)
        return {keys[key]: memory_id for key, (_, memory_id) in used.items()}
