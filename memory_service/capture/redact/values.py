"""Telling a secret from what may stand in its place: a variable, a placeholder, code or an ordinary word."""

import re
from collections.abc import Callable, Iterator
from functools import cache

Span = tuple[int, int, str]  # start, end, type

compiled: Callable[[str], re.Pattern[str]] = cache(re.compile)

# "Password" in other languages. A word may be the stem of its forms, so none is a part of an English word.
PASSWORD_WORDS = (
    "senha, palavra-passe, contraseña, passwort, kennwort, wachtwoord, hasło, hasła, heslo, mot de passe, lösenord, "
    "passord, adgangskode, salasana, jelszó, şifre, parola, kata sandi, mật khẩu, парол, κωδικός, סיסמ, كلمة المرور, "
    "رمز عبور, पासवर्ड, รหัสผ่าน, 密码, 密碼, 口令, パスワード, 비밀번호, 비번"
).split(", ")
PASSWORD_WORD = f"(?:{'|'.join(PASSWORD_WORDS).replace(' ', '[ ]')})(?:(?<=[а-я])[а-я]{{0,3}}|si|et|nya)?"

_PLACEHOLDER = r"""(?x)
    \[REDACTED .*
  | \$[{(] .* | \$(?:env:)? (?: [A-Z_][A-Z0-9_]*+ | [a-z_][A-Za-z_.]*+ | \d ) | %\w+%  # a shell variable
  | (?: \#?\{ | < ) (?: \D* | .*[}>].* ) | %\( .* | (?:%s\W?)+  # a slot in a template
  | (?: [~.]{1,2}/ | /(?:etc|home|opt|root|run|tmp|usr|var|Users)\b ) .*  # the file that holds it
  | //[gp]?  # the end of a substitution in sed
  | [\W_]* | [xX]{3,} | [\w-]{0,8}(?:\.{3}|…)  # masked or elided
  | (?i: your[_-]?[a-z_-]*(?:key|token|secret|password|here) | redacted | true | false | null | none )
"""
ORDINARY_WORD = r"""(?xi)
    nil | undefined | yes | no | on | off | str | string | bytes | int | bool | boolean | any | text | varchar
  | secretstr | optional | required | empty | blank | unset | hidden | missing | expired | invalid | incorrect | wrong
  | unchanged | changed | reset | rotated | enabled | disabled | inherit | read | write | include | omit | same-origin
  | await | lambda | new
"""
CALL = r"""(?x)
    (?: [A-Za-z_]++ | (?=\w*[._:])[A-Za-z_][\w.:]*+ ) (?: [(\[] | <[A-Z] ) (?!.*\d{4}) [][\w.,:=()<>+*-]*
  | [A-Za-z_.]++ \) \. [][\w.,:=()]+  # the last argument of one call, and the call chained to it
"""
ATTRIBUTE = r"""(?x)
    [A-Za-z_]++ (?: (?:\??\.|->|::) [A-Za-z_]++ )+ !? | (?:self|this|process|settings|config|os|env|secrets)\.[\w.]++ !?
"""
VARIABLE = r"(?i:(?=.*_)[a-z_]*(?:password|passwd|pwd|secret|token|key)[a-z_]*)|[a-z]+(?:Password|Secret|Token|Key)"
LIKE_A_HASH = r"[0-9a-f]{32}|[0-9a-f]{48}|[0-9a-f]{64}"
# Names that hold digits and are no secret.
_TERMS = r"""(?xi)
    (?<![\d]) (?: sha-?\d{1,3} | md5 | base(?:32|58|64)(?:url)? | b64 | utf-?(?:8|16) | argon2(?:id?|d)? | pbkdf2
      | oauth[12] | x\.?509 | (?:ed|x|curve)25519 | [hrep]s(?:256|384|512) | (?:aes|rsa|\bp)-?\d{3,4} | u?int\d\d?
      | float\d\d | [2m]fa | pkcs\d\d? | ipv[46] | i18n | a11y | k8s | e2e | s3 | ec2 | auth0 | 1password | boto3
      | sqlite3 | psycopg[23] | python3 | http[23] | (?<![a-z])v\d\d? | (?-i:V\d(?![a-z]))
      | \b(?:android|ios|macos|windows|node|java|jdk|php|postgres|mysql|ubuntu|debian|chrome)\d\d?$ ) (?!\d)
"""
_NAME_OF_A_THING = r"""(?xi)
    [0-9a-f]{7,12} | [0-9a-f]{32} | [0-9a-f]{40} | [0-9a-f]{64} | [0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}
  | (?:sha\d{1,3}|md5)[-:=].* | (?:toolu|call|msg|req|ses)_\w+ | [\d.:,_TZ+-]+[a-z]{0,6} | \d+(?:[-/][a-z]+)+ | \#\d+
"""
_PLACE = r"""(?x)
    \w+://.* | (?:[~.]{0,2}|[A-Z]:)[/\\][a-z._].* | (?:[a-z_.@][a-z\d_.-]*/)+[\w.*-]* | -.* | [\w.-]+:\d{1,5}(?:-\d+)?
  | [\w.@/+-]+\.[a-z]{1,5}(?:[:\#]L?\d[\d:-]*)? | [\w@/-]*\d+(?:\.\d+)+[\w.+-]*
"""


