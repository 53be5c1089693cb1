"""One shape for the tool calls of every agent."""

import json
import re

from memory_service.hooks import shell
from memory_service.hooks.agents import TOOL_ENDS, TOOL_FAILURES, Payload, event_of, text_in

_SHELLS = frozenset("bash shell powershell run_shell_command exec_command shell_command local_shell".split())
_DELEGATES = frozenset("agent task invoke_agent delegate_to_agent codebase_investigator".split())
_OUR_TOOL = r"""(?xi)
    ^mcp_+memory(?:[-_]service)?_ | memory_(?:capture|search|recent|context|read|correct|forget|outcome|fact_[gs]et)$
"""
_OUR_COMMAND = r"memory[-_](?:service|hook)(?: |$)"
_FILE_TOOL = r"(?i)read|write|edit|patch|replace|grep|view|notebook|file|diff|search_?code|codebase|resource|lsp|output"
_FILE_FIELDS = ("file_path", "filePath", "notebook_path", "absolute_path", "target_file", "path", "relative_path")
_SHOWS_FILES = r"""(?xi)
    (?: cat | tac | bat | head | tail | sed | awk | less | more | nl | cut | sort | [ef]?grep | rg | ag | diff | jq | yq
      | xxd | od | strings | base64 | type | get-content | gc | select-string | xargs | find[ ].*-exec | do | while
      | git(?:[ ]-C[ ]\S+|[ ]--\S+)*[ ](?:diff|show|blame|grep|cat-file|(?:log|stash)[ ].*-p)
      | gh[ ]pr[ ]diff )(?:[ ]|$)
"""
_PATCHED_FILE = r"(?m)^\*\*\* (?:Add|Update|Delete) File: (.+)"
_EXIT_CODE = (
    r"(?i)\A(?:Error: )?(?:Command (?:failed|exited) with (?:non-zero )?)?(?:exit|status) code:? (-?\d{1,10})\b"
)
_CODEX_HEADER = (
    r"\A(?:(?:Chunk ID|Wall time|Exit code|Process|Original token count|Total output lines)\b.*\n)+Output:\n?"
)
_GEMINI_WRAPPER = r'<untrusted_context(?: source="[\w-]*")?>\n'
_GEMINI_TRAILER = r"(?m)(?:^(?:Exit Code|Signal|Background PIDs|Process Group PGID): .*\n?)+\Z"
_UNFINISHED = r"""(?xi)
    Command[ ](?:was[ ](?:automatically[ ])?cancelled|moved[ ]to[ ]background|running[ ]in[ ]background|timed[ ]out)
  | Process[ ]running[ ]with[ ]session | \[Request[ ]interrupted | The[ ]user[ ]doesn't[ ]want | Permission[ ]to[ ]use
"""


