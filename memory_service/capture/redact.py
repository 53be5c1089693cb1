"""Replaces secrets with `[REDACTED:<type>]`.

This runs on every field of every capture, and in the hook command. So it imports only what `re` already loads, and a
pattern is neither compiled nor run until the text holds one of its hints.

Time stays linear because each repeat is bounded, or succeeds once it has started, or stops where the next attempt
would begin. Keep to that when adding a rule.
"""

import re
from collections.abc import Callable, Iterator
from functools import cache

_Span = tuple[int, int, str]  # start, end, type

_MARK = "[REDACTED:"
_MAX_PASSES = 4
_compiled: Callable[[str], re.Pattern[str]] = cache(re.compile)


# Values that stand in for a secret

_PLACEHOLDER = r"""(?x)
    \[REDACTED .*
  | \$[{(] .* | \$(?:env:)? (?: [A-Z_][A-Z0-9_]*+ | [a-z_][A-Za-z_.]*+ | \d ) | %\w+%  # a shell variable
  | (?: \#?\{ | < ) (?: \D* | .*[}>].* ) | %\( .* | (?:%s\W?)+  # a slot in a template
  | (?: [~.]{1,2}/ | /(?:etc|home|opt|root|run|tmp|usr|var|Users)\b ) .*  # the file that holds it
  | [\W_]* | [xX]{3,} | [\w-]{0,8}(?:\.{3}|…)  # masked or elided
  | (?i: your[_-]?[a-z_-]*(?:key|token|secret|password|here) | redacted | true | false | null | none )
"""
_ORDINARY_WORD = r"""(?xi)
    nil | undefined | yes | no | on | off | str | string | bytes | int | bool | boolean | any | text | varchar
  | secretstr | optional | required | empty | blank | unset | hidden | missing | expired | invalid | incorrect | wrong
  | unchanged | changed | reset | rotated | enabled | disabled | inherit | read | write | include | omit | same-origin
  | await | lambda | new
"""
_CALL = r"""(?x)
    (?: [A-Za-z_]++ | (?=\w*[._:])[A-Za-z_][\w.:]*+ ) (?: [(\[] | <[A-Z] ) (?!.*\d{4}) [][\w.,:=()<>+*-]*
  | [A-Za-z_.]++ \) \. [][\w.,:=()]+  # the last argument of one call, and the call chained to it
"""
_ATTRIBUTE = r"""(?x)
    [A-Za-z_]++ (?: (?:\??\.|->|::) [A-Za-z_]++ )+ !? | (?:self|this|process|settings|config|os|env|secrets)\.[\w.]++ !?
"""
_VARIABLE = r"(?i:(?=.*_)[a-z_]*(?:password|passwd|pwd|secret|token|key)[a-z_]*)|[a-z]+(?:Password|Secret|Token|Key)"


def _is(pattern: str, value: str) -> bool:
    return _compiled(pattern).fullmatch(value) is not None


def _has(pattern: str, value: str) -> bool:
    return _compiled(pattern).search(value) is not None


def _is_literal(value: str) -> bool:
    return not _is(_PLACEHOLDER, value[:256])


def _looks_generated(value: str) -> bool:
    """Tells a token from a run of words such as `sk-learn-compatible-estimators`, or a row of x."""
    return _has(r"\d|[a-z][A-Z]|[A-Z]{8}", value)


# Secrets known by their shape


class _Shape:
    """A pattern whose group `secret` is replaced when `accept` agrees. Hints are lower case, between spaces."""

    __slots__ = ("accept", "hints", "pattern", "type")

    def __init__(self, type_: str, hints: str, pattern: str, accept: Callable[[str], bool] = _is_literal) -> None:
        self.type = type_
        self.hints = hints.split()
        self.pattern = pattern
        self.accept = accept

    def find(self, text: str) -> Iterator[_Span]:
        for match in _compiled(self.pattern).finditer(text):
            if self.accept(match["secret"]):
                yield *match.span("secret"), self.type


# A token also starts after an escape, as in "line\nghp_…" or "key%3Dghp_…".
_START = r"(?:(?<![A-Za-z0-9])|(?<=\\[nrt])|(?<=%[0-9A-F]{2}))"


