"""The shipped second opinion is for the default model, so these tests fit one to the small model."""

import pytest

from memory_service.capture.content import classify_content, meaning
from memory_service.capture.content.model import BIAS, Model
from memory_service.protocol.kinds import Kind
from memory_service.service.write.meaning import of_embedder
from tests.support.services import no_model, running
from training.meaning import train
from training.train import load_examples

DOUBTFUL = "Add indexes to large tables"
AGREES = "; its meaning agrees"


def sure_of(kind):
    return lambda _: {one: 0.9996 if one is kind else 0.0001 for one in Kind}


@pytest.fixture(scope="module")
def fitted(embedder):
    return train(load_examples()[::8], embedder)


@pytest.fixture
def with_meaning(fitted, embedder, tmp_path, monkeypatch):
    monkeypatch.setattr(meaning, "FOLDER", tmp_path)
    meaning.weights_file(embedder.identity).write_text(fitted.dumps())
    meaning.model_for.cache_clear()
    yield
    meaning.model_for.cache_clear()


def test_meaning_settles_what_the_words_leave_in_doubt():
    guess = classify_content(DOUBTFUL, sure_of(Kind.USER_PROMPT))
    assert guess.kind is Kind.USER_PROMPT
    assert guess.reason.endswith(AGREES)
    assert classify_content(DOUBTFUL, sure_of(Kind.DURABLE_MEMORY)) is None


@pytest.mark.parametrize("text", ["can you fix it pls", "We chose Redis for sessions.", "Running PreToolUse:Bash..."])
def test_a_clear_text_costs_no_vector(text):
    assert classify_content(text, lambda _: pytest.fail("the model was asked")) == classify_content(text)


@pytest.mark.parametrize("text", ["Always fix it", "Ana: fix it pls"])
def test_meaning_does_not_overrule_a_guard(text):
    assert classify_content(text, sure_of(Kind.USER_PROMPT)) is None


def test_weights_are_not_used_with_another_model(embedder):
    assert of_embedder(embedder) is None


def test_the_shipped_weights_cover_a_whole_vector():
    (file,) = meaning.FOLDER.glob("meaning-*.tsv")
    assert Model.loads(file.read_text()).weights.keys() == {BIAS, *meaning.features_of_vector([0.0] * 384)}


@pytest.mark.slow
async def test_a_text_gets_one_kind_by_every_route_and_keeps_it(with_meaning, api):
    texts = [
        DOUBTFUL,
        "the footer looks odd",
        "Move the logo to the left",
        "update the changelog as well",
        "add an index to the invoices table",
        "The build went through",
        "Two specs broke overnight",
    ]
    foreseen = [await api.ok("POST", "/v1/classify", {"content": text}) for text in texts]
    alone = [await api.capture(text, project="alone") for text in texts]
    together = await api.capture_all([{"content": text, "project": "together"} for text in texts])
    await api.embedded()
    later = [await api.ok("GET", f"/v1/memories/{memory['id']}") for memory in together]
    verdicts = [[(one["kind"], one["placement"]) for one in route] for route in (foreseen, alone, together, later)]
    assert verdicts == [verdicts[0]] * 4
    assert any(placement["reason"].endswith(AGREES) for _, placement in verdicts[0])


@pytest.mark.slow
async def test_the_words_decide_when_the_model_fails(with_meaning, api, embedder, monkeypatch):
    by_words = classify_content(DOUBTFUL)
    monkeypatch.setattr(embedder, "embed_passages", lambda _: 1 / 0)
    assert (await api.capture(DOUBTFUL))["kind"] == (by_words.kind if by_words else Kind.DURABLE_MEMORY)


async def test_the_words_decide_without_a_model(settings):
    async with running(settings, no_model) as api:
        assert (await api.capture("幫我看一下為什麼匯出會失敗"))["kind"] == Kind.USER_PROMPT
