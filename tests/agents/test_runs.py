import pytest
from hypothesis import given
from hypothesis import strategies as st

from memory_service.agents.runs import run_of


def run(command, output="", code=0, folder="/shop"):
    return run_of(command, output, code, None if code is None else code != 0, folder, "/shop")


@pytest.mark.parametrize(
    "command",
    ["pytest -v", "CI=1 timeout 60 uv run --extra dev python -m pytest", "python tests/test_cart.py", "bun run verify",
     "doppler run --config ci -- bun test", "pnpm --filter web exec vitest run", "yarn playwright test",
     "npm run check:all",
     "docker compose -f dev.yaml exec -T web bin/rails test", "nix develop -c cargo nextest run",
     "bash -c 'cd a; make'",
     "(cd api && ./gradlew :app:testDebugUnitTest)", "./scripts/run-e2e.sh", "tasks/lint/shell", "make -j8 CC=clang",
     "g++ -O2 main.cpp -o main", "php -l index.php", "mix test", "dotnet test", "swift build", "npm run build:dev",
     "bundle exec ruby -Itest test/cart_test.rb", "npx tsc@5 --noEmit", "conda run -n shop pytest", "git -C api push",
     "make format test", "pnpm turbo run test", "pnpm -w lint", "just fmt lint", "uv --directory api run pytest",
     "pixi run test", "node scripts/build.mjs", "node node_modules/jest/bin/jest.js", "node tests/cart.js",
     "./build/test_cart", "./scripts/dev.sh test", "cargo +nightly fmt --check", "mvn -pl api install",
     "go run shop.test/cmd/golangci-lint@v2 run", "npm.cmd test", 'cmd /c "npm test"', "ssh box 'cd app && pytest'",
     "timeout -s KILL 1.5m pytest", "sudo -u app pytest", "out=$(npm test 2>&1)", "yes | npm test",
     "git ls-files | xargs -n 1 shellcheck", "npm run test:create-user"],
)  # fmt: skip
def test_a_run_is_found_behind_its_wrappers(command):
    assert (run(command).outcome, run(command, code=1).outcome) == ("success", "failure")


@pytest.mark.parametrize(
    "command",
    ['grep "npm test" README.md', "which pytest", "command -v pytest", "npm ci", "tsc -v", "gofmt -w a.go",
     "ruff format .",
     "cat scripts/test.sh", "chmod +x test.sh", "xcodebuild -list", "ps ax | grep 'cargo test'", "npm run test:watch",
     "git commit -m 'Mend npm test'", "python -c 'import pytest'", "echo bash -c pytest", "git add test_cart.py",
     "make -n",
     "go run ./cmd/test-server", "pytest --fixtures", "just --show test", "tox -l", "swift package resolve",
     "test -d build", "/usr/bin/test -f a", "./build/shop", "pnpm playwright install", "ls | xargs grep pytest",
     "node -e 'test.js'"],
)  # fmt: skip
def test_a_look_alike_is_no_run(command):
    assert run(command) is None