def _token(type_: str, hints: str, pattern: str, accept: Callable[[str], bool] = bool) -> _Shape:
    return _Shape(type_, hints, rf"(?a){_START}(?P<secret>{pattern})(?![A-Za-z0-9])", accept)


_KEY_LABEL = r"[A-Z0-9 ]{0,24}PRIVATE KEY(?: BLOCK)? ?-{4,5}"
_KEY_BEGIN = rf"-{{4,5}} ?BEGIN {_KEY_LABEL}"
_KEY_END = rf"-{{4,5}} ?END {_KEY_LABEL}"
_BASE64 = r"(?:[A-Za-z0-9+/=]|\\/)"
_NEWLINE = r"(?:[\r\n]|\\{1,4}[rn])"
_GAP = rf"(?:{_NEWLINE}|[ \t])++"
_KEY_HEADER = r"(?:Proc-Type|DEK-Info|Version|Comment): [^\r\n\\]{0,120}+"
_KEY_LAST_LINE = rf"{_NEWLINE}++[ \t]*+{_BASE64}++(?=$|[\r\n\\\"'.…])"
_WHOLE_KEY = rf"{_KEY_BEGIN}(?s:(?!----).)*+{_KEY_END}"
_KEY_LINES = rf"(?:(?:{_GAP})?{_BASE64}{{16,}}+)++(?:{_KEY_LAST_LINE})?"
_KEY_WITHOUT_END = rf"{_KEY_BEGIN}(?:{_GAP}{_KEY_HEADER}){{0,4}}+{_KEY_LINES}"
# The end line is optional here and checked afterwards: failing would retry from every line of a long block.
_KEY_WITHOUT_BEGIN = rf"(?<![A-Za-z0-9+/=\\])(?:{_BASE64}{{40,}}+{_GAP})++(?:(?:{_BASE64}++{_GAP})?{_KEY_END})?"

_URL_USER = r"(?:\[REDACTED:[a-z-]+\]|[^\s:/\[\"]{0,128}+)"
_URL_PASSWORD = r"""[^\s/"]{1,512}(?=@)|[^\s"@:]{1,128}+(?<!/)(?=@)"""
_NOT_A_PORT = r"(?!\d{1,5}[/?#,)'])"
_AUTHORIZATION = r"""authorization[\\"'\]]{0,4} ?[:=,] {0,4}[\\"']{0,4}"""
_CREDENTIAL = r"[\w.~+/-]++=*+"
_SAME_COMMAND = r"(?: [^\n|;&]{0,200}?)??"
_ARGUMENT = r"""[^\s"'`\\]++"""

