"""One verdict for a command line: `success` or `failure` where its status or output proves it, else `unknown`.

1. The exit status decides, where it is the tool's own. After `| tail`, `|| true` or `; echo done` it is not, unless
the line prints it, and Codex's hooks send none. A script that exits with 0 but ends by counting failed tests has
failed.

2. Then the tool's summary or errors decide, such as `3 passed`. The patterns know common tools, in English.

3. Then silence decides, for a tool that prints nothing but errors, such as `tsc | head`. What the line echoes by
itself is no tool's word.

Output that was cut, or of a command that was stopped, can prove only a failure. A line with several tools passes
only if all of them did.
"""

import re
from itertools import takewhile

from memory_service.agents.runs.activities import COMMIT
from memory_service.agents.runs.shell import Step
from memory_service.agents.runs.signs import COMMITTED, ERROR, FAILED, PASSED, TROUBLE, Line
from memory_service.agents.runs.views import View

SUCCESS, FAILURE, UNKNOWN = "success", "failure", "unknown"

_CANNOT_FAIL = r"(?:echo|printf|true|cd|popd|sleep|date|pwd)(?: |$)"
# Tools that print their errors, and may print nothing at all when they pass.
_QUIET = r"""(?x)
    (?: (?:vue-)?tsc | tsgo | eslint | stylelint | flake8 | pyflakes | shellcheck | actionlint | staticcheck | gcc
      | golangci-lint | go[ ](?:build|vet) | cargo[ ](?:fmt|.*(?:-q|--quiet)) | py_compile | node[ ](?:--check|-c)
      | (?:ba|z)?sh[ ]-n | ruff | compileall | codespell | typos | yamllint | hadolint | deno[ ]lint
      | mix[ ](?:compile|format)
      | g\+\+ | clang | javac | (?:mvnw?|gradlew?|xcodebuild)[ ](?:.*[ ])?--?q(?:uiet)?
      | (?:npm|pnpm|yarn|bun)[ ].*\b(?:lint|eslint|tsc|type-?check|check[-:]types) )\b
"""
# A script that may run any tool, whose errors we may not know. Only no output at all proves that it passed.
_ANY_SCRIPT = r"(?:npm|pnpm|yarn|bun) .*\b(?:build|check)\b"
# Tools that end every failure with a line of their own, so that a `tail` or a log without one proves a pass.
_ENDS_WITH_FAILURE = r"""(?x)
    (?: g?make | ninja | cmake[ ]--build | cargo[ ](?:build|check|clippy|doc) | mvnw? | deno[ ](?:check|fmt)
      | gradlew?[ ](?:.*[ ])?--?q(?:uiet)?
      | (?!.*[ ](?:-s|--silent|-q|--quiet)[ ])
        (?: just | mise[ ]run | bun[ ]run | pnpm(?:[ ]--filter[ ]\S+|[ ]-r)*[ ](?:run|build|lint|test|typecheck) ) ) [ ]
"""
_ENDS_WITH_AN_ERROR = r"(?:(?:vue-)?tsc(?!.*--pretty)|go (?:build|vet)|flake8|cargo (?:build|check|clippy))\b"
# What pytest and Go print in place of a summary. A failure would be named after it.
_NOTHING_FAILED = r"^(?:\S+\.py )?[.sxX]+ +\[100%\]$|\[no test files\]$"
# Runners whose summary is their last word, whatever is logged after it.
_SUMS_UP = r"(?:pytest|unittest|jest|vitest|rspec|phpunit|bun test)\b"
# Tools that never sum up, so that any line may be the failure.
_NEVER_SUMS_UP = r"(?:pre-commit|prek) |npm .*(?:--workspaces|-ws)\b"
# A test in one of Playwright's lists of those that did not pass.
_LISTED = r"(?:\[[\w -]+\] › )?\S+:\d+:\d+ › "
# Good news of a part, which has its bad news on other lines.
_PART_PASSED = r"^ok\s|^PASS$|^test result|^\d+ pass(?:ing)?\b"
_GREPS_FAILURES = r"(?i)fail|result|passed"
_UNCAUGHT = r"[\w.]*(?:Error|Exception)(?:: |$)|at .*:\d+:\d+\)?$|from \S+:\d+:in |thrown in /"
_FORBIDS_WARNINGS = r"--max-warnings[= ]0\b|--(?:error-on|deny)-warnings"
_WARNING_OF_A_LINTER = r"^\d+:\d+ +warning |problems? \(0 errors| lint/\w+/\w+ .*━"
# Compilers whose every failure has a line with "error", so that a `grep error` without one proves a pass.
_SAYS_ERROR = r"(?:xcodebuild|swift build|cargo (?:build|check|clippy)|(?:vue-)?tsc|dotnet build)\b"
_GREPS_ERRORS = r"(?i)(?:^|[|(])\^?error(?::| TS|\\\[)?(?:$|\\?[|)])"
_BANNER = r"^[>$] "
BANNER_OR_WARNING = (
    rf"{_BANNER}|^yarn run v|^Checked \d+ files?$|(?i:\bwarn(?:ing)?\b)|^Shell cwd was reset|^\(.*no output\)$"
)
_COMPLAINT = r".*command not found: (\S+)|.*[ /]([\w.-]+): (?:command )?not found$|([\w.-]+): "
_ECHO = r"(?s)(?:(?:then|else|do|ssh .*?) )?(?:echo|printf)(?: -[en])* (.*)"
_LAST_LINES = 3
_BLANK_LINES = 3


