"""The files that are read and written, from the docstrings of the modules that do it."""

import inspect
from collections.abc import Iterator
from types import ModuleType
from typing import get_args

import msgspec

from memory_service.api import logs
from memory_service.evaluation import figures, sets
from memory_service.hooks import spool
from memory_service.ingest import captures, dates, files, transcripts
from memory_service.ingest.markdown import checkouts, documents, origins, sync
from memory_service.ingest.products import storing
from memory_service.protocol import archive
from memory_service.reference.markdown import fields

_SECTIONS = {
    "Files that ingest reads": (files, dates),
    "Markdown": (documents, origins),
    "Markdown that changes": (sync, checkouts),
    "Captures": (captures,),
    "Transcripts": (transcripts,),
    "Other products": (storing,),
    "Retrieval sets and their scores": (sets, figures),
    "The spool": (spool,),
    "The log": (logs,),
}

_EXPORTS = f"""## Exports

An export is JSON Lines. Each line is a flat object with one of the `type`s below, and leaves out what is null.
The header's `format` is `{archive.FORMAT}` and its `version` is {archive.VERSION}. Earlier versions are read too.

If you edit a file, keep the order of its lines, correct `lines` in the last one, and remove the `checksum` of a record
whose `content` you change."""


def blocks() -> Iterator[str]:
    yield "# File formats"
    for heading, modules in _SECTIONS.items():
        yield f"## {heading}"
        yield from map(_details, modules)
    yield _EXPORTS
    lines = [archive.Header, *get_args(archive.Entry), archive.End]
    _, schemas = msgspec.json.schema_components(lines)
    for line in lines:
        schema = schemas[line.__name__]
        yield f"### {archive.type_of(line)}\n\n{schema['description']}"
        yield fields(schema, page="http.md")


def _details(module: ModuleType) -> str:
    """A docstring's first paragraph is for those who read the code, and the others are for users too."""
    return (inspect.getdoc(module) or "").partition("\n\n")[2]
