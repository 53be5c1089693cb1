"""The parts of an answer that a colleague would pass on: how it opens, how it closes, and what it leaves open."""

import re
from functools import lru_cache
from typing import NamedTuple

from memory_service.recall.prompts import one_line

# Words that announce unfinished work. In a language that is not here, the close of an answer is what says so.
_OPEN_IN = {
    "English": r"""
        still[ ](?:to[ ]do|open|needs?|missing|fail\w*|pending) | to-?dos?: | next[ ]steps? | follow-?ups?:
      | remaining(?::|[ ](?:work|tasks?|steps?)) | remains?[ ](?:to[ ]be|open) | left[ ](?:to[ ]do|open) | not[ ]yet
      | (?:I|we)[ ](?:have|did|could)(?:n't|[ ]not) | open[ ]questions? | blocked[ ]on
      | you(?:'ll|[ ]will|[ ]still)[ ]need[ ]to | known[ ](?:issues?|limitations?)""",
    "Portuguese": r"pr[oó]ximos?[ ]passos? | ainda[ ](?:falta|n[aã]o) | pendentes?:",
    "Spanish": r"pr[oó]ximos?[ ]pasos? | (?:todav[ií]a|a[uú]n)[ ](?:falta|no\b) | pendientes?:",
    "Italian": r"prossimi[ ]passi | ancora[ ]da[ ]fare | resta[ ]da",
    "German": r"n[aä]chste[nr]?[ ]schritte? | noch[ ](?:offen|zu[ ]tun)",
    "French": r"prochaines?[ ][eé]tapes? | reste[ ][aà][ ]faire",
    "Russian": r"осталось | следующи[ей][ ]шаг",
    "Chinese": r"待办 | 待完成 | 尚未 | 还需 | 下一步 | 后续(?:工作|步骤|计划) | 未完成 | 遗留问题",
    "Chinese, traditional": r"待辦 | 還需 | 後續(?:工作|步驟|計[劃畫]) | 遺留問題",
    "Japanese": r"残作業 | 次のステップ | 未対応",
    "Korean": r"남은[ ]작업 | 다음[ ]단계",
    "an empty check box": r"^[-*][ ]\[[ ]\]",
}
_OPEN = re.compile(rf"(?ix)(?!(?<=[a-z])[a-z])(?:{'|'.join(_OPEN_IN.values())})")  # never inside a word
_SENTENCES = re.compile(r"(?<=[^\d\s][.!?])\s+(?=\S)|(?<=[。！？])(?=\S)")
_FENCE = re.compile(r"(?ms)^ {0,8}```.*?(?:^ {0,8}```|\Z)")
_ITEM = re.compile(r"[-*•]\s|\d+[.)、]")
_RULE = re.compile(r"[\s|:=_*─-]*")
_MARKUP = re.compile(r"\*\*|^#{1,6} +|^> ")
_FILE_LINK = re.compile(r"\[([^][\n]{1,200})\]\((?!https?:)[^()\s]{1,400}\)")
_END_CHARS = 6_000  # of a very long answer, so much of each end is read
_COMMAND_CHARS = 160
_MOST_ITEMS = 6


class Handover(NamedTuple):
    said: list[str]
    left_open: list[str]

    def outcome(self, chars: int) -> str:
        """All of it if that fits, or else its opening and its last paragraph, unless that belongs to a list."""
        whole = " ".join(self.said)
        close = self.said[-1] if len(self.said) > 1 else ""
        if len(whole) <= chars or not 0 < len(close) <= chars // 3 or _ITEM.match(close) or close.endswith(";"):
            return one_line(whole, chars)
        return f"{one_line(' '.join(self.said[:-1]), chars - len(close))} {close}"


def read(answer: str) -> Handover:
    if len(answer) > 2 * _END_CHARS:
        answer = f"{answer[:_END_CHARS]}…\n…{answer[-_END_CHARS:]}"
    return _read(answer)


@lru_cache(maxsize=128)  # a session is told of in several briefings
def _read(answer: str) -> Handover:
    said: list[str] = []
    left_open: list[str] = []
    items_wanted = 0  # a heading such as "Next steps" is followed by its list
    for line, is_heading in _lines(answer):
        if items_wanted and not is_heading and (_ITEM.match(line) or items_wanted == _MOST_ITEMS):
            left_open.append(line)
            items_wanted -= 1
            continue
        sentences = _SENTENCES.split(line)
        first = next((number for number, one in enumerate(sentences) if _OPEN.search(one)), len(sentences))
        said += filter(None, [" ".join(sentences[:first])])
        left_open += filter(None, [" ".join(sentences[first:])])
        items_wanted = _MOST_ITEMS if first < len(sentences) and line.endswith((":", "：")) else 0
    return Handover(said, left_open)


def opening(answer: str, chars: int) -> str:
    return one_line(" ".join(line for line, _ in _lines(answer[:_END_CHARS])), chars)


def _lines(answer: str) -> list[tuple[str, bool]]:
    """Without markup and listings. A heading ends in a colon, so that the lines can be run together."""
    lines = []
    for line in map(str.strip, _FENCE.sub(_if_short, answer).splitlines()):
        if not _RULE.fullmatch(line):
            is_heading = line.startswith("#") or (line.startswith("**") and line.find("**", 2) >= len(line) - 3)
            text = _FILE_LINK.sub(r"\1", _MARKUP.sub("", line)).strip("| ") + ";" * line.startswith("|")
            lines.append((f"{text}:" if is_heading and text[-1:].isalnum() else text, is_heading))
    return lines


def _if_short(listing: re.Match[str]) -> str:
    code = " ".join(listing[0].strip().removesuffix("```").partition("\n")[2].split())
    return f"`{code}`" if 0 < len(code) <= _COMMAND_CHARS else ""
