"""Secrets that are known by the name that they are assigned to."""

import re
from collections.abc import Iterator

from memory_service.capture.redact.values import (
    ATTRIBUTE,
    CALL,
    ORDINARY_WORD,
    PASSWORD_WORD,
    PASSWORD_WORDS,
    VARIABLE,
    Span,
    compiled,
    has,
    is_code_or_place,
    is_literal,
    is_no_word,
    matches,
    stands_out,
)

# A name counts only by its last word, so `max_tokens`, `token_count` and `password_file` do not.
_SECRET_NAME = rf"""
    (?: (?P<password> pass(?:word|wd|phrase|code) | pwd | (?<=\w[_.-])(?:pass|pw) | (?<=[a-z])(?-i:Pass|Pw) | \bpw
          | \bpass(?==) | (?:db|require|store|key|ssh)pass | masterauth | (?<![a-z])psk | {PASSWORD_WORD} )
      | (?P<api_key> (?:api|access|account|auth|app|license|subscription)[_ -]?key | 密钥 )
      | (?P<secret> secret(?:[_-]?key(?:[_-]base)?)? | (?:private|signing|encryption|master)[_-]?key
          | key-data | mnemonic )
      | (?P<token> (?=token) (?<!page_)(?<!page)(?<!next_)(?<!next)(?<![be]os_)(?<!pad_)(?<!unk_) token | 令牌 )
      | (?P<authorization> authorization )
      | (?P<credential> (?:(?<![a-z])|(?-i:(?=[A-Z])))
          (?: key | auth | cred(?:ential)?s? | salt | pepper | pat | pin | sig(?:nature)?
            | secret_id | sess(?:ion)?id(?==) ) ) )
    (?: [_-]? (?: prod(?:uction)? | staging | dev | test | live | old | new | value | string | b(?:ase)?64 | \d ) )?
"""
# Keys of things that are no secret.
_OTHER_KEY = r"""(?xi)
    (?: cache | primary | foreign | public | pub | publishable | sort | partition | hash | range | row | object | s3
      | idempotency | routing | project | issue | fact | lock | dedupe? | unique | group | i18n | host | gpg | site
      | query | local_?storage | redis | kms | fingerprint ) [_ -]? key $
"""
HINTS = (
    *"pass pw psk key secret token auth cred salt pepper pat pin sig sess mnemonic 密钥 令牌".split(),
    *PASSWORD_WORDS,
)
_SECRET_KEY = rf"(?xi) (?: {_SECRET_NAME} | (?P<cookie> cookie ) ) $"
_OPERATOR = r"""
    (?: \\{0,3}["']\]? | \*\* | ` )? [ \t]*+  # the end of a quoted or bold name
    (?: :[ ]?str(?:ing)?[ ]?= | := | => | \?= | =(?!=) | ： | :(?!:)(?:\*\*(?=[ ]))? )
  | [ ]  # after a command-line flag
"""
_ASSIGNMENT = rf"""(?xi) (?:{_SECRET_NAME}) (?P<operator>{_OPERATOR}) [ \t]*+ (?P<quote> \\{{0,3}}["'] | ` )?"""
_QUOTED = r"(?:(?!{quote})(?:\\.|[^\\\n]))*+(?={quote})"
# A bare value may hold punctuation, but not the start of the next assignment or an escaped line break.
_BARE = r"""(?:[^\s"'`\\&;,，。；）]|[&;,](?=[^\s"'`\\])(?![\w .-]{1,32}=)|\\(?![nrt"'\\]))"""
_CLOSERS = ".:)]}"  # at the end of a bare value, these belong to the sentence or the code around it
_LOOKAHEAD = 96  # of a bare value: enough to judge it, and a bound on what a rejected one costs


def _type_named(match: re.Match[str]) -> str:
    return next(group for group, word in match.groupdict().items() if word).replace("_", "-")


def type_under(name: str, value: str) -> str | None:
    """The type of secret that a string is, if it is one under this name."""
    named = compiled(_SECRET_KEY).search(name[-48:])
    type_ = named and _type_named(named)
    if type_ == "credential":
        return type_ if _is_credential(name[-48:], value) else None
    return type_ if type_ and _is_secret_string("secret" if type_ == "authorization" else type_, value) else None


