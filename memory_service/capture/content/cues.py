"""Signs of a text's kind, such as "opens with an order". The model weighs them, and a reason names the strongest."""

import re
from collections.abc import Callable
from itertools import pairwise
from typing import NamedTuple

from memory_service.capture.content import lexicon, phrases
from memory_service.capture.content.excerpt import Excerpt
from memory_service.capture.content.structure import HOOK_EVENTS

_Test = Callable[[Excerpt], object]


class Cue(NamedTuple):
    name: str
    wording: str  # completes "it …"
    holds: _Test
    value: float = 1.0  # its value as a feature: above 1 for a sure sign that has few training examples


def opening_word(excerpt: Excerpt) -> str:
    """The first word after any filler: "fix" in "ok, now fix it"."""
    return next((word for word in excerpt.words[:6] if word not in lexicon.FILLERS), "")


def _opens_with(words: frozenset[str]) -> _Test:
    return lambda excerpt: opening_word(excerpt) in words


def _uses(words: frozenset[str], *, at_least: int = 1, within: int = 60) -> _Test:
    return lambda excerpt: len(words.intersection(excerpt.words[:within])) >= at_least


def _starts(pattern: str) -> _Test:
    compiled = re.compile(pattern, re.VERBOSE)
    return lambda excerpt: compiled.match(excerpt.plain)


def _shows(pattern: str, *, within: int = 400) -> _Test:
    compiled = re.compile(pattern, re.VERBOSE | re.MULTILINE)
    return lambda excerpt: compiled.search(excerpt.plain, 0, within)


def _says(pattern: str) -> _Test:
    compiled = re.compile(rf"\b(?:{pattern})\b")
    return lambda excerpt: compiled.search(excerpt.folded, 0, 240)


def _has(pattern: str) -> _Test:
    """For languages that do not mark where a word ends."""
    compiled = re.compile(pattern, re.MULTILINE)
    return lambda excerpt: compiled.search(excerpt.folded, 0, 240)


def _either(*tests: _Test) -> _Test:
    return lambda excerpt: any(test(excerpt) for test in tests)


def _marked(pattern: str) -> _Test:
    compiled = re.compile(pattern, re.MULTILINE)
    return lambda excerpt: compiled.search(excerpt.raw)


def _briefly(test: _Test) -> _Test:
    """For words that mean little in a long text: an article, too, may open with "Yes" or "How"."""
    return lambda excerpt: excerpt.length <= 30 and test(excerpt)


_has_label = _starts(r"[^\W\d_][\w.'/-]* (?: [ ][\w.'()&/-]+ ){0,3} : [ ]")
_has_name = _starts(r"(?: \[[^\]\n]{1,32}\][ ] )? (?: [^\W\d_]+ | [A-ZÀ-Þ][\w.'-]* (?:[ ][A-ZÀ-Þ][\w'-]*){1,2} ) : [ ]")
_is_event = _starts(rf"(?: \[[^\]\n]{{1,32}}\][ ] )? {HOOK_EVENTS}")
_pauses = _starts(r"\w+ (?: [,.!] | $ )")
_SENTENCE_END = re.compile(r"[.!?]\s|[。！？\n]")
_OFFER = re.compile(phrases.OFFER)
_AFTER_REPLY = lexicon.FILLERS | lexicon.TASK_VERBS | lexicon.FIRST_PERSON | lexicon.SECOND_PERSON | lexicon.POINTERS
# In "/admin requires a login" the path is the subject of a sentence.
_has_command = _starts(
    r"""/ (?! (?:tmp|etc|var|usr|opt|srv|mnt|home|data|api|v\d) \s ) [a-z][\w-]* (?: [:.][a-z][\w-]* ){0,3} \s++ (?!
        (?: [a-z]+[^s\W]s | is | was | must | should | can | will | only | and | or | to | for | é | es
          | endpoint | route | page | folder | directory | command ) [ ]
      | [—–=→(] | -[ >-] )"""
)


def _has_speaker(excerpt: Excerpt) -> bool:
    """`Name: text`, where the name is none that a program or an agent puts before its output."""
    if not _has_name(excerpt) or _is_event(excerpt):
        return False
    label = excerpt.folded.partition(": ")[0]
    return lexicon.OUTPUT_LABELS.isdisjoint(label.split()) and not label.endswith(("error", "exception"))


def _after_opening(excerpt: Excerpt) -> tuple[str, ...]:
    opening = opening_word(excerpt)
    return excerpt.words[excerpt.words.index(opening) + 1 :] if opening else ()


def _has_later_order(excerpt: Excerpt) -> bool:
    """As in "that is wrong, fix it"."""
    pairs = pairwise(excerpt.words[1:])
    return any(verb in lexicon.TASK_VERBS and target in lexicon.TARGETS for verb, target in pairs)


def _has_chained_order(excerpt: Excerpt) -> bool:
    return any(
        link in ("and", "then", "e", "y") and verb in lexicon.TASK_VERBS for link, verb in pairwise(excerpt.words[:30])
    )