class Call:
    """A command line that was run. `work` holds the steps that test, build, lint, migrate, deploy or push."""

    def __init__(self, steps: list[Step], work: list[Step], lines: list[Line], failed: bool | None) -> None:
        self.steps = steps
        self.work = work
        self.failed = failed
        self._printed = [line.text for line in lines]
        # Neither `| tail && echo OK` nor the error of a `; git status` says anything of the work.
        echoed, others = set(map(_said_by, steps)), _names(self._after(work[-1])) - _names(work)
        self.lines = [line for line in lines if line.text not in echoed and _who_complains(line) not in others]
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
        if self._has_forbidden_warning() or (ended and PASSED not in signs and self._has_crashed()):
            return FAILURE
        is_summed_up = len(self.work) == 1 and re.match(_SUMS_UP, self.work[0].program)
        lacks_a_pass = signs.count(PASSED) < len(self.work)
        is_troubled = TROUBLE in (doubts if lacks_a_pass else () if is_summed_up else after_last_pass)
        if not ended or ERROR in doubts or is_troubled or self._was_cut(unproved[-1]):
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
        return self._counted_errors(step) or self._echoed_status(step) or self._echoed_words(step)

    def _counted_errors(self, step: Step) -> str | None:
        """What `tsc | grep -c "error TS"` printed."""
        if step.piped_into != [["grep", "-c", "error TS"]] or len(self.work) > 1:
            return None
        count = self.lines[-1].text if self.lines else ""
        return None if not count.isdigit() else SUCCESS if count == "0" else FAILURE

    def _echoed_status(self, step: Step) -> str | None:
        """What `; echo "exit $?"` printed, also where the status was first saved in a variable."""
        own_status, later = not step.piped_into or self._pipefail, self._after(step)
        status = r"\$\{?(?:PIPESTATUS\[0\]|pipestatus\[1\])\}?" + (r"|\$\?" if own_status else "")
        if later and (saved := re.fullmatch(rf"(\w+)=(?:{status})", later[0].program)):
            status, later = rf"\$\{{?{saved[1]}\b\}}?", list(takewhile(lambda one: one not in self.work, later))
        else:
            later = later[:1]
        for one in later:
            if self.failed is not None and one is self.steps[-1] and re.fullmatch(f"exit (?:{status})", one.program):
                return FAILURE if self.failed else SUCCESS
            if len(parts := re.split(status, _said_by(one))) == 2:
                pattern = rf"{re.escape(parts[0])}(\d+){re.escape(parts[1])}"
                is_last = one is self.steps[-1] and len(self.work) == 1  # a test may print a number too
                printed = self._printed[-1:] if is_last and not any(parts) else self._printed
                codes = {found[1] for text in printed if (found := re.fullmatch(pattern, text))}
                return None if not codes else SUCCESS if codes == {"0"} else FAILURE
        return None

    def _echoed_words(self, step: Step) -> str | None:
        """Which of its words `&& echo OK || echo BAD` printed, or `if …; then echo OK; else echo BAD; fi`."""
        if step.piped_into and not self._pipefail:
            return None
        first, second = [*self._after(step), Step(), Step()][:2]
        if step.words[0] == "if" and first.words[:1] == ["then"]:
            good, bad = _said_by(first), _said_by(second) if second.words[:1] == ["else"] else ""
        elif step.then == "&&":
            good, bad = _said_by(first), _said_by(second) if first.then == "||" else ""
        else:
            good, bad = "", _said_by(first) if step.then == "||" else ""
        if good in self._printed or bad in self._printed:
            return SUCCESS if good in self._printed else FAILURE
        return None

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
        return any(re.match(check, step.program) for step in steps for check in (_QUIET, _SAYS_ERROR, _ANY_SCRIPT))

    def _has_forbidden_warning(self) -> bool:
        """A package's script shows its options in the banner."""
        commands = [self.work[0].program, *(line.text for line in self.lines[:3] if re.match(_BANNER, line.text))]
        is_strict = len(self.work) == 1 and any(re.search(_FORBIDS_WARNINGS, one) for one in commands)
        return is_strict and self._shows(_WARNING_OF_A_LINTER)

    def _shows(self, pattern: str) -> bool:
        return any(re.search(pattern, line.bare) for line in self.lines)

    def _has_crashed(self) -> bool:
        """Whether the output ends in an error that nothing caught."""
        step, view = self.work[-1], self._view(self.work[-1])
        if view.choosers or self._was_cut(step) or self._others_print(step):
            return False
        if re.match(_SAYS_ERROR, step.program):
            return any(line.text.startswith("error: ") for line in self.lines)
        return len(self.lines) > 1 and bool(re.match(_UNCAUGHT, self.lines[-1].text))

    def _view(self, step: Step) -> View:
        return View(step, self._after(step))

    def _others_print(self, step: Step) -> bool:
        others = set(self._after(step)) - set(self._view(step).readers)
        return len(self.work) > 1 or any(not re.match(_CANNOT_FAIL, one.program) for one in others)

    def _was_cut(self, step: Step) -> bool:
        """Whether a `head`, a `tail` or a `grep` may have dropped the lines where a failure would be."""
        if not self.lines:
            return False
        view, last = self._view(step), self.lines[-1]
        if view.greps("") and not view.greps(_GREPS_FAILURES) and self._shows(_PART_PASSED):
            return True
        if view.kept_lines("tail") and re.match(_LISTED, self.lines[0].text):
            return True
        most = view.kept_lines("head") or (view.kept_lines("tail") if re.match(_NEVER_SUMS_UP, step.program) else 0)
        follows_others = step is not self.work[0] and re.match(_QUIET, step.program)
        start = max((line.number for line in self.lines if follows_others and line.sign == PASSED), default=0)
        # Blank lines at the ends of the output are gone, so the count may be short.
        is_whole = last.sign == PASSED and 0 < view.kept_lines("head") <= 10
        return bool(most) and last.number - start >= most - (0 if is_whole else _BLANK_LINES)

    def _passed_silently(self, step: Step) -> bool:
        """Whether the step is a tool that would have printed its errors, and printed none."""
        view = self._view(step)
        if view.is_hidden or "timeout" in " ".join(step.words[:2]):
            return False
        if any(line.sign in (ERROR, TROUBLE) for line in self.lines):
            return False
        if view.choosers:
            shows_errors = view.greps(_GREPS_ERRORS) and re.match(_SAYS_ERROR, step.program)
            return bool(shows_errors) and not any(re.search(r"\berror\b", line.text) for line in self.lines)
        if self._shows(_NOTHING_FAILED) and re.match(r"pytest|go test", step.program):
            return True
        # Some agents keep no output, and then give no status either.
        if self.failed is not False:
            return False
        if 0 < view.kept_lines("tail") < _LAST_LINES:  # a report of errors may end in blank lines
            return not self.lines and bool(re.match(_ENDS_WITH_AN_ERROR, step.program))
        if view.filters and re.match(_ENDS_WITH_FAILURE, f"{step.program} "):
            return True
        silent = all(re.search(BANNER_OR_WARNING, line.text) for line in self.lines)
        if re.match(_QUIET, step.program):
            return silent or self._others_print(step)
        ends_in_banner = step is self.work[-1] and any(re.match(_BANNER, line.text) for line in self.lines[-1:])
        return (silent or ends_in_banner) and bool(re.match(_ANY_SCRIPT, step.program))


def _said_by(step: Step) -> str:
    """The words of an `echo`, as a line of output has them."""
    said = re.fullmatch(_ECHO, " ".join(step.words))
    return said[1].replace("\\n", "").strip(" =\n") if said else ""


def _names(steps: list[Step]) -> set[str]:
    return {step.program.partition(" ")[0] for step in steps}


def _who_complains(line: Line) -> str | None:
    named = re.match(_COMPLAINT, line.text) if line.sign in (ERROR, TROUBLE) else None
    return named[named.lastindex or 0].replace("fatal", "git") if named else None
