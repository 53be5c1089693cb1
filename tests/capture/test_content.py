import json

import pytest
from hypothesis import given, seed, settings
from hypothesis import strategies as st

from memory_service.capture.content import Guess, classify_content, noise_probability
from memory_service.capture.content.classify import NOISE_THRESHOLD
from memory_service.capture.content.cues import CUES
from memory_service.capture.content.excerpt import MAX_CHARACTERS, strip_markdown
from memory_service.capture.content.model import Model, shipped_model
from memory_service.protocol.kinds import NOISE_KINDS, Kind
from training.train import load_examples, train

PAYLOAD = json.dumps({"session_id": "s-1", "hook_event_name": "PreToolUse", "tool_input": {"command": "ls " * 2_000}})

KNOWN = {
    Kind.USER_PROMPT: [
        "run tests",
        "fix lint",
        "continue",
        "ok, thanks",
        "/clear",
        "/deploy --dry-run",
        "2",
        "1, 3",
        "/review the billing queue locks",
        "can you look at the billing queue locks again?",
        "Why does the export time out?",
        "Please add a retry to the uploader.",
        "corrige esse teste",
        "por que o deploy falhou?",
        "arregla el formulario por favor",
        "幫我看一下為什麼匯出會失敗",
        "这个按钮点了还是没反应",
        "このテストを直してください",
        "이 버그 좀 고쳐줘",
        "tu peux regarder pourquoi l'export plante ?",
        "schau dir bitte den Export nochmal an",
        "посмотри почему падает экспорт",
        "controlla perché l'export fallisce",
        "When did Rui move to Madrid?",
        "hmm i dont think thats right, the totl is still wrong when i remove an item",
        "❯ make export\nerror: no such table: carts\n\nwhy does this happen",
    ],
    Kind.HOOK_EVENT: [
        PAYLOAD,
        json.dumps(json.loads(PAYLOAD), indent=2),
        '{"event": "SessionStart", "cwd": "/repo"}',
        '{"tool_name": "Read", "tool_input": {"file_path": "a.py"}}',
        "Running PreToolUse:Bash...",
        "PostToolUse:Write hook success: formatted",
        "[2026-02-01 08:00:00] SessionEnd reason=clear",
        "<system-reminder>\nThe file changed on disk.\n</system-reminder>",
    ],
    Kind.EXECUTION_FACT: [
        "===== 12 passed in 0.31s =====",
        "ok  \texample.com/shop/cart\t0.2s",
        'Traceback (most recent call last):\n  File "a.py", line 1\nKeyError: 3',
        "All 40 tests passed.",
        "Deploy to production finished successfully.",
        "Os 12 testes passaram.",
        "Fallaron 3 pruebas.",
    ],
    Kind.DISPATCH_SUMMARY: [
        "## Summary\n\nI added the audit table and fixed its trigger.\n\n## Files changed\n\n- `audit.sql`",
        "Subagent report: reviewed the cart module, found two bugs and fixed both.",
        "Committed as `0f3a9d1` and pushed. I also removed the unused import. Want me to open the PR?",
        "已经修好了。原因是导出时没有处理空列表，我加了判断并补了测试。需要我提交吗？",
    ],
}

MEMORIES = [
    "Pool size is 20",
    "Pool size is not 20",
    "/deploy --force skips the checks and must never be used on Fridays.",
    "We use advisory locks for the billing queue.",
    "billing queue locks",
    "hello world",
    "this project uses poetry",
    "the cache is warm now",
    "Always run the tests before pushing",
    "always fix lint before you commit",
    "always run the tests",
    "Never push this branch to production",
    "Run the type checker before every release.",
    "From now on, please run the tests in parallel",
    "Sempre rode o lint antes do commit.",
    "Nunca despliegues los viernes.",
    "Todos os pedidos têm um código único.",
    "PreToolUse hooks can block a call by exiting with 2.",
    "The Stop hook fired twice because it was registered in two files.",
    'Payloads look like {"hook_event_name": "Stop"} and arrive on stdin.',
    'The prompt "run tests" is too vague for the agent.',
    "`/compact`",
    "/metrics needs no key",
    "/var/log/shop holds a week of logs",
    "Yes. You can run it offline.",
    "Ana: Can you fix the tap this weekend?",
    "Ana Lima: ok, thanks!",
    "数据库备份每晚运行",
    "所有对外接口必须校验签名。",
    "ログは90日間保存される。",
    "로그는 90일 동안 보관된다.",
    "Les journaux sont conservés 90 jours.",
    "Protokolle werden 90 Tage aufbewahrt.",
    "Журналы хранятся 90 дней.",
    "I log vengono conservati per 90 giorni.",
    "The gateway lets you replay a request.",
    "Merge the two lists, sort the result, and then drop the entries that you do\nnot need.",
]


