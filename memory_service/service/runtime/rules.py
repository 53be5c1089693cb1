"""What the rules of ranking and of suspects make of a record. It is stored, so that a search need read no text."""

from functools import partial

from memory_service.capture.suspicion import screen
from memory_service.protocol import limits
from memory_service.protocol.kinds import Kind
from memory_service.protocol.memories import Memory
from memory_service.recall import cues, stems
from memory_service.recall.passages import passages_in
from memory_service.recall.turns import searchable_texts
from memory_service.recall.words import WordList, word_list
from memory_service.service.runtime import threads
from memory_service.store.memories import NewRecord
from memory_service.store.passages import Vectors
from memory_service.store.records import Analysis, Record

VERSION = 4
"""Raise it when any of these rules changes. The indexer then applies them again to every stored record."""


def analysed(record: Record, vectors: Vectors | None = None) -> NewRecord:
    memory = record.memory
    words = word_list(*searchable_texts(memory, record.prompt), is_prose=memory.kind is not Kind.HOOK_EVENT)
    spans = passages_in(memory.content)
    cuts = [at for span in spans for at in span] if len(spans) > 1 else None
    return NewRecord(record, Analysis(VERSION, words, cues.of(memory), *screen(memory), cuts), vectors)


def not_yet_analysed(record: Record) -> NewRecord:
    return NewRecord(record, Analysis(VERSION, WordList([], [], [], 0), 0, 0, None, None))


def effort(memory: Memory) -> int:
    """For `threads.by_size`. However short the text, the detector of languages must not load on the event loop."""
    may_load = memory.kind is not Kind.HOOK_EVENT and not stems.detector_is_loaded()
    return limits.CONTENT_BYTES if may_load else len(memory.content)


async def analysed_in_thread(record: Record) -> NewRecord:
    return await threads.by_size(effort(record.memory), partial(analysed, record))


def reads_differently(before: Record, after: Record) -> bool:
    return searchable_texts(before.memory, before.prompt) != searchable_texts(after.memory, after.prompt)
