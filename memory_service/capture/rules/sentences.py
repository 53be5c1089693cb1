"""The sentences of a prompt that its author typed, without what they pasted."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from memory_service.recall.prompts import request_in

_END_CHARS = 3_000  # what is typed stands at one end of a long prompt, and the middle is what was pasted
_DOCUMENT_BYTES = 400
_FEWEST_DOCUMENT_MARKS = 3
_LONGEST_QUOTED_NAME = 40

_BLOCK = re.compile(
    r"""(?msx)
      ^[ \t]*(```|~~~) .*? (?:^[ \t]*\1|``[ \t]*$|\Z) | ```.*?``` | \"\"\".*?(?:\"\"\"|\Z)
    | (?:^[ \t]*|(?<=:[ ]))<([A-Za-z][\w-]*)(?:[ ][^>\n]{0,200})?> .*? (?:</\2>|\Z)
    | \[(?:Request[ ]interrupted|Image|Pasted[ ]text)[^\]\n]{0,300}\]
    """
)
_QUOTATION = re.compile(r'"[^"]{0,2000}"|“[^”]{0,2000}”|«[^»]{0,2000}»|「[^」]{0,2000}」')
_COMMAND = re.compile(r"(?m)^/[\w:-]+(?=\s|\Z).*")
# From these on the text is somebody else's: an agent's brief, a reviewer's comment, a log.
_HANDED_OVER = re.compile(
    r"""(?imx)
      ^\W{0,4}(?:you[ ]are[ ](?:an?|the)[ ]|your[ ](?:task|job|role)[ ]is|你是一[个個位名])
    | ^here(?:'s|[ ]is)[ ](?:my|the|a)[ ](?:review|summary|analysis|report|plan)\b
    | \b(?:says?|said|wrote|writes|replied|suggests?|suggested|reads|comments?|feedback|review|findings?|errors?|output
         |logs?|message|e-?mail|ticket|issue|text|following|got[ ]this|getting[ ]this|here[ ]it[ ]is|translate
         |summari[sz]e|dice|dijo|diz|disse|dit|sagt|schreibt|erro|erreur|errore|fehler|пишет|ошибка)
      (?:[ ](?:this|is|was|below|from[ ][\w@ -]{1,30}))?[ ]?:
    | \b(?:translate|summari[sz]e|proofread|rephrase)\b[^:.\n]{1,30}:
    | \bfrom[ ](?:slack|discord|teams|jira|linear|github|the[ ]\w+):
    | ^[\w .]{2,30}[ ]\[?\d\d?:\d\d(?:[ ]?[ap]m)?\]?[ ]*$
    | (?:如下|以下|说|說|报错|報錯|錯誤|错误|訊息|エラー)[:：]
    | ^[ \t]*(?:-{3,}|={3,}|[$❯⏺●⎿][ ]|Traceback[ ]\(|diff[ ]--git|@@[ ])
    """
)
_DOCUMENT_MARK = re.compile(r"(?m)^[ \t]*(?:#{1,6} \S|\|.*\||[-*] \[[ x]\])|\*\*[^*\n]+\*\*| — ")
_HEADING = re.compile(r"(?m)^[ \t]*#{1,6} \S")
_NOT_PROSE = re.compile(
    r"""(?x)
      ^(?:[ ]{4,}|\t)(?![-*\d \t]) | ^\s*(?:[>|+]|//|/\*|\#|at[ ]\S+[ ]\(|\[?\d\d(?:\d\d-|:)\d\d|\[\w+\])
    | ^\s*(?:\w*(?:Error|Exception)|(?i:error|warn(?:ing)?|fatal|hint|npm[ ]\w+))\b[^ ]*:
    | ^\s*(?:npm[ ](?:ERR!|WARN|error|warn)|(?:ERROR|WARN(?:ING)?|INFO|DEBUG|FATAL|FAIL(?:ED)?)\b)
    | \.\w{1,4}:\d+ | [{};]\s*$ | \S[ ]{3,}\S | [│┃✓✗✖×⚠]
    """
)
_LINE = re.compile(r"[^\n]+")
_SENTENCE = re.compile(r"(?:`[^`\n]*`|\b(?:e\.g|i\.e|etc|vs)\.|[^.!?。！？]|[.!?]++(?!\s|\Z))+[.!?。！？]*")
_LIST_MARK = re.compile(r"\s*(?:(?:[-*•]|\d{1,2}[.)])\s+)?")


class Sentence(NamedTuple):
    start: int
    text: str
    may_be_pasted: bool = False


def typed_in(prompt: str) -> list[Sentence]:
    if len(prompt) > 2 * _END_CHARS:
        ending = typed_in(prompt[-_END_CHARS:])[-1:]
        offset, opening = len(prompt) - _END_CHARS, typed_in(prompt[:_END_CHARS])[:-1]
        return [*opening, *(Sentence(offset + one.start, one.text, may_be_pasted=True) for one in ending)]
    if request_in(prompt) is None and not _BLOCK.match(prompt.lstrip()):
        return []
    text = _without_blocks(prompt)
    end = _end_of_own_words(text)
    lines = list(_LINE.finditer(text, 0, end))
    # What follows a pasted text may be a remark on it. So may an indented line, which is how a terminal shows answers.
    last = list(_LINE.finditer(text, text.rstrip().rfind("\n") + 1)) if "\n" in text[end:].rstrip() else []
    return [
        Sentence(
            start,
            prompt[start:stop],
            line in last or line[0].startswith("  ") or _is_cut(prompt, text[:end], start, stop),
        )
        for line in [*lines, *last]
        for start, stop in _spans(line)
    ]


def _without_blocks(prompt: str) -> str:
    """With line breaks in place of code and quotations, so that every place in the prompt stays the same."""
    text = _COMMAND.sub(_blank, _BLOCK.sub(_blank, prompt))
    return _QUOTATION.sub(lambda found: found[0] if len(found[0]) <= _LONGEST_QUOTED_NAME else _blank(found), text)


def _end_of_own_words(text: str) -> int:
    """Where a log, a document or somebody else's message begins."""
    if handed_over := _HANDED_OVER.search(text):
        text = text[: handed_over.start()]
    marks = list(_DOCUMENT_MARK.finditer(text))
    is_long = len(text.strip().encode(errors="replace")) > _DOCUMENT_BYTES
    if _HEADING.search(text) or (is_long and len(marks) >= _FEWEST_DOCUMENT_MARKS):
        return text.rfind("\n", 0, marks[0].start()) + 1
    return len(text)


def _is_cut(prompt: str, own: str, start: int, stop: int) -> bool:
    """Whether the sentence runs into something that was left out, as in `always end with "a long quotation"`."""
    first, last = prompt.rfind("\n", 0, start) + 1, stop + len(prompt[stop:].partition("\n")[0])
    runs_on = prompt[stop:last].strip() and not own[stop:last].strip() and prompt[stop - 1] not in ".!。！"
    return bool(runs_on or (prompt[first:start].strip() and not own[first:start].strip()))


def _blank(found: re.Match[str]) -> str:
    return "\n" * len(found[0])


def _spans(line: re.Match[str]) -> Iterator[tuple[int, int]]:
    text = line[0].rstrip("\\ \t\r")
    if _NOT_PROSE.search(text):
        return
    mark = _LIST_MARK.match(text)
    for found in _SENTENCE.finditer(text, mark.end() if mark else 0):
        if words := found[0].strip():
            start = line.start() + found.end() - len(found[0].lstrip())
            yield start, start + len(words)
