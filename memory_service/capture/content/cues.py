"""Named things that can be noticed about a text. The model weighs them, and a reason is made of their wording."""

import re
from collections.abc import Callable
from typing import NamedTuple

from memory_service.capture.content import lexicon
from memory_service.capture.content.excerpt import Excerpt
from memory_service.capture.content.structure import HOOK_EVENTS

_Test = Callable[[Excerpt], object]


class Cue(NamedTuple):
    name: str
    wording: str  # completes "it …"
    holds: _Test


def opening_word(excerpt: Excerpt) -> str:
    """The first word after any lead-in: "fix" in "ok, now fix it"."""
    return next((word for word in excerpt.words[:6] if word not in lexicon.LEAD_INS), "")


def _opens_with(words: frozenset[str]) -> _Test:
    return lambda excerpt: opening_word(excerpt) in words


def _first_word(words: frozenset[str]) -> _Test:
    return lambda excerpt: not words.isdisjoint(excerpt.words[:1])


def _uses(words: frozenset[str], *, at_least: int = 1, within: int = 60) -> _Test:
    return lambda excerpt: len(words.intersection(excerpt.words[:within])) >= at_least


def _starts(pattern: str) -> _Test:
    compiled = re.compile(pattern, re.VERBOSE)
    return lambda excerpt: compiled.match(excerpt.plain)


def _shows(pattern: str, *, within: int = 400) -> _Test:
    compiled = re.compile(pattern, re.VERBOSE | re.MULTILINE)
    return lambda excerpt: compiled.search(excerpt.plain, 0, within)


def _marked(pattern: str) -> _Test:
    compiled = re.compile(pattern, re.MULTILINE)
    return lambda excerpt: compiled.search(excerpt.raw)


def _says(pattern: str) -> _Test:
    compiled = re.compile(rf"\b(?:{pattern})\b")
    return lambda excerpt: compiled.search(excerpt.folded, 0, 240)


_STATES = frozenset({"is", "are", "was", "were", "has", "lives", "uses", "takes", "runs", "es", "son", "sao", "fica"})
_has_label = _starts(r"(?: \[[^\]\n]{1,32}\][ ] )? [^\W\d_][\w.'/-]* (?: [ ][\w.'()&/-]+ ){0,3} : \s")
# In "/admin requires a login" the path is the subject of a sentence.
_has_command = _starts(
    r"/[a-z][\w-]*(?:[:.][a-z][\w-]*)* \s+ (?! (?:[a-z]+[^s\W]s|is|must|should|can|will|and|or|endpoint|route|command|é|es) [ ] | [-—–=→][ >] )"
)


def _gives_order(excerpt: Excerpt) -> bool:
    # Many of these verbs are nouns too, as in "Build cache is shared".
    is_subject = not _STATES.isdisjoint(excerpt.words[1:3]) and lexicon.POINTERS.isdisjoint(excerpt.words[1:3])
    return opening_word(excerpt) in lexicon.TASK_VERBS and not is_subject and not _has_label(excerpt)


def _is_bare_reply(excerpt: Excerpt) -> bool:
    return 0 < len(excerpt.words) <= 4 and not opening_word(excerpt)


