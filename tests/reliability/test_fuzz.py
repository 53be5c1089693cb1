"""Our parsers on text made of their own syntax: each gives a value or its own refusal, and never another error."""

import json
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path
from uuid import UUID

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from memory_service.agents.records import translate
from memory_service.agents.registry import AGENTS
from memory_service.agents.runs import shell
from memory_service.capture.pipeline import prepare
from memory_service.connect import json_text
from memory_service.ingest.dates import read_date
from memory_service.ingest.files import decode
from memory_service.ingest.job import Unreadable
from memory_service.ingest.markdown.documents import document_of
from memory_service.ingest.rows import rows_of
from memory_service.local import quick_json
from memory_service.local.checkout import project_of_remote
from memory_service.protocol import jsontext
from memory_service.protocol.errors import ServiceError
from memory_service.protocol.memories import Capture
from memory_service.protocol.times import read_time
from memory_service.recall import words
from memory_service.recall.periods import named_period
from memory_service.service.archive.reader import Reader
from memory_service.service.runtime import cursors

NOW = datetime(2026, 3, 31, tzinfo=UTC)
HEADER = '{"type": "header", "format": "memory-service-export", "version": 1}\n'

JSON = r'{ } [ ] , : " \ \u \ud83d "a" "type" "items" "end" "memory" 1 -0 1e999999999999999999999 . NaN null // /* */'
TIMES = "2026 0000 0001 9999 99999999999999 - / . : T Z + 00 02 12 24 31 60 e May maio de last since week ago days ٣ ²"
SHELL = r"""pytest echo sh -c sudo uv run A=1 | || && ; & > >> 2>&1 << <<< EOF ' " \ $( ) { } # passed failed 1"""
MARKUP = "--- +++ ... # ## ``` [ ] [[ ]] ( ) <a <!-- --> tags: date: date title = - * & ! ? | > ' \" 2026-01-01 {#a}"
SECRETS = "password token = : :// @ Bearer sk- ghp_ eyJ . -----BEGIN PRIVATE KEY----- [REDACTED: ] project: , ' \""
ADDRESSES = "https:// ssh:// git@ example.test : / .git % %ff ? _git scm v3 ~"


def _bytes(text):
    return text.encode(errors="surrogatepass")


def _import(text):
    reader = Reader()
    return [*reader.entries(_bytes(HEADER + text)), *reader.entries(b"", last=True)]


def _shell_call(text):
    assert all(isinstance(step.program, str) for step in shell.steps(shell.line_of(text)))
    call = {"tool_name": "Bash", "tool_input": {"command": text}, "tool_response": {"stdout": text}}
    assert translate(AGENTS["claude-code"], {"hook_event_name": "PostToolUse", **call})


def _document(text):
    document = document_of(Path(__file__), decode(_bytes(text)).text, lambda line, message: None)
    assert all(document.content(section, "notes.md").strip() for section in document.sections)


def _capture(text):
    memory = prepare(
        Capture(text, tags=text, metadata={text: text}), memory_id=UUID(int=0), now=NOW, principal="p"
    ).memory
    assert b"\\u0000" not in jsontext.encode(memory).replace(b"\\\\", b"")
    words.word_list(memory.content)


# The parser, the pieces of its syntax, and the errors by which it refuses.
PARSERS = {
    "body": (lambda text: jsontext.parse(_bytes(text)), JSON, [ServiceError]),
    "export": (_import, JSON, [ServiceError]),
    "rows": (lambda text: list(rows_of(text)), JSON, []),
    "hook input": (lambda text: quick_json.object_in(_bytes(text)), JSON, []),
    "agent settings": (json_text.parse, JSON, [ValueError]),
    "cursor": (lambda text: cursors.read(text, tuple[datetime, UUID]), "WyIy MDI2 Il0 = - _ W10", [ServiceError]),
    "time": (read_time, TIMES, [ValueError]),
    "date in a file": (read_date, TIMES, [ValueError]),
    "period": (lambda text: named_period(text, NOW), TIMES, []),
    "shell": (_shell_call, SHELL, []),
    "markdown": (_document, MARKUP, [Unreadable]),
    "capture": (_capture, SECRETS, [ServiceError]),
    "remote": (project_of_remote, ADDRESSES, []),
}


def texts_of(syntax):
    pieces = st.sampled_from([*syntax.split(), " ", " ", "\n", "\n"])
    return st.lists(st.one_of(pieces, pieces, pieces, pieces, st.characters(codec="utf-8")), max_size=40).map("".join)


@pytest.mark.parametrize("name", PARSERS)
@settings(max_examples=150)
@given(data=st.data())
def test_a_parser_fails_only_by_its_own_refusal(name, data):
    parse, syntax, refusals = PARSERS[name]
    with suppress(*refusals):
        parse(data.draw(texts_of(syntax)))


@given(
    st.recursive(
        st.none() | st.integers() | st.text(), lambda inner: st.lists(inner) | st.dictionaries(st.text(), inner)
    )
)
def test_each_reader_of_json_agrees_with_the_standard_library(value):
    text = json.dumps(sent := {"value": value}, indent=1)
    assert jsontext.parse(text.encode()) == quick_json.object_in(text.encode()) == json_text.parse(text) == sent
    assert [row.value for row in rows_of(text)] == [sent]
