"""Secrets that a sentence announces, as in "the password is …"."""

import re
from collections.abc import Iterator

from memory_service.capture.redact.values import (
    LIKE_A_HASH,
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

_KEY_WORDS = "密钥 秘钥 金鑰 令牌 トークン 토큰 токен".split()
_NOUN = rf"""(?xi) (?<!REDACTED:) (?<!REDACTED:api-)
    (?: (?<![a-z]) (?: (?P<password> pass(?:word|wd|phrase|code)s? | pwd? | mdp | pass(?=[ ](?:is|est?|ist|é)[ ])
                         | pin(?:[ ]code)?(?=[ ]is[ ])
                         | (?:user(?:name)?:?|in[ ]as)[ ]\S{{1,40}}\s(?:and[ ]|/[ ])?pass
                         | (?:wi-?fi|db|admin|root|sudo|ssh|vpn)[ ]pass )
                     | (?P<api_key> (?:api|access|license|licence|secret|signing|encryption|master|admin)[ _-]?keys? )
                     | (?P<secret> secrets? | (?:recovery|backup)[ ]codes? | (?:[2m]fa|t?otp)[ ]seed )
                     | (?P<token> token )
                     | (?P<credential> cred(?:ential)?s | key | (?:log|sign)(?:ged|ed)?[ -]?in ) ) (?a:(?![\w/-]|\.\w))
      | (?!(?<=[a-z])senha) (?P<password_> {PASSWORD_WORD} ) (?!(?<=[a-z])(?:[a-z_/-]{{2}}|\.\w))
      | (?P<secret_> {"|".join(_KEY_WORDS)} )
      | (?P<api_key_> \b(?:clé|clave|chave|chiave|ключ)[ ](?:d[ae][ ]|d')?api | \bapi[ -]?(?:キー|키|ключ|schlüssel) ) )
"""
HINTS = (*"pass pw mdp pin seed key secret token cred log sign code api".split(), *PASSWORD_WORDS, *_KEY_WORDS)
# From the noun to its value: "for the staging database is now".
_IS = r"""(?xi) [`*"']{0,2}
    (?: [ ](?:for|of|on|in|to|at|from|do|da|de|für) (?:[ ][^\s,;:]{1,40}(?<![.?!])){1,5}? )??
    (?: (?: [ ](?:is|was|are|will[ ]be|should[ ]be|é|es|ist|lautet|est) | ['’]s
          | (?:[ ](?:is|was|has[ ]been))?[ ](?:changed|set|reset|rotated|updated)[ ]to )
        (?:[ ](?:now|still|just|actually|currently))? :? \s{1,2}
      | [ ]?(?:是|为|改成|改为|设为|は|는)[:：]?[ ]? | \?\n?The[ ]user[ ]chose:[ ] )
"""
_CHANGED = r"(?i)\b(?:change|set|reset|rotate|update)d?(?: [\w'-]+){0,3} $"
_VALUE = r"""(?x) (?: \*\* )?
    (?: ` (?P<a>[^`\n]{1,256}+) ` | " (?P<b>[^"\n]{1,256}+) " | ' (?P<c>[^'\n]{1,256}+) '(?!\w)
      | “ (?P<d>[^”\n]{1,256}+) ” | (?P<bare>[!#-&(-_a-~]{1,512}+) )
"""
_WORD = r"[!#-&(-+\--_a-~]++"
_AROUND_A_WORD = "([*<", ".:;)]*>?"
# What is said of a password, as against what a password is.
_SAID_OF_ONE = r"""(?xi)
    \w+(?:ed|ing|ly|[ai]ble|ive|ous|ful|less|al|ent|ant|ary|ory|ic|en|wn|where|ion)
  | correct | right | valid | fine | ok(?:ay)? | good | bad | weak | strong | short | long | simple | easy | safe
  | unsafe | (?:in)?secure | secret | private | public | plain(?:text)? | clear(?:text)? | random | unique | stale
  | old | same | set | sent | kept | lost | gone | left | built | held | found | read | there | here | above
  | below | next | now | not | too | this | that | it | what | mine | yours | ours | ready | enough
  | default | case-\w+ | \w+-\w+ed | \w+-only
  | \w{3,}(?:[ai]d[ao]|ori[ao]|oire|lich|ig) | (?:in)?correc?t[ae]? | falsch | leer | vide
"""
_ENDS_A_SENTENCE = r"(?:[.?]|(?<!\d)!)(?:\s|$)(?!The user chose)|[。！？](?!\nThe user chose)|\n\n(?!```)"
# Many keys look like hashes, and many passwords like the name of a branch. The word before them tells which it is.
_LIKE_AN_ID = r"[0-9a-f]{40}|[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}"
_LIKE_A_NAME = r"(?:[A-Za-z]{3,}[-_]){2,}\d{2,}|(?:[A-Za-z]{3,}[-_])+\d+[-_][A-Za-z]{3,}"
_BEFORE_A_THING = r"""(?xi)
    (?: \b (?: in | on | at | of | for | from | by | since | see | commit | branch | session | request | trace | job
             | user | hash(?:e[sd])? | digest | checksum | fingerprint | md5 | sha-?\d* ) | (?:\b|_)id )
    (?:[ ](?:is|to))? [\s:=`"'(]*$
"""
_AHEAD, _BEHIND = 100, 60
_LONGEST = 512


def find_announced(text: str) -> Iterator[Span]:
    position = judged = 0
    for noun in compiled(_NOUN).finditer(text):
        if noun.start() < position:
            continue
        type_ = (noun.lastgroup or "").strip("_").replace("_", "-")
        stated = _stated(text, noun, type_)
        for start, end in [stated] if stated else _near(text, noun, max(position, judged), type_):
            yield start, end, type_
            position = end
        # Each word is judged once, however many nouns it is near.
        judged = max(judged, noun.end() if type_ == "credential" else _end_of_reach(text, noun))


def _stated(text: str, noun: re.Match[str], type_: str) -> tuple[int, int] | None:
    """The value in "the password is …"."""
    verb = compiled(_IS).match(text, noun.end())
    if not verb and has(_CHANGED, text[max(noun.start() - _BEHIND, 0) : noun.start()]):
        verb = compiled(r" to (?![a-z]+ |expire)").match(text, noun.end())
    value = verb and compiled(_VALUE).match(text, verb.end())
    if not value or not value.lastgroup:
        return None
    is_bare = value.lastgroup == "bare"
    start = value.start(value.lastgroup)
    said = value[value.lastgroup].rstrip(".,:;)]*?") if is_bare else value[value.lastgroup]
    if not is_literal(said) or matches(ORDINARY_WORD, said.rstrip("!")):
        return None
    if type_ == "credential":
        is_secret = stands_out(said) or matches(LIKE_A_HASH, said)
    elif type_ != "password":
        is_secret = len(said) >= 8 and " " not in said and is_no_word(said)
    elif is_code_or_place(said) or matches(VARIABLE, said) or matches(_SAID_OF_ONE, said.rstrip("!")):
        is_secret = False
    else:
        after = text[start + len(said) : start + len(said) + 3]
        ends_clause = len(said) >= 4 and matches(r"(?s)(?:[.,;)]?(?:\n.*)?|[.,;)] .*)", after)
        is_secret = not is_bare or ends_clause or (is_no_word(said) and not has(r"^\d+-[a-z]+$", said))
    return (start, start + len(said)) if is_secret else None


def _near(text: str, noun: re.Match[str], earliest: int, type_: str) -> Iterator[tuple[int, int]]:
    """The words that stand out in the same sentence, as in "use … as the password"."""
    if type_ == "credential" and noun[0].lower() == "key":  # too common a word, unless the value comes at once
        begin, stop = noun.end(), noun.end() + 3
    else:
        begin, stop = max(noun.start() - _BEHIND, 0), _end_of_reach(text, noun)
        ends = compiled(rf"{_ENDS_A_SENTENCE}|\n").finditer(text, begin, noun.start())
        begin = max((end.end() for end in ends), default=begin)
    begin = max(begin, earliest)
    for word in compiled(_WORD).finditer(text, begin, stop + _LONGEST):
        if word.start() >= stop:
            return
        is_cut = word.start() == begin and begin > 0 and matches(_WORD, text[begin - 1])
        said = word[0].lstrip(_AROUND_A_WORD[0]).rstrip(_AROUND_A_WORD[1])
        start = word.start() + word[0].index(said)
        if is_cut or word.start() <= noun.start() < word.end():
            continue
        if stands_out(said) or _is_meant(text, noun, start, said, type_):
            yield start, start + len(said)


def _is_meant(text: str, noun: re.Match[str], start: int, said: str, type_: str) -> bool:
    """Whether the noun is about a word that could as well be a hash, an id or a name."""
    if not is_no_word(said) or has(_BEFORE_A_THING, text[max(start - 24, 0) : start]):
        return False
    if matches(_LIKE_AN_ID, said):
        return type_ != "credential" and start > noun.end() and matches(r"""[\s:`"'(]+""", text[noun.end() : start])
    # Secrets and keys have names too, as in `kubectl get secret shop-db-01`.
    is_given = type_ in ("password", "credential") or has(r":[\s`]+$", text[noun.end() : start])
    return matches(LIKE_A_HASH, said) or (is_given and noun[0].lower() != "key" and matches(_LIKE_A_NAME, said))


def _end_of_reach(text: str, noun: re.Match[str]) -> int:
    """The end of the sentence or the line. After a colon or a question, the value may be on the next line."""
    end = compiled(rf"(?<!:)(?<!:\n)(?:{_ENDS_A_SENTENCE}|(?<![?？`])\n)").search(text, noun.end(), noun.end() + _AHEAD)
    return end.start() if end else noun.end() + _AHEAD