class ToolCall:
    """`failed` is `None` where the payload does not say."""

    def __init__(self, payload: Payload) -> None:
        event = event_of(payload)
        self.name = text_in(payload, "tool_name") or ("Shell" if event.endswith("ShellExecution") else "")
        given = _parsed(payload if event.endswith("ShellExecution") else payload.get("tool_input"))
        self.input = given if isinstance(given, dict) else {}
        self.is_shell = self.name.lower() in _SHELLS
        self.command = shell.line_of(self.input.get("command") or self.input.get("cmd")) if self.is_shell else ""
        names = ("tool_response", "tool_output", "result_json", "output")
        self.response = next((payload[name] for name in names if name in payload), None)
        if "tool_response" not in payload:  # Cursor sends JSON in a string
            self.response = _parsed(self.response) if "output" not in payload else self.response
        self.error = text_in(payload, "error", "error_message")
        self.output = self.error or text_of(self.response)
        self.exit_code: int | None = None
        self.failed: bool | None = True if event in TOOL_FAILURES else None
        self.finished = event in TOOL_ENDS + TOOL_FAILURES and not self._was_cut_short(payload)
        if self.is_shell:
            self._read_status(payload)

    @property
    def is_ours(self) -> bool:
        return bool(re.search(_OUR_TOOL, self.name)) or self._runs(_OUR_COMMAND)

    @property
    def shows_files(self) -> bool:
        """Whether the output may be the contents of a file."""
        if self.is_shell:
            return self._runs(_SHOWS_FILES) or any(
                words[:1] == ["xargs"] for step in shell.steps(self.command) for words in step.piped_into
            )
        return bool(re.search(_FILE_TOOL, self.name) or text_in(self.input, *_FILE_FIELDS))

    @property
    def subject(self) -> str:
        """What the call was about: its command, its file or its query."""
        patch = text_in(self.input, "command", "patch", "input") if self.name == "apply_patch" else ""
        named = text_in(self.input, "pattern", *_FILE_FIELDS, "url", "query", "description", "skill", "agent_name")
        return self.command or ", ".join(re.findall(_PATCHED_FILE, patch)[:20]) or named

    @property
    def report(self) -> str:
        """The report of the sub-agent that this call waited for."""
        if not self.finished or self.failed:
            return ""
        response = self.response if isinstance(self.response, dict) else {}
        if text_in(response.get("task"), "task_type") == "local_agent":
            task = response["task"]
            return text_in(task, "result", "output") if text_in(task, "status") == "completed" else ""
        completed = response.get("status", "completed") == "completed" and not response.get("error")
        return self.output if self.name.lower() in _DELEGATES and completed else ""

    def _runs(self, pattern: str) -> bool:
        return any(re.match(pattern, step.program) for step in shell.steps(self.command))

    def _was_cut_short(self, payload: Payload) -> bool:
        response = self.response if isinstance(self.response, dict) else {}
        return bool(
            payload.get("is_interrupt")
            or text_in(payload, "failure_type") in ("timeout", "permission_denied")
            or response.get("interrupted")
            or response.get("backgroundTaskId")
            or self.input.get("run_in_background")
            or self.input.get("is_background")
            or (self.is_shell and any(re.match(_UNFINISHED, line) for line in self.output[:400].split("\n")[:4]))
        )

    def _read_status(self, payload: Payload) -> None:
        response = self.response if isinstance(self.response, dict) else {}
        places = (response, response.get("metadata"), payload)
        codes = [place.get(name) for place in places if isinstance(place, dict) for name in ("exit_code", "exitCode")]
        self.exit_code = next((code for code in codes if type(code) is int and abs(code) < 1 << 32), None)
        if "llmContent" in response:
            self._read_gemini(text_of(response["llmContent"]), bool(response.get("error")))
        elif found := re.match(_CODEX_HEADER, self.output) or re.match(_EXIT_CODE, self.output):
            code = re.search(r"(?i)code:? (-?\d{1,10})\b", found[0])
            self.exit_code, self.output = int(code[1]) if code else None, self.output[found.end() :]
        elif "stdout" in response and "interrupted" in response and not response.get("returnCodeInterpretation"):
            self.failed = bool(self.failed)  # Claude Code sends a command that failed to another event
        if self.exit_code is not None:
            self.failed = self.exit_code != 0

    def _read_gemini(self, said: str, has_error: bool) -> None:
        """It ends with lines of its own, and names the exit code only when that is not 0."""
        trailer = found[0] if (found := re.search(_GEMINI_TRAILER, said[-1_000:])) else ""
        self.output = said.removesuffix(trailer).removeprefix("Output: ").removeprefix("(empty)")
        if code := re.search(r"Exit Code: (-?\d{1,10})\b", trailer):
            self.exit_code = int(code[1])
        elif has_error or re.search(r"Signal: (?!\(none\))", trailer):
            self.failed = True
        elif trailer:
            self.failed = False


def text_of(response: object, depth: int = 4) -> str:
    """The text in a tool's response: a string, content blocks, or an object with output."""
    if isinstance(response, str):
        opening = re.match(_GEMINI_WRAPPER, response) if response.startswith("<untrusted_context") else None
        return response[opening.end() :].removesuffix("\n</untrusted_context>") if opening else response
    if depth and isinstance(response, list):
        parts = response[:200]
    elif depth and isinstance(response, dict):
        names = ("llmContent", "content", "text", "result", "output", "stdout", "stderr")
        parts = [response[name] for name in names if name in response]
    else:
        return ""
    return "\n".join(filter(None, (text_of(part, depth - 1) for part in parts)))


def _parsed(value: object) -> object:
    try:
        return json.loads(value) if isinstance(value, str) and value.startswith(("{", "[")) else value
    except (ValueError, RecursionError):
        return value