def _gives_order(excerpt: Excerpt) -> bool:
    verb, rest = opening_word(excerpt), _after_opening(excerpt)
    if verb not in lexicon.TASK_VERBS or _has_label(excerpt):
        return False
    if not lexicon.DEFINITE.isdisjoint(rest[:1]):
        return True
    is_subject = not lexicon.STATES.isdisjoint(rest[:2]) or rest[:1] == ("of",)  # "Deploy window is 9 to 11"
    is_subject |= not lexicon.VERDICTS.isdisjoint(rest[:1])  # "Build succeeded"
    is_title = verb in lexicon.ALSO_NOUNS and len(rest) < 4 and lexicon.AFTER_VERB.isdisjoint(rest[:1])
    return not (is_subject or is_title)


def _opens_as_reply(excerpt: Excerpt) -> bool:
    """As in "no, the other one" and "ok do it", but not "no secrets in logs"."""
    if lexicon.REPLIES.isdisjoint(excerpt.words[:1]):
        return False
    return bool(_pauses(excerpt)) or not _AFTER_REPLY.isdisjoint(excerpt.words[1:2])


def _is_question(excerpt: Excerpt) -> bool:
    return bool(excerpt.words) and excerpt.plain.endswith(("?", "？"))


def _is_one_question(excerpt: Excerpt) -> bool:
    """Between people, a question usually comes with a remark."""
    return _is_question(excerpt) and not _has_label(excerpt) and not _SENTENCE_END.search(excerpt.plain[:-1])