def _is_credential(name: str, value: str) -> bool:
    """Under a name such as `key` or `auth`, which other things have too, the value must look the part."""
    if has(_OTHER_KEY, name) or has(r"\s", value) or is_code_or_place(value):
        return False
    if has(r"(?i)pin$", name):
        return matches(r"\d{4,8}", value)
    if has(r"[A-Z\d]_[A-Z_]+$", name):  # an environment variable
        return (
            len(value) >= 8 and is_literal(value) and not matches(r"[a-z]+(?:[-_:.][a-z]*(?:v\d)?)+|[a-z]{,9}", value)
        )
    is_of_a_service = has(r"(?i)[?&]\w+$|[a-z][_-]key$|auth$", name) and len(value) >= 16 and is_no_word(value)
    return is_of_a_service or (stands_out(value) and not has(r"\w:\w+:", value))


def _is_secret_string(type_: str, value: str) -> bool:
    """Judges a value that is known to be a string, not code."""
    if not is_literal(value) or matches(ORDINARY_WORD, value):
        return False
    if type_ == "authorization":
        return matches(r"\S{12,}", value) and has(r"\d", value)
    # The tokens of a parser or a language model are short words.
    return type_ != "token" or (not has(r"\s", value) and (len(value) >= 8 or has(r"[^\W\d]\d", value)))


def _is_secret_word(type_: str, value: str, before: str, operator: str, after: str) -> bool:
    """Judges an unquoted value, which may as well be code or the next word of a sentence."""
    if not _is_secret_string(type_, value) or matches(CALL, value):
        return False
    is_argument = after.startswith((",", ")"))
    if operator == "=" and not is_argument and has(r"(?:^|[^\w.(])[A-Z0-9_]+$", before):
        return True  # an environment variable
    is_code = is_argument or (operator != "=" and "=" in operator)
    if matches(ATTRIBUTE, value) or (is_code and matches(VARIABLE, value)):
        return False
    if not matches(r"[^\W\d]+(?:-[^\W\d]+)*", value):
        return not value.isdigit() or len(value) >= 4
    if operator in ("=", " "):
        return not is_argument and (operator == "=" or len(value) >= 6)
    # Letters alone count only as the whole value of a line of YAML or INI.
    alone = has(r"(?:^|\n|\\n)[ \t-]*[\w.-]+$", before) and matches(r"(?s)[ \t]*(?:(?:[\r\n#]|\\n).*)?", after)
    return alone and len(value) >= 4 and not before.lower().endswith(value.lower())


def _quoted_value(text: str, start: int, quote: str) -> str | None:
    match = compiled(_QUOTED.format(quote=re.escape(quote))).match(text, start)
    # In `input("Password: ")` the quote closes a string, and what follows it is code.
    return match[0] if match and not match[0].startswith((")", ",", ";", " ")) else None


def _assigned_secret_end(text: str, match: re.Match[str]) -> int | None:
    type_, operator, start = _type_named(match), match["operator"], match.end()
    before = text[max(0, match.start() - 48) : match.start("operator")]
    if operator == " " and not has(r"(?<![\w-])--(?!no-|ask-)[\w-]+$", before):
        return None
    if match["quote"] and (quoted := _quoted_value(text, start, match["quote"])) is not None:
        is_secret = _is_credential(before, quoted) if type_ == "credential" else _is_secret_string(type_, quoted)
        return start + len(quoted) if is_secret else None
    bare = compiled(f"{_BARE}++")
    head = bare.match(text, start, start + _LOOKAHEAD)
    if not head or head[0].startswith((")", ",", ";", "&")) or (operator == " " and head[0].startswith("-")):
        return None
    value = head[0].rstrip(_CLOSERS)
    end = start + len(value)
    if type_ == "credential" and not _is_credential(before, value):
        return None
    if not _is_secret_word(type_, value, before, operator, text[end : end + 16]):
        return None
    rest = bare.match(text, end)
    return end + len(rest[0].rstrip(_CLOSERS)) if rest else end


def find_assigned(text: str) -> Iterator[Span]:
    position = 0
    while match := compiled(_ASSIGNMENT).search(text, position):
        end = _assigned_secret_end(text, match)
        if end is not None:
            yield match.end(), end, _type_named(match)
        position = end or match.end()
