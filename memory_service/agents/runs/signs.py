"""What the lines of a tool's output say of how it went. The patterns are the tools' own summaries and errors."""

import re

PASSED, FAILED, ERROR, TROUBLE = "passed", "failed", "error", "trouble"

# Git's report of a commit, such as `[main (root-commit) 1a2b3c4] Add a flag`.
COMMITTED = r"^\[[^\]\n]{1,250}[ ]([0-9a-f]{7,40})\][ ](.*)"
# It ends an output of which the agent gave only the start.
UNFINISHED = "[the rest of the output is not known]"
SUMMARY = r"^(?:Ran \d+ tests?|Tests? (?:Files|Suites|run))|Running (?:up|down)grade|no tests ran"
COMMIT_REFUSED = r"^nothing (?:added )?to commit|^no changes added|^husky - (?:pre-commit|commit-msg)|^- hook id:"
# The name of a test that passed, or the subject of a commit, may hold any words, such as "reports 2 failed".
_NAMES = rf"""(?x)
    ^(?: [✓✔√][ ](?!built|Compiled|Built|No[ ]|All[ ]|Test[ ]run) | \(pass\) | ---[ ]PASS | RUN[ ] | ok[ ]\d )
  | ^\#[ ]Subtest | \.\.\.[ ]ok$ | [ ]PASSED[ ]+\[ | {COMMITTED} | ^[0-9a-f]{{7,12}}[ ](?!.*->)
"""

# Each table has one pattern a line, and after it the tools that print it. `{N}` is a count other than 0.

