"""Splitting Markdown at its headings, with the links that each part holds."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from urllib.parse import unquote

from markdown_it import MarkdownIt
from markdown_it.rules_inline import StateInline
from markdown_it.token import Token

from memory_service.capture.redact import redact

_WIKI_LINK = re.compile(r"\[\[([^\[\]\n]{1,300})\]\]")
_HTML_ANCHOR = re.compile(r"""<\w+\s(?:[^<>]{0,200}\s)?(?:name|id)=["']([^"'<>]{1,200})["']""")
_HTML_LINK = re.compile(r"""<a\s(?:[^<>]{0,200}\s)?href=["']([^"'<>]{1,300})["']""")
_HEADING_ID = re.compile(r"\{:? ?#([\w-]+) ?\}$")
_ELSEWHERE = re.compile(r"[A-Za-z][\w+.-]*:|//")
_UNSEEN = re.compile(r"<!--.*?(?:-->|\Z)|</?a\b[^<>]*>", re.DOTALL)
_UNBROKEN_HEADING = re.compile("(?m)^(#{1,6})\xa0")  # where `#` is typed with Alt, the space after it often is too
_HEADING_CHARS = 200


@dataclass
class Section:
    """`links` are as written: `[[note#heading]]`, or a relative address. `anchors` are folded."""

    line: int
    headings: tuple[str, ...] = ()
    body: str = ""
    anchors: list[str] = field(default_factory=list)
    links: list[str] = field(default_factory=list)


def folded(name: str) -> str:
    """Letters and digits alone, on which every site's way to make an anchor of a heading agrees."""
    return re.sub(r"[\W_]+", "", name.casefold())


def sections_of(text: str, skip_lines: int = 0) -> list[Section]:
    """A heading with nothing before its first subheading makes no section: it lives on in the path of those below."""
    lines = [""] * skip_lines + [line.rstrip() for line in text.split("\n")[skip_lines:]]
    tokens = _PARSER.parse(_UNBROKEN_HEADING.sub(r"\1 ", "\n".join(lines)))
    code = {number for one in tokens if one.type in ("fence", "code_block") for number in range(*one.map or (0, 0))}
    starts = [index for index, one in enumerate(tokens) if one.type == "heading_open" and one.level == 0]
    sections: list[Section] = []
    path: list[tuple[str, str]] = []
    seen: Counter[str] = Counter()
    waiting = Section(0)
    for start, stop in zip([None, *starts], [*starts, None], strict=True):
        own = tokens[start:stop]
        first, body_from = (0, 0) if start is None else own[0].map or (0, 0)
        until = len(lines) if stop is None else (tokens[stop].map or (0, 0))[0]
        stands_alone = False
        if start is not None:
            title, anchors = _heading(own[1], seen)
            path = [*(above for above in path if above[0] < own[0].tag), (own[0].tag, title)]
            waiting.anchors += anchors
            stands_alone = bool(title) and (stop is None or tokens[stop].tag <= own[0].tag)
            if len(title) > _HEADING_CHARS:  # a paragraph that happens to stand above a rule
                body_from, stands_alone = first, True
        waiting.anchors += [folded(name) for html in _html_in(own) for name in _HTML_ANCHOR.findall(html)]
        waiting.links += _links_in(own)
        if stands_alone or _says_something(own[0 if start is None else 3 :]):
            headings = tuple(title[:_HEADING_CHARS] for _, title in path if title)
            body = _tidied(lines, range(body_from, until), code)
            line = max(first, skip_lines) + 1
            sections.append(Section(line, headings, body, _once(waiting.anchors), _once(waiting.links)))
            waiting = Section(0)
    return sections


def _heading(inline: Token, seen: Counter[str]) -> tuple[str, list[str]]:
    """Its plain text and its anchors. The second heading of one name is also `name-1`."""
    spoken = ("text", "code_inline", "wiki_link", "image")
    words = (one.content if one.type in spoken else " " * one.type.endswith("break") for one in inline.children or ())
    title = " ".join("".join(words).split())
    ids = _HEADING_ID.findall(title)
    title = _HEADING_ID.sub("", title).strip()
    clean = redact(title)[0]  # once folded or cut, a secret is no longer known for one
    title, anchor = title if len(title) <= _HEADING_CHARS else clean, folded(clean)[:_HEADING_CHARS]
    seen[anchor] += 1
    return title, [f"{anchor}{seen[anchor] - 1 or ''}", *map(folded, ids)]


def _says_something(tokens: Sequence[Token]) -> bool:
    return any(_UNSEEN.sub("", one.content).strip() for one in tokens)


def _tidied(lines: list[str], numbers: range, code: set[int]) -> str:
    """Outside code, several blank lines are one."""
    kept = (lines[number] for number in numbers if lines[number] or number in code or lines[number - 1])
    return "\n".join(kept).strip("\n")


def _flat(tokens: Sequence[Token]) -> Iterator[Token]:
    return (one for token in tokens for one in (token, *(token.children or ())))


def _html_in(tokens: Sequence[Token]) -> Iterator[str]:
    pieces = (one.content for one in _flat(tokens) if one.type in ("html_block", "html_inline"))
    return (piece for piece in pieces if not piece.lstrip().startswith("<!--"))


def _links_in(tokens: Sequence[Token]) -> list[str]:
    addresses = [str(one.attrs["href"]) for one in _flat(tokens) if one.type == "link_open"]
    addresses += [address for html in _html_in(tokens) for address in _HTML_LINK.findall(html)]
    relative = [unquote(address) for address in addresses if address and not _ELSEWHERE.match(address)]
    return relative + [f"[[{one.info}]]" for one in _flat(tokens) if one.type == "wiki_link"]


def _once(names: list[str]) -> list[str]:
    return list(dict.fromkeys(filter(None, names)))


def _wiki_link(state: StateInline, silent: bool) -> bool:
    """A rule of the parser, so that brackets in code are no link. `[[1]](address)` is an ordinary one."""
    found = _WIKI_LINK.match(state.src, state.pos, state.posMax)
    if found is None or state.src.startswith("(", found.end()):
        return False
    if not silent:
        target, _, label = found[1].replace("\\|", "|").partition("|")
        token = state.push("wiki_link", "", 0)
        token.info, token.content = target.strip(), label or target
    state.pos = found.end()
    return True


_PARSER = MarkdownIt("commonmark")
_PARSER.inline.ruler.before("link", "wiki_link", _wiki_link)
