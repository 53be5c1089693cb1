"""A run as a short record: what ran and where, the outcome as far as it is proved, and the lines that matter."""

import posixpath
import re

from memory_service.agents import text
from memory_service.agents.runs import outline, shell, signs
from memory_service.agents.runs.activities import COMMIT, activity, at_work
from memory_service.agents.runs.verdicts import FAILURE, SUCCESS, Call
from memory_service.capture.redact import MARK, secrets_in, without_odd_words, without_repeats

_OF_GIT = r" -> |set up to track"
# Steps that print nothing but their own words, and programs that only thin out what is piped into them.
_PRINTS_NO_VALUE = r"""(?x)
    (?: (?:cd|pushd|popd|sleep|true|mkdir|rm|source|\.|git[ ](?:add|commit)) (?:[ ].*)?
      | (?:export[ ])?\w+=.* | echo(?:[ ](?:[^$`]|\$\?)*)? )
"""
_FILTERS = ("head", "tail", "tee", "grep", "egrep", "rg", "sort", "uniq", "cut", "wc")
_CUT = "[output cut: "
_HOOKS = "Commit hooks"
_WORDS = {"Tests": "passed", "Lint": "passed", _HOOKS: "passed"}

_OUTPUT_CHARS = 48_000
_COMMAND_CHARS = 300
_SHORT_LINE_CHARS = 120
_LINE_CHARS = 200
_MOST_LINES = 8
_LAST_LINES = 3
_MOST_FAILING = 20


class Run:
    """`command` is the same for every run of it: without pipes, redirections and the steps around it.

    `folder` is where it ran, relative to the checkout, and empty at its root. `failing` names the tests that failed.
    """

    def __init__(self, content: str, command: str, folder: str, outcome: str, failing: list[str]) -> None:
        self.content = content
        self.command = command
        self.folder = folder
        self.outcome = outcome
        self.failing = failing


def run_of(
    command: str,
    output: str,
    exit_code: int | None,
    failed: bool | None,
    folder: str | None,
    root: str | None,
    *,
    ended: bool = True,
) -> Run | None:
    """The run in a command, if there is one. `folder` is the agent's working folder, and `root` its checkout.

    `exit_code` and `failed` are `None` where the agent does not say. A run has `ended` once all its output is there.
    """
    line = shell.line_of(command)
    steps = [at_work(step) for step in shell.steps(line)]
    work = {step: name for step in steps if step.then != "&" and (name := activity(step))}
    commit = next((step for step in steps if re.match(COMMIT, step.program)), None)
    if not work and not commit:
        return None
    lines = signs.lines_of(text.output(output, _OUTPUT_CHARS))
    if commit and failed and _stopped_the_line(lines):
        work = {step: name for step, name in work.items() if step in steps[: steps.index(commit)]}
    if commit and not work and _ran_hooks(lines, failed):
        commit.words = ["git", "commit"]  # the checks are the same whatever the message
        work = {commit: _HOOKS}
    if not work:
        return None
    call = Call(steps, list(work), lines, failed)
    outcome = call.verdict(ended=ended)
    places = [_folder_of(step, steps, folder, root) for step in work]
    secrets = secrets_in(command[:_OUTPUT_CHARS])
    own = text.kept(_own_command(list(work), places, secrets), _OUTPUT_CHARS)
    place = text.one_line(places[0], _COMMAND_CHARS)
    shown = text.one_line(line if len(line) <= _SHORT_LINE_CHARS else own, _COMMAND_CHARS)
    content = [
        f"{_heading(list(work.values()), outcome, place, exit_code if call.status_is_of_work else None)}: {shown}"
    ]
    # The secrets of a background command are gone by its end, so an error that repeats one would not be known.
    may_quote = not shell.shows_files(line) and MARK not in line
    said = _that_matter(call.lines, outcome, may_quote=may_quote, is_alone=_is_alone(steps))
    content += [_short(_quoted(one, secrets)) for one in said]
    failing = signs.failing_tests(call.lines)[:_MOST_FAILING] if outcome == FAILURE else []
    return Run("\n".join(content), own, place, outcome, [_quoted(one, secrets)[:_LINE_CHARS] for one in failing])


def without_other_output(content: str) -> str:
    """A stored run, less the lines that another step of its command may have printed."""
    heading, _, said = content.partition("\n")
    if _is_alone(shell.steps(heading.partition(": ")[2])):
        return content
    lines = signs.lines_of(said)
    kept = [one.text for one in lines if one.sign or re.search(signs.SUMMARY, one.text) or one.text.startswith(_CUT)]
    return "\n".join([heading, *kept])


def _is_alone(steps: list[shell.Step]) -> bool:
    """Whether all the output is the run's own, as it is not in `pytest; printenv TOKEN`."""
    return all(
        (activity(step) or re.fullmatch(_PRINTS_NO_VALUE, step.program, re.DOTALL))
        and all(words and words[0] in _FILTERS for words in step.piped_into)
        for step in steps
    )