# What a task runner, a container or a logger puts before each line of the tool that it runs.
_PREFIXES = r"""
    \[(?:INFO|WARNING|ERROR)\] +                                            # Maven
    \[[a-z\d][\w:-]*\] +                                                    # mise, concurrently, sbt
    \[?\d\d:\d\d:\d\d\]? +                                                  # Astro, Gulp
    #\d+ [\d.]+ |[\w.-]+ +\| +                                              # Docker, Compose
    [@\w./-]+[ :](?:test|lint|build|type|check|deploy|compile)[\w:-]*: +    # Turborepo, pnpm, Bun
    \d+[:-] +                                                               # grep -n
"""
# A tool's own verdict, which nothing after it takes back.
_FAILED = r"""
    ^(?:\d+ [a-z ]{3,20}[,|:] +)*{N} (?:(?:tests? )?failed|failing|fail|failures?|errors?)(?:$|[,.;:]| +[|(]| in \d)
    ^(?:Tests?|Test Files|Test Suites|Errors|Specs|Results?):? +(?:\d+ \w+[,|] +)*{N} (?:failed|errors?)\b
    ^{N} errors? generated                                                  # Clang
    ^Summary \[.*\b{N} failed                                               # nextest
    ^FAILED(?:$|[ :])|\berrors? during collection|^ERROR: Coverage for      # pytest, unittest, Ninja, Jest
    ^(?:FAILURES|ERRORS)$|^evaluation failed :\(|^nox > Session .* failed   # pytest, tox, Nox
    ^(?:--- )?FAIL(?:$|[\s:])                                               # Go, Jest, Vitest
    ^(?:#|ℹ) fail {N}|^\(fail\) .                                           # Node, Bun
    ^✖ failing tests:|^Failed examples:|^rspec \./\S+ # |^Result: FAIL      # Node, RSpec, prove
    ^error: (?:Test|Type checking) failed|^(?:error: )?Found {N} (?:problem|not formatted)  # Deno
    ^test result: FAILED|^error: (?:could not compile|test (?:run )?failed|\d+ targets? failed|aborting due)  # Cargo
    ^(?:Tests run|Tests|Failed!).*\b(?:Failures|Errors|Failed): +{N}        # JUnit, PHPUnit, .NET
    ^FAILURES!$|^Failures:$|^(?:rake|rails) aborted!                        # PHPUnit, RSpec, Rake
    ^Failed: +(?:{N}|\S+#)|^Test Run Failed|^{N} Error\(s\)                 # .NET, Turborepo
    ^BUILD FAIL|^FAILURE: Build|^Failed to execute goal                     # Maven, Gradle
    ^\[Help 1\] http|^Re-run Maven using|^After correcting the problems     # Maven's last lines
    ^Test summary: .*failed: {N}|^\[error\] Total time|^TOTAL: {N} FAILED   # .NET, sbt, Karma
    ^The following tests FAILED|^Errors while running CTest|^Errors parsing .  # CTest, PHP
    ^\*\* [A-Z ]+ FAILED \*\*|^Testing failed:|Test run with .* failed      # Xcode, Swift
    ^Executed \d+ tests?, with .*\b{N} failures?                            # XCTest
    ^\d+% tests passed, {N}|^\[ +FAILED +\]|Some tests failed               # CTest, GoogleTest, Dart
    ^Found {N} errors?\b(?!.*\b0 remaining)|^\d+ files? would be reformatted  # tsc, mypy, Ruff, Biome, Black
    problems? \({N} errors?|^ESLint found too many|Code style issues found  # ESLint, Prettier
    would fail to reformat|^invalid-syntax: |^error: Failed to parse        # Black, Ruff
    ^Error occurred when checking code style|below fail-under threshold     # Prettier, Pylint
    \bcompiled with {N} errors?|^Application bundle generation failed       # webpack, Angular
    ^Found \d+ warnings? and {N} error|^svelte-check found {N}              # Oxlint, Svelte
    ^{N} issues?:$|\binspected, {N} offenses? detected$                     # golangci-lint, RuboCop
    ^ERROR: Coverage failure|coverage threshold .* not met                  # pytest-cov, Jest
    \b{N} errors? occurred outside of examples                              # RSpec
    ^Export encountered (?:an )?error|build worker exited with code: {N}    # Next.js
    \.{5}Failed$|^husky - .*(?:failed|exited)                               # pre-commit, Husky
    ^(?:[>✗×x] )?(?:Build|Compilation) (?i:failed|error)|^Failed to compile|\berror during build  # bundlers
    ^g?make(?:\[\d+\])?: \*\*\*|not remade because|^ninja: build stopped    # Make, Ninja
    ^npm (?:ERR!|error) (?:Lifecycle|Missing script|code|Test failed|command failed|A complete log)  # npm
    ELIFECYCLE|ERR_PNPM_|^error Command failed                              # pnpm, Yarn
    ^error: script .* exited|^Exited with code {N}                          # Bun
    ^error: [Rr]ecipe .* failed|^task: Failed to run|Running targets? .* failed$  # just, Task, Nx
    ^ERROR:? +(?:run failed|task failed|failed to (?:solve|build))          # Turborepo, mise, Docker
    ^! \[(?:remote )?rejected\]|^error: failed to push|UPGRADE FAILED       # Git, Helm
"""
_PASSED = r"""
    (?<![\w.]){N} (?:tests? )?(?:passed|passing|pass)\b|^0 fail$            # pytest, Jest, Vitest, Mocha, Bun
    \b\d+ (?:examples?|tests?|assertions|specs?), 0 failures                # RSpec, ExUnit, Minitest, Jasmine
    ^OK(?:$| \(|, but)|congratulations :\)                                  # unittest, PHPUnit, tox
    ^ok\s+\S+\s+(?:[\d.]+s|\(cached\))|^PASS$|^DONE \d+ tests(?!.*fail)     # Go
    ^test result: ok|^Finished .*target\(s\)                                # Cargo
    ^(?:#|ℹ) fail 0                                                         # Node
    ^Result: PASS|^nox > Session .* was successful|\brated at 10\.00/10     # prove, Nox, Pylint
    ^Test summary: .*failed: 0|^\[success\] Total time|^TOTAL: \d+ SUCCESS  # .NET, sbt, Karma
    \bcompiled with \d+ warnings? in|^Application bundle generation complete|^⚡ Done in  # webpack, Angular, esbuild
    ^Passed!|^Test Run Successful|^0 Error\(s\)                             # .NET
    ^Tests run:.*Failures: 0, Errors: 0|^BUILD SUCCE                        # Maven, Gradle
    ^\*\* [A-Z ]+ SUCCEEDED \*\*|Test run with .* passed                    # Xcode, Swift
    ^Executed \d+ tests?, with .*\b0 failures                               # XCTest
    ^100% tests passed|^\[ +PASSED +\]|^\[100%\] Built                      # CTest, GoogleTest, CMake
    (?i:\ball (?:\w+ ){0,2}(?:tests|checks|specs) passed)|\.{5}Passed$      # Ruff, Dart, scripts, pre-commit
    (?i:\bbuild (?:succeeded|success|completed?\b)|compiled successfully|deploy(?:ment)? complete)
    (?i:successfully (?:built|compiled|deployed|published|rolled out|ran targets?))
    ^(?:✓ )?[Bb]uilt in \d|\bpage\(s\) built in|^✓ Built .|Documentation built in  # Vite, Astro, Flutter, MkDocs
    ^[○ƒ●] +\((?:Static|Dynamic|SSG)\)|^Bundled \d+ modules? in             # Next.js, Bun
    \bnaming to \S+.*done$|^Generated \w+ app$                              # Docker, Mix
    ^Tasks: +(?P<tasks>\d+) successful, (?P=tasks) total|>>> FULL TURBO     # Turborepo
    ^Exited with code 0|^Done in [\d.]+m?s|^\S+ [\w:-]+: Done$              # Bun, Yarn, pnpm
    ^Success: no issues|\b0 remaining\)|^(?:- )?0 (?:errors|issues)\b       # mypy, Ruff, Pyright, golangci-lint
    ^(?:svelte-check f|F)ound (?:\d+ warnings? and )?0 errors               # Svelte, Oxlint, tsc
    problems? \(0 errors|No ESLint warnings|^Checked \d+ files? in          # ESLint, Biome
    ^No issues found|no offenses detected|^\[OK\] No errors                 # Dart, RuboCop, PHPStan
    ^\d+ files? (?:already formatted|would be left unchanged)|^All matched files use  # Ruff, Black, Prettier
    ^No syntax errors|^Syntax OK                                            # PHP, Ruby
    ^(?:\+ )?[0-9a-f]{7,}\.{2,3}[0-9a-f]{7,}\s.*-> (?!origin/|upstream/)    # Git's push, but not its fetch
    ^[*-] \[(?:new \w+|deleted)\](?!.* (?:origin|upstream)/)|^remote: .*/pull/new/
    ^Everything up-to-date|^[Bb]ranch .* set up to track                    # Git
    ^Apply complete!|^STATUS: deployed|^Current Version ID:                 # Terraform, Helm, Wrangler
    No (?:pending )?migrations to apply|^Applying \S+ OK$|\bnow in sync with  # Django, Prisma
    migrations (?:have been successfully applied|applied successfully)      # Prisma, Drizzle
"""
# An error that fails a run, unless the tool goes on to say that it passed: a test may print one on purpose.
_ERRORS = r"""
    ^\S.{0,200}?:\d+(?::\d+)?: (?:fatal )?error\b|^(?:xcodebuild|clang|ld|collect2): error  # most compilers
    \berror (?:TS|CS|MSB|NU)\d+:|^Type error:|^error\[[\w-]+\]              # TypeScript, .NET, Rust
    ^(?:vet: )?\S+\.go:\d+:\d+: .|^panic: .|^stat \S+: directory not found  # Go
    ^go: (?:cannot|go\.mod|updates to|errors parsing)|^pattern \S+: .|^no Go files in  # Go, before it builds
    ^PHP (?:Parse|Fatal) error|^\S+\.rb:\d+: syntax error|\(SyntaxError\)$  # PHP, Ruby
    ^\S+\.py:\d+:\d+: [EF]\d{4}: |^[A-Z]+\d{3,4} \[\*\]                     # Pylint, Ruff
    ^(?:\S+\.py )?[.sxX]*[FE][.sxXFE]* +\[ *\d+%\]$                         # pytest's progress
    ^e: \S+\.kts?\b|^\S+\.java:\[\d+|^\*\* \(\w+Error\)                     # Kotlin, Maven, Elixir
    ^\S+\.py:\d+:\d+: [A-Z]+\d+ .|^\[\*\] \d+ fixable|^Diff in /            # Flake8, Ruff, rustfmt
    ^\d+:\d+\s+error\s|^Oops! Something went wrong|^[×✕✘] .|^● .* › .       # ESLint, Biome, Vitest, Jest
    ^E {3,}\S|^ERROR \S+\.py|^ERROR: (?:file|not found|usage)|^ImportError while  # pytest
    . FAILED(?:$| +\[)|^not ok \d(?!.*# TODO)|^Test [Cc]ase .* failed       # pytest, Gradle, TAP, XCTest
    ^(?=.*\bpass).*(?<![\w.]){N} (?:tests? )?(?:failed|failing|failures?)\b  # a script's own count
    ^No test(?:s| files) found, exiting with code 1|^Node\.js v\d+\.        # Jest, Vitest, Node
    : (?:command )?not found$|\bcommand not found: .|: No module named \S+$  # the tool never started
    ^error: (?:no such|unexpected argument|Failed to spawn|could not find|Script not found)|^fatal: .
"""
# It proves nothing, but a run that ends on it is not known to have passed.
_TROUBLE = r"""
    ^(?:(?i:error|fatal|panic)\b|npm (?:ERR!|error)|[✗✖❌]|Traceback|Killed|Terminated|Segmentation fault)
    ^[\w.]*(?:Error|Exception)\b|:\d+(?::\d+)?:? +(?:error|[A-Z]+\d+)\b|\[ERROR\]|^--> \S+\.py:
    [Nn]o such file or|Permission denied|\bpanicked at|\btimed out\b|\b{N} (?:\w+ )?fail
    ^Stack backtrace|^\[the rest of the output
"""
_FAILING_TESTS = (
    r"^(?:FAILED|ERROR) (\S+\.py(?:::[^\s\[]+(?:\[.*?\])?)?)(?: - |$)",  # pytest
    r"^(\S+\.py::\S+) FAILED",
    r"^(?:FAIL|ERROR): (\w+ \([\w.]+\))",  # unittest
    r"^--- FAIL: (\S+)",  # Go
    r"^test (\S+) \.\.\. FAILED|^---- (\S+) stdout ----|^FAIL \[ *[\d.]+s\] (?:\(.*?\) )?(.+)",  # Rust
    r"^FAIL +(\S.* > .+)|^● (.+ › .+)|^(?:\(fail\)|✕) (.+?)(?: [\[(][\d.]+ ?m?s[\])])?$",  # Vitest, Jest, Bun
    r"^not ok \d+ (?:- )?([^#]+)$|^✖ (.+) \([\d.]+ms\)$",  # TAP, Node
    r"^\d+\) (\[\w+\] › .+?)[ ─]*$",  # Playwright
    r"^rspec \S+ # (.+)|^(\w[\w:]*#test_\S+?)(?: \[.*)?:$",  # RSpec, Minitest
    r"^\d+\) ([\w\\]+::\w+)|^\d+\) test (.+ \([\w.]+\))$",  # PHPUnit, ExUnit
    r"^([\w.$()]+)(?: --)? +Time elapsed.*<<< (?:FAILURE|ERROR)|^(\S+ > .+) FAILED$",  # Maven, Gradle
    r"^Failed ([\w.]+(?:\(.*\))?) \[.*s\]$",  # .NET
    r"^Test [Cc]ase '(?:-\[)?(.+?)\]?' failed|^✘ Test (?!run )(.+?) failed after",  # XCTest, Swift Testing
    r"^(?:-\[)?(\w+Tests?[. ]test\w+)(?:\(\)|\])$",
    r"^\[ +FAILED +\] (\w[\w/]*\.[\w/]+)|^\d+ - (\S+) \((?:Failed|SEGFAULT|Timeout)\)",  # GoogleTest, CTest
)
_LINE_CHARS = 400