_SHAPES = (
    # Prose that names both lines of a key has neither a line break nor key material between them.
    _Shape("private-key", "private", rf"(?P<secret>{_WHOLE_KEY})", lambda key: _has(rf"{_NEWLINE}|\w{{16}}", key)),
    _Shape("private-key", "private", rf"(?P<secret>{_KEY_WITHOUT_END})", bool),
    _Shape("private-key", "---end", rf"(?P<secret>{_KEY_WITHOUT_BEGIN})", lambda key: key.endswith("-")),
    _token("private-key", "age-secret-key-", r"AGE-SECRET-KEY-1[A-Z0-9]{58}"),
    _token("jwt", "eyj", r"(?<![_-])eyJ[\w-]{8,}+\.[\w-]{2,}+(?:\.[\w-]*+){1,3}(?<!\.)"),
    _token("aws-access-key", "akia asia abia acca", r"(?:AKIA|ASIA|ABIA|ACCA)[A-Z0-9]{16}"),
    _token("github-token", "ghp_ gho_ ghu_ ghs_ ghr_", r"gh[pousr]_[A-Za-z0-9]{20,}+"),
    _token("github-token", "github_pat_", r"github_pat_\w{22,}+", _looks_generated),
    _token("gitlab-token", "glpat- glrt- gldt- glptt-", r"gl(?:pat|rt|dt|ptt)-[\w-]{20,}+(?:\.\w{2}\.\w{9})?"),
    _token("anthropic-key", "sk-ant-", r"sk-ant-[\w-]{20,}+", _looks_generated),
    _token(
        "openai-key", "sk-", r"sk-[\w-]{20,}+", lambda key: _has(r"\w{16}|[A-Z].{,9}\d", key) and _looks_generated(key)
    ),
    _token("stripe-key", "k_live_ k_test_ whsec_", r"(?:[sr]k_(?:live|test)|whsec)_[A-Za-z0-9]{16,}+"),
    _token("slack-token", "xox xapp-", r"(?:xox[abceprs]|xapp)-\d[A-Za-z0-9-]{9,}+"),
    _token("google-key", "aiza gocspx- ya29.", r"AIza[\w-]{35,}+|GOCSPX-[\w-]{28,}+|ya29\.(?:\w\.)?[\w-]{20,}+"),
    _token("memory-service-key", "msk_", r"msk_[0-9a-f]{12}_[0-9a-f]{48}"),
    _token("huggingface-token", "hf_", r"hf_[A-Za-z0-9]{30,}+"),
    _token("npm-token", "npm_", r"npm_[A-Za-z0-9]{36,}+"),
    _token("pypi-token", "pypi-age", r"pypi-AgE[\w-]{40,}+"),
    _token("docker-token", "dckr_", r"dckr_[po]at_[\w-]{20,}+"),
    _token("sendgrid-key", "sg.", r"SG\.[\w-]{22}\.[\w-]{43}"),
    _token("digitalocean-token", "_v1_", r"do[por]_v1_[a-f0-9]{64}"),
    _token("shopify-token", "shp", r"shp(?:at|ca|pa|ss)_[a-fA-F0-9]{32}"),
    _token("vault-token", "hvs. hvb.", r"hv[sb]\.[\w-]{24,}+", _looks_generated),
    _token("groq-key", "gsk_", r"gsk_[A-Za-z0-9]{48,}+"),
    _token("xai-key", "xai-", r"xai-[A-Za-z0-9]{60,}+"),
    _token("linear-key", "lin_api_", r"lin_api_[A-Za-z0-9]{40}"),
    _token("telegram-token", ":aa", r"(?:bot)?\d{8,10}:AA[\w-]{33}"),
    _Shape("webhook", "hooks.slack", r"hooks\.slack\.com/(?:services|workflows|triggers)/(?P<secret>[\w/]{20,}+)"),
    _Shape("webhook", "/webhooks/", r"discord(?:app)?\.com/api/webhooks/\d++/(?P<secret>[\w-]{40,}+)"),
    _Shape("password", "://", rf"://{_URL_USER}:{_NOT_A_PORT}(?P<secret>{_URL_PASSWORD})@(?!sha256:)"),
    _Shape(
        "password", "curl", rf"\bcurl{_SAME_COMMAND} (?:-u ?|--user[ =])[\"']?[^\s:]{{0,128}}+:(?P<secret>{_ARGUMENT})"
    ),
    _Shape(
        "password", "mysql mariadb", rf"\b(?:mysql|mariadb)[a-z]{{0,5}}{_SAME_COMMAND} -p[\"']?(?P<secret>{_ARGUMENT})"
    ),
    _Shape(
        "password", "sshpass docker", rf"\b(?:sshpass|docker login{_SAME_COMMAND}) -p [\"']?(?P<secret>{_ARGUMENT})"
    ),
    _Shape(
        "authorization",
        "authorization",
        rf"(?i){_AUTHORIZATION}(?:bearer|basic|token|apikey|bot) ++(?P<secret>{_CREDENTIAL})",
        lambda value: _is_literal(value) and not _is(r"[A-Z]?[a-z]{1,14}\.?|[A-Z_]+", value),
    ),
    _Shape(
        "authorization",
        "bearer",
        rf"(?i)\bbearer ++(?P<secret>{_CREDENTIAL})",
        lambda value: len(value) >= 16 and _has(r"\d", value),
    ),
)


# Secrets known by the name that they are assigned to