@pytest.mark.parametrize(
    ("command", "passed", "failed"),
    [
        ("pytest", "== 4 passed, 1 warning in 0.2s ==", "== 3 passed, 1 error in 0.2s =="),
        ("python -m unittest", "Ran 2 tests in 0.1s\n\nOK", "Ran 2 tests in 0.1s\n\nFAILED (errors=1)"),
        ("npx vitest run", " Tests  9 passed (9)", " Tests  9 passed (9)\n Errors  1 error"),
        ("npx playwright test", "  5 passed (3s)",
         "  1 failed\n    [chromium] › a.spec.ts:3:1 › pays\n  4 passed (3s)"),
        ("bun test", " 7 pass\n 0 fail", " 7 pass\n 0 fail\n 2 errors"),
        ("turbo build", "Tasks:    3 successful, 3 total",
         "web:build: Failed to compile.\nTasks: 2 successful, 3 total"),
        ("npx eslint .", "✖ 2 problems (0 errors, 2 warnings)", "✖ 2 problems (1 error, 1 warning)"),
        ("npx tsc --noEmit", "", "a.ts(1,7): error TS2322: Type 'string' is not assignable to type 'number'."),
        ("go test ./...", "ok  \tshop/cart\t0.2s", "FAIL\tshop/pay [build failed]\nok  \tshop/cart\t0.2s"),
        ("go vet ./...", "", "# shop\n./a.go:4:2: undefined: total"),
        ("cargo test", "test result: ok. 2 passed; 0 failed", "test result: FAILED. 1 passed; 1 failed"),
        ("mvn test", "[INFO] BUILD SUCCESS", "[ERROR] Tests run: 4, Failures: 0, Errors: 1, Skipped: 0"),
        ("mvn -q compile", "", "[ERROR] Failed to execute goal compile on project shop\n[ERROR] -> [Help 1]"),
        ("rspec", "4 examples, 0 failures", "4 examples, 1 failure"),
        ("rails test", "4 runs, 6 assertions, 0 failures, 0 errors",
         "4 runs, 6 assertions, 0 failures, 1 errors, 0 skips"),
        ("mix test", "1 doctest, 4 tests, 0 failures", "1 doctest, 4 tests, 2 failures"),
        ("phpunit", "OK (4 tests, 6 assertions)", "ERRORS!\nTests: 4, Assertions: 5, Errors: 1."),
        ("dotnet test", "Passed!  - Failed:     0, Passed:     4", "Failed!  - Failed:     1, Passed:     3"),
        ("ctest", "100% tests passed, 0 tests failed out of 2", "50% tests passed, 1 tests failed out of 2"),
        ("xcodebuild test", "** TEST SUCCEEDED **\n\nTesting started", "** TEST FAILED **\n\nTesting started"),
        ("make", "cc a.c -o a", "cc a.c -o a\nmake: *** [Makefile:2: all] Error 1"),
        ("mvn -q test", "", "[ERROR] Re-run Maven using the -X switch to enable full debug logging."),
        ("./gradlew build -q", "Note: Cart.java uses unchecked operations.", "BUILD FAILED in 4s"),
        ("pytest -qq", "..s.   [100%]", "..F.   [100%]"),
        ("go test ./...", "?   \tshop/cmd\t[no test files]", "stat /shop/cmd: directory not found"),
        ("cargo check", "    Checking shop v0.1.0", "error: package ID specification `a` did not match any packages"),
        ("black --check .", "3 files would be left unchanged.",
         "3 files would be left unchanged, 1 file would fail to reformat."),
        ("eslint --max-warnings 0 .", "", "✖ 1 problem (0 errors, 1 warning)"),
        ("mocha", "2 passing (4ms)", "1) cart adds:\n  at Context.<anonymous> (test/cart.js:1:89)"),
        ("git push", "   1a2b3c4..5d6e7f8  main -> main", " ! [rejected]  main -> main (fetch first)"),
    ],
)  # fmt: skip
def test_output_proves_the_verdict_after_a_pipe(command, passed, failed):
    line = f"{command} 2>&1 | tail -20"
    assert (run(line, passed).outcome, run(line, failed).outcome) == ("success", "failure")


