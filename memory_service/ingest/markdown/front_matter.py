"""The YAML or TOML block at the top of a document."""

import re
import tomllib
from dataclasses import dataclass, field
from typing import NamedTuple

import yaml

from memory_service.ingest.decoding import line_at
from memory_service.ingest.report import Unreadable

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
    start = line_at(text, block.start(2))
    try:
        fields = _yaml(block[2], start) if block[1] == "---" else _toml(block[2], start)
    except Unreadable as fault:
        return FrontMatter(fault=fault)
    except RecursionError:
        return FrontMatter(fault=Unreadable("it is nested too deep", start))
    return FrontMatter() if fields is None else FrontMatter(line_at(text, block.end() - 1), fields)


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
