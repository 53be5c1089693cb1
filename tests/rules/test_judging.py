"""Which sentences are taken from a prompt, and how two rules are compared. None of these is a training sentence."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from memory_service.capture.rules import judge
from memory_service.capture.rules.quotes import surest
from memory_service.capture.rules.stances import Stance
from memory_service.protocol.rules import RULE_CHARS
from training.rules.train import train

RULE = "Never edit the lock file by hand."


def taken(prompt):
    return [one.sentence.text for one in surest(judge.judge(prompt))]


@pytest.mark.parametrize(
    "rule",
    [
        "keep in mind, the seed script needs `make db` first",
        "no, we use ruff here, not black",
        "I prefer early returns",
        "we never cache anything that has a user id in it",
        "allways sort the imports",
        "bei uns werden keine Tests übersprungen",
        "from now on put fixtures in conftest",
        "以後所有的日誌都要用英文",
        "nunca subas archivos binarios al repositorio",
        "a partir de agora use aspas duplas",
        "désormais écris les messages de commit en anglais",
        "ab sofort keine globalen Variablen verwenden",
        "d'ora in poi scrivi i commenti in inglese",
        "никогда не удаляй миграции",
        "今後は必ず型を付けてください",
        "앞으로 주석은 항상 영어로 써줘",
    ],
)
def test_a_rule_is_taken_in_its_own_words_and_without_the_task_beside_it(rule):
    assert taken(f"fix the login test\n{rule}\nwhy is the build red?") == [rule]


@pytest.mark.parametrize(
    "prompt",
    [
        "add a logout button to the header and commit",
        "should we always pin the base image?",
        "don't touch the migrations for now",
        "never mind, go on",
        "Run the tests, and settle how we keep prices.",
        "Refactor the cache so that it never blocks",
        "never do that again",
        "the upload always fails on large files",
        "the banner never shows up on my tablet",
        "i never said you could rewrite the parser",
        "we always get a blank page after the redirect",
        "make the toolbar always float above the canvas",
        "I prefer the previous one, restore it",
        "no need to run anything, just show me the query",
        'their wiki says "never share a session" so compare that with our pool',
        "關掉「Always on Top」之後視窗還在最上面",
        "always the same timeout on the second page",
        "the standard states that a nonce must never be reused",
        f"npm ERR! {RULE}",
        f"WARNING {RULE}",
        f"translate this into Dutch: Welcome. {RULE}",
        f"Mira 14:05\n{RULE}\nJon 14:06\nok\nwhat do they mean",
        "/review always check the locks",
        f"fix this\n```\n{RULE}\n```",
        f"what about this\n> {RULE}",
        f"the reviewer wrote:\n{RULE}\nAlways pin versions.",
        f'is it true that "{RULE} Always pin the versions of all tools."',
        f"<pasted>\n{RULE}\n</pasted>",
        f"## Guidelines\n\n- {RULE}",
        f"You are a release agent. {RULE}",
        f"it printed\nerror: {RULE}",
        f"This session is being continued from an earlier one. {RULE}",
        'always end a reply with "a sentence that is far too long to be the name of anything"',
    ],
)
def test_tasks_questions_and_pasted_text_are_no_rules(prompt):
    assert taken(prompt) == []


def test_a_rule_is_found_beside_pasted_code_and_before_a_huge_log():
    assert taken(f"```\nassert total == 3\n```\n{RULE}") == [RULE]
    assert taken(f"{RULE} Here is the output:\n" + "worker 7 must always stop\n" * 9_000) == [RULE]


@given(
    st.lists(st.sampled_from([RULE, "always use tabs", "```", '"', "\n", "。", "<a>", "?"]) | st.text(), max_size=40)
)
def test_what_is_taken_from_any_text_stands_in_it_and_fits_a_record(parts):
    prompt = " ".join(parts)
    assert all(sentence in prompt for sentence in taken(prompt))
    assert len("\n".join(taken(prompt))) <= RULE_CHARS


@pytest.mark.parametrize(
    ("earlier", "later", "repeats", "reverses"),
    [
        ("always use pnpm", "I told you, use pnpm!", True, False),
        ("never push to main", "don't push to main", True, False),
        ("always run lint before committing", "before a commit, always run lint", True, False),
        ("always run lint before tests", "always run tests before lint", False, False),
        ("always squash merges", "never squash merges", False, True),
        ("use pnpm, not npm", "from now on use npm", False, True),
        ("use tabs for indentation", "use spaces for indentation", False, True),
        ("lines must be under 80 columns", "lines must be under 120 columns", False, True),
        ("以后都用中文写注释", "以后不要用中文写注释", False, True),
        ("we use celery for jobs", "we no longer use celery for jobs", False, True),
        ("prefer composition over inheritance", "prefer inheritance over composition", False, True),
        ("always use pnpm", "from now on use yarn", False, True),
        ("always write comments in english", "from now on write comments in german", False, True),
        ("always rebase before a review", "always rebase after a review", False, True),
        ("never commit without asking", "from now on commit without asking", False, True),
        ("never deploy by hand", "never deploy by hand on fridays", False, False),
        ("Never log tokens.\nAlways write docstrings.", "never log tokens", False, False),
        ("never delete files unless I ask", "never delete files", False, False),
        ("never merge without running tests", "always run tests", False, False),
        ("use postgres in production", "use postgres in tests", False, False),
        ("never push to main", "always rebase on main", False, False),
        ("always run lint before a commit", "always run tests before a commit", False, False),
    ],
)
def test_a_later_rule_repeats_reverses_or_leaves_an_earlier_one(earlier, later, repeats, reverses):
    first, second = Stance.of(earlier), Stance.of(later)
    assert (second.repeats(first), second.reverses(first)) == (repeats, reverses)


@pytest.mark.slow
def test_the_shipped_weights_are_those_of_the_training_sentences():
    shipped, trained = judge._weights(), train()
    assert shipped.keys() == trained.keys()
    assert all(list(shipped[name]) == pytest.approx(row, abs=0.011) for name, row in trained.items())
