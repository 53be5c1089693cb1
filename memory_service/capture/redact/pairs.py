"""Secrets whose name stands apart from them: in another field, a tag, a column's heading, or before a space."""

from collections.abc import Iterator

from memory_service.capture.redact import assigned
from memory_service.capture.redact.values import (
    LIKE_A_HASH,
    Rule,
    Span,
    compiled,
    is_literal,
    is_no_word,
    matches,
    stands_out,
)

_Q = r"""(?:\\{0,3}["'])?"""
_NAME = r"(?P<name>[\w./:-]{2,120}+)"
_VALUE = rf"""{_Q}(?P<secret>(?<=")[^"\\\n]{{1,4096}}+|(?<=')[^'\\\n]{{1,4096}}+|[^\s"'`\\,}}<]++)"""
_BETWEEN_FIELDS = r"(?:[\s,]|\\n){1,40}+"
_OTHER_FIELD = rf"""{_Q}(?!value)\w{{1,20}}+{_Q} ?[:=] ?{_Q}[\w:/.-]{{0,120}}+{_Q}{_BETWEEN_FIELDS}"""
_COOKIES = (
    r"""(?i)(?:\bcookie[\\"']{0,4} ?[:=] ?|--cookie[ =]|\bcurl\b[^\n|;&]{0,240}? -b )[\\"']{0,4}(?P<all>[^\n"'`\\]++)"""
)
_COOKIE = r"(?i)(?:^|; ?)(?!(?:path|domain|expires|max-age|samesite)=)[\w.-]{1,80}+=(?P<secret>[^\s;]++)"
# Every value of a Kubernetes Secret is one, whatever its name.
_MANIFEST_DATA = r"(?m)^(?P<indent> {0,16}+)(?:data|stringData):\r?\n(?P<all>(?:(?P=indent) ++\S.*+\n?)++)"
_MANIFEST_VALUE = r"""(?m)^ ++[\w.-]++: ["']?(?P<secret>[^\s"']++)"""
_MOST_CELLS = 40


class _Pair:
    """A pattern with the groups `name` and `secret`. In some, the second may as well be a word of a sentence."""

    def __init__(self, hints: str, pattern: str, may_be_a_word: bool) -> None:
        self.hints, self.pattern, self.may_be_a_word = hints.split(), pattern, may_be_a_word

    def find(self, text: str) -> Iterator[Span]:
        for match in compiled(self.pattern).finditer(text):
            value = match["secret"]
            type_ = assigned.type_under(match["name"].strip(), value)
            if type_ and (not self.may_be_a_word or is_no_word(value)):
                yield *match.span("secret"), type_


_PAIRS = (
    _Pair(
        "value",
        rf"(?i)(?:name|key|variable){_Q} {{0,16}}+[:= ] ?{_Q}{_NAME}{_Q}{_BETWEEN_FIELDS}(?:{_OTHER_FIELD}){{0,3}}?"
        rf"{_Q}(?:--|parameter|secret)?value{_Q} {{0,16}}+[:= ] ?{_VALUE}",
        may_be_a_word=False,
    ),
    _Pair("</", r"<(?P<name>[\w.:-]{2,60}+)>(?P<secret>[^<>\n]{1,4096}+)</", may_be_a_word=False),
    _Pair("', \",", rf"""[(\[,] ?["'](?:--|\#)?{_NAME}["'], ?(?=["']){_VALUE}""", may_be_a_word=True),
    # As in "set `DB_PASS` to `…`", `password == "…"`, `setPassword("…")` and `fill "#password" "…"`.
    _Pair(
        "pass pw secret token key",
        rf"""(?<![\w./:-]){_NAME}(?:[`"']? (?:to|is|[=!]==?) |\(|["'] )(?=[`"'][^\s`"']{{8}})`?{_VALUE}""",
        may_be_a_word=True,
    ),
    _Pair(
        "env set config",
        rf"\b(?:ENV|ARG|set|setx|setenv|config(?! set))(?: -[\w-]++)* {_NAME} {_VALUE}",
        may_be_a_word=True,
    ),
    # How pytest explains a value.
    _Pair("where", r"\bwhere '(?P<secret>[^'\n]{1,256}+)' = \S{0,200}\.(?P<name>\w++)(?!\S)", may_be_a_word=True),
    _Pair("requirepass masterauth", rf"\b(?P<name>requirepass|masterauth) {_VALUE}", may_be_a_word=True),
    _Pair("login", rf"\blogin \S{{1,80}}+\s{{1,12}}+(?P<name>password) {_VALUE}", may_be_a_word=True),
    _Pair(
        "|", r"(?m)^\| *+[`*]*+(?P<name>[\w .-]{2,60}+)[`*]*+ *+\| *+`?(?P<secret>[^\s|`]++)`? *+\|", may_be_a_word=True
    ),
)


