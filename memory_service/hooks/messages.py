"""What comes through the prompt channel and as an answer: a person's words, an agent's report, or neither."""

import re

from memory_service.hooks.agents import text_in

# Blocks that an editor or the agent itself puts around what a person typed.
_WRAPPERS = (
    "ide_opened_file ide_selection ide_diagnostics system-reminder hook_context local-command-caveat "
    "local-command-stdout local-command-stderr bash-stdout bash-stderr command-message environment_context "
    "user_instructions additional_data attached_files turn_aborted"
).split()
_NOTICES = ("task-notification", "subagent_notification")
_CODEX_EDITOR, _CODEX_REQUEST = "# Context from my IDE setup", "## My request for Codex:"
_GEMINI_FILES = "--- Content from referenced files ---"
_REPORT_HEADER = r"\ASubagent '.{0,200}' finished\.\nTermination Reason: .*\nResult:\n"
_REPORT_TRAILER = r"(?m)^(?:agentId: \S+ \(.*|<usage>[^\0]{0,400}</usage>)\s*\Z"
_PLEASANTRY = r"(?i)\b(?:you're welcome|let me know|would you like|anything else|feel free|happy to|glad)\b[^.!?\n]*"
_SUBSTANTIAL_BYTES = 80


def typed(prompt: str) -> str:
    """What the person wrote, without the wrappers. Empty if they wrote nothing."""
    if prompt.lstrip().startswith(_CODEX_EDITOR) and _CODEX_REQUEST in prompt:
        prompt = prompt.rpartition(_CODEX_REQUEST)[2]
    prompt = prompt.partition(_GEMINI_FILES)[0]
    for tag in (*_WRAPPERS, *_NOTICES):
        prompt = _split(prompt, tag)[0]
    if queries := _split(prompt, "user_query")[1]:
        return "\n".join(queries).strip()
    if names := _split(prompt, "command-name")[1]:
        return " ".join([names[0], *_split(prompt, "command-args")[1]]).strip()
    return prompt.strip()


def notices(prompt: str) -> list[tuple[str, str]]:
    """The background tasks that ended: each one's summary, and its report if it was an agent."""
    found = []
    for notice in _split(prompt, "task-notification")[1]:
        before, _, rest = notice.partition("<result>")
        found.append((_unescaped(" ".join(_split(before, "summary")[1])), _unescaped(rest.rpartition("</result>")[0])))
    for notice in _split(prompt, "subagent_notification")[1]:
        import json

        try:
            found.append(("", text_in(json.loads(notice)["status"], "completed")))
        except (ValueError, LookupError, TypeError, RecursionError):
            found.append(("", ""))
    return found


def report(text: str) -> str:
    """A sub-agent's own words, without what one of its routes adds."""
    text = re.sub(_REPORT_HEADER, "", text)
    for _ in range(2):
        text = text[:-1_000] + re.sub(_REPORT_TRAILER, "", text[-1_000:])
    return text.strip()


def fingerprint(report: str) -> str:
    """The same for a report by any route, whatever that does to its spacing and its markup."""
    return re.sub(r"\W+", "", _unescaped(report))


def is_substantial(answer: str) -> bool:
    return len(re.sub(_PLEASANTRY, "", answer[:4_000]).strip().encode(errors="replace")) >= _SUBSTANTIAL_BYTES


def _unescaped(text: str) -> str:
    return text.replace("&lt;", "<").replace("&gt;", ">").replace("&amp;", "&")


def _split(text: str, tag: str) -> tuple[str, list[str]]:
    """The text outside the blocks of a tag, and inside each. A tag that is never closed was typed, and stays."""
    outside, inside, position = [], [], 0
    while (start := text.find(f"<{tag}>", position)) >= 0 and (end := text.find(f"</{tag}>", start)) >= 0:
        outside.append(text[position:start])
        inside.append(text[start + len(tag) + 2 : end])
        position = end + len(tag) + 3
    return "".join(outside) + text[position:], inside