@pytest.mark.parametrize(
    ("command", "output", "code", "outcome"),
    [
        ("pytest -s | tail", "Error: 1 failed, trying again\n3 passed in 1s", 0, "success"),
        ("pytest -s | grep -i error", "Error: 1 failed, trying again", 0, "unknown"),
        ("npm test | tail", "✓ says 2 failed, 1 passed\nTests  1 passed (1)", 0, "success"),
        ("go test ./... | head -2", "ok  \ta\t0.1s\nok  \tb\t0.1s", 0, "unknown"),
        ("tsc | grep cart.ts", "", 1, "unknown"),
        ("tsc > log 2>&1; true", "", 0, "unknown"),
        ("cargo check 2>&1 | grep -E '^error|warning'", "warning: unused import", 0, "success"),
        ("(pytest && echo fine) | tail -1", "collecting", 0, "unknown"),
        ("pytest > log; echo \"exit: $?\"", "exit: 2", 0, "failure"),
        ("pytest | tail -1; echo \"exit: $?\"", "exit: 0", 0, "unknown"),
        ("pytest | tail -1; echo ${PIPESTATUS[0]}", "0", 0, "success"),
        ("mypy > log && echo GOOD || echo BAD", "GOOD", 0, "success"),
        ("mypy > log && echo GOOD || echo BAD", "BAD", 0, "failure"),
        ("set -euo pipefail\npytest | tail -1\necho done", "done", 0, "success"),
        ("npm run build && npm test | tail", "Tests: 2 passed, 2 total", 0, "success"),
        ("tsc | head; npm test | tail", "a.ts(1,1): error TS1005: x\nTests: 2 passed, 2 total", 0, "failure"),
        ("ruff check .; pytest", "Found 2 errors.\n3 passed in 1s", 0, "failure"),
        ("pytest && git commit -m x", "3 passed in 1s\nnothing to commit", 1, "success"),
        ("cargo build && ./target/debug/shop", "Segmentation fault", 139, "unknown"),
        ("npm run build; ls dist", "Could not resolve ./cart\nindex.js", 0, "unknown"),
        ("git pull && git push | tail -3", "1a2b3c4..5d6e7f8  main -> origin/main\nremote: denied", 0, "unknown"),
        ("rspec | tail", "0 examples, 0 failures, 1 error occurred outside of examples", 0, "failure"),
        ("pytest --cov | tail", "ERROR: Coverage failure: total of 70 is too low\n3 passed in 1s", 0, "failure"),
        ("tsc | grep -c 'error TS'", "12", 0, "failure"),
        ("tsc | grep -c 'error TS'", "0", 1, "success"),
        ("go vet ./... | tail && echo OK", "a.go:3:21: self-assignment of a to a\nOK", 0, "failure"),
        ("./test.sh | tail && echo 'All checks passed'", "oops\nAll checks passed", 0, "unknown"),
        ("go test ./... | grep ok", "ok  \tb\t0.1s", 0, "unknown"),
        ("go test ./... | grep -E 'ok|FAIL'", "ok  \tb\t0.1s", 0, "success"),
        ("go test ./... > log; head -2 log", "ok  \ta\t0.1s\nok  \tb\t0.1s", 0, "unknown"),
        ("tsc > log 2>&1; cat log", "", 0, "success"),
        ("make > log 2> errors; cat log", "cc a.c", 0, "unknown"),
        ("npm run lint | head -5", "> shop@1.0.0 lint\n> eslint src", 0, "unknown"),
        ("eslint . | tail -1", "", 0, "unknown"),
        ("npm test --workspaces | tail -3", "✔ adds\n\n1 passing (9ms)", 0, "unknown"),
        ("playwright test | tail -2", "[chromium] › a.spec.ts:3:1 › pays\n4 passed (3s)", 0, "unknown"),
        ("pytest | tail; git status", "3 passed in 1s\nfatal: not a git repository", 128, "success"),
        ("pytest | tail", "3 passed in 1s\nRuntimeError: Event loop is closed", 0, "success"),
        ("pytest | tail; tsc | head -3", "a\nb\nc\n3 passed in 1s", 0, "success"),
        ("mocha; vite build", "SyntaxError: Unexpected token\n✓ built in 1s", 0, "unknown"),
        ("pytest -s; echo $?", "1\n3 passed in 1s\n0", 0, "success"),
        ('pytest > log; rc=$?; wc -l log; echo "rc=$rc"', "9 log\nrc=1", 0, "failure"),
        ("pytest > log; rc=$?; wc -l log; exit $rc", "9 log", 0, "success"),
        ("if mypy > log; then echo good; else echo broken; fi", "broken", 0, "failure"),
        ("./test.sh", "1 failed, 3 passed in 1s", 0, "failure"),
        ("git commit -m 'Mend 2 failed, 1 passed' && git push", "[main 1a2b3c4] Mend 2 failed, 1 passed", 0, "success"),
        ("git commit -m x", "[main 1a2b3c4] x\n3 passed in 1s", 0, "success"),
        ("git commit -m x", "Found 2 errors.\nhusky - pre-commit script failed (code 1)", 1, "failure"),
    ],
)  # fmt: skip
def test_a_line_has_one_verdict_and_only_one_that_is_proved(command, output, code, outcome):
    assert run(command, output, code).outcome == outcome


