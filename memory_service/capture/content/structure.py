"""Forms that programs write, and that settle the kind without a model.

A rule for a noise kind is anchored at the start, so that a note which quotes a payload or names a hook stays a note.
"""

import re
from typing import NamedTuple

from memory_service.capture.content.excerpt import Excerpt
from memory_service.protocol.kinds import Kind


class Rule(NamedTuple):
    kind: Kind
    reason: str
    pattern: re.Pattern[str]


def _rule(kind: Kind, reason: str, pattern: str) -> Rule:
    return Rule(kind, reason, re.compile(pattern, re.VERBOSE | re.DOTALL))


HOOK_EVENTS = r"""(?:
    (?:Pre|Post)(?:ToolUse(?:Failure)?|Compact|Compress) | UserPromptSubmit | Session(?:Start|End)
  | Subagent(?:Start|Stop) | PermissionRequest | (?:Before|After)(?:Tool(?:Selection)?|Agent|Model)
  | (?:before|after)(?:SubmitPrompt|ShellExecution|MCPExecution|ReadFile|FileEdit|AgentResponse)
  | (?:pre|post)ToolUse | session(?:Start|End) | subagent(?:Start|Stop)
)"""
# Stop and Notification are ordinary words too, so they count only in forms that no sentence has.
_ANY_EVENT = rf"(?:{HOOK_EVENTS}|Stop|Notification)"
_TIME = r"\[? (?:\d{4}-\d\d-\d\d[T ])? \d\d:\d\d:\d\d [\d.,:+Z-]{0,16} \]?"
_OBJECT = r"""(?: \[\s* )? \{ \s* \\?["']"""
_KEY_END = r"""\\?["'] \s* :"""

RULES = (
    _rule(
        Kind.HOOK_EVENT,
        "the content is a hook's payload",
        rf"""(?:{_TIME}\s*)? {_OBJECT} (?:
            .*? \b (?: hook_?[eE]vent_?[nN]ame | hookSpecificOutput | transcript_path | stop_hook_active ) {_KEY_END}
          | .*? \b (?: event(?:_name|_type)? | hook(?:_type)? | type ) {_KEY_END} \s* \\?["'] {_ANY_EVENT} \\?["']
        )""",
    ),
    _rule(
        Kind.HOOK_EVENT,
        "the content is the record of a tool call",
        rf"""{_OBJECT} .*? \b (?:
            tool_(?:input|response|use_id|call_id|calls) {_KEY_END} | type {_KEY_END} \s* ["'] tool_(?:use|result) ["']
        )""",
    ),
    _rule(
        Kind.HOOK_EVENT,
        "the content is a hook's status line",
        rf"""(?:
            Running [ ] {_ANY_EVENT} (?: :[\w|*-]+ )? (?:[ ]hooks?)? (?: \.{{3}} | … | $ )
          | {_ANY_EVENT} (?: :[\w|*-]+ )? [ ] (?:
                \[ [^\n]{{1,300}} \] :? [ ] (?: completed | failed | cancelled | blocked | timed[ ]out )
              | hook [ ] (?: success | error | feedback | blocking[ ]error | additional[ ]context ) :
              | hook [ ] (?: succeeded | completed | fired | triggered ) \.? $
            )
          | \[? {HOOK_EVENTS} \]? (?: :[ ]?[\w-]+ )? $
          | {_TIME} [^\n]{{0,32}}? \b {HOOK_EVENTS} \b (?! [ ] (?:hooks? [ ])? (?:is|are|must|should|can|will)\b )
        )""",
    ),
    _rule(
        Kind.HOOK_EVENT,
        "the content is a notice from an agent's harness",
        r"""< (?: system-reminder | local-command-(?:stdout|stderr|caveat) | task-notification | [a-z-]{1,24}-hook ) >
            (?! [ ][a-z] )
          | \[Request[ ]interrupted[ ]by[ ]user [^\]]* \] $
          | \w+ [ ] (?: is[ ]waiting[ ]for[ ]your[ ]input | needs[ ]your[ ]permission[ ]to[ ]use[ ]\S+ ) $""",
    ),
    _rule(
        Kind.USER_PROMPT,
        "the content is a slash command",
        r"""< command-(?:name|message) > [^<]* </command-
          | / (?! (?:tmp|etc|var|usr|opt|home|api|health\w*|metrics|v\d) $ ) [a-z][\w-]* (?: [:.][a-z][\w-]* ){0,3}
            (?<!\.txt) (?<!\.xml) (?<!\.json) (?: [ ] --?[a-z][\w=-]* )* $""",
    ),
    _rule(Kind.USER_PROMPT, "the content only picks from a list of options", r"[1-9] (?: [,+&][ ]? [1-9] )* \.? $"),
    _rule(
        Kind.EXECUTION_FACT,
        "the content is the output of a test run",
        r"""={3,} [ ] (?: test[ ]session[ ]starts | RUN | FAILURES | \d+[ ](?:passed|failed) )
          | --- [ ] (?:PASS|FAIL|SKIP): | (?:ok|FAIL) [ ]* \t | (?:PASS|FAIL|FAILED|PASSED) [ ]+ \S+[/.]\w
          | (?: Tests? | Test[ ](?:Files|Suites) ) :? [ ]+ \d+ [ ] (?:passed|failed|skipped)
          | test[ ]result:[ ] | Ran [ ] \d+ [ ] tests? [ ] in | \d+ [ ] (?:passed|failed) (?: , | [ ]in[ ]\d | $ )""",
    ),
    _rule(
        Kind.EXECUTION_FACT,
        "the content is a stack trace",
        r"Traceback[ ]\(most[ ]recent | Exception[ ]in[ ]thread[ ]\" | thread[ ]'[^']+'[ ]panicked | panic:[ ]runtime",
    ),
)


def first_match(excerpt: Excerpt) -> Rule | None:
    # Code marks are kept: someone who writes `/deploy` in them is describing the command, not typing it.
    return next((rule for rule in RULES if rule.pattern.match(excerpt.raw)), None)
