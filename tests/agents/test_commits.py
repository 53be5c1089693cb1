import subprocess

import pytest
from hypothesis import given
from hypothesis import strategies as st

from memory_service.agents.runs import commits_of

SUBJECT, BODY = "Round the shop's totals", 'A "half" cent goes up; see a << b.\nSecond line.'
TRAILERS = "🤖 Generated with [Claude Code](https://example.com)\n\nCo-Authored-By: Claude <bot@example.com>"
MESSAGE = f"{SUBJECT}\n\n{BODY}\n\n{TRAILERS}"
URL = "https://example.com/shop/shop/pull/12"


@pytest.fixture
def shell(tmp_path):
    """Runs a command in a new repository with one staged file, and gives its output and whether it failed."""

    def run(command):
        done = subprocess.run(["bash", "-c", command], cwd=tmp_path, text=True, capture_output=True, check=False)
        return done.stdout + done.stderr, done.returncode != 0

    run("git init -q; git config user.name A; git config user.email a@example.com; touch a; git add a")
    return run


@pytest.mark.parametrize(
    "command",
    [
        f"git add -A && git commit -m \"$(cat <<'EOF'\n{MESSAGE}\nEOF\n)\" && git push",
        f"git commit -am \"{SUBJECT}\" -m '{BODY}'",
        f"git -C . commit -F - <<'END' | tail -5\n{MESSAGE}\nEND",
        f"cat > message <<'EOF'\n{MESSAGE}\nEOF\ngit commit --file=message",
        f"TEXT=$(cat <<'EOF'\n{MESSAGE}\nEOF\n)\ngit commit -m \"$TEXT\"",
        f"git commit -q -m \"{SUBJECT}\" -m '{BODY}' && git log --oneline -1",
    ],
)
def test_a_commit_is_kept_with_its_hash_and_without_attribution(shell, command):
    (commit,) = commits_of(command, *shell(command))
    short = shell("git rev-parse --short HEAD")[0].strip()
    assert (commit.content, commit.metadata) == (f"Commit {short}: {SUBJECT}\n\n{BODY}", {"commit": short})


def test_each_commit_of_a_line_has_its_own_hash(shell):
    command = "git commit -m One && git commit --allow-empty -m Two"
    found = [commit.content for commit in commits_of(command, *shell(command))]
    assert found == shell("git log --reverse --format='Commit %h: %s'")[0].splitlines()


def test_an_amended_commit_takes_the_subject_that_git_prints(shell):
    shell("git commit -m One")
    (commit,) = commits_of("git commit --amend --no-edit", *shell("git commit --amend --no-edit"))
    assert commit.content == shell("git log --format='Commit %h: %s'")[0].strip()


@pytest.mark.parametrize(
    "command",
    [
        "git reset -q; git commit -m One | tail -3",
        "git commit --dry-run -m One",
        "printf '#!/bin/sh\\nexit 1' > .git/hooks/pre-commit; chmod +x .git/hooks/*; git commit -qm One; true",
        "echo 'git commit -m One'; echo '[main 1a2b3c4] One'",
    ],
)
def test_a_commit_that_was_not_made_is_none(shell, command):
    assert commits_of(command, *shell(command)) == []


@pytest.mark.parametrize(
    "command",
    [
        f'git push && gh pr create --title "{SUBJECT}" --body "$(cat <<\'EOF\'\n{BODY}\n\n{TRAILERS}\nEOF\n)"',
        f"cat <<'EOF' > /tmp/body.md\n{BODY}\nEOF\ngh pr edit 12 -t \"{SUBJECT}\" --body-file /tmp/body.md",
        f"glab mr create --title \"{SUBJECT}\" --description '{BODY}'",
    ],
)
def test_a_pull_request_is_kept_with_its_number(command):
    (request,) = commits_of(command, f"remote: done\n{URL}\n", False)
    assert request.content == f"Pull request #12: {SUBJECT}\n{URL}\n\n{BODY}"
    assert (request.thought_type, request.metadata) == ("pull_request", {"pull_request": 12})


def test_a_pull_request_that_was_refused_is_none():
    assert commits_of("gh pr create -t One", f"a pull request for this branch already exists:\n{URL}", True) == []


@given(st.lists(st.sampled_from(["-m", "-F", "-", "<<E", "\nE\n", "$(cat", ")", '""', "''", "$A", "\ue0009\ue000"])))
def test_any_options_give_the_commit_that_git_reported(words):
    found = commits_of(f"git commit {' '.join(words)}", "[main 1a2b3c4] x", False)
    assert [commit.metadata for commit in found] == [{"commit": "1a2b3c4"}]