def test_a_run_on_another_host_is_not_the_same_command():
    assert run("ssh box 'cd app && pytest'").command == "ssh box pytest"


def test_a_push_after_a_refused_commit_never_ran():
    assert run("git commit -m x && git push", "nothing to commit, working tree clean", 1) is None


@pytest.mark.parametrize("launcher", ["docker run", "env", "npm", "python"])
def test_options_made_to_stall_a_pattern_are_read_all_the_same(launcher):
    assert run(launcher + " -e -W -w" * 4 + " -e" * 25) is None


@pytest.mark.parametrize(("output", "outcome"), [("ok  \ta\t0.1s", "unknown"), ("FAIL\ta [setup failed]", "failure")])
def test_a_run_that_has_not_ended_may_have_failed_but_has_not_passed(output, outcome):
    assert run_of("go test ./...", output, None, None, None, None, ended=False).outcome == outcome


@pytest.mark.parametrize(
    ("command", "folder", "place"),
    [
        ("npm test", "/shop", ""),
        ("npm test", "/shop/apps/api", "apps/api"),
        ("cd apps/api && npm test | tail", "/shop", "apps/api"),
        ("cd apps/api && npm test", "/shop/apps/api", "apps/api"),
        ("cd ../api && npm test", "/shop/apps/web", "apps/api"),
        ("cd /shop && npm test", "/shop/apps/web", ""),
        ("(cd docs && ls); npm test", "/shop", ""),
        ("cd /shopping; npm test", "/shop", "/shopping"),
    ],
)
def test_a_run_names_its_folder_apart_from_its_command(command, folder, place):
    found = run(command, folder=folder)
    assert (found.command, found.folder) == ("npm test", place)
    assert (f" in {place}" in found.content) == bool(place)


@pytest.mark.parametrize(
    ("line", "name"),
    [
        ("FAILED tests/test_cart.py::test_total[2 items] - assert 1 == 2", "tests/test_cart.py::test_total[2 items]"),
        ("    --- FAIL: TestCart/empty (0.00s)", "TestCart/empty"),
        ("test cart::total ... FAILED", "cart::total"),
        (" FAIL  src/cart.test.ts > cart > adds up", "src/cart.test.ts > cart > adds up"),
        ("web:test: (fail) cart > adds up [1.20ms]", "cart > adds up"),
        ("  ● cart › adds up", "cart › adds up"),
        ("rspec ./spec/cart_spec.rb:4 # Cart adds up", "Cart adds up"),
        ("CartTest > addsUp() FAILED", "CartTest > addsUp()"),
        ("[ERROR] shop.CartTest.addsUp -- Time elapsed: 0.01 s <<< FAILURE!", "shop.CartTest.addsUp"),
        ("  Failed Shop.CartTests.AddsUp [3 ms]", "Shop.CartTests.AddsUp"),
        ("Test case 'CartTests.testTotal()' failed on 'My Mac' (0.1 seconds)", "CartTests.testTotal()"),
    ],
)
def test_failing_tests_are_named_once(line, name):
    assert run("make test", f"starting\n{line}\n{line}", 1).failing == [name]


@given(st.lists(st.sampled_from([*"( ) { } | && ; & > 2>&1 $? ' \" cd echo tail pytest tsc sh -c".split(), "\n"])))
def test_no_command_passes_whose_tool_said_that_it_failed(words):
    found = run(" ".join(words), "2 failed in 1s")
    assert found is None or found.outcome == "failure"
