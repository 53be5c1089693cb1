"""What is taken from a prompt for a title, and from an answer for a briefing."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from memory_service.recall import handover
from memory_service.recall.prompts import is_routine, one_line, request_in


@pytest.mark.parametrize(
    ("prompt", "asked"),
    [
        ("/clear", None),
        ("/model opus", None),
        ("ok, continue", None),
        ("[Request interrupted by user]", None),
        ("This session is being continued from a previous conversation. Summary: …", None),
        ("/plan move the invoices to their own schema", "move the invoices to their own schema"),
        ("/src/app.py crashes", "/src/app.py crashes"),
        ("[Image #1] why is this\nbutton grey?", "why is this button grey?"),
        ("Implement the following plan:\n\n# Split the invoice table\n\n## Context", "Split the invoice table"),
        ("it breaks\\\non start", "it breaks on start"),
        ("fix ci", "fix ci"),
        ("修复登录", "修复登录"),
    ],
)
def test_a_request_is_what_a_person_asked_for(prompt, asked):
    assert request_in(prompt) == asked


@pytest.mark.parametrize(
    ("prompt", "routine"),
    [
        ("ok, continue", True),
        ("Commit and push, then open a PR.", True),
        ("could you review the changes on this branch?", True),
        ("幫我 commit 然後 push", True),
        ("do we squash commits?", False),
        ("what was in the last PR?", False),
        ("review the refund changes", False),
        ("merge PR 31", False),
        ("提交退款的修改", False),
    ],
)
def test_a_chore_that_names_no_subject_is_routine(prompt, routine):
    assert is_routine(prompt) is routine


@pytest.mark.parametrize(
    ("answer", "said", "left_open"),
    [
        ("It works. Still to do: the docs.", ["It works."], ["Still to do: the docs."]),
        (
            "Done.\n## Next steps\n1. Deploy\n2. Watch\n\nBye.",
            ["Done.", "Bye."],
            ["Next steps:", "1. Deploy", "2. Watch"],
        ),
        ("- [x] schema\n- [ ] backfill", ["- [x] schema"], ["- [ ] backfill"]),
        ("已经完成。尚未测试退款。", ["已经完成。"], ["尚未测试退款。"]),
        ("已經完成。還需測試退款。", ["已經完成。"], ["還需測試退款。"]),
        ("Run\n```sh\nmake up\n```\n---", ["Run", "`make up`"], []),
    ],
)
def test_what_is_left_open_is_told_from_the_rest(answer, said, left_open):
    assert handover.read(answer) == (said, left_open)


def test_a_long_answer_keeps_its_close_in_any_language():
    answer = "Pangkalan data sudah dipindahkan. " * 50 + "\n\nData 2024 belum diisi."
    outcome = handover.read(answer).outcome(200)
    assert outcome.startswith("Pangkalan data")
    assert outcome.endswith("… Data 2024 belum diisi.")


@given(st.text("ab 。.:#*`-|\n下一步"), st.integers(1, 60))
def test_an_outcome_is_one_line_within_its_width(text, chars):
    assert len(one_line(text, chars)) <= chars
    outcome = handover.read(text).outcome(chars)
    assert len(outcome) <= chars + 1
    assert "\n" not in outcome