def _stopped_the_line(lines: list[signs.Line]) -> bool:
    """Whether a commit was refused, so that a push after it never started."""
    made = any(re.match(signs.COMMITTED, line.text) for line in lines)
    return not made and any(re.search(signs.COMMIT_REFUSED, line.text) for line in lines)


def _ran_hooks(lines: list[signs.Line], failed: bool | None) -> bool:
    """Whether a commit's hooks ran checks: then a tool other than git gives a verdict."""
    found = {line.sign for line in lines if not re.search(_OF_GIT, line.text)}
    has_ended = failed or any(re.match(signs.COMMITTED, line.text) for line in lines)
    return signs.FAILED in found or (signs.PASSED in found and bool(has_ended))


def _heading(activities: list[str], outcome: str, place: str, exit_code: int | None) -> str:
    """Such as `Lint and tests failed in apps/api (exit 1)`."""
    names = list(dict.fromkeys(activities))
    title = " and ".join([names[0], *map(str.lower, names[1:])])
    verdict = {SUCCESS: _WORDS.get(names[-1], "succeeded"), FAILURE: "failed"}.get(outcome)
    details = (f" in {place}" if place else "") + (f" (exit {exit_code})" if exit_code else "")
    return f"{title} {verdict}{details}" if verdict else f"{title} ran{details}, outcome unknown"


def _folder_of(step: shell.Step, steps: list[shell.Step], folder: str | None, root: str | None) -> str:
    """Where a step ran, after each `cd` before it. A folder outside the checkout keeps its whole path."""
    start, top = (posixpath.normpath((path or ".").replace("\\", "/")) for path in (folder or root, root or folder))
    path = "."
    for earlier in steps[: steps.index(step)]:
        name, *targets = earlier.words
        if name in ("cd", "pushd") and targets and step.subshells[: len(earlier.subshells)] == earlier.subshells:
            target = re.sub(r"^\$\(git rev-parse --show-toplevel\)", lambda _: top, targets[-1].replace("\\", "/"))
            path = "." if target == "-" else _joined(path, target)
    # Some agents report the folder that the command left them in, which its `cd` has already changed.
    is_there = not path.startswith("/") and start != top and start.endswith("/" + re.sub(r"^(\.\./)+", "", path))
    path = start if is_there else _joined(start, path)
    if path.startswith("~/") and (home := re.match(r"/(?:home|Users)/[^/]+|/root", top)):
        path = home[0] + path[1:]
    return "" if path == top else path.removeprefix(f"{top}/")


def _joined(folder: str, target: str) -> str:
    return posixpath.normpath(target if re.match(r"[/~$]|[A-Za-z]:/", target) else f"{folder}/{target}")


def _own_command(work: list[shell.Step], places: list[str], secrets: dict[str, str]) -> str:
    """The working steps alone, with a `cd` only where one runs in another folder than the step before it."""
    parts = []
    for step, place, before in zip(work, places, [places[0], *places], strict=False):
        parts += [f"cd {place or '.'}"] if place != before else []
        # Without its quotes, a secret with a space in it would be taken to end there.
        parts.append(" ".join(without_repeats(word, secrets) if " " in word else word for word in step.words))
    return " && ".join(parts)


def _that_matter(lines: list[signs.Line], outcome: str, *, may_quote: bool, is_alone: bool) -> list[str]:
    """The last verdicts and the first errors, in their order; failing those, the end of the output."""
    distinct = {line.text: line.sign for line in lines}
    telling = (signs.PASSED,) if outcome == SUCCESS else (signs.FAILED,) if outcome == FAILURE else ()
    verdicts = [line for line, sign in distinct.items() if sign in telling or re.search(signs.SUMMARY, line)]
    errors = [line for line, sign in distinct.items() if sign == signs.ERROR]
    errors += [line for line, sign in distinct.items() if sign == signs.TROUBLE]
    wanted = verdicts[-_LAST_LINES:] if outcome == SUCCESS else [*verdicts[-2:], *errors[: 3 * may_quote], *verdicts]
    chosen = list(dict.fromkeys(wanted))[:_MOST_LINES]
    last = [line for line in distinct if line not in (outline.LEFT_OUT, outline.BANNER_LEFT_OUT)][-_LAST_LINES:]
    shown = [line for line in distinct if line in chosen] or (last if may_quote and is_alone else [])
    return shown + ([f"{_CUT}{len(shown)} of its lines kept]"] if len(shown) < len(distinct) else [])


def _quoted(line: str, secrets: dict[str, str]) -> str:
    return without_odd_words(without_repeats(line, secrets))


def _short(line: str) -> str:
    return line if len(line) <= _LINE_CHARS else f"{line[:_LINE_CHARS]}…"
