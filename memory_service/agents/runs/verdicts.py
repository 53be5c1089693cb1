"""One verdict for a command line: `success` or `failure` where its status or output proves it, else `unknown`.

1. The exit status decides, where it is the tool's own. After `| tail`, `|| true` or `; echo done` it is not, unless
the line prints it, and Codex's hooks send none. A script that exits with 0 but ends by counting failed tests has
failed.

2. Then the tool's summary or errors decide, such as `3 passed`. The patterns know common tools, in English.

3. Then silence decides, for a tool that prints nothing but errors, such as `tsc | head`.

Output that was cut, or of a command that was stopped, can prove only a failure. A line with several tools passes
only if all of them did.
"""

import re

from memory_service.agents.runs.activities import COMMIT
from memory_service.agents.runs.shell import Step
from memory_service.agents.runs.signs import COMMITTED, ERROR, FAILED, PASSED, TROUBLE, Line

SUCCESS, FAILURE, UNKNOWN = "success", "failure", "unknown"

_CANNOT_FAIL = r"(?:echo|printf|true|cd|popd|sleep|date|pwd)(?: |$)"
# Tools that print their errors, and may print nothing at all when they pass.
_QUIET = r"""(?x)
    (?: (?:vue-)?tsc | tsgo | eslint | stylelint | flake8 | pyflakes | shellcheck | actionlint | staticcheck | gcc
      | golangci-lint | go[ ](?:build|vet) | cargo[ ](?:fmt|.*(?:-q|--quiet)) | py_compile | node[ ](?:--check|-c)
      | (?:ba|z)?sh[ ]-n | mix[ ](?:compile|format)
      | g\+\+ | clang | javac | (?:mvnw?|gradlew?|xcodebuild)[ ](?:.*[ ])?--?q(?:uiet)?
      | (?:npm|pnpm|yarn|bun)[ ].*\b(?:lint|eslint|tsc|type-?check|check[-:]types) )\b
"""
# A script that may run any tool, whose errors we may not know. Only no output at all proves that it passed.
_ANY_SCRIPT = r"(?:npm|pnpm|yarn|bun) .*\b(?:build|check)\b"
# Tools that end every failure with a line of their own, so that a `tail` without one proves a pass.
_ENDS_WITH_FAILURE = r"""(?x) (?!.*[ ](?:-s|--silent)[ ])
    (?: g?make | just | ninja | cmake[ ]--build | cargo[ ](?:build|check|clippy) | bun[ ]run
      | pnpm(?:[ ]--filter[ ]\S+|[ ]-r)*[ ](?:run|build|lint|test|typecheck) ) [ ]
"""
# Compilers whose every failure has a line with "error", so that a `grep error` without one proves a pass.
_SAYS_ERROR = r"(?:xcodebuild|swift build|cargo (?:build|check|clippy)|(?:vue-)?tsc|dotnet build)\b"
_GREPS_ERRORS = r"(?i)(?:^|[|(])\^?error(?::| TS|\\\[)?(?:$|\\?[|)])"
BANNER_OR_WARNING = r"^[>$] |^yarn run v|(?i:\bwarn(?:ing)?\b)|^Shell cwd was reset|^\(.*no output\)$"
_LAST_LINES = 3