# A name counts only by its last word, so `max_tokens`, `token_count` and `password_file` do not.
_SECRET_NAME = r"""
    (?P<password> pass(?:word|wd|phrase) | pwd | (?<=\w[_.])pass | senha | contraseña )
  | (?P<api_key> (?:api|access|account|auth|app|license|subscription)[_ -]?key )
  | (?P<secret> secret(?:[_-]?key(?:[_-]base)?)? | (?:private|signing|encryption|master)[_-]?key )
  | (?P<token> (?=token) (?<!page_)(?<!page)(?<!next_)(?<!next)(?<![be]os_)(?<!pad_)(?<!unk_) token )
  | (?P<authorization> authorization )
"""
_NAME_HINTS = ("pass", "pwd", "senha", "contraseña", "key", "secret", "token", "authorization")
_SECRET_KEY = rf"(?xi) (?: {_SECRET_NAME} | (?P<cookie> cookie ) ) $"
_OPERATOR = r"""
    (?: \\{0,3}["']\]? | \*\* | ` )? [ \t]*+  # the end of a quoted or bold name
    (?: :[ ]?str(?:ing)?[ ]?= | := | => | =(?!=) | :(?!:)(?:\*\*(?=[ ]))? )
  | [ ]  # after a command-line flag
"""
_ASSIGNMENT = rf"""(?xi) (?:{_SECRET_NAME}) (?P<operator>{_OPERATOR}) [ \t]*+ (?P<quote> \\{{0,3}}["'] | ` )?"""
_QUOTED = r"(?:(?!{quote})(?:\\.|[^\\\n]))*+(?={quote})"
# A bare value may hold punctuation, but not the start of the next assignment or an escaped line break.
_BARE = r"""(?:[^\s"'`\\&;,]|[&;,](?=[^\s"'`\\])(?![\w .-]{1,32}=)|\\(?![nrt"'\\]))"""
_CLOSERS = ".:)]}"  # at the end of a bare value, these belong to the sentence or the code around it
_LOOKAHEAD = 96  # of a bare value: enough to judge it, and a bound on what a rejected one costs


def _type_named(match: re.Match[str]) -> str:
    return next(group for group, word in match.groupdict().items() if word).replace("_", "-")


def _is_secret_string(type_: str, value: str) -> bool:
    """Judges a value that is known to be a string, not code."""
    if not _is_literal(value) or _is(_ORDINARY_WORD, value):
        return False
    if type_ == "authorization":
        return _is(r"\S{12,}", value) and _has(r"\d", value)
    # The tokens of a parser or a language model are short words.
    return type_ != "token" or (not _has(r"\s", value) and (len(value) >= 8 or _has(r"[^\W\d]\d", value)))


def _is_secret_word(type_: str, value: str, before: str, operator: str, after: str) -> bool:
    """Judges an unquoted value, which may as well be code or the next word of a sentence."""
    if not _is_secret_string(type_, value) or _is(_CALL, value):
        return False
    is_argument = after.startswith((",", ")"))
    if operator == "=" and not is_argument and _has(r"(?:^|[^\w.(])[A-Z0-9_]+$", before):
        return True  # an environment variable
    is_code = is_argument or (operator != "=" and "=" in operator)
    if _is(_ATTRIBUTE, value) or (is_code and _is(_VARIABLE, value)):
        return False
    if not _is(r"[^\W\d]+(?:-[^\W\d]+)*", value):
        return not value.isdigit() or len(value) >= 4
    if operator in ("=", " "):
        return not is_argument and (operator == "=" or len(value) >= 6)
    # Letters alone count only as the whole value of a line of YAML or INI.
    alone = _has(r"(?:^|\n|\\n)[ \t-]*[\w.-]+$", before) and _is(r"(?s)[ \t]*(?:(?:[\r\n#]|\\n).*)?", after)
    return alone and len(value) >= 4 and not before.lower().endswith(value.lower())


def _quoted_value(text: str, start: int, quote: str) -> str | None:
    match = _compiled(_QUOTED.format(quote=re.escape(quote))).match(text, start)
    # In `input("Password: ")` the quote closes a string, and what follows it is code.
    return match[0] if match and not match[0].startswith((")", ",", ";", " ")) else None


