"""From a document to the captures of its sections."""

import re
import unicodedata
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from functools import cached_property
from pathlib import Path, PurePosixPath

from memory_service.ingest.dates import read_date
from memory_service.ingest.markdown.front_matter import FrontMatter, front_matter_of
from memory_service.ingest.markdown.places import Place
from memory_service.ingest.markdown.sections import Section, folded, sections_of
from memory_service.protocol import limits

Warn = Callable[[int | None, str], None]

SEPARATOR = " › "

_LASTING = ("decision", "preference", "lesson", "convention", "reference")
_AGENT_INSTRUCTIONS = ("claude.md", "claude.local.md", "agents.md", "gemini.md", "copilot-instructions.md")
_DECISION_RECORD = re.compile(
    r"(?i)(?:^|/)(?:adrs?|(?:architecture[-_])?decisions|decision[-_]records)/[^/]+$|(?:^|/)adr[-_ ]?\d[^/]*$"
)
_NOT_A_RECORD = re.compile(r"(?i)readme|index|template")
_DECISION_HEADINGS = ("decision", "decisions", "decisionoutcome")
_NOT_IN_FORCE = re.compile(r"(?i)\W*(proposed|draft|rejected|deprecated|superseded|superceded|withdrawn|obsolete)\b")
_LABELLED = r"(?im)^[-*_ ]*{}[*_]*:[*_ ]*(.+)$"
_DATES = ("updated", "modified", "last_modified_at", "lastmod", "date", "created")
_PART_CHARS = limits.CONTENT_BYTES // 8


@dataclass(frozen=True)
class Document:
    """`date` is what it says of itself, and `modified` what the file system does."""

    file: Path
    place: Place
    sections: list[Section]
    title: str
    tags: list[str]
    aliases: list[str]
    declared_type: str
    status: str
    date: datetime | None
    modified: datetime

    def content(self, section: Section) -> str:
        """One line that says where the section stands, then its text. A decision that is not in force says so."""
        repeats = folded(self.title) in ("", *map(folded, section.headings[:1]))
        path = SEPARATOR.join([self.place.name, *([] if repeats else [self.title]), *section.headings])
        heading = " ".join(path.split()) + (f" ({self.status})" if self.status else "")
        return f"{heading}\n\n{section.body}" if section.body else heading

    def thought_type(self, section: Section) -> str:
        """Briefings put `reference` last, so only what tells an agent how to work here is anything else."""
        if self.status:
            return "reference"
        if self.declared_type in _LASTING:
            return self.declared_type
        if PurePosixPath(self.place.path).name.lower() in _AGENT_INSTRUCTIONS:
            return "convention"
        return "decision" if _is_decision_record(self.place) and section is self._deciding else "reference"

    @cached_property
    def _deciding(self) -> Section:
        headed = (one for one in self.sections if any(folded(name) in _DECISION_HEADINGS for name in one.headings))
        return next(headed, self.sections[0])


def document_of(file: Path, text: str, warn: Warn) -> Document:
    text = unicodedata.normalize("NFC", text)
    place, front = Place.of(file), front_matter_of(text)
    if front.fault:
        warn(front.fault.line, f"The front matter was kept as text, and its tags were not read: {front.fault}.")
    sections = sections_of(_fenced(text) if front.fault else text, front.lines)
    if summary := front.text("description", "summary"):
        first = sections[0] if sections else Section(1)
        sections[:1] = [replace(first, body=f"{summary}\n\n{first.body}".rstrip())]
    is_record = _is_decision_record(place)
    status = _NOT_IN_FORCE.match(front.text("status") or (_status_in(sections) if is_record else ""))
    return Document(
        file=file,
        place=place,
        sections=[part for section in sections for part in _parts(section)],
        title=front.text("title")[:200],
        tags=_tags(front, warn),
        aliases=front.items("aliases", "alias"),
        declared_type=front.text("thought_type", "type").lower(),
        status=status[1].lower() if status else "",
        date=_date(front, text if is_record else "", warn),
        modified=min(datetime.fromtimestamp(max(file.stat().st_mtime, 0), UTC), datetime.now(UTC)),
    )


def _fenced(text: str) -> str:
    """Broken front matter as a block of code, or its closing rule would make a heading of it."""
    return re.sub(r"(?m)^(?:---|\+\+\+|\.\.\.)[ \t]*$", "```", text, count=2)


def _is_decision_record(place: Place) -> bool:
    return bool(_DECISION_RECORD.search(place.path)) and not _NOT_A_RECORD.fullmatch(
        re.sub(r"(?i)^(?:adr|[\d_ -])*", "", PurePosixPath(place.path).stem)
    )


def _status_in(sections: list[Section]) -> str:
    for section in sections:
        if section.headings and folded(section.headings[-1]) == "status":
            return section.body
        if labelled := re.search(_LABELLED.format("status"), section.body):
            return labelled[1]
    return ""


def _tags(front: FrontMatter, warn: Warn) -> list[str]:
    written = [tag.lstrip("#") for tag in front.items("tags", "tag", or_spaces=True)]
    tags = [tag for tag in written if len(tag) <= limits.NAME_CHARS][: limits.TAGS // 2]
    if len(tags) < len(written) and (field := front.first("tags", "tag")):
        warn(field.line, f"Only {limits.TAGS // 2} tags of up to {limits.NAME_CHARS} characters are read.")
    return tags


def _date(front: FrontMatter, text: str, warn: Warn) -> datetime | None:
    if field := front.first(*_DATES):
        written, line = field.values[0], field.line
    elif labelled := re.search(_LABELLED.format("date"), text):
        written, line = labelled[1].strip(), text.count("\n", 0, labelled.start()) + 1
    else:
        return None
    try:
        return read_date(written)
    except ValueError as error:
        warn(line, f"The date {written[:40]!r} {error}. The file's own time stands in.")
        return None


def _parts(section: Section) -> Iterator[Section]:
    """A section that one record could not hold is cut between paragraphs, or failing that between lines."""
    while len(section.body) > _PART_CHARS:
        breaks = (section.body.rfind(mark, _PART_CHARS // 2, _PART_CHARS) for mark in ("\n\n", "\n", " "))
        cut = next((found for found in breaks if found > 0), _PART_CHARS)
        yield replace(section, body=section.body[:cut])
        section = Section(
            section.line + section.body.count("\n", 0, cut), section.headings, section.body[cut:].lstrip("\n")
        )
    yield section