def matches(pattern: str, value: str) -> bool:
    return compiled(pattern).fullmatch(value) is not None


def has(pattern: str, value: str) -> bool:
    return compiled(pattern).search(value) is not None


def is_literal(value: str) -> bool:
    return not matches(_PLACEHOLDER, value[:256])


def looks_generated(value: str) -> bool:
    """Tells a token from a run of words such as `sk-learn-compatible-estimators`, or a row of x."""
    return has(r"\d|[a-z][A-Z]|[A-Z]{8}", value)


def is_code_or_place(value: str) -> bool:
    """A call, an attribute, an environment variable, a flag, a path, an address or a version."""
    return any(matches(one, value[:256]) for one in (_PLACE, CALL, ATTRIBUTE, r"[A-Z][A-Z\d]*(?:_[A-Z\d*]+)+=?"))


def is_no_word(value: str) -> bool:
    """Whether it has digits or signs among its letters, as no word of a sentence and few names in code have."""
    if not is_literal(value) or is_code_or_place(value):
        return False
    rest = compiled(_TERMS).sub("", value[:256])
    return has(r"[A-Za-z]", rest) and has(r"\d|\w[!@#$%^&*+~]+\w|[a-z][A-Z]{2,3}[a-z]{1,2}[A-Z]+[a-z]{0,2}[A-Z]", rest)


def stands_out(value: str) -> bool:
    """Whether it would be taken for a secret even some words away from what announces one. No hash or id would."""
    if len(value) < 8 or not is_no_word(value) or matches(_NAME_OF_A_THING, value[:256]):
        return False
    rest = compiled(_TERMS).sub("", value[:256])
    if has(r"[=(){}<>\[\]|]", rest.rstrip("=")):
        return False
    return has(r"\d[A-Za-z]+\d|[a-z]\d+[a-z]|[a-z]{4}\d|[!@#$%^&*]\w*\d|\d[!@#$%^&*]", rest) or (
        has(r"[A-Z]", rest) and has(r"[a-z]", rest) and has(r"\d", rest)
    )


def looks_random(value: str) -> bool:
    """Whether it would be taken for a secret with nothing to announce it: few of its letters make up words."""
    if matches(r"[A-Za-z]{3,}(?:\d{2,}[!#$%&*]+|[!@$&*]\d{3,}!?)", value):
        return True
    in_words = compiled(r"[A-Z]?(?=[a-z]{0,3}[aeiouy])[a-z]{3,}|[A-Z]{5,}").findall(value)
    is_mixed = len(value) >= 14 and all(has(kind, value) for kind in ("[a-z]", "[A-Z]", r"\d[A-Za-z]"))
    return is_mixed and value.isalnum() and sum(map(len, in_words)) < 0.6 * len(value) and stands_out(value)


class Rule:
    """A pattern whose group `secret` is replaced when `accept` agrees. Hints are lower case, between spaces."""

    __slots__ = ("accept", "hints", "pattern", "type")

    def __init__(self, type_: str, hints: str, pattern: str, accept: Callable[[str], bool] = is_literal) -> None:
        self.type = type_
        self.hints = hints.split()
        self.pattern = pattern
        self.accept = accept

    def find(self, text: str) -> Iterator[Span]:
        for match in compiled(self.pattern).finditer(text):
            if self.accept(match["secret"]):
                yield *match.span("secret"), self.type