class Call:
    """A command line that was run. `work` holds the steps that test, build, lint, migrate, deploy or push."""

    def __init__(self, steps: list[Step], work: list[Step], lines: list[Line], failed: bool | None) -> None:
        self.steps = steps
        self.work = work
        self.lines = lines
        self.failed = failed
        options = " ".join(step.program for step in steps if step.words[0] == "set")
        self._pipefail = "pipefail" in options
        self._joints = ("&&", ";", "\n") if re.search(r" -[a-z]*e", options) else ("&&",)

    def verdict(self, *, ended: bool) -> str:
        """A command that has not `ended` may already have failed, but it has not passed."""
        told = {step: self._status_of(step) for step in self.work}
        if FAILURE in told.values():
            return FAILURE
        signs = [line.sign for line in self.lines if line.sign]
        after_last_pass = signs[len(signs) - signs[::-1].index(PASSED) :] if PASSED in signs else signs
        unproved = [step for step in self.work if not told[step] and not self._is_implied(step)]
        if not unproved:
            # A script may swallow the status of the tool that it runs.
            return FAILURE if FAILED in after_last_pass or self._script_reports_failure() else SUCCESS
        # One tool's good news does not take back the errors of another.
        doubts = after_last_pass if len(self.work) == 1 else signs
        if FAILED in signs or ERROR in after_last_pass or (ERROR in doubts and self._has_check(unproved)):
            return FAILURE
        if not ended or ERROR in doubts or TROUBLE in after_last_pass or self._was_cut(unproved[-1]):
            return UNKNOWN
        loud = [step for step in unproved if not self._passed_silently(step)]
        return SUCCESS if signs.count(PASSED) >= len(loud) else UNKNOWN

    @property
    def status_is_of_work(self) -> bool:
        """Whether a failing exit status comes from the work, and not from a pipe or a later command."""
        last = self.work[-1]
        return self._decides(last) and all(re.match(_CANNOT_FAIL, step.program) for step in self._after(last))

    def _status_of(self, step: Step) -> str | None:
        if self.failed is False and self._decides(step):
            return SUCCESS
        if re.match(COMMIT, step.program) and any(re.match(COMMITTED, line.text) for line in self.lines):
            return SUCCESS
        if self.failed and step is self.work[-1] and self.status_is_of_work:
            return FAILURE
        return self._counted_errors(step) or self._echoed_status(step)

    def _counted_errors(self, step: Step) -> str | None:
        """What `tsc | grep -c "error TS"` printed."""
        if step.piped_into != [["grep", "-c", "error TS"]] or len(self.work) > 1:
            return None
        count = self.lines[-1].text if self.lines else ""
        return None if not count.isdigit() else SUCCESS if count == "0" else FAILURE

    def _echoed_status(self, step: Step) -> str | None:
        """What `; echo "exit $?"` or `&& echo OK || echo BAD` printed after the step."""
        echo = next(iter(self._after(step)), None)
        if echo is None or echo.words[0] != "echo" or not (said := " ".join(echo.words[1:]).strip(" =")):
            return None
        own_status = not step.piped_into or self._pipefail
        status = r"\$\{?(?:PIPESTATUS\[0\]|pipestatus\[1\])\}?" + (r"|\$\?" if own_status else "")
        if len(parts := re.split(status, said)) == 2:
            pattern = rf"{re.escape(parts[0])}(\d+){re.escape(parts[1])}"
            codes = [found[1] for line in self.lines if (found := re.fullmatch(pattern, line.text))]
            return None if not codes else SUCCESS if set(codes) == {"0"} else FAILURE
        printed = {line.text for line in self.lines} if own_status else set()
        if said in printed:
            return {"&&": SUCCESS, "||": FAILURE}.get(step.then)
        otherwise = self._after(echo)[:1] if (step.then, echo.then) == ("&&", "||") else []
        return FAILURE if any(" ".join(one.words[1:]) in printed for one in otherwise) else None

    def _after(self, step: Step) -> list[Step]:
        return self.steps[self.steps.index(step) + 1 :]

    def _stops(self, step: Step, later: list[Step]) -> bool:
        """Whether a failure of the step keeps all the later ones from running."""
        chain = [step, *later][:-1]
        return (self._pipefail or not step.piped_into) and all(one.then in self._joints for one in chain)

    def _decides(self, step: Step) -> bool:
        return self._stops(step, self._after(step)) and self.steps[-1].then != "&"

    def _is_implied(self, step: Step) -> bool:
        """In `build && test | tail`, tests that passed prove the build."""
        later = self.steps[self.steps.index(step) + 1 : self.steps.index(self.work[-1]) + 1]
        return bool(later) and self._stops(step, later)

    def _script_reports_failure(self) -> bool:
        """Whether failing tests are counted in the last lines, where some tools put them before those that passed."""
        return any(line.sign == FAILED and re.search(r"\d fail", line.text) for line in self.lines[-5:])

    def _has_check(self, steps: list[Step]) -> bool:
        return any(re.match(_QUIET, step.program) or re.match(_SAYS_ERROR, step.program) for step in steps)

    def _was_cut(self, step: Step) -> bool:
        """Whether a `head` dropped the end of the output, where a failure would be."""
        most = _kept_lines(step, "head")
        # Blank lines at the ends of the output are gone, so the count may be one or two short.
        return bool(most and self.lines) and self.lines[-1].number >= (most - 2 if most > 10 else most)

    def _passed_silently(self, step: Step) -> bool:
        """Whether the step is a tool that would have printed its errors, and printed none."""
        if step.redirections.keys() - {"<", "<<"} or "timeout" in " ".join(step.words[:2]):
            return False
        if any(line.sign in (ERROR, TROUBLE) for line in self.lines):
            return False
        filters = [words for words in step.piped_into if words[:1] not in (["head"], ["tail"], ["tee"], ["cat"])]
        if filters:
            shows_errors = len(filters) == 1 and _greps_errors(filters[0]) and re.match(_SAYS_ERROR, step.program)
            return bool(shows_errors) and not any(re.search(r"\berror\b", line.text) for line in self.lines)
        if re.match(_ENDS_WITH_FAILURE, f"{step.program} ") and _kept_lines(step, "tail") >= _LAST_LINES:
            return self.failed is False
        others_print = len(self.work) > 1 or any(not re.match(_CANNOT_FAIL, one.program) for one in self._after(step))
        echoed = {" ".join(one.words[1:]).strip(" =") for one in self.steps if one.words[0] == "echo"}
        silent = all(line.text in echoed or re.search(BANNER_OR_WARNING, line.text) for line in self.lines)
        if re.match(_QUIET, step.program):
            return self.failed is False and (silent or others_print)
        return self.failed is False and silent and bool(re.match(_ANY_SCRIPT, step.program))


def _kept_lines(step: Step, program: str) -> int:
    """How many lines a `head` or `tail` after the step keeps; 0 if there is none."""
    uses = [" ".join(words) for words in step.piped_into if words[:1] == [program]]
    return min((int(found[0]) if (found := re.search(r"\d{1,9}", use)) else 10 for use in uses), default=0)


def _greps_errors(words: list[str]) -> bool:
    inverted = any(re.fullmatch(r"-[a-zA-Z]*[vcq]\w*", word) for word in words)
    greps = words[:1] in (["grep"], ["egrep"], ["rg"])
    return greps and not inverted and any(re.search(_GREPS_ERRORS, word) for word in words[1:])
