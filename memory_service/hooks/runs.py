"""A finished command as a short record: what ran, the outcome as far as it is proved, and the lines that matter."""

import re

from memory_service.hooks import shell, text
from memory_service.hooks.activities import activity
from memory_service.hooks.tools import ToolCall

# A tool's own verdict. It counts for more than an exit code, which a script or a pipe may have swallowed.
_FAILED = r"""(?x)
    (?<![\w.])[1-9]\d*[ ](?:failed|failing|failures?|(?:tests?|specs?)[ ]failed)\b(?![ ][a-z]{4,}\b(?<!from))
  | \b[1-9]\d*[ ]errors?(?:[ ]in[ ]\d|,[ ]\d+[ ]warn) | ^Found[ ][1-9]\d*[ ]errors?\b(?!.*\b0[ ]remaining)
  | \b(?:Failures|Errors|Failed):[ ]+[1-9] | ^(?:\#|ℹ)[ ]fail[ ][1-9] | ^FAILED[ ] | ^(?:---[ ])?FAIL\b
  | test[ ]result:[ ]FAILED | BUILD[ ]FAIL | ^(?:Build|Compilation)[ ](?i:failed) | ^Failed[ ]to[ ]compile
  | ^make(?:\[\d+\])?:[ ]\*\*\* | ^![ ]\[(?:remote[ ])?rejected\]
  | ^error:[ ](?:failed[ ]to[ ]push|could[ ]not[ ]compile) | \berror[ ]TS\d+: | UPGRADE[ ]FAILED
"""
_PASSED = r"""(?x)
    (?<![\w.])[1-9]\d*[ ](?:tests?[ ])?(?:passed|passing|pass)\b
  | \b[1-9]\d*[ ](?:examples|tests|assertions),[ ]0[ ]failures
  | ^OK(?:$|[ ]\() | ^ok\s+\S+\s+(?:[\d.]+s|\(cached\)) | ^PASS$ | test[ ]result:[ ]ok | ^(?:\#|ℹ)[ ]fail[ ]0 | ^Passed!
  | BUILD[ ]SUCCE | (?i:build[ ]succeeded|compiled[ ]successfully|successfully[ ](?:built|deployed|rolled[ ]out))
  | ✓[ ]built[ ]in | ^Finished[ ].*target\(s\) | All[ ]checks[ ]passed | ^Success:[ ]no[ ]issues | ^Found[ ]0[ ]errors
  | ^Everything[ ]up-to-date | ^(?:\+[ ])?[0-9a-f]{7,}\.{2,3}[0-9a-f]{7,}\s.*-> | ^\*[ ]\[new[ ](?:branch|tag)\]
  | ^Apply[ ]complete! | ^STATUS:[ ]deployed | No[ ]migrations[ ]to[ ]apply | ^Applying[ ]\S+[ ]OK$
"""
# Signs of trouble that a sound run may also print.
_TROUBLE = r"""(?x)
    ^(?:E[ ]{2,}|(?i:error|fatal|panic)\b|npm[ ](?:ERR!|error)|[✗✕×●]|Traceback) | ^\w*(?:Error|Exception)\b
  | :\d+(?::\d+)?:?[ ]+(?:error|[A-Z]+\d+)\b | ^\d+:\d+\s+error\b | command[ ]not[ ]found | No[ ]module[ ]named
"""
_NEVER_RAN = r": (?:command )?not found$|: command not found: |: No module named \S+$"
_SUMMARY = r"^(?:Ran \d+ tests?|Tests? (?:Files|Suites|run)|To \S+$)|Running (?:up|down)grade|no tests ran"
_WORDS = {"Tests": "passed", "Lint": "passed"}

_OUTPUT_CHARS = 48_000
_COMMAND_CHARS = 300
_LINE_CHARS = 200
_MOST_LINES = 8
_LAST_LINES = 3


class Run:
    """`command` is the same for every run of it: without pipes, redirections and the steps around it."""

    def __init__(self, content: str, command: str, outcome: str) -> None:
        self.content = content
        self.command = command
        self.outcome = outcome


def run_of(call: ToolCall, folder: str | None) -> Run | None:
    steps = shell.steps(call.command)
    working = {index: name for index, step in enumerate(steps) if (name := activity(step.program))}
    if not working or not call.finished or any(steps[index].then == "&" for index in working):
        return None
    said = text.output(call.output, _OUTPUT_CHARS)
    lines = [line.strip(" \t=")[: 2 * _LINE_CHARS] for line in said.split("\n") if line.strip(" \t=")]
    decides = _status_is_of(steps, min(working), "pipefail" in call.command)
    names = list(dict.fromkeys(working.values()))
    outcome = _outcome(lines, call.failed if decides else None, len(working))
    verdict = {"success": _WORDS.get(names[-1], "succeeded"), "failure": "failed"}.get(outcome, "ran, outcome unknown")
    status = f" (exit {call.exit_code})" if decides and call.exit_code else ""
    title = " and ".join([names[0], *map(str.lower, names[1:])])
    content = [f"{title} {verdict}{status}: {text.one_line(call.command, _COMMAND_CHARS)}"]
    content += _that_matter(lines, outcome, may_quote=not call.shows_files)
    own = [
        " ".join(step.words)
        for index, step in enumerate(steps[: max(working) + 1])
        if index in working or (step.words[:1] == ["cd"] and step.words[1:] not in ([folder], ["."]))
    ]
    return Run("\n".join(content), text.kept(" && ".join(own), _OUTPUT_CHARS), outcome)


def _status_is_of(steps: list[shell.Step], first: int, pipefail: bool) -> bool:
    """Whether the line's exit status tells how the work went. After `| tail` or `|| true` it does not."""
    chained = all(step.then == "&&" for step in steps[first:-1])
    return chained and (pipefail or not any(step.piped_into for step in steps[first:]))


def _outcome(lines: list[str], failed: bool | None, commands: int) -> str:
    if failed or any(re.search(_FAILED, line) for line in lines):
        return "failure"
    if failed is False:
        return "success"
    if lines and re.search(_NEVER_RAN, lines[-1]):
        return "failure"
    # One tool's good news says nothing of the next tool, nor of an error after it.
    passed = [index for index, line in enumerate(lines) if re.search(_PASSED, line)]
    trouble = passed and any(re.search(_TROUBLE, line) for line in lines[passed[-1] :])
    return "success" if len(passed) >= commands and not trouble else "unknown"


def _that_matter(lines: list[str], outcome: str, *, may_quote: bool) -> list[str]:
    """The last verdicts and the first errors, in their order; failing those, the end of the output."""
    distinct = list(dict.fromkeys(lines))
    verdicts = [line for line in distinct if any(re.search(pattern, line) for pattern in (_FAILED, _PASSED, _SUMMARY))]
    errors = [line for line in distinct if re.search(_TROUBLE, line)] if outcome != "success" and may_quote else []
    chosen = set(list(dict.fromkeys([*verdicts[-2:], *errors[:3], *verdicts]))[:_MOST_LINES])
    shown = [line for line in distinct if line in chosen] or (lines[-_LAST_LINES:] if may_quote else [])
    cut = [f"[output cut: {len(shown)} of its lines kept]"] if len(shown) < len(distinct) else []
    return [line if len(line) <= _LINE_CHARS else f"{line[:_LINE_CHARS]}…" for line in shown] + cut
