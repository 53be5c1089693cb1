"""The messages of the commits and pull requests that a command made.

Lines of attribution are dropped, and a commit that failed is not kept. Where the message came from an editor, or
from a file that the command did not write, only its subject is known.
"""

import re

from memory_service.agents import text
from memory_service.agents.runs import shell
from memory_service.agents.runs.activities import COMMIT
from memory_service.agents.runs.signs import COMMITTED

_REQUEST = r"(?:gh pr|glab mr) (?:create|new|edit|update)(?: |$)"
_MAKES_NOTHING = frozenset(["--dry-run", "--help", "-h", "--web"])
_NOT_COMMITTED = r"(?im)nothing (?:added )?to commit|no changes added|^(?:error|fatal)\b|\bfailed\b|^aborting commit"
_REQUEST_URL = r"(?m)^[ \t]*+(https?://\S+/(?:pull|merge_requests)/(\d{1,9}))[ \t]*+$"
_ATTRIBUTION = (
    r"(?im)^\W{0,4}(?:(?:Co-Authored|Signed-off)-By:|Generated (?:with|by) \[?(?:Claude|Codex|\w+\]\()|Made-with:).*\n?"
)
_HEREDOC = r"""(?xms)
    (?<!<) <<-?[ ]? \\?["']? (?P<end>[A-Za-z_][\w-]*+) ["']? (?P<rest>[^\n]*+) \n
    (?P<text>.*?) ^[ \t]* (?P=end) (?=[ \t]*(?:$|\)))
"""
# A here-document's text is taken out before the line is read, and its number between two of these stands for it.
_MARK = "\ue000"
_COMMAND_CHARS = 100_000
_MESSAGE_CHARS = 16_000
_MOST_HEREDOCS = 50


class Message:
    """`thought_type` is `commit` or `pull_request`; `metadata` has the hash or the number, where it is known."""

    def __init__(self, content: str, thought_type: str, metadata: dict[str, object]) -> None:
        self.content = text.output(re.sub(_ATTRIBUTION, "", content), _MESSAGE_CHARS)
        self.thought_type = thought_type
        self.metadata = metadata


def commits_of(command: str, output: str, failed: bool | None) -> list[Message]:
    """One for each commit or pull request that was made. `failed` is `None` where the agent does not say."""
    if not re.search(r"\b(?:commit|pr|mr)\b", command) or command.count("<<") > _MOST_HEREDOCS:
        return []
    script, said = _Script(command), text.plain(output)
    reported = re.findall(COMMITTED, said, re.MULTILINE)
    urls = [] if "already exists" in said else re.findall(_REQUEST_URL, said)
    found = []
    for step in script.steps:
        if not _MAKES_NOTHING.isdisjoint(step.words):
            continue
        if re.match(COMMIT, step.program):
            found.append(_commit(script, step, reported, said, failed))
        elif re.match(_REQUEST, step.program) and urls:
            found.append(_pull_request(script, step, *urls.pop(0)))
    return [message for message in found if message]


class _Script:
    """A command's steps, and the texts that it gives them: in options, here-documents, variables and files."""

    def __init__(self, command: str) -> None:
        self._heredocs: list[str] = []
        line = re.sub(_HEREDOC, self._set_aside, command[:_COMMAND_CHARS].replace(_MARK, "").replace("\r\n", "\n"))
        self.steps = shell.steps(re.sub(rf"\$\(\s*cat\s*<<< ({_MARK}\d+{_MARK})\s*\)", r"\1", line))

    def option(self, step: shell.Step, pattern: str) -> list[str]:
        """The value of each option of that name."""
        values, words = [], iter(step.words)
        for word in words:
            if found := re.fullmatch(rf"(?s)(?:{pattern})(?:=?(.+))?", word):
                values.append(found[1] or next(words, ""))
        return [self._expanded(value) for value in values]

    def file(self, step: shell.Step, pattern: str) -> list[str]:
        """The text of the file in an option, if the command itself wrote it."""
        return [step_input for name in self.option(step, pattern) if (step_input := self._written(name, step))]

    def _written(self, name: str, reader: shell.Step | None = None) -> str:
        writers = [step for step in self.steps if step.redirections.get(">") == name]
        source = reader if name in ("-", "/dev/stdin") else next(reversed(writers), None)
        return self._with_heredocs(source.redirections.get("<<<", "")) if source else ""

    def _expanded(self, value: str) -> str:
        if variable := re.fullmatch(r"\$\{?(\w+)\}?", value):
            settings = [step.words[0] for step in self.steps if step.words[0].startswith(f"{variable[1]}=")]
            value = settings[-1].partition("=")[2] if settings else ""
        if value.startswith("$("):
            return self._written(value.removeprefix("$(cat ").removesuffix(")"))
        return self._with_heredocs(value)

    def _with_heredocs(self, value: str) -> str:
        return re.sub(rf"{_MARK}(\d+){_MARK}", lambda mark: self._heredocs[int(mark[1])], value)

    def _set_aside(self, heredoc: re.Match[str]) -> str:
        self._heredocs.append(heredoc["text"].strip("\n"))
        return f"<<< {_MARK}{len(self._heredocs) - 1}{_MARK}{heredoc['rest']}\n"


def _commit(
    script: _Script, step: shell.Step, reported: list[tuple[str, str]], said: str, failed: bool | None
) -> Message | None:
    """`reported` holds the hashes and subjects that git printed; the one that belongs to this step is taken out."""
    given = script.option(step, r"-[aqnsv]*m|--message") or script.file(step, r"-[aqnsv]*F|--file")
    subject, _, body = "\n\n".join(given).strip().partition("\n")
    own = [one for one in reported if " ".join(subject.split()) in " ".join(one[1].split())]
    # A hook or the shell may have changed the subject, so a lone commit takes the report whatever it says.
    if own := own or (reported if sum(bool(re.match(COMMIT, one.program)) for one in script.steps) == 1 else []):
        commit, printed = own[0]
        reported.remove(own[0])
        return Message(f"Commit {commit}: {subject or printed}\n{body}", "commit", {"commit": commit})
    hides_report = step.piped_into or ">" in step.redirections or re.search(r" (?:-[a-z]*q|--quiet)", step.program)
    if not subject or not hides_report or re.search(_NOT_COMMITTED, said):
        return None
    # After a quiet commit, a `git log --oneline` often names it.
    if logged := re.search(rf"(?m)^([0-9a-f]{{7,40}}) (?:\(.*\) )?{re.escape(subject)}$", said):
        return Message(f"Commit {logged[1]}: {subject}\n{body}", "commit", {"commit": logged[1]})
    stops_line = not step.piped_into and all(one.then == "&&" for one in script.steps[script.steps.index(step) : -1])
    proved = (failed is False and stops_line) or re.search(r"\d files? changed|create mode ", said)
    return Message(f"Commit: {subject}\n{body}", "commit", {}) if proved else None


def _pull_request(script: _Script, step: shell.Step, url: str, number: str) -> Message | None:
    title = " ".join(script.option(step, r"-t|--title"))
    in_text = r"-d|--description" if step.program.startswith("glab") else r"-b|--body(?!-file)"
    body = "\n\n".join(script.option(step, in_text) or script.file(step, r"-F|--body-file"))
    if not title and not body and re.match(r"\w+ \w+ (?:edit|update)", step.program):
        return None
    heading = f"Pull request #{number}: {title}".removesuffix(": ")
    return Message(f"{heading}\n{url}\n\n{body}", "pull_request", {"pull_request": int(number)})
