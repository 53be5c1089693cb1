"""What a record is for. First match wins: the caller's kind, the thought type, the source, the content."""

import re

from memory_service.capture.content import Meaning, classify_content
from memory_service.protocol.kinds import Basis, Kind
from memory_service.protocol.memories import Placement

_THOUGHT_TYPES = {
    Kind.DURABLE_MEMORY: ("decision", "preference", "lesson", "convention", "reference"),
    Kind.EXECUTION_FACT: ("fact", "result"),
    Kind.DISPATCH_SUMMARY: ("handoff", "dispatch"),
    Kind.USER_PROMPT: ("prompt",),
    Kind.HOOK_EVENT: ("event",),
}
_SOURCES = {
    Kind.USER_PROMPT: ("user_prompt", "prompt", "hook:UserPromptSubmit"),
    Kind.DISPATCH_SUMMARY: ("dispatch", "subagent", "hook:SubagentStop"),
    Kind.HOOK_EVENT: ("hook", "hook:PreToolUse", "claude-code-hook"),
    Kind.EXECUTION_FACT: ("ci", "deploy", "test-runner"),
}
_MEANINGS = {
    Kind.DURABLE_MEMORY: "a lasting record",
    Kind.EXECUTION_FACT: "an observed result",
    Kind.DISPATCH_SUMMARY: "another agent's work",
    Kind.USER_PROMPT: "what a person typed",
    Kind.HOOK_EVENT: "hook machinery",
}

_SEPARATORS = re.compile(r"[\W_]+")
# `WebHook` and `web-hook` are one word, and it is not `hook`.
_HOOK_SOURCE = re.compile(r"(?i:^hook\s*:|(?<!web)[\W_]hook[\W_]*$)|(?<![Ww]eb)(?<=[a-z])Hook$")


def _squeezed(text: str) -> str:
    return _SEPARATORS.sub("", text).lower()


_KIND_OF_THOUGHT = {_squeezed(name): kind for kind, names in _THOUGHT_TYPES.items() for name in (kind, *names)}
_KIND_OF_SOURCE = {_squeezed(name): kind for kind, names in _SOURCES.items() for name in names}


def infer_kind(
    content: str, kind: Kind | None, thought_type: str | None, source: str | None, meaning: Meaning | None = None
) -> tuple[Kind, Placement]:
    if labelled := kind_by_labels(kind, thought_type, source):
        return labelled
    if guess := classify_content(content, meaning):
        return guess.kind, Placement(Basis.CONTENT, guess.reason)
    return Kind.DURABLE_MEMORY, Placement(Basis.DEFAULT, "nothing marks it as another kind, so it is kept as lasting")


def kind_by_labels(kind: Kind | None, thought_type: str | None, source: str | None) -> tuple[Kind, Placement] | None:
    if kind:
        return kind, Placement(Basis.EXPLICIT, f"the caller named the kind '{kind}'")
    if thought_type and (kind := _KIND_OF_THOUGHT.get(_squeezed(thought_type))):
        return kind, Placement(Basis.THOUGHT_TYPE, f"thought type '{thought_type}' is {_MEANINGS[kind]}")
    if source and (kind := _kind_of_source(source)):
        return kind, Placement(Basis.SOURCE, f"source '{source}' is {_MEANINGS[kind]}")
    return None


def _kind_of_source(source: str) -> Kind | None:
    return _KIND_OF_SOURCE.get(_squeezed(source)) or (Kind.HOOK_EVENT if _HOOK_SOURCE.search(source) else None)