def _assigned_secret_end(text: str, match: re.Match[str]) -> int | None:
    type_, operator, start = _type_named(match), match["operator"], match.end()
    before = text[max(0, match.start() - 48) : match.start("operator")]
    if operator == " " and not _has(r"(?<![\w-])--(?!no-|ask-)[\w-]+$", before):
        return None
    if match["quote"] and (quoted := _quoted_value(text, start, match["quote"])) is not None:
        return start + len(quoted) if _is_secret_string(type_, quoted) else None
    bare = _compiled(f"{_BARE}++")
    head = bare.match(text, start, start + _LOOKAHEAD)
    if not head or head[0].startswith((")", ",", ";", "&")) or (operator == " " and head[0].startswith("-")):
        return None
    value = head[0].rstrip(_CLOSERS)
    end = start + len(value)
    if not _is_secret_word(type_, value, before, operator, text[end : end + 16]):
        return None
    rest = bare.match(text, end)
    return end + len(rest[0].rstrip(_CLOSERS)) if rest else end


def _find_assigned(text: str) -> Iterator[_Span]:
    position = 0
    while match := _compiled(_ASSIGNMENT).search(text, position):
        end = _assigned_secret_end(text, match)
        if end is not None:
            yield match.end(), end, _type_named(match)
        position = end or match.end()


# Shapes go first, as they name the type more exactly.
_FINDERS: tuple[tuple[str, Callable[[str], Iterator[_Span]]], ...] = (
    *((hint, shape.find) for shape in _SHAPES for hint in shape.hints),
    *((hint, _find_assigned) for hint in _NAME_HINTS),
)


def _replace(text: str, spans: Iterator[_Span], found: set[str]) -> str:
    parts: list[str] = []
    position = 0
    for start, end, type_ in spans:
        parts += text[position:start], f"{_MARK}{type_}]"
        found.add(type_)
        position = end
    return "".join(parts) + text[position:]


def redact(text: str) -> tuple[str, list[str]]:
    """Returns the text without its secrets, and the sorted types of those found."""
    found: set[str] = set()
    # A replacement can change how its neighbour reads, so go on until nothing changes.
    for _ in range(_MAX_PASSES):
        before, lowered = text, text.lower()
        for find in dict.fromkeys([find for hint, find in _FINDERS if hint in lowered]):
            text = _replace(text, find(text), found)
        if text == before:
            break
    return text, sorted(found)


def redact_json(value: object) -> tuple[object, list[str]]:
    """Like `redact`, through nested dicts and lists: keys, strings, and whole strings under a key such as `password`.

    The argument is not changed. Keys that redact alike are numbered, so that no entry is lost.
    """
    found: set[str] = set()
    top: list[object] = []
    # A stack, not recursion: the depth is the sender's choice.
    pending: list[tuple[object, object, object]] = [([value], top, None)]

    def copy(item: object, key: object) -> object:
        if isinstance(item, str):
            return _redact_string(item, key, found)
        if isinstance(item, dict | list):
            empty: object = {} if isinstance(item, dict) else []
            pending.append((item, empty, key))
            return empty
        return item

    while pending:
        source, target, key = pending.pop()
        if isinstance(source, dict) and isinstance(target, dict):
            for name, item in zip(_redact_keys(list(source), found), source.values(), strict=True):
                target[name] = copy(item, name)
        elif isinstance(source, list) and isinstance(target, list):
            target.extend(copy(item, key) for item in source)
    return top[0], sorted(found)


def _redact_string(value: str, key: object, found: set[str]) -> str:
    text, types = redact(value)
    found.update(types)
    named = _compiled(_SECRET_KEY).search(key[-32:]) if isinstance(key, str) else None
    if named is None:
        return text
    type_ = _type_named(named)
    # The scheme of an authorization header is no secret, and helps whoever reads the record.
    start = scheme.end() if type_ == "authorization" and (scheme := re.match(r"[A-Za-z][\w-]{0,20} ", text)) else 0
    if not _is_secret_string("secret" if type_ == "authorization" else type_, text[start:]):
        return text
    found.add(type_)
    return f"{text[:start]}{_MARK}{type_}]"


def _redact_keys(keys: list[object], found: set[str]) -> Iterator[object]:
    taken = set(keys)
    last_number: dict[str, int] = {}
    for key in keys:
        stem = _redact_string(key, None, found) if isinstance(key, str) else None
        if stem is None or stem == key:
            yield key
            continue
        name = stem
        while name in taken:
            last_number[stem] = last_number.get(stem, 1) + 1
            name = f"{stem} ({last_number[stem]})"
        taken.add(name)
        yield name