CUES = (
    # How people address an agent
    Cue("order", "opens with an order", _gives_order),
    Cue("command", "opens with a slash command", _has_command, 4.0),
    Cue("question", "ends in a question", _is_question, 2.0),
    Cue(
        "definite",
        "is about one particular thing",
        lambda excerpt: not lexicon.DEFINITE.isdisjoint(_after_opening(excerpt)[:1]),
    ),
    Cue("later_order", "goes on to give an order", _briefly(_has_later_order)),
    Cue("chained_order", "gives one order after another", _has_chained_order),
    Cue(
        "for_now",
        "is about this moment",
        _says(r"for now|right now|this time|(?:this|that) (?:one|branch|file|pr|bug|error)|(?:we|you|i) just"),
    ),
    Cue(
        "asks", "opens like a question", _briefly(_either(_opens_with(lexicon.QUESTION_OPENERS), _starts(phrases.WHEN)))
    ),
    Cue("reply", "opens like a reply", _briefly(_opens_as_reply)),
    Cue(
        "plea",
        "makes a request",
        _either(_uses(lexicon.PLEAS, within=30), _says(r"^(?:\w+,? )?lets(?! you)"), _has(phrases.REQUEST)),
    ),
    Cue("lone_question", "is one question", _is_one_question, 2.0),
    Cue("particle", "is worded as a question", _has(phrases.QUESTION)),
    Cue("inner_question", "asks a question", _shows(r"\w[ ]?(?:\?\s|？)\s*\S", within=300)),
    Cue("musing", "thinks aloud", _either(_says(phrases.MUSING), _has(phrases.MUSING_UNSPACED))),
    Cue("pointer", "points at what is at hand", _uses(lexicon.POINTERS, within=12)),
    Cue("terminal", "holds a paste from a terminal", _shows(phrases.SHELL_PROMPT), 1.5),
    Cue("afterword", "ends in a typed remark", _shows(r"\n\n[a-z][a-z']*(?:,?[ ][\w'/]+){0,20}\??\Z", within=1000)),
    Cue(
        "wish",
        "asks for something",
        _either(_says(phrases.WISH), _has(phrases.WISH_UNSPACED)),
    ),
    Cue(
        "complaint",
        "reports that something is wrong",
        _either(_says(phrases.COMPLAINT), _has(phrases.COMPLAINT_UNSPACED)),
    ),
    Cue(
        "mention", "attaches a file or an image", _shows(r"(?<!\S) @[\w.-]+[/.] | \[(?:Image|Pasted[ ]text)[ ]\#"), 1.5
    ),
    Cue("you", "addresses its reader", _uses(lexicon.SECOND_PERSON, within=30)),
    Cue("slip", "is typed casually", _uses(lexicon.SLIPS)),
    Cue("run_on", "runs on without punctuation", _starts(r"(?: [^\W\d_]{1,20} (?:'\w{1,2})? [ ] ){7} [^.:;\n]* $")),
    Cue("lower", "starts in lower case", _starts(r"[a-zà-ÿа-я']+ (?:[ ,]|$)")),
    # How notes are written
    Cue("policy", "opens with a way of working", _opens_with(lexicon.POLICY_VERBS)),
    Cue("from_now", "sets a rule for the future", _either(_says(phrases.FROM_NOW), _has(phrases.FROM_NOW_UNSPACED))),
    Cue("condition", "says when it applies", _uses(lexicon.CONDITIONS, within=30)),
    Cue("statement", "opens with a statement", _uses(lexicon.STATES, within=6)),
    Cue("speaker", "opens with a speaker", _has_speaker, 2.0),
    Cue("maxim", "opens like a rule", _opens_with(lexicon.ABSOLUTES)),
    Cue("duty", "states a duty", _has(phrases.DUTY)),
    Cue("answer", "opens like an answer", _starts(r"(?:Yes|No|Sim|Não|Sí)\.\s+\S")),
    Cue("prose", "is written in full sentences", _shows(r"[a-z)]\.\s{1,4}[A-ZÀ-Þ]")),
    Cue("wrapped", "is wrapped like a document", _starts(r"[A-ZÀ-Þ] [^\n]{55,84} [\w,] \r?\n [ ]{0,4} [a-zà-ÿ]")),
    Cue("label", "opens with a label", _has_label),
    Cue(
        "identifier", "names code", _shows(r"[a-z]_[a-z] | [a-z][A-Z] | \w\(\) | [ ]--[a-z] | [A-Z]_[A-Z]", within=240)
    ),
    Cue("full_stop", "ends in a full stop", lambda excerpt: excerpt.plain.endswith((".", "。"))),
    Cue("code_marks", "marks code", lambda excerpt: "`" in excerpt.raw),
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
    Cue(
        "console",
        "is laid out like console output",
        _shows(r"^[ ]{0,4}[>$✓✔✗×❯⨯●][ ] | \t | \S[ ]{3} | [=─━]{4} | \x1b"),
    ),
    Cue("timestamp", "opens with a time", _starts(r"\W? (?:\w{1,8}\W{1,3}){0,4} T? \d\d:\d\d")),
    Cue("tag", "opens with a log tag", _starts(r"\[[^\]\n]{2,40}\]")),
    Cue("pairs", "lists fields", _shows(r"\w=\S{1,80}[ ,|]{1,3}\w{1,30}=")),
    Cue("json", "is JSON", _starts(r"\[?\s*\{\s*[\"']")),
    Cue(
        "event_first",
        "opens with a lifecycle event",
        _starts(rf"\W? {HOOK_EVENTS} (?: :\w | \] | :?[ ][A-Z] | :?[ ]\w+= )"),
        2.0,
    ),
    Cue(
        "lifecycle",
        "logs a step of a hook, tool or session",
        _says(
            r"(?:hooks?|sessions?|tool|subagent|event|compaction|sessao|sesion)\W+(?:\S+ ){0,2}"
            r"(?:fired|triggered|invoked|called|started|ended|resumed|stopped|cancelled|completed|received"
            r"|iniciada|encerrada|disparado|executado|ejecutado)"
            r"|^(?:running|executing|calling) (?:\S+ )?(?:hooks?|tool)|^tool[ _](?:call|use|used|name)(?=[:=])"
        ),
        1.5,
    ),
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
            r"""(?i) ^(?:\w{1,12}[ ])? (?: summary | findings | status | verdict | results? | recommendations
                | changes[ ]made | files[ ](?:changed|modified|created) | next[ ]steps | resum(?:o|en)
            ) [ ]* (?: : | $ )""",
            within=1000,
        ),
    ),
    Cue(
        "heading",
        "opens with a report's heading",
        _starts(r"(?i) [^\n.]{0,60} \b(?:findings|report|summary|analysis|review|complete|completed) :? \n"),
        1.5,
    ),
    Cue(
        "delegation",
        "speaks of delegated work",
        _says(
            r"(?:sub-?)?agente?|worker|delegated|dispatched|handed|handoff|traspaso|task (?:\d+ )?(?:complete|done)\w*"
        ),
    ),
    Cue("done", "opens with what was done", _either(_starts(phrases.DONE), _has(phrases.DONE_UNSPACED))),
    Cue("own_work", "tells what its writer did", _says(phrases.OWN_WORK)),
    Cue("offer", "offers to do more", lambda excerpt: _OFFER.search(excerpt.folded)),
    Cue("commit", "names a commit", _shows(r"(?<![\w/-]) (?=[a-f]*\d) (?=\d*[a-f]) [\da-f]{7,10} (?![\w/-])")),
    Cue("bold", "sets words in bold", _marked(r"\*\*\w")),
    Cue("list", "has a list", _marked(r"^(?:[-*]|\d\.) .*\n+(?:[-*]|\d\.) ")),
    Cue("lead_in", "introduces its details", _shows(r"\w[:：]\n", within=1000)),
    Cue("paragraphs", "has several paragraphs", _shows(r"[.。!！]\n\n\S", within=1000)),
    Cue("lines", "runs over many lines", lambda excerpt: excerpt.plain.count("\n") >= 5),
)


def cues_in(excerpt: Excerpt) -> list[Cue]:
    return [cue for cue in CUES if cue.holds(excerpt)]