@pytest.mark.parametrize("style", [str, strip_markdown], ids=["as written", "without Markdown"])
@pytest.mark.parametrize(
    ("kind", "text"), [pytest.param(kind, text, id=text[:40]) for kind, texts in KNOWN.items() for text in texts]
)
def test_content_shows_its_kind(kind: Kind, text: str, style: type[str]) -> None:
    guess = classify_content(style(text))
    assert guess is not None
    assert guess.kind is kind


@pytest.mark.parametrize("text", [*MEMORIES, "", " \n", "???", "\ud83d"], ids=ascii)
def test_a_memory_is_left_to_the_default(text: str) -> None:
    assert classify_content(text) is None


@pytest.mark.parametrize("text", ["list of vendors", "search index", "test memory 1", "build notes", "review process"])
def test_a_title_that_opens_with_a_verb_is_not_hidden(text: str) -> None:
    guess = classify_content(text)
    assert guess is None or guess.kind not in NOISE_KINDS


def test_a_reason_names_the_evidence() -> None:
    assert classify_content(PAYLOAD) == Guess(Kind.HOOK_EVENT, "the content is a hook's payload", 1.0)
    guess = classify_content("run tests")
    assert guess is not None
    assert guess.reason.startswith("the content reads like a prompt: it ")
    assert "opens with an order" in guess.reason


def test_a_close_call_lies_between_the_clear_ones() -> None:
    clear_note, close_call, clear_prompt = "We chose Redis for sessions.", "Add indexes to large tables", "fix it pls"
    assert noise_probability(clear_note) < noise_probability(close_call) < noise_probability(clear_prompt)


def test_only_the_opening_is_read() -> None:
    opening = "Invoices are kept for seven years. " * (MAX_CHARACTERS // 30)
    assert noise_probability(opening + "can you fix it? " * 60_000) == noise_probability(opening)


@pytest.mark.slow
def test_the_shipped_weights_come_from_the_examples() -> None:
    """If this fails, run `python -m training.train`."""
    fresh, shipped = Model.loads(train(load_examples()).dumps()).weights, shipped_model().weights
    assert fresh.keys() == shipped.keys()
    # Another machine's arithmetic may round the last digit the other way.
    assert max(abs(a - b) for name in fresh for a, b in zip(fresh[name], shipped[name], strict=True)) < 0.015


def test_no_example_is_given_twice() -> None:
    texts = [example.text for example in load_examples()]
    assert len(set(texts)) == len(texts)


def test_every_cue_has_examples_to_learn_from() -> None:
    assert [cue.name for cue in CUES if f"cue:{cue.name}" not in shipped_model().weights] == []


examples = st.sampled_from([example.text for example in load_examples()])
texts = st.lists(examples | st.text(max_size=20), max_size=3).map(" ".join)
quick = settings(max_examples=150, deadline=None, database=None)


@seed(1)
@quick
@given(texts)
def test_any_text_gets_a_coherent_answer_that_does_not_quote_it(text: str) -> None:
    text += " zqxjv"
    guess, probability = classify_content(text), noise_probability(text)
    assert 0 <= probability <= 1
    if guess is not None:
        assert guess.kind is not Kind.DURABLE_MEMORY
        assert guess.noise_probability == probability
        assert guess.kind not in NOISE_KINDS or probability >= NOISE_THRESHOLD
        assert "zqxjv" not in guess.reason


@seed(1)
@quick
@given(st.sampled_from(["Maria: ", "Always ", "Nunca "]), examples)
def test_a_turn_of_a_conversation_or_an_absolute_rule_is_never_hidden(opening: str, text: str) -> None:
    guess = classify_content(opening + text)
    assert guess is None or guess.kind not in NOISE_KINDS
