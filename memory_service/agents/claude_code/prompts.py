"""What comes to Claude Code as a prompt: a person's words, a task's end, a sub-agent's report or an approved plan."""

import re
from dataclasses import replace
from textwrap import dedent

from memory_service.agents.events import Event, Other, Plan, Prompt, Report, TaskEnded
from memory_service.agents.messages import inside, split, unescaped

NOTICE = "task-notification"
FAILED_BY_STATUS = {"completed": False, "failed": True}

_AFTER_A_NOTICE = r"(?m)^(?:Read the output file to retrieve the result|Full transcript available at): .*"
_BEFORE_A_NOTICE = "[SYSTEM NOTIFICATION"
_AGENT_MESSAGE = r"(?s)\A\s*(?:Another Claude session sent a message[^\n]*\s*)?<agent-message\b[^>]*>\n?"
_PLAN = "Implement the following plan:\n"
_AFTER_A_PLAN = r"\n(?:If you need specific details from before exiting plan mode|If this plan can be broken down into)"
_HAND_BACK = r"(?m)^\[Subagent hand-back\].*\n?"
_REPORT_TRAILER = r"(?m)^(?:agentId: \S+ \(.*|<usage>[^\0]{0,400}</usage>)\s*\Z"
# In place of a report: word that it went by another route, or rows of the sub-agent's own transcript.
_NO_REPORT = r"""(?xs)
    \A(?=.{0,600}\Z) .*? (?: delivered[ ]to[ ]you[ ]as[ ]a[ ]message | SubagentHandback )
  | \A(?:\[Truncated\.[ ]Full[ ]output: | \{"parentUuid":)
"""


def events_of(prompt: str) -> list[Event]:
    if opening := re.match(_AGENT_MESSAGE, prompt):
        message = prompt[opening.end() :]
        report = report_in(message.rpartition("</agent-message>")[0] or message)
        return [Report(report) if report else Other({})]
    if prompt.startswith(_PLAN):
        return [Plan(re.split(_AFTER_A_PLAN, prompt.removeprefix(_PLAN), maxsplit=1)[0])]
    rest, notices = split(prompt, NOTICE)
    if not notices:
        return [Prompt(prompt)]
    rest = "" if rest.lstrip().startswith(_BEFORE_A_NOTICE) else re.sub(_AFTER_A_NOTICE, "", rest).strip()
    return [*map(_of_notice, notices), *([Prompt(rest)] if rest else [])]


def report_in(text: str) -> str:
    """A sub-agent's own words, without what one of their routes adds. Empty if the text holds none."""
    for _ in range(2):
        text = text[:-1_000] + re.sub(_REPORT_TRAILER, "", text[-1_000:])
    if frame := re.search(_HAND_BACK, text):
        return dedent(text[frame.end() :]).strip()
    return "" if re.match(_NO_REPORT, text.strip()) else dedent(text).strip()


def _of_notice(notice: str) -> Event:
    head, _, rest = notice.partition("<result>")
    if report := report_in(unescaped(rest.rpartition("</result>")[0])):
        return Report(report)
    summary = unescaped(inside(head, "summary"))
    code = int(found[1]) if (found := re.search(r"exit code (-?\d{1,9})\)?$", summary)) else None
    return with_status(TaskEnded(inside(head, "task-id"), summary), inside(head, "status"), code)


def with_status(end: TaskEnded, status: str, code: int | None) -> TaskEnded:
    """A task that was stopped proves nothing by its exit code."""
    if status not in FAILED_BY_STATUS:
        return end
    return replace(end, exit_code=code, failed=FAILED_BY_STATUS[status] if code is None else code != 0)