def _any_of(table: str) -> str:
    pattern = "|".join(row.strip().partition("  # ")[0].rstrip() for row in table.strip().split("\n"))
    return pattern.replace("{N}", r"[1-9]\d*")


_PREFIX = f"^(?:{_any_of(_PREFIXES)})+"
# A line has the first of these that it shows: "1 failed, 3 passed" is a failure.
_SIGNS = {FAILED: _any_of(_FAILED), ERROR: _any_of(_ERRORS), PASSED: _any_of(_PASSED), TROUBLE: _any_of(_TROUBLE)}


class Line:
    """A line of output, and its `sign`: `PASSED`, `FAILED`, `ERROR`, `TROUBLE` or none."""

    def __init__(self, number: int, text: str) -> None:
        self.number = number
        self.text = text
        self.bare = re.sub(_PREFIX, "", text).strip(" \t=")
        forms = () if re.search(_NAMES, self.bare) else {self.text, self.bare}
        signs = (sign for sign, pattern in _SIGNS.items() for form in forms if re.search(pattern, form))
        self.sign = next(signs, None)


def lines_of(output: str) -> list[Line]:
    stripped = (line.strip(" \t=")[:_LINE_CHARS] for line in output.split("\n"))
    return [Line(number, text) for number, text in enumerate(stripped, 1) if text]


def failing_tests(lines: list[Line]) -> list[str]:
    found = (re.match("|".join(_FAILING_TESTS), line.bare) for line in lines)
    return list(dict.fromkeys(name[name.lastindex or 0].strip() for name in found if name))
