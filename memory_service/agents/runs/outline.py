"""The end of a background task comes without its command, and may wait in the spool. So only its outline is kept."""

import re

from memory_service.agents.runs import signs
from memory_service.agents.runs.verdicts import BANNER_OR_WARNING
from memory_service.capture.redact import MARK
from memory_service.capture.redact.values import stands_out

LEFT_OUT, BANNER_LEFT_OUT = "…", "$ …"

_WORD = r"""[^\s"'`=,;()<>\[\]{}]*[^\s"'`=,;()<>\[\]{}.:]"""
_TELLS_OF_AN_END = rf"""(?x)
    {signs.COMMITTED} | ^[0-9a-f]{{7,12}}[ ](?!\W) | ^\d+[ ]files?[ ]changed | ^create[ ]mode[ ]  # a commit
  | ^https?://\S+/(?:pull|merge_requests)/\d+$ | ^a[ ]pull[ ]request[ ].*already[ ]exists | (?i:^aborting[ ]commit)
  | ^(?:[A-Za-z_ -]{{1,30}}[=: ]+)?\d{{1,3}}$  # a status or a count that the line printed
  | (?i: ^(?:[a-z]{{1,12}}[ _:-]+)?(?:ok|done|pass(?:ed)?|success|fail(?:ed)?|bad)$ )
"""


def of(output: str) -> str:
    """The lines that bear on a verdict or a commit. A mark stands for each other, as silence and length count too."""
    kept = {line.number: _kept(line) for line in signs.lines_of(output)}
    return "\n".join(kept.get(number, "") for number in range(1, max(kept, default=0) + 1))


def _kept(line: signs.Line) -> str:
    patterns = _TELLS_OF_AN_END, signs.SUMMARY, signs.COMMIT_REFUSED
    if line.sign:
        return _without_odd_words(line)
    if signs.failing_tests([line]) or any(re.search(pattern, line.text) for pattern in patterns):
        return line.text
    return BANNER_LEFT_OUT if re.search(BANNER_OR_WARNING, line.text) else LEFT_OUT


def _without_odd_words(line: signs.Line) -> str:
    """An error may repeat a secret of the command. So what looks like one goes, unless the verdict needs it."""
    text, told = line.text, (line.sign, signs.failing_tests([line]))
    for word in filter(stands_out, re.findall(_WORD, line.text)):
        without = signs.Line(line.number, text.replace(word, f"{MARK}secret]"))
        if (without.sign, signs.failing_tests([without])) == told:
            text = without.text
    return text
