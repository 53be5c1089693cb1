"""From a document, with the YAML or TOML block at its top, to the captures of its sections.

Each section is one `durable_memory` with the agent `ingest`. It opens with its place, such as `docs/queue.md ›
Queue › Locks`, and is stored in parts if it has over 131,072 characters. Later runs go by its `metadata.ingest`, so
leave that alone.

These fields of the front matter are read, and no others. A block that cannot be parsed is kept as text, with a
warning.

- `tags` or `tag` gives up to 32 tags.
- `title` opens the heading path, and `description` or `summary` opens the first section.
- `aliases` or `alias` gives more names for wiki links.
- The first of `updated`, `modified`, `last_modified_at`, `lastmod`, `date` and `created` gives `occurred_at`. Without
  one, and for an edit, the file's time is used.
- `thought_type` or `type` counts if it is `decision`, `preference`, `lesson`, `convention` or `reference`.
- A `status` of proposed, draft, rejected, deprecated, superseded, withdrawn or obsolete is marked on the first line
  of each section, and makes them all `reference`.

The sections of `CLAUDE.md`, `CLAUDE.local.md`, `AGENTS.md`, `GEMINI.md` and `copilot-instructions.md` are a
`convention`. In a decision record, the section "Decision" or "Decision Outcome", or else the first, is a
`decision`. Any other section is `reference`. A record keeps its thought type until its text changes.

A decision record is a file in `adr/`, `adrs/`, `decisions/`, `architecture-decisions/` or `decision-records/`, or
one named like `adr-12.md`. Its status and date are also read from a `Status` section, and from `Status:` and
`Date:` lines.
"""

import re
import tomllib
import unicodedata
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime
from functools import cached_property
from pathlib import Path, PurePosixPath
from typing import NamedTuple

import yaml

from memory_service.capture.redact import without_private
from memory_service.ingest.dates import read_date
from memory_service.ingest.job import Unreadable
from memory_service.ingest.markdown.origins import Place
from memory_service.ingest.markdown.sections import Section, folded, sections_of
from memory_service.protocol import limits

_BLOCK = re.compile(r"\s*+(---|\+\+\+)[ \t]*\n(|.*?\n)(?:\1|\.\.\.)[ \t]*(?:\n|\Z)", re.DOTALL)
_OPENS_WITH_A_FIELD = re.compile(r"""(?:\s*+#.*\n)*+\s*+(?:["']?[\w -]++["']?[ \t]*[:=]|\Z)""")


class Field(NamedTuple):
    """Every value is text as it was written, so that the tag `no` is not false and `1.10` is not 1.1."""

    values: list[str]
    is_list: bool
    line: int


@dataclass
class FrontMatter:
    """`lines` is how many lines of the document it takes."""

    lines: int = 0
    fields: dict[str, Field] = field(default_factory=dict)
    fault: Unreadable | None = None

    def first(self, *names: str) -> Field | None:
        return next((found for name in names if (found := self.fields.get(name)) and found.values), None)

    def text(self, *names: str) -> str:
        return " ".join(found.values[0].split()) if (found := self.first(*names)) else ""

    def items(self, *names: str, or_spaces: bool = False) -> list[str]:
        found = self.first(*names)
        if found is None or found.is_list:
            return found.values if found else []
        written = found.values[0]
        items = written.split() if or_spaces and not re.search("[,;]", written) else re.split("[,;]", written)
        return [item.strip() for item in items if item.strip()]


def front_matter_of(text: str) -> FrontMatter:
    """A block that cannot be read stays in the text, as do two rules with prose between them."""
    block = _BLOCK.match(text)
    if block is None or not _OPENS_WITH_A_FIELD.match(block[2]):
        return FrontMatter()
    start = text.count("\n", 0, block.start(2)) + 1
    try:
        fields = _yaml(block[2], start) if block[1] == "---" else _toml(block[2], start)
    except Unreadable as fault:
        return FrontMatter(fault=fault)
    except RecursionError:
        return FrontMatter(fault=Unreadable("it is nested too deep", start))
    return FrontMatter() if fields is None else FrontMatter(text.count("\n", 0, block.end() - 1) + 1, fields)


def _yaml(block: str, start: int) -> dict[str, Field] | None:
    try:
        # Obsidian's users write `tags: #a #b`, which YAML takes for a comment.
        block = re.sub(
            r"(?im)^(tags?:[ \t]*|[ \t]*- )(#[^\s#'][^'\n]*)$", r"\1'\2'", block.expandtabs(2).replace("\xa0", " ")
        )
        root = yaml.compose(block, yaml.BaseLoader)
    except yaml.MarkedYAMLError as error:
        mark = error.context_mark or error.problem_mark
        raise Unreadable(f"it is not YAML: {error.problem}", start + (mark.line if mark else 0)) from None
    except (yaml.YAMLError, ValueError):
        raise Unreadable("it holds a character that YAML does not allow", start) from None
    if not isinstance(root, yaml.MappingNode):
        return None if root else {}
    fields = {}
    for name, node in root.value:
        is_list = isinstance(node, yaml.SequenceNode)
        values = [one.value.strip() for one in (node.value if is_list else [node]) if isinstance(one, yaml.ScalarNode)]
        if isinstance(name, yaml.ScalarNode):
            present = [value for value in values if value not in ("", "~", "null")]
            fields[_folded(name.value)] = Field(present, is_list, start + name.start_mark.line)
    return fields


def _toml(block: str, start: int) -> dict[str, Field]:
    try:
        table = tomllib.loads(block)
    except ValueError as error:
        why, _, place = str(error).partition(" (at ")
        line = re.match(r"line (\d+)", place)
        raise Unreadable(f"it is not TOML: {why}", start + (int(line[1]) - 1 if line else 0)) from None
    fields = {}
    lines = {re.split(r"[\s=]", line, maxsplit=1)[0]: n for n, line in reversed(list(enumerate(block.split("\n"))))}
    for name, value in table.items():
        values = [str(one) for one in (value if isinstance(value, list) else [value]) if not isinstance(one, dict)]
        line_number = start + lines.get(name, 0)
        fields[_folded(name)] = Field([one for one in values if one], isinstance(value, list), line_number)
    return fields


def _folded(name: str) -> str:
    return re.sub(r"[ -]", "_", name.strip().lower())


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

    def content(self, section: Section, name: str) -> str:
        """One line that says where the section stands, then its text. A decision that is not in force says so."""
        repeats = folded(self.title) in ("", *map(folded, section.headings[:1]))
        path = SEPARATOR.join([name, *([] if repeats else [self.title]), *section.headings])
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
    text = without_private(unicodedata.normalize("NFC", text), keep_lines=True)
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