def _find_cookies(text: str) -> Iterator[Span]:
    for header in compiled(_COOKIES).finditer(text):
        for cookie in compiled(_COOKIE).finditer(header["all"]):
            if len(cookie["secret"]) >= 6 and is_literal(cookie["secret"]):
                yield header.start("all") + cookie.start("secret"), header.start("all") + cookie.end("secret"), "cookie"


def _find_in_manifest(text: str) -> Iterator[Span]:
    for data in compiled(_MANIFEST_DATA).finditer(text):
        for match in compiled(_MANIFEST_VALUE).finditer(text, *data.span("all")):
            if is_literal(match["secret"]):
                yield *match.span("secret"), "secret"


def _find_in_columns(text: str) -> Iterator[Span]:
    """The cells under a heading such as `password`, in a table of Markdown, `psql` or `mysql`."""
    headings: list[str] = []
    position = 0
    for line in text.split("\n"):
        cells = line.split("|", _MOST_CELLS)
        if len(cells) == 1 and not matches(r"[-+= ]+\r?", line):
            headings = []
        elif not headings and len(cells) > 1:
            headings = [cell.strip(" \r`*")[-60:] for cell in cells]
        elif len(cells) == len(headings):
            start = position
            for heading, cell in zip(headings, cells, strict=True):
                value = cell.strip(" \r`")
                if " " not in value and (type_ := assigned.type_under(heading, value)) and is_no_word(value):
                    yield start + cell.index(value), start + cell.index(value) + len(value), type_
                start += len(cell) + 1
        position += len(line) + 1


RULES = (
    Rule(
        "password",
        "auth login",
        r"""(?i)(?:auth ?=? ?|\.login)\(["'][^"'\n]{1,80}+["'], ?["'](?P<secret>[^"'\n]{1,256}+)["']\)""",
    ),
    Rule(
        "password",
        "chose:",
        r"(?im)\b(?:password|passphrase|secret|token|api key)\b.{0,200}+\nThe user chose: (?P<secret>\S{8,}+)$",
        is_no_word,
    ),
    # The shell takes the rest of a value with a space in it for a command.
    Rule(
        "secret",
        ".env",
        r"\.env[\w.]{0,20}+:(?: line \d++:|\d++: command not found:) (?P<secret>[^\s:]++)(?! |: (?!command not))",
        is_no_word,
    ),
    # As in "admin / …".
    Rule(
        "password",
        "admin root @",
        r"""(?i)(?:\b(?:admin|root)|@[\w-]{1,63}+\.[a-z.]{2,24}+)[`*]{0,2} / [`*]{0,2}(?P<secret>[^\s`*"',;)]++)""",
        lambda value: stands_out(value.rstrip(".")) or matches(rf"[\w-]{{6,}}\d\d\.?|{LIKE_A_HASH}", value),
    ),
)
FINDERS = (
    *((hint, pair.find) for pair in _PAIRS for hint in pair.hints),
    ("cookie", _find_cookies),
    (" -b ", _find_cookies),
    ("kind: secret", _find_in_manifest),
    ("|", _find_in_columns),
)
