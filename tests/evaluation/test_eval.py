import asyncio
import hashlib
import json

import msgspec
import pytest

from memory_service.client import Client
from memory_service.evaluation.figures import Answer, Result, figures
from memory_service.evaluation.running import Run
from memory_service.evaluation.sets import BadSet, read_set
from tests.support.services import environment, run_cli

pytestmark = pytest.mark.slow

SET = {
    "name": "notes",
    "records": [
        {"id": "refunds", "content": "Customers get their money back within two weeks."},
        {"id": 2, "content": "Staging is rebuilt every night, at the café's closing time."},
    ],
    "questions": [
        {"query": "refund policy", "evidence": ["refunds"]},
        {"query": "staging rebuild", "evidence": [2, "refunds"]},
        {"query": "how do I bake sourdough bread?", "evidence": []},
    ],
}


@pytest.fixture
def written(tmp_path):
    def write(document, encoding="utf-8"):
        path = tmp_path / "set.json"
        path.write_text(document if isinstance(document, str) else json.dumps(document, ensure_ascii=False), encoding)
        return path

    return write


def test_recall_is_the_share_of_evidence_and_what_was_not_measured_is_null():
    results = [frozenset(key) for key in "xaxxxb"]
    measured = figures([Answer(frozenset("abcd"), results, 2.0), Answer(frozenset("a"), [], 4.0)])
    values = {name: figure.value for name, figure in measured.items()}
    assert [values[name] for name in ("recall@1", "recall@5", "recall@10", "mrr", "answered")] == [0, 12.5, 25, 25, 50]
    assert (values["off_topic_silenced"], values["search_p95_ms"], measured["mrr"].samples) == (None, None, 2)


async def test_eval_writes_a_strict_result_and_gates_by_its_exit_code(written, tmp_path):
    path, output, env = written(SET), tmp_path / "result.json", environment(tmp_path / "home")
    code, report, errors = await run_cli(env, "eval", path, "--min", "recall@1=75", "-o", output)
    assert (code, "75.0 (2)" in report) == (0, True), errors
    [one] = msgspec.json.decode(output.read_bytes(), type=Result).sets
    assert (one.status, one.sha256) == ("completed", hashlib.sha256(path.read_bytes()).hexdigest())
    assert one.figures["off_topic_silenced"].value == 100
    code, _, errors = await run_cli(env, "eval", path, "--min", "notes:recall@1=76")
    assert (code, "under 76" in errors) == (1, True)
    assert (await run_cli(env, "eval", path, "--min", "recal@1=5"))[0] == 2
    assert not (tmp_path / "home").exists()


async def test_an_interrupted_run_is_partial_and_keeps_what_it_measured(api, written):
    steps = []

    def advance(count):
        steps.append(count)
        if len(steps) == 3:
            raise KeyboardInterrupt

    with Client(api.url) as client:
        result = await asyncio.to_thread(Run(client, advance=advance).evaluate, [read_set(written(SET))] * 2)
    assert result.status == "partial"
    assert [one.figures["recall@1"].value for one in result.sets] == [100, None]


def test_a_conversation_is_a_project_and_a_turn_a_record(written):
    turns = [
        {"speaker": "A", "dia_id": "D1:1", "text": "Look."},
        {"speaker": "B", "dia_id": "D1:2", "text": "Nice.", "blip_caption": "a dog"},
    ]
    asked = [(1, ["D1:1; D1:02"]), (5, ["D1:1"]), (2, [])]
    sample = {
        "sample_id": "c",
        "conversation": {"session_1": turns, "session_1_date_time": "1:30 pm on 2 May, 2020"},
        "qa": [{"question": "?", "category": category, "evidence": evidence} for category, evidence in asked],
    }
    [collection] = read_set(written([sample])).collections
    second = collection.records["D1:2"]
    assert (second.content, f"{second.occurred_at:%F %T}") == ("B: Nice. [photo: a dog]", "2020-05-02 13:30:30")
    assert [question.evidence for question in collection.questions] == [{"D1:1", "D1:2"}]


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_set_is_read_however_it_was_saved(written, encoding):
    assert read_set(written(SET, encoding)).collections == read_set(written(SET)).collections


@pytest.mark.parametrize(
    ("document", "cause"),
    [
        ('{"records": [\n}', "line 2"),
        (SET | {"questions": []}, "no questions"),
        (SET | {"records": SET["records"] * 2}, r"records\[2\] needs an `id`"),
        (SET | {"records": [{"id": 1}]}, "content"),
        ({"records": []}, "questions"),
    ],
)
def test_a_bad_set_is_refused_with_its_file_and_cause(written, document, cause):
    with pytest.raises(BadSet, match=rf"set\.json.*{cause}"):
        read_set(written(document))