CUES = (
    # How people address an agent
    Cue("order", "opens with an order", _gives_order),
    Cue("command", "opens with a slash command", _has_command),
    Cue("question", "ends in a question", lambda excerpt: excerpt.plain.endswith(("?", "？"))),
    Cue("asks", "opens like a question", _opens_with(lexicon.QUESTION_OPENERS)),
    Cue("reply", "opens like a reply", _first_word(lexicon.REPLIES)),
    Cue("bare_reply", "is a bare reply", _is_bare_reply),
    Cue("plea", "makes a request", _uses(lexicon.PLEAS, within=30)),
    Cue(
        "wish",
        "asks for something",
        _says(
            r"(?:can|could|would|will|did) (?:you|u|we)|i (?:want|need|would like|think|meant?|said|asked)|i'?d like"
            r"|(?:help|show|tell|give) me|for me|your (?:task|job) is|go ahead|we need to|quero|preciso|quiero|necesito"
        ),
    ),
    Cue(
        "complaint",
        "reports that something is wrong",
        _says(
            r"still|(?:not|isn'?t|doesn'?t|didn'?t) work\w*|i(?:'?m)? (?:get|getting|got|see|seeing|don'?t see)"
            r"|you (?:forgot|broke|missed|didn'?t)|(?:nao|no) funciona\w*|ainda|sigue"
        ),
    ),
    Cue("mention", "attaches a file or an image", _shows(r"(?<!\S) @[\w.-]+[/.] | \[(?:Image|Pasted[ ]text)[ ]\#")),
    Cue("you", "addresses its reader", _uses(lexicon.SECOND_PERSON, within=30)),
    Cue("me", "speaks in the first person", _uses(lexicon.FIRST_PERSON, within=30)),
    Cue("pointer", "points at the work in hand", _uses(lexicon.POINTERS, within=14)),
    Cue("slip", "is typed casually", _uses(lexicon.SLIPS)),
    Cue("lower", "starts in lower case", _starts(r"[a-zà-ÿ']+ (?:[ ,]|$)")),
    Cue(
        "numbered_item", "names a numbered task", _says(r"(?:issue|pr|task|step|phase|option|ticket) #?[a-z]{0,4}-?\d+")
    ),
    # How notes are written
    Cue("policy", "opens with a way of working", _opens_with(lexicon.POLICY_VERBS)),
    Cue("standing", "states a standing rule", _uses(lexicon.STANDING, within=30)),
    Cue(
        "from_now", "sets a rule for the future", _says(r"from now on|going forward|remember that|a partir de a[gh]ora")
    ),
    Cue("condition", "says when it applies", _uses(lexicon.CONDITIONS, within=30)),
    Cue("decision", "gives grounds", _uses(lexicon.DECISIONS, within=200)),
    Cue("statement", "opens with a statement", _uses(_STATES, within=6)),
    Cue(
        "we", "speaks for a team", _first_word(frozenset({"we", "we'll", "we've", "our", "usamos", "nosso", "nuestro"}))
    ),
    Cue("label", "opens with a label or a speaker", _has_label),
    Cue("aside", "has an explanatory aside", _shows(r"[—–→;] | [ ]--?[ ] | [ ]\([^)\n]{2,60}\)", within=240)),
    Cue(
        "identifier", "names code", _shows(r"[a-z]_[a-z] | [a-z][A-Z] | \w\(\) | [ ]--[a-z] | [A-Z]_[A-Z]", within=240)
    ),
    Cue("full_stop", "ends in a full stop", lambda excerpt: excerpt.plain.endswith(".")),
    Cue("code_marks", "marks code", _marked(r"`")),
    Cue("bold", "has bold text", _marked(r"\*\*\w")),
    Cue("headings", "has headings", _marked(r"^#{1,4} \S")),
    # What programs print
    Cue("outcome", "states an outcome", _uses(lexicon.OUTCOMES, within=24)),
    Cue("check", "speaks of tests or builds", _uses(lexicon.CHECKS, within=16)),
    Cue(
        "count",
        "counts results",
        _shows(r"(?i) \d[ ](?:tests?|pass|fail|errors?|warnings?|files?|packages|problems?) | \d/\d"),
    ),
    Cue(
        "duration",
        "gives a timing",
        _shows(r"\d (?: \.\d{1,6}[ ]?s | [ ]?[mµn]s ) \b | \b in[ ]\d{1,4}[ms]\b", within=1000),
    ),
    Cue(
        "diagnostic",
        "has an error line",
        _shows(r"(?:Error|Exception|^error|^fatal|^warning)(?:\[\w+\])?: | \b(?:ERR|WARN|FAIL|PASS)"),
    ),
    Cue("location", "points at a line of code", _shows(r"\.[a-z]{1,4} (?: :\d | \(\d )")),
    Cue(
        "console",
        "is laid out like console output",
        _shows(r"^[ ]{0,4}[>$✓✔✗×❯⨯●][ ] | \t | \S[ ]{3} | [=─━]{4} | \x1b"),
    ),
    Cue("timestamp", "opens with a time", _starts(r"\W? (?:\w{1,8}\W{1,3}){0,4} T? \d\d:\d\d")),
    Cue("tag", "opens with a log tag", _starts(r"\[[^\]\n]{2,40}\]")),
    Cue("pairs", "lists fields", _shows(r"\w=\S{1,80}[ ,|]{1,3}\w{1,30}=")),
    Cue("json", "is JSON", _starts(r"\[?\s*\{\s*[\"']")),
    Cue("event", "names a lifecycle event", _shows(HOOK_EVENTS, within=120)),
    Cue("machinery", "speaks of hooks and sessions", _uses(lexicon.MACHINERY, within=16)),
    # How agents report
    Cue("report", "announces a report", _uses(lexicon.REPORT_WORDS, within=40)),
    Cue("deeds", "lists work done", _uses(lexicon.DEEDS, at_least=2, within=200)),
    Cue(
        "narration",
        "narrates finished work",
        _says(r"let me|here(?:'s| is| are)|based on (?:my|the)|i(?:'ve| have| now| found)|aqui esta|segue o"),
    ),
    Cue(
        "sections",
        "has the sections of a report",
        _shows(
            r"""(?i) ^(?:\w{1,12}[ ])? (?: summary | findings | status | verdict | results? | recommendations | changes[ ]made
                | files[ ](?:changed|modified|created) | next[ ]steps | resum(?:o|en) ) [ ]* (?: : | $ )""",
            within=1000,
        ),
    ),
    Cue("lines", "runs over many lines", lambda excerpt: excerpt.plain.count("\n") >= 5),
)


def cues_in(excerpt: Excerpt) -> list[Cue]:
    return [cue for cue in CUES if cue.holds(excerpt)]
